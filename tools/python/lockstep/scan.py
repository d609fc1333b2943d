"""Screens devices with your own model. Every rank does the same work, and the bits are compared.

    torchrun --nproc-per-node 8 -m lockstep.scan --factory MODULE:FUNCTION [--duration 10m]

FUNCTION takes no arguments and returns (model, batch). The tuple may also hold an optimizer, and a function
loss(model, batch). Without that, the model is called with the batch. A DataLoader gives a new batch for each round.
"""

import argparse
import functools
import importlib
import itertools
import json
import os
import random
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torch.utils.data import DataLoader

from .engine import Refused, call
from .job import Job, make_repeatable
from .ranks import Ranks
from .state import State, tensors_in
from .taps import Taps
from .trees import Frozen

LEAST_ROUNDS = 8


def default_loss(model: nn.Module, batch: Any) -> Any:
    is_several = isinstance(batch, list | tuple)
    output = model(**batch) if isinstance(batch, Mapping) else model(*batch) if is_several else model(batch)
    if isinstance(output, Mapping) and output.get("loss") is not None:
        return output["loss"]
    first = tensors_in(output)[0]
    return first if first.dim() == 0 else first.float().square().mean()


def seed_all(seed: int) -> None:
    torch.manual_seed(seed)
    numpy.random.seed(seed)
    random.seed(seed)


class Work:
    def __init__(self, factory: str, device: torch.device) -> None:
        module, _, name = factory.partition(":")
        try:
            make = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError, ValueError) as error:
            raise Refused(f"--factory {factory}: expected MODULE:FUNCTION, but {error}") from None
        seed_all(0)
        made = make()
        parts = list(made) if isinstance(made, tuple | list) else []

        def take(fits: Any) -> Any:
            return next((parts.pop(i) for i, part in enumerate(parts) if fits(part)), None)

        self.model = take(lambda part: isinstance(part, nn.Module))
        optimizer = take(lambda part: isinstance(part, torch.optim.Optimizer))
        self.loss = take(callable) or default_loss
        if self.model is None or len(parts) != 1:
            raise Refused(f"--factory {factory}: must return (model, batch), and may add an optimizer and a loss")
        is_loader = isinstance(parts[0], DataLoader | Iterator)
        self.batches = itertools.cycle(parts[0] if is_loader else parts)
        self.model.to(device)
        self.optimizer = optimizer or torch.optim.SGD(self.model.parameters(), lr=1e-3)
        self.job = Job(self.model, self.optimizer, [], is_alone=True)
        self.taps = Taps(self.job, State(self.job))

    def round(self, number: int, start: dict[str, Tensor], batch: Frozen) -> dict[str, Any]:
        self.model.load_state_dict(start)
        self.optimizer.state.clear()
        self.model.zero_grad()
        seed_all(number)
        inputs = tree_map_only(Tensor, lambda tensor: tensor.to(self.job.device), batch.thaw(self.job.device))
        self.taps.begin()
        self.loss(self.model, inputs).backward()
        self.optimizer.step()
        step = self.taps.end()
        return {"events": step.close()()["events"], "addresses": step.addresses}


def scan(factory: str, seconds: float, ranks: Ranks) -> Any:
    local_rank = int(os.environ.get("LOCAL_RANK", "0"))
    device = torch.device("cuda", local_rank) if torch.cuda.is_available() else torch.device("cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
    make_repeatable()
    work = Work(factory, device)
    own = {"device": work.job.seat(), "class": work.job.replay_class()}
    ranks.consult(lambda: own, lambda all_ranks: call("begin_scan", ranks=all_ranks))
    # Rank 0's weights and batches serve all, so a factory need not repeat itself.
    start = ranks.consult(
        lambda: None, lambda _: {k: v.detach().cpu().clone() for k, v in work.model.state_dict().items()}
    )
    deadline = time.monotonic() + seconds
    for number in itertools.count(1):

        def next_batch(_: Any, number: int = number) -> Frozen | None:
            if number > LEAST_ROUNDS and time.monotonic() > deadline:
                return None
            frozen = Frozen.of(next(work.batches), "the batch")
            if device.type == "cuda":
                torch.cuda.synchronize()
            return frozen

        if (batch := ranks.consult(lambda: None, next_batch)) is None:
            break
        ranks.consult(functools.partial(work.round, number, start, batch), lambda each: call("add_round", ranks=each))
    return ranks.consult(lambda: None, lambda _: call("end_scan"))


def main() -> int:
    parser = argparse.ArgumentParser(
        "lockstep.scan", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--factory", required=True, metavar="MODULE:FUNCTION")
    parser.add_argument("--duration", default="1m", metavar="TIME", help="such as 30s or 10m (default: 1m)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    if "WORLD_SIZE" in os.environ:
        dist.init_process_group("gloo")
    ranks = Ranks()
    try:
        result = scan(arguments.factory, call("duration", text=arguments.duration)["seconds"], ranks)
    except Refused as refusal:
        result = {"exit": 2, "json": {"error": str(refusal), "exit": 2}, "text": ""}
        if ranks.rank == 0:
            print(f"error: {refusal}", file=sys.stderr)
    if ranks.rank == 0:
        print(json.dumps(result["json"]) + "\n" if arguments.json else result["text"], end="", flush=True)
    # torchrun ends the others when the first has left.
    ranks.consult(lambda: None)
    if dist.is_initialized():
        dist.destroy_process_group()
    return int(result["exit"])


if __name__ == "__main__":
    sys.exit(main())
