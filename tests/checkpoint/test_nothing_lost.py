"""What happens around a job costs it no ledger and no steps."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import TINY, checkpoint, command, endless_job, lockstep, once, tiny


def assert_no_step_is_lost():
    report = lockstep("inspect", "run")
    assert report["checkpoints"][-1] == report["step"] > 0 and report["incidents"] == []


def test_closed_standard_descriptors_leave_the_ledger_whole():
    tiny("run", "--until", 12)
    subprocess.run(command("train", TINY, "--out", "run"), preexec_fn=lambda: os.closerange(0, 3))
    assert lockstep("inspect", "run")["step"] == 24


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR2", "SIGXCPU"])
def test_a_signal_leaves_a_checkpoint_although_the_reader_has_gone(name):
    with endless_job() as job:
        job.stderr.close()
        job.send_signal(signal.SIGUSR1)  # It answers this with a line.
        job.send_signal(getattr(signal, name))
        assert job.wait(timeout=60) == 75
    assert_no_step_is_lost()


@pytest.mark.parametrize(("harm", "message"), [("cut", "has been cut short"), ("edited", "has been written to")])
def test_data_that_changes_during_a_run_is_named(harm, message):
    Path("d.txt").write_text("0123456789" * 10_000)
    with endless_job("data.train=d.txt", ranks=2) as job:
        with open("d.txt", "r+") as file:
            file.truncate(1000) if harm == "cut" else file.write("x")
        _, err = job.communicate(timeout=60)
    assert job.returncode == 2 and f"d.txt: {message}" in err
    assert_no_step_is_lost()


def test_checkpoints_on_another_file_system_survive_a_rollback_and_a_rewind():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        if os.stat(elsewhere).st_dev == os.stat(".").st_dev:
            pytest.skip("needs the right to a second file system")
        os.mkdir("run")
        os.symlink(elsewhere, "run/checkpoints")
        gradient = "backward/0/mlp.up.weight"
        faults = [once("cpu1", 3, gradient), once("cpu1", 20, gradient, effect="nan")]
        sound = tiny("sound")["state"]
        assert tiny("run", "optimizer.shard=true", ranks=3, faults=faults)["state"] == sound
        assert lockstep("inspect", "run")["rollbacks"] == 1
        assert lockstep("rewind", "run", 10)["superseded"][-1] == 24
        assert tiny("run")["state"] == sound
        assert lockstep("triage", checkpoint("run", 12))["steps"] == [[13, 18]]


def test_commands_read_a_run_while_its_job_prunes_it():
    with endless_job("model.layers=1", "checkpoint.keep=1", every=2):
        for _ in range(10):
            assert lockstep("inspect", "run")["problems"] == []
            lockstep("sample", "run", "--prompt", "1", "--length", 1)
