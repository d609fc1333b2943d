"""Running programs in turn, since a machine's speed drifts from minute to minute and only ratios mean anything."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LOCKSTEP = ROOT / "build/release/lockstep"
KERNEL_BENCH = ROOT / "build/release/kernel_bench"
Command = list[object]


@dataclass
class Sample:
    result: dict[str, Any]
    seconds: float
    peak_mib: float

    @property
    def speed(self) -> float:
        return float(self.result["tokens_per_second"])


def run(command: Command, codes: tuple[int, ...] = (0,)) -> Sample:
    """Runs in an empty folder. The last line of the output is JSON."""
    # These would hold a BLAS to an older instruction set, or inject faults.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "LOCKSTEP_"))}
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode not in codes:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{err.read()[-2000:]}")
        return Sample(json.loads(out.read().splitlines()[-1]), seconds, usage.ru_maxrss / 1024)


def train(config: Path, *arguments: object, ranks: int = 1, threads: int = 1) -> Command:
    launcher: Command = ["mpirun", "-np", ranks] if ranks > 1 else []
    return [*launcher, LOCKSTEP, "train", config, *arguments, "--device", "cpu", "--threads", threads, "--json"]


def flops_per_token(config: Path, *overrides: str) -> float:
    return float(run(train(config, *overrides, "--dry-run")).result["flops_per_token"])


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The median, and the range."""
    ordered = sorted(values)
    return f"{statistics.median(ordered):,.{digits}f} ({ordered[0]:,.{digits}f} to {ordered[-1]:,.{digits}f})"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
