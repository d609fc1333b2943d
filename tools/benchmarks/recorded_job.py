"""recorded_job.py CONFIG STEPS [RUN] trains torch_peer's model, under DDP if it has ranks, and records it to RUN."""

import itertools
import json
import os
import statistics
import sys
import time
from pathlib import Path

import torch
import yaml

import lockstep
from torch_peer import Model

config = yaml.safe_load(Path(sys.argv[1]).read_text())
sizes, ranks = config["model"], int(os.environ.get("WORLD_SIZE", "1"))
shape = (2, config["train"]["microbatches"] * config["train"]["microbatch_size"] // ranks, sizes["context"])
model = Model(sizes)
if ranks > 1:
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
batches = [torch.randint(sizes["vocab"], shape) for _ in range(int(sys.argv[2]))]
steps = lockstep.attach(model, optimizer, sys.argv[3]).steps(batches) if sys.argv[3:] else enumerate(batches, 1)
starts = []
for _, batch in steps:
    starts.append(time.perf_counter())
    model(*batch).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
# The first step is the warm-up.
seconds = statistics.median(b - a for a, b in itertools.pairwise([*starts[1:], time.perf_counter()]))
if os.environ.get("RANK", "0") == "0":
    print(json.dumps({"tokens_per_second": ranks * batch[0].numel() / seconds, "seconds": seconds}))
