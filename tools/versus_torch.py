#!/usr/bin/env python3
"""Times Lockstep and a PyTorch script in turn on one config, since a machine's speed drifts from minute to minute.

The script takes CONFIG, --threads and --steps, and prints JSON with tokens_per_second as its last line.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def tokens_per_second(command: list[str]) -> float:
    # These would hold PyTorch's BLAS to an older instruction set.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return float(json.loads(done.stdout.splitlines()[-1])["tokens_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("script", type=Path)
    parser.add_argument("--python", action="append", required=True, help="one with PyTorch; may be repeated")
    parser.add_argument("--cores", default="2")
    parser.add_argument("--steps", type=int, default=10, help="timed steps")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    config, cores = str(arguments.config.resolve()), arguments.cores
    ours = [str(ROOT / "build/release/lockstep"), "train", config, f"train.steps={arguments.steps + 2}", "--json"]
    ours += ["--device", "cpu"]
    theirs = [str(arguments.script.resolve()), config, "--threads", cores, "--steps", str(arguments.steps)]
    commands = {"Lockstep, threads": [*ours, "--threads", cores], "Lockstep, ranks": ["mpirun", "-np", cores, *ours]}
    commands |= {f"PyTorch in {python}": [python, *theirs] for python in arguments.python}
    rounds = [{name: tokens_per_second(command) for name, command in commands.items()} for _ in range(arguments.rounds)]
    for name in commands:
        speeds = [each[name] for each in rounds]
        ratios = [each[name] / max(s for n, s in each.items() if n.startswith("PyTorch")) for each in rounds]
        spread = f"{min(speeds):.0f} to {max(speeds):.0f}"
        print(f"{name}: {statistics.median(speeds):.0f} tokens/s ({spread}), {statistics.median(ratios):.2f} x PyTorch")


if __name__ == "__main__":
    main()
