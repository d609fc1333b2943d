#!/usr/bin/env python3
"""Seeded fault drills: train on eight ranks with one one-time fault, and see whether triage traces it.

The faults go through every address and every effect in turn. Triage runs in one process and has no access to them.
Exits with 1 if any verdict is wrong.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
RANKS = 8
EFFECTS = ["flip", "stuck0", "stuck1", "zero", "random", "nan"]
# Each address with the width of its elements in fp32 training.
ADDRESSES = {
    "forward/0/attention.qkv": 32,
    "forward/1/mlp.up": 32,
    "forward/head/logits": 32,
    "backward/1/mlp.up.weight": 32,
    "reduce/all/send": 64,
    "reduce/all/receive": 64,
    "update/all/adamw": 32,
    "memory/all/weights": 32,
    "memory/all/moments": 32,
    "check/all/digest": 64,
}
# The guards would repair many of these faults, and leave triage nothing to find.
UNGUARDED = ["guard.shadow=0", "guard.statistics=false", "guard.probe=0"]
Json = dict[str, Any]


@dataclass
class Bench:
    lockstep: Path
    config: Path
    folder: Path
    # For each fault that changed bits in the last command, the first step in which it did.
    struck: list[int] = field(default_factory=list)

    def run(self, *arguments: object, ranks: int = 1, faults: Path | None = None) -> tuple[int, str]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LOCKSTEP_")}
        if faults:
            environment["LOCKSTEP_FAULTS"] = str(faults)
        launcher = ["mpirun", "-np", str(ranks)] if ranks > 1 else []
        command = [*launcher, str(self.lockstep), *map(str, arguments), "--json"]
        if arguments[0] in ("train", "triage", "reproduce"):
            command += ["--device", "cpu"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        if done.returncode in (1, 2) or not done.stdout:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
        self.struck = [int(step) for step in re.findall(r"has changed bits, first in step (\d+)", done.stderr)]
        return done.returncode, done.stdout

    def write_faults(self, faults: list[Json]) -> Path:
        file = self.folder / "faults.yaml"
        file.write_text(json.dumps(faults))
        return file

    def train(self, name: str, *overrides: str, faults: Path | None = None) -> Path:
        run = self.folder / name
        shutil.rmtree(run, ignore_errors=True)
        self.run("train", self.config, *UNGUARDED, *overrides, "--out", run, ranks=RANKS, faults=faults)
        return run

    def triage(self, run: Path, *arguments: object) -> Json:
        report: Json = json.loads(self.run("triage", run, *arguments)[1])
        return report

    def log(self, run: Path) -> list[Json]:
        done = subprocess.run([self.lockstep, "log", run, "--json"], capture_output=True, text=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]


def draw_fault(index: int, attempt: int, seed: int, steps: int) -> Json:
    """Fault `index` of the series. Further attempts keep its address and effect."""
    draw = random.Random(f"{seed}/{index}/{attempt}")
    address = list(ADDRESSES)[index % len(ADDRESSES)]
    turn = index // len(ADDRESSES)
    effect = EFFECTS[(turn + index) % len(EFFECTS)]
    lowest = effect == "flip" and turn < len(EFFECTS)
    return {
        "device": f"cpu{draw.randrange(RANKS)}",
        "op": address,
        "effect": effect,
        "bit": 0 if lowest else draw.randrange(ADDRESSES[address]),
        "steps": draw.randint(1, steps),
        "count": 1,
        "seed": draw.randrange(1 << 30),
    }


def named(report: Json) -> list[tuple[str | None, int]]:
    return [(finding["device"] and finding["device"].split("/")[-1], finding["step"]) for finding in report["findings"]]


def judge(bench: Bench, run: Path, fault: Json, steps: int) -> str | None:
    """Returns what is wrong with triage's verdicts on a run that the fault has changed."""
    culprit = [(fault["device"], fault["steps"])]
    report = bench.triage(run)
    if report["verdict"] != "hardware" or named(report) != culprit:
        return f"triage said {report['verdict']}, {named(report)}"
    if len(bench.log(run)) == steps > fault["steps"]:
        # A later range may be clean, or may lead back to the culprit. It must name nobody else.
        later = bench.triage(run, "--steps", f"{(fault['steps'] + 1 + steps) // 2}:")
        if (later["verdict"], named(later)) not in (("clean", []), ("hardware", culprit)):
            return f"triage of a later range said {later['verdict']}, {named(later)}"
    return None


def drill(bench: Bench, faults: range, healthy: int, seed: int) -> list[str]:
    """Returns the failures."""
    failures = []
    baseline = bench.log(bench.train("baseline"))
    masked = 0
    for index in faults:
        for attempt in range(50):
            fault = draw_fault(index, attempt, seed, len(baseline))
            file = bench.write_faults([fault])
            # One run in three stops at its first failed check. The rest go on with their replicas parted.
            run = bench.train("faulty", f"guard.action={'stop' if index % 3 == 2 else 'record'}", faults=file)
            file.unlink()
            if bench.struck and (bench.log(run) != baseline or bench.triage(run)["verdict"] != "clean"):
                break
            masked += 1
        problem = judge(bench, run, fault, len(baseline))
        print(f"{'FAILED' if problem else 'traced'}  {json.dumps(fault)}  {problem or ''}", flush=True)
        if problem:
            failures.append(f"{fault}: {problem}")
    traced = len(faults) - len(failures)
    verdicts = [bench.triage(bench.train("healthy", f"seed={seed + 100 + i}"))["verdict"] for i in range(healthy)]
    failures += [f"a healthy run was {verdict}" for verdict in verdicts if verdict != "clean"]
    print(
        f"{traced} of {len(faults)} faults traced to their device and step; {masked} more left no trace in the ledger"
    )
    print(f"{verdicts.count('clean')} of {healthy} healthy runs clean")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, default=ROOT / "configs/drill.yaml", help="an fp32 recipe of 2+ layers")
    parser.add_argument("--lockstep", type=Path, default=ROOT / "build/release/lockstep")
    parser.add_argument("--faults", type=int, default=120)
    parser.add_argument("--healthy", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.lockstep, arguments.config, Path(folder))
        return 1 if drill(bench, range(arguments.faults), arguments.healthy, arguments.seed) else 0


if __name__ == "__main__":
    sys.exit(main())
