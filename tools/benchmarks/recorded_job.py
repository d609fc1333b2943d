"""recorded_job.py CONFIG STEPS RUN trains two of torch_peer's models in turn, under DDP if it has ranks.

One is recorded to RUN. Taking a step of each in one process keeps the machine's drift out of their ratio.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import yaml

import lockstep
from torch_peer import Model

config = yaml.safe_load(Path(sys.argv[1]).read_text())
sizes, ranks = config["model"], int(os.environ.get("WORLD_SIZE", "1"))
shape = (2, config["train"]["microbatches"] * config["train"]["microbatch_size"] // ranks, sizes["context"])
seconds: list[tuple[float, float]] = []


def make() -> tuple[Any, Any]:
    model = torch.nn.parallel.DistributedDataParallel(Model(sizes)) if ranks > 1 else Model(sizes)
    return model, torch.optim.AdamW(model.parameters(), fused=True)


def train(job: tuple[Any, Any], batch: torch.Tensor) -> None:
    model, optimizer = job
    model(*batch).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()


def loader() -> Iterator[torch.Tensor]:
    """It runs between the recorded steps, so all of recording falls within the yield."""
    for _ in range(int(sys.argv[2])):
        batch, start = torch.randint(sizes["vocab"], shape), time.perf_counter()
        train(plain, batch)
        middle = time.perf_counter()
        yield batch
        seconds.append((middle - start, time.perf_counter() - middle))


if ranks > 1:
    torch.distributed.init_process_group("gloo")
plain, recorded = make(), make()
for _, batch in lockstep.attach(*recorded, sys.argv[3]).steps(loader()):
    train(recorded, batch)
if os.environ.get("RANK", "0") == "0":
    print(json.dumps({"seconds": seconds[2:]}))  # The first two warm up.
