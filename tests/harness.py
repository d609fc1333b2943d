"""Runs the real command, alone or under mpirun. tools/test.sh sets up the environment that mpirun needs."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from crash_drill import children
from drill import UNGUARDED

ROOT = Path(__file__).resolve().parent.parent
LOCKSTEP = Path(os.environ.get("LOCKSTEP_BINARY", ROOT / "build/release/lockstep"))
SHARED = Path(os.environ.get("LOCKSTEP_SHARED", ROOT.parent / "shared"))
DRILL = ROOT / "configs/drill.yaml"
TINY = ROOT / "tests/tiny.yaml"
ENDLESS = ["train.steps=1000000", "checkpoint.every=1000000"]

needs_shared = pytest.mark.skipif(not (SHARED / "configs").is_dir(), reason=f"needs the text and configs in {SHARED}")


@dataclass
class Done:
    code: int
    out: str
    err: str

    def __getitem__(self, key):
        return json.loads(self.out)[key]

    def culprits(self, key="findings"):
        """(device without its host, step, site) of each finding."""
        return [(f["device"] and f["device"].split("/")[-1], f["step"], f["site"]) for f in self[key]]


def command(*arguments, ranks=1, binary=LOCKSTEP):
    words = [str(word) for word in arguments]
    if (
        words[:1]
        and words[0]
        in ("train", "triage", "reproduce", "campaign", "scan", "links", "eval", "sample", "infer", "doctor")
        and "--device" not in words
    ):
        words += ["--device", "cpu"]
    return [*(["mpirun", "-np", str(ranks)] if ranks > 1 else []), str(binary), *words]


def lockstep(*arguments, ranks=1, faults=None, code=0, as_json=True, binary=LOCKSTEP, env=None, **options):
    """`code` is the exit that the command must end with, or None for any."""
    environment = os.environ | (env or {})
    if faults:
        Path("faults.yaml").write_text(json.dumps(faults))
        environment["LOCKSTEP_FAULTS"] = "faults.yaml"
    words = command(*arguments, *(["--json"] if as_json else []), ranks=ranks, binary=binary)
    done = subprocess.run(
        words, env=environment, capture_output=True, text=True, errors="replace", timeout=600, **options
    )
    assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return Done(done.returncode, done.stdout, done.stderr)


def over_hosts(*arguments, hosts=3, slots=2, options=(), env=None, code=0):
    """Over TCP, between network namespaces."""
    if not shutil.which("ip"):
        pytest.skip("needs iproute2")
    launcher = [ROOT / "tools/drills/hosts.sh", str(hosts), str(slots), "-np", str(hosts * slots), *options]
    words = [*launcher, *command(*arguments, "--json")]
    done = subprocess.run(words, env=os.environ | (env or {}), capture_output=True, text=True, timeout=300)
    if done.returncode == 77:
        pytest.skip("needs the right to make network namespaces")
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return Done(done.returncode, done.stdout, done.stderr)


def train(out, *arguments, config=DRILL, **options):
    return lockstep("train", config, *arguments, "--out", out, **options)


def tiny(out, *arguments, **options):
    return train(out, *arguments, config=TINY, **options)


@contextmanager
def endless_job(*arguments, ranks=1, env=None, every=1000000):
    """A job that writes `run`, once it has taken a step."""
    words = command(
        "train", DRILL, ENDLESS[0], f"checkpoint.every={every}", *arguments, "--out", "run", "--json", ranks=ranks
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, env=os.environ | (env or {}), **pipes) as job:
        try:
            next(line for line in job.stderr if line.startswith("step 1/"))
            yield job
        finally:
            for process in children(job.pid) if job.poll() is None else []:
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            job.kill()


def process_of(job, rank):
    mark = f"\0OMPI_COMM_WORLD_RANK={rank}\0".encode()
    return next((pid for pid in children(job.pid) if mark in Path(f"/proc/{pid}/environ").read_bytes()), job.pid)


def bad_disk(manner):
    """The environment for it; see bad_disk.cpp."""
    return {"LD_PRELOAD": str(ROOT / "build/release/tests/libbad_disk.so"), "BAD_DISK": manner}


def spoil(out, *arguments, **options):
    """Trains without the sampled guards, so that a small fault stays in the run for triage to find."""
    return train(out, *UNGUARDED, *arguments, **options)


def log(run):
    return [json.loads(line) for line in lockstep("log", run).out.splitlines()]


def checkpoint(run, step):
    return Path(run) / f"checkpoints/step-{step:08}.h5"


def fault(device, op="forward/1/mlp.up", **keys):
    """A steady flip of a middle bit, unless `keys` say otherwise."""
    return {"device": device, "op": op, "bit": 20, "element": 0, **keys}


def once(device, step, op="forward/1/mlp.up", **keys):
    return fault(device, op, steps=step, count=1, **keys)


def evidence_in(run):
    """All of a run's files but its list of events, to which a triage adds its verdict."""
    return {path: path.read_bytes() for path in Path(run).rglob("*") if path.is_file() and path.name != "events.jsonl"}
