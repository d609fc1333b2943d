#!/usr/bin/env python3
"""Kills a rank or the whole job at seeded moments, again and again. Every run must end on the uninterrupted state.

A checkpoint is written and pruned at every step, so most kills fall inside that. Some runs are sharded, and some have a
faulty device, so that kills also fall in audits and rollbacks. Exits with 1 if any run ends otherwise.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from drill import ROOT, Bench

RECIPE = ["train.steps=150", "checkpoint.every=1", "checkpoint.keep=2", "checkpoint.stall=1"]
KILLS_A_RUN = 5


def children(process: int) -> list[int]:
    tasks = Path(f"/proc/{process}/task")
    try:
        return [int(word) for file in tasks.glob("*/children") for word in file.read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return []


def is_gone(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def kill_once(command: list[str], environment: dict[str, str], draw: random.Random) -> bool:
    """Returns whether the job was still running."""
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as job:
        assert job.stderr
        # The rest of the start is as good a moment as any, but MPI's own is not ours to test.
        line = next((line for line in job.stderr if "microbatches a step" in line), "")
        time.sleep(draw.uniform(0, 0.25))
        ranks = children(job.pid) if command[0] == "mpirun" else [job.pid]
        if not line or not ranks or job.poll() is not None:
            if job.wait() != 0:
                raise RuntimeError(f"{' '.join(command)} failed by itself:\n{job.stderr.read()}")
            return False
        for process in ranks if draw.random() < 0.5 else [draw.choice(ranks)]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        job.communicate(timeout=60)
    while not all(map(is_gone, ranks)):
        time.sleep(0.01)
    return job.returncode != 0


def drill(bench: Bench, count: int, seed: int) -> list[str]:
    """Returns what went wrong."""
    expected = json.loads(bench.run("train", bench.config, RECIPE[0], "--out", bench.folder / "whole")[1])["state"]
    problems = []
    kills = runs = rollbacks = 0
    while kills < count:
        draw = random.Random(f"{seed}/{runs}")
        run = bench.folder / f"run{runs}"
        keys = [*RECIPE, f"optimizer.shard={runs % 2 == 1}"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LOCKSTEP_")}
        faults = None
        if runs % 3 == 2:
            # It goes unseen, and then the NaN starts an audit that rolls back.
            lapse = {"device": "cpu1", "op": "backward/1/mlp.up.weight", "count": 1}
            faults = bench.write_faults([{**lapse, "bit": 12, "steps": 5}, {**lapse, "effect": "nan", "steps": 20}])
            environment["LOCKSTEP_FAULTS"] = str(faults)
        for _ in range(KILLS_A_RUN):
            ranks = 4 if faults else draw.randint(1, 4)
            launcher = ["mpirun", "-np", str(ranks)] if ranks > 1 else []
            command = [
                *launcher,
                str(bench.lockstep),
                "train",
                str(bench.config),
                *keys,
                "--out",
                str(run),
                "--device",
                "cpu",
            ]
            kills += kill_once(command, environment, draw)
        code, out = bench.run(
            "train", bench.config, RECIPE[0], keys[-1], "--out", run, ranks=4 if faults else 2, faults=faults
        )
        found = json.loads(bench.run("inspect", run)[1])
        rollbacks += found["rollbacks"]
        if (code, json.loads(out).get("state"), found["verdict"]) != (0, expected, "clean"):
            problems.append(f"{run.name}: exit {code}, {out.strip()[:300]}, {found['problems']}")
        runs += 1
        good = runs - len(problems)
    print(f"{good} of {runs} runs ended on the uninterrupted state, after {kills} kills and {rollbacks} rollbacks")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lockstep", type=Path, default=ROOT / "build/release/lockstep")
    parser.add_argument("--count", type=int, default=200, help="kills")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        problems = drill(
            Bench(arguments.lockstep, ROOT / "configs/drill.yaml", Path(folder)), arguments.count, arguments.seed
        )
    print(*(f"FAILED  {problem}\n" for problem in problems), sep="", end="")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
