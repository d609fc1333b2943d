"""Kills, signals, time limits and full disks."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

import crash_drill
from drill import Bench
from harness import (
    DRILL,
    ENDLESS,
    LOCKSTEP,
    bad_disk,
    checkpoint,
    endless_job,
    lockstep,
    log,
    process_of,
    train,
)


def test_a_sample_of_the_crash_drill(tmp_path):
    assert crash_drill.drill(Bench(LOCKSTEP, DRILL, tmp_path), 14, seed=2) == []


def goes_on_to_the_same_bits(step):
    assert checkpoint("run", step).exists() and log("run")[-1]["step"] == step
    until = ["--until", step + 2]
    return train("run", *ENDLESS, *until)["state"] == train("whole", *ENDLESS, *until)["state"]


@pytest.mark.parametrize(("ranks", "last"), [(1, signal.SIGINT), (3, signal.SIGTERM)])
def test_a_signal_to_any_one_rank_checkpoints_or_stops(ranks, last):
    with endless_job(ranks=ranks) as job:
        target = process_of(job, ranks - 1)
        os.kill(target, signal.SIGUSR1)
        asked = int(next(line for line in job.stderr if "SIGUSR1" in line).split()[1].rstrip(":"))
        os.kill(target, last)
        result = json.loads(job.communicate(timeout=60)[0])
    assert job.returncode == 75 and last.name in result["reason"] and checkpoint("run", asked).exists()
    assert goes_on_to_the_same_bits(result["step"])


def test_a_time_limit_stops_with_a_checkpoint_unless_the_run_ends_first(healthy):
    done = train("run", *ENDLESS, "--time-limit", "0.5s", ranks=2, code=75)
    assert "time limit" in done["reason"] and goes_on_to_the_same_bits(done["step"])
    assert train("short", "--time-limit", "1h")["state"] == healthy[1]


@pytest.mark.parametrize("shard", [False, True])
@pytest.mark.parametrize(
    "failure", ["pwrite step-00000032", "fsync step-00000032", "rename step-00000032", "pwrite ledger"]
)
def test_a_full_disk_gets_one_message_and_the_last_good_checkpoint_survives(healthy, failure, shard):
    train("run", f"optimizer.shard={shard}", "--until", 16, ranks=2)
    full = bad_disk(f"fail {failure}")
    done = train("run", f"optimizer.shard={shard}", ranks=2, env=full, code=1)
    assert done.err.count("error:") == 1 and "No space left" in done.err and failure.split()[1] in done.err
    assert lockstep("inspect", "run")["checkpoints"] == [0, 16]
    assert train("run")["state"] == healthy[1]


def test_a_folder_that_takes_no_checkpoint_is_found_out_before_the_first_step():
    train("run", "--until", 3)
    full = bad_disk("fail pwrite checkpoints")
    assert "No space left" in train("run", env=full, code=1).err and len(log("run")) == 3


def test_without_locks_a_live_job_keeps_another_out_and_a_dead_one_does_not():
    without = bad_disk("fail flock lock")
    with endless_job(env=without):
        second = train("run", *ENDLESS, env=without, code=1)
        assert "has no locks" in second.err and "another job" in second["error"]
    assert "sign of life" in train("run", *ENDLESS, "--until", 0, env=without).err
    assert "sign of life" not in train("run", *ENDLESS, "--until", 0).err


def test_a_job_that_has_a_lock_keeps_out_one_that_has_none():
    with endless_job():
        assert "another job" in train("run", *ENDLESS, env=bad_disk("fail flock lock"), code=1)["error"]
    assert "sign of life" not in train("run", *ENDLESS, "--until", 0).err


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_checkpoint_that_never_reaches_the_disk_ends_the_job(ranks):
    keys = ["train.steps=1000000", "checkpoint.stall=0.05", "--timeout", "5s"]
    train("run", *keys[:1], "--until", 16)
    done = train("run", *keys, ranks=ranks, env=bad_disk("hang fsync step-00000032"), code=1)
    assert "step-00000032.h5: did not reach the disk" in done["error"] and done.err.count("error:") == 1


def test_a_time_limit_cuts_a_validation_short():
    slow = ["data.holdout=0.9", "model.width=256", "train.validate_every=1", "--time-limit", "3s"]
    done = train("run", *slow, "--kernels", "reference", "train.microbatches=2", ranks=2, code=75)
    assert done["validation_loss"] is None and done["step"] == 1 and checkpoint("run", 1).exists()


def test_a_job_whose_claim_was_taken_stops_writing():
    with endless_job(env=bad_disk("fail flock lock")) as job:
        while job.poll() is None:
            Path("run/lock").write_text("another's claim")
            time.sleep(0.05)
        assert job.returncode == 1 and "another job" in job.stdout.read()
