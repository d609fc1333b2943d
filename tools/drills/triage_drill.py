#!/usr/bin/env python3
"""Seeded drills of live triage. Each prints its counts, and the command exits with 1 if any falls short.

ops            a steady fault in each kind of op: the exact op, element and bit, and a reproducer
intermittent   a device among 8 that spoils 5% of its microbatches
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from drill import ROOT, Bench, Json, named

# It has every kind of op that can reach the state.
RECIPE = ["model.family=qwen3", "model.dropout=0.1", "train.steps=2", "train.microbatches=2"]
# For each kind an address, and the elements and bits of its first output.
OPS = {
    "embed": ("forward/embed/tokens", 2048, 23),
    "embed_backward": ("backward/embed/tokens", 8192, 23),
    "product": ("forward/head/logits", 16384, 23),
    "norm": ("forward/1/attention.q_norm", 2048, 23),
    "norm_backward": ("backward/1/mlp.norm", 2048, 23),
    "column_sum": ("backward/0/mlp.norm.weight", 32, 23),
    "map": ("forward/0/mlp.activation", 2048, 23),
    "dropout": ("forward/1/mlp.down.dropout", 2048, 23),
    "rope": ("forward/0/attention.rope", 1024, 23),
    "attention": ("forward/1/attention", 2048, 23),
    "attention_backward": ("backward/1/attention", 2048, 23),
    "cross_entropy": ("forward/head/loss", 16384, 23),
    "accumulate": ("round/1/mlp.up.weight", 3, 64),
    "check_sum": ("check/all/send", 2, 64),
    "total": ("update/all/norm", 1, 52),
    "adamw": ("update/all/adamw", 30000, 23),
    "take_digest": ("check/all/digest", 1, 64),
    "hold": ("memory/all/moments", 60000, 23),
}


def pins_op(bench: Bench, run: Path, kind: str, seed: int) -> str | None:
    """Returns what went wrong."""
    draw = random.Random(f"{seed}/{kind}")
    op, elements, bits = OPS[kind]
    # Low bits can round away before they reach a gradient, and there is then no fault to find.
    fault = {
        "device": f"cpu{draw.randrange(3)}",
        "op": op,
        "element": draw.randrange(elements),
        "bit": draw.randrange(bits - 12, bits),
    }
    if kind == "check_sum":
        fault["element"] = 1
    faults = bench.write_faults([fault])
    file = bench.folder / "fault.h5"
    report = json.loads(
        bench.run("triage", run, "--live", "--rate", 0.5, "--reproducer", file, ranks=3, faults=faults)[1]
    )
    found = [(f["device"].split("/")[-1], f["op"], f["element"], f["bit"], f["recurrence"]) for f in report["findings"]]
    if found != [(fault["device"], op, fault["element"], fault["bit"], "steady")]:
        return f"{fault}: triage found {found}"
    tried = json.loads(bench.run("reproduce", file, "--duration", "0.02s", ranks=3, faults=faults)[1])
    rates = {device["device"].split("/")[-1]: device["rate"] for device in tried["devices"]}
    if rates != {name: float(name == fault["device"]) for name in rates} or not report["reproducer"]["synthetic"]:
        return f"{fault}: the reproducer gave {rates}, {report['reproducer']}"
    return None


def ops(bench: Bench, seed: int, kinds: list[str]) -> bool:
    run = bench.train("ops", *RECIPE)
    problems = [problem for kind in kinds if (problem := pins_op(bench, run, kind, seed))]
    print(*(f"FAILED  {problem}\n" for problem in problems), sep="", end="")
    print(
        f"{len(kinds) - len(problems)} of {len(kinds)} kinds of op were pinned to their element and bit, and reproduced"
    )
    return not problems


def intermittent(bench: Bench, seed: int, count: int) -> bool:
    run = bench.train("intermittent")
    convicted = innocent = covered = pinned = 0
    for index in range(count):
        draw = random.Random(f"{seed}/intermittent/{index}")
        op = draw.choice(["forward/0/attention.qkv", "forward/1/mlp.up", "backward/1/mlp.up.weight"])
        fault: Json = {
            "device": f"cpu{draw.randrange(8)}",
            "op": op,
            "bit": draw.randrange(12, 23),
            "probability": 0.05,
            "seed": index,
        }
        report = json.loads(
            bench.run("triage", run, "--live", "--steps", "33:40", ranks=8, faults=bench.write_faults([fault]))[1]
        )
        assert bench.struck, f"{fault} changed no bit"
        devices = [device for device, _ in named(report)]
        innocent += len(set(devices) - {fault["device"]})
        if fault["device"] not in devices:
            print(f"MISSED  {fault}", flush=True)
            continue
        finding = report["findings"][devices.index(fault["device"])]
        convicted += 1
        covered += finding["rate"]["low"] <= 0.05 <= finding["rate"]["high"]
        pinned += (finding["op"], finding["bit"], finding["recurrence"]) == (op, fault["bit"], "intermittent")
    print(f"{convicted} of {count} convicted, and {innocent} innocent devices named")
    print(f"{pinned} were pinned to op and bit as intermittent, and {covered} intervals held the true rate")
    return innocent == 0 and convicted >= count - count // 50


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drills", nargs="+", choices=["ops", "intermittent"])
    parser.add_argument("--config", type=Path, default=ROOT / "configs/drill.yaml", help="a recipe of that one's sizes")
    parser.add_argument("--lockstep", type=Path, default=ROOT / "build/release/lockstep")
    parser.add_argument("--count", type=int, default=50, help="trials of an intermittent fault")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.lockstep, arguments.config, Path(folder))
        passed = "ops" not in arguments.drills or ops(bench, arguments.seed, list(OPS))
        passed &= "intermittent" not in arguments.drills or intermittent(bench, arguments.seed, arguments.count)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
