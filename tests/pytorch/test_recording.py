"""The Python package inside a job."""

import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, lockstep
from torch_drill import fault_on


def same_runs(first, second):
    found = lockstep("diff", first, second, code=None)
    return found["first_difference"] is None and found["last_steps"] == [8, 8]


@pytest.mark.parametrize("kind", ["ddp", "trainer"])
def test_a_killed_job_resumes_to_the_same_bits_with_other_buckets(cluster, kind):
    options = [f"kind={kind}", "with=batchnorm,epochs", "every=4"]
    cluster.job("whole", *options)
    codes, _ = cluster.launch(ROOT / "tests/pytorch/job.py", "run", *options, env=fault_on(3, [6], kind="kill"))
    assert codes[3] == -9 and lockstep("inspect", "run")["step"] == 5
    assert not lockstep("inspect", "whole")["ended_abruptly"]
    output = cluster.job("run", *options, env={"BUCKET_MB": "25"})
    assert "goes on after step 4" in output and "lockstep: warning" not in output and same_runs("run", "whole")
    assert "goes on" in cluster.job("run", *options) and same_runs("run", "whole")
    assert "was recorded on 4 ranks" in cluster.job("run", *options, ranks=2, code=1)


def test_a_relaunch_replaces_a_step_that_comes_out_otherwise_and_says_so(cluster):
    cluster.job("right", "kind=plain", "every=4", ranks=1)
    cluster.job("run", "kind=plain", "every=4", ranks=1, env=fault_on(0, [6], kind="output", bit=20))
    assert not same_runs("run", "right")
    assert "warning: step 6" in cluster.job("run", "kind=plain", "every=4", ranks=1) and same_runs("run", "right")
    assert [incident["step"] for incident in lockstep("inspect", "run")["incidents"]] == [6]


def test_stored_batches_stay_within_their_bound_and_hold_no_pickle(cluster):
    bound = 100_000
    cluster.job("run", "kind=plain", "steps=40", "every=1000", f"gib={bound / 2**30}", ranks=1)
    assert bound / 4 < sum(path.stat().st_size for path in Path("run/inputs").glob("*/*")) <= bound
    assert {path.suffix for path in Path("run").rglob("*") if path.is_file()} == {"", ".json", ".safetensors"}
    oldest = lockstep("inspect", "run")["checkpoints"][0]
    found = cluster.lockstep("triage", "run", "--yes")
    assert (found["verdict"], found["steps"], found["taken_on_trust"]) == ("clean", [[oldest + 1, 40]], [[0, oldest]])


@pytest.mark.busy
def test_compiled_blocks_and_digests_that_wait_on_the_device_keep_the_bits(cluster):
    """A CPU plays the GPU: its digests are made by tensor ops, and read a step later."""
    cluster.job("host", "kind=plain", "with=compiled", ranks=1)
    cluster.job("device", "kind=plain", "with=compiled,deferred", ranks=1)
    assert same_runs("host", "device")
    assert cluster.lockstep("triage", "host", "--yes")["verdict"] == "clean"


def test_a_run_of_the_first_format_opens_and_resumes(cluster):
    shutil.copytree(ROOT / "tests/fixtures/job-v1", "run")
    found = lockstep("inspect", "run")
    assert (found["step"], found["checkpoints"]) == (3, [0, 2])
    assert "goes on after step 2" in cluster.job("run", "width=2", "steps=5", ranks=2)
    assert lockstep("inspect", "run")["step"] == 5


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_packages_own_checks(cluster, ranks):
    codes, output = cluster.launch(ROOT / "tests/pytorch/inside.py", ranks=ranks)
    assert codes == [0] * ranks and "checked" in output, output


@pytest.mark.busy
def test_pip_installs_all_that_recording_needs_from_a_git_url(python, tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", f"--git-dir={tmp_path}/copy/.git"]
    subprocess.run(["git", "init", "-q", "copy"], check=True)
    folders = ["pyproject.toml", "docs", "kernels", "checkpoint", "trainer", "tools/python"]
    subprocess.run([*git, f"--work-tree={ROOT}", "add", *folders], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "-qm", "Copy"], check=True)
    install = [python, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", f"git+file://{tmp_path}/copy"]
    subprocess.run(install, check=True)
    assert Path("site/lockstep/py.typed").exists()
    needed = subprocess.run(["objdump", "-p", "site/lockstep/liblockstep.so"], capture_output=True, text=True).stdout
    libraries = {line.split()[1].split(".")[0] for line in needed.splitlines() if "NEEDED" in line}
    assert {name for name in libraries if not name.startswith("ld-")} <= {"libc", "libm", "libpthread"}

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    torchrun = [python, "-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--master-port", port]
    job = [*torchrun, "--nproc-per-node", "2", ROOT / "tests/pytorch/job.py", "run"]
    subprocess.run(["env", "PYTHONPATH=site", "GLOO_SOCKET_IFNAME=lo", *job], check=True, timeout=300)
    found = lockstep("triage", "run", "--yes", ranks=3)
    assert (found["verdict"], found["self_checked"]) == ("clean", [])
    assert len([json.loads(line) for line in lockstep("log", "run").out.splitlines()]) == 8
