"""Drills for PyTorch jobs on four ranks. The job, tests/pytorch/job.py, makes its own faults, unknown to Lockstep.

faults   for each of DDP, FSDP2 and Trainer, four faults are traced and repaired
healthy  so many healthy jobs of all kinds are clean
unsound  jobs with a race, and with undeclared state, convict nobody
"""

import argparse
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
JOB = ROOT / "tests/pytorch/job.py"
BUILD = Path(os.environ.get("LOCKSTEP_BINARY", ROOT / "build/release/lockstep")).parent
KINDS = ("ddp", "fsdp", "trainer")
LAST = 8
# Each with the verdict, op and module that triage must give. The steady one is still there during the triage.
FAULTS: dict[str, tuple[dict[str, Any], str, str, str]] = {
    "lowest bit": ({"kind": "output", "bit": 0}, "suspect", "forward/blocks.0.up", "blocks.0.up"),
    "exponent bit": ({"kind": "output", "bit": 27}, "suspect", "forward/blocks.0.up", "blocks.0.up"),
    "steady": ({"kind": "op", "bit": 20}, "hardware", "forward/blocks.0.act/aten.gelu", "blocks.0.down"),
    "weight": ({"kind": "weight", "bit": 22}, "hardware", "memory/all/weights", "blocks.0.up"),
}


def fault_on(device: int, steps: list[int], **keys: Any) -> dict[str, str]:
    """The job's environment for it."""
    return {"FAULT": json.dumps({"device": device, "steps": steps, "module": "blocks.0.up", "element": 41, **keys})}


class Cluster:
    """Runs jobs and commands in the present folder."""

    def __init__(self, python: str) -> None:
        self.env = os.environ | {"PYTHONPATH": f"{BUILD}/python:{JOB.parent}", "OMP_NUM_THREADS": "1"}
        words = [python, str(JOB.with_name("ranks.py"))]
        self.server = subprocess.Popen(words, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self) -> None:
        self.server.communicate()

    def launch(self, *words: object, ranks: int = 4, env: dict[str, str] | None = None) -> tuple[list[int], str]:
        """The ranks' exit codes, and their output."""
        assert self.server.stdin and self.server.stdout
        with tempfile.NamedTemporaryFile("r") as log:
            request = {"ranks": ranks, "words": list(map(str, words)), "folder": os.getcwd(), "log": log.name}
            print(json.dumps(request | {"env": env or {}}), file=self.server.stdin, flush=True)
            return json.loads(self.server.stdout.readline()), log.read()

    def job(self, run: str, *options: str, ranks: int = 4, env: dict[str, str] | None = None, code: int = 0) -> str:
        codes, output = self.launch(JOB, run, *options, ranks=ranks, env=env)
        assert codes == [code] * ranks, f"{codes}\n{output}"
        return output

    def lockstep(self, *words: object, env: dict[str, str] | None = None) -> Any:
        command = [str(word) for word in (BUILD / "lockstep", *words, "--json")]
        done = subprocess.run(command, env=self.env | (env or {}), capture_output=True, text=True, timeout=900)
        assert done.stdout, done.stderr
        return json.loads(done.stdout) | {"exit": done.returncode}


def drill_fault(cluster: Cluster, kind: str, name: str, *options: str) -> None:
    """`right` is the same job with no fault."""
    keys, verdict, op, module = FAULTS[name]
    options = (f"kind={kind}", *options)
    if not Path("right").exists():
        cluster.job("right", *options)
    fault = fault_on(2, list(range(5, LAST + 1)) if name == "steady" else [5], **keys)
    # Replicas that have parted stop the job. A shard has no replica.
    assert "flipped" in cluster.job("run", *options, env=fault, code=12 if name == "weight" and kind != "fsdp" else 0)
    assert cluster.lockstep("diff", "run", "right")["first_difference"] == 5

    found = cluster.lockstep("triage", "run", "--yes", env=fault if name == "steady" else None)
    assert (found["verdict"], found["exit"]) == (verdict, 10 if verdict == "hardware" else 12), found
    [finding] = found["findings"]
    where = (finding["device"].split("/")[1], finding["step"], finding["op"], finding["module"], finding["in_replay"])
    assert where == ("cpu2", 5, op, module, False), finding
    assert name == "steady" or (finding["element"], finding["bit"]) == (41, keys["bit"]), finding

    cluster.lockstep("rewind", "run", 4)
    cluster.job("run", *options)
    same = cluster.lockstep("diff", "run", "right")
    assert (same["first_difference"], same["last_steps"]) == (None, [LAST, LAST]), same
    shutil.rmtree("run")


def drill_healthy(cluster: Cluster, seed: int) -> str:
    draw = random.Random(seed)
    kind = [*KINDS, "plain"][seed % 4]
    features = [name for name in ("batchnorm", "bf16", "recompute", "sgd", "epochs") if draw.random() < 0.4]
    options = [f"kind={kind}", f"seed={seed}", f"with={','.join(features)}", f"width={draw.choice([10, 24, 33])}"]
    options += [f"accumulate={draw.randint(1, 3)}", f"every={draw.randint(1, 5)}"]
    cluster.job("run", *options, ranks=1 if kind == "plain" else 4)
    found = cluster.lockstep("triage", "run", "--yes")
    assert (found["verdict"], found["steps"]) == ("clean", [[1, LAST]]), (options, found)
    shutil.rmtree("run")
    return " ".join(options)


def drill_unsound(cluster: Cluster, kind: str, flaw: str) -> Any:
    cluster.job("run", f"kind={kind}", f"with={flaw}", ranks=1 if kind == "plain" else 4)
    found = cluster.lockstep("triage", "run", "--yes")
    assert (found["verdict"], found["exit"], found["findings"]) == ("unrepeatable", 11, []), found
    shutil.rmtree("run")
    return found["unstable_op"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("drills", nargs="+", choices=["faults", "healthy", "unsound"])
    parser.add_argument("--python", default=os.environ.get("LOCKSTEP_TORCH_PYTHON", sys.executable), help="has PyTorch")
    parser.add_argument("--jobs", type=int, default=50, help="healthy ones")
    arguments = parser.parse_args()
    cluster = Cluster(arguments.python)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for kind, name in itertools.product(KINDS if "faults" in arguments.drills else (), FAULTS):
            if name == next(iter(FAULTS)):
                shutil.rmtree("right", ignore_errors=True)
            drill_fault(cluster, kind, name)
            print(f"{kind}, {name}: traced and repaired", flush=True)
        for seed in range(arguments.jobs if "healthy" in arguments.drills else 0):
            print(f"{drill_healthy(cluster, seed)}: clean", flush=True)
        for kind, flaw in itertools.product(
            [*KINDS, "plain"] if "unsound" in arguments.drills else (), ["race", "undeclared"]
        ):
            print(f"{kind}, {flaw}: unrepeatable, first at {drill_unsound(cluster, kind, flaw)}", flush=True)
    cluster.close()


if __name__ == "__main__":
    main()
