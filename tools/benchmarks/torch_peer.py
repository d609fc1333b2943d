"""A GPT-2 training step in PyTorch, as fast as it goes: fused attention and AdamW, one pass a step, and no checks."""

import argparse
import json
import os
import statistics
import time
from pathlib import Path

import torch
import yaml
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.nn import functional

UNTIMED_STEPS = 2


class Layer(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        shapes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
        self.qkv, self.out, self.up, self.down = (torch.nn.Linear(*shape) for shape in shapes)
        self.norms = torch.nn.ModuleList(torch.nn.LayerNorm(width) for _ in range(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        thirds = self.qkv(self.norms[0](x)).chunk(3, dim=-1)
        by_head = (third.view(*x.shape[:2], self.heads, -1).transpose(1, 2) for third in thirds)
        attended = functional.scaled_dot_product_attention(*by_head, is_causal=True)
        x = x + self.out(attended.transpose(1, 2).reshape(x.shape))
        return x + self.down(functional.gelu(self.up(self.norms[1](x)), approximate="tanh"))


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, sizes: dict[str, int]) -> None:
        super().__init__()
        width = sizes["width"]
        self.tables = torch.nn.ParameterList(torch.randn(sizes[key], width) / 50 for key in ("vocab", "context"))
        self.layers = torch.nn.Sequential(*(Layer(width, sizes["heads"]) for _ in range(sizes["layers"])))
        self.norm = torch.nn.LayerNorm(width)

    def forward(self, tokens: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        x = self.layers(functional.embedding(tokens, self.tables[0]) + self.tables[1])
        logits = self.norm(x) @ self.tables[0].T
        return functional.cross_entropy(logits.view(targets.numel(), -1), targets.view(-1))


def work(rank: int, arguments: argparse.Namespace) -> None:
    config = yaml.safe_load(arguments.config.read_text())
    sizes = config["model"]
    sequences = config["train"]["microbatches"] * config["train"]["microbatch_size"]
    torch.set_num_threads(arguments.threads)
    model = Model(sizes)
    step = torch.compile(model) if arguments.compile else model
    if arguments.processes > 1:
        meeting = Path("rendezvous").resolve().as_uri()
        torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=arguments.processes)
    if arguments.fsdp:
        mesh = init_device_mesh("cpu", (arguments.processes,))
        for module in (*model.layers, model):
            fully_shard(module, mesh=mesh)
    elif arguments.processes > 1:
        step = torch.nn.parallel.DistributedDataParallel(step, gradient_as_bucket_view=True)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    ends = []
    for _ in range(UNTIMED_STEPS + arguments.steps):
        tokens, targets = torch.randint(sizes["vocab"], (2, sequences // arguments.processes, sizes["context"]))
        step(tokens, targets).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        ends.append(time.perf_counter())
    seconds = statistics.median(ends[i] - ends[i - 1] for i in range(UNTIMED_STEPS, len(ends)))
    if rank == 0:
        print(json.dumps({"torch": torch.__version__, "tokens_per_second": sequences * sizes["context"] / seconds}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--fsdp", action="store_true", help="shard the weights over the processes")
    parsed = parser.parse_args()
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    if parsed.processes > 1:
        torch.multiprocessing.spawn(work, (parsed,), parsed.processes)
    else:
        work(0, parsed)
