"""What tools/slurm/train.sbatch decides, with stand-ins for Slurm. tools/slurm/drill.sh tries the real one."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

NOW = 1_000_000
LAUNCHER = """
printf '%s\\n' "${0##*/}" "$@" >launched
echo "$SRUN_CPUS_PER_TASK" >cpus
if [ -n "$STEP" ]; then mkdir -p "$RUN/checkpoints" && touch "$RUN/checkpoints/step-$(printf %08d "$STEP").h5"; fi
if [ -n "$SIGNAL" ]; then kill -s "$SIGNAL" $PPID; fi
exit "$CODE"
"""
STAND_INS = {
    "srun": LAUNCHER,
    "mpirun": LAUNCHER,
    "squeue": 'case "$*" in *%e) echo "$END" ;; *%T) echo "$STATE" ;; esac',
    "scontrol": 'echo "$*" >asked',
    "date": f"echo {NOW}",
}


@pytest.fixture(autouse=True)
def stand_ins(in_a_fresh_folder):
    Path("bin").mkdir()
    for name, text in STAND_INS.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{text}\n")
        Path("bin", name).chmod(0o755)


def launch(*arguments, code=0, step="", run="runs/a", state="RUNNING", end=NOW + 14400, **env):
    """One launch of job 7, whose ranks leave a checkpoint of `step` in `run` and exit with `code`."""
    for name in ("asked", "launched"):
        Path(name).unlink(missing_ok=True)
    env = {"SLURM_JOB_ID": 7, "CODE": code, "STEP": step, "RUN": run, "STATE": state, "END": end} | env
    return subprocess.run(
        [ROOT / "tools/slurm/train.sbatch", *(arguments or ["configs/a.yaml"])],
        env={"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"} | {key: str(env[key]) for key in env},
        capture_output=True,
        text=True,
        timeout=600,
    )


def requeues(*arguments, code=75, **options):
    done = launch(*arguments, code=code, **options)
    assert done.returncode == code, done.stderr
    return Path("asked").exists() and Path("asked").read_text() == "requeue 7\n"


def launched():
    return Path("launched").read_text().splitlines()


@pytest.mark.parametrize("code", [75, 1, 137])
def test_an_early_stop_or_a_crash_is_requeued_until_three_in_a_row_get_no_further(code):
    steps = [0, "", 8, 9, 9, "", 10, "", "", ""]
    assert [requeues(code=code, step=step) for step in steps] == [True] * 9 + [False]
    assert not list(Path().glob("slurm-*"))


@pytest.mark.parametrize("code", [0, 2, 10, 11, 12, 13, 127])
def test_success_bad_input_and_verdicts_end_the_job_with_their_code(code):
    assert not requeues(code=code, step=5)


@pytest.mark.parametrize("state", ["COMPLETING", "CANCELLED", ""])
def test_a_cancelled_job_waits_for_its_ranks_and_is_not_requeued(state):
    assert not requeues(step=5, state=state, SIGNAL="TERM")


@pytest.mark.parametrize(
    ("arguments", "run"),
    [(["my configs/b.v2.yaml"], "runs/b.v2"), (["a.yaml", "--out", "x [y]"], "x [y]"), (["a.yaml", "--out=z"], "z")],
)
def test_progress_is_looked_for_in_the_folder_that_train_writes(arguments, run):
    assert requeues(*arguments, step=5, run=run, LOCKSTEP_TRIES=1)
    assert not requeues(*arguments, step=5, run=run, LOCKSTEP_TRIES=1)


def test_no_gpu_of_a_node_is_hidden_from_a_rank():
    launch(SLURM_GPUS_ON_NODE=8)
    assert launched()[:5] == ["srun", "--mpi=pmix", "--wait=60", "--gpu-bind=none", "lockstep"]


def test_arguments_arrive_whole():
    arguments = ["my config.yaml", "data.train=[a b.txt, *]", "--out", "it's $HOME"]
    launch(*arguments, SLURM_CPUS_PER_TASK=6)
    assert launched() == ["srun", "--mpi=pmix", "--wait=60", "lockstep", "train", *arguments, "--time-limit", "13800s"]
    assert Path("cpus").read_text() == "6\n"


def test_the_launcher_and_the_binary_can_be_chosen():
    launch(LOCKSTEP_LAUNCHER="mpirun --bind-to none", LOCKSTEP_BINARY="/my bin/lockstep")
    assert launched()[:5] == ["mpirun", "--bind-to", "none", "/my bin/lockstep", "train"]


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"end": NOW + 300}, ["--time-limit", "240s"]),
        ({"end": NOW + 300, "LOCKSTEP_MARGIN": 200}, ["--time-limit", "100s"]),
        ({"end": "NONE"}, []),
    ],
)
def test_the_run_stops_a_margin_before_the_job_ends(options, limit):
    launch(**options)
    assert launched()[6:] == limit


def test_a_task_of_an_array_requeues_only_itself():
    launch(code=75, SLURM_ARRAY_JOB_ID=7, SLURM_ARRAY_TASK_ID=3)
    assert Path("asked").read_text() == "requeue 7_3\n"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([], {"SLURM_JOB_ID": ""}, "use: sbatch"),
        (["--out", "a"], {}, "use: sbatch"),
        (["a.yaml", "--time-limit=1h"], {}, "give sbatch -t"),
        ([], {"LOCKSTEP_MARGIN": "10m"}, "LOCKSTEP_MARGIN must be"),
        ([], {"LOCKSTEP_MARGIN": 14400}, "LOCKSTEP_MARGIN must be"),
        ([], {"LOCKSTEP_TRIES": 0}, "LOCKSTEP_TRIES must be"),
    ],
)
def test_bad_settings_launch_nothing(arguments, options, message):
    done = launch(*arguments, **options)
    assert done.returncode == 2 and message in done.stderr
    assert not Path("launched").exists() and not Path("asked").exists()
