"""Kills, signals, time limits and full disks."""

import json
import os
import signal
import subprocess
import time

import pytest

import crash_drill
from drill import Bench
from harness import DRILL, LOCKSTEP, ROOT, checkpoint, command, lockstep, log, train

ENDLESS = ["train.steps=1000000", "checkpoint.every=1000000"]


def test_a_sample_of_the_crash_drill(tmp_path):
    assert crash_drill.drill(Bench(LOCKSTEP, DRILL, tmp_path), 14, seed=2) == []


def goes_on_to_the_same_bits(step):
    assert checkpoint("run", step).exists() and log("run")[-1]["step"] == step
    until = ["--until", step + 2]
    return train("run", *ENDLESS, *until)["state"] == train("whole", *ENDLESS, *until)["state"]


@pytest.mark.parametrize(("ranks", "last"), [(1, signal.SIGINT), (3, signal.SIGTERM)])
def test_a_signal_to_any_one_rank_checkpoints_or_stops(ranks, last):
    words = command("train", DRILL, *ENDLESS, "--out", "run", "--json", ranks=ranks)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        try:
            next(line for line in job.stderr if line.startswith("step 1/"))
            target = crash_drill.children(job.pid)[-1] if ranks > 1 else job.pid
            os.kill(target, signal.SIGUSR1)
            asked = int(next(line for line in job.stderr if "SIGUSR1" in line).split()[1].rstrip(":"))
            time.sleep(0.05)
            os.kill(target, last)
            result = json.loads(job.communicate(timeout=60)[0])
        finally:
            job.kill()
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
    full = {"LD_PRELOAD": str(ROOT / "build/release/tests/libbad_disk.so"), "BAD_DISK": f"fail {failure}"}
    done = train("run", f"optimizer.shard={shard}", ranks=2, env=full, code=1)
    assert done.err.count("error:") == 1 and "No space left" in done.err and failure.split()[1] in done.err
    assert lockstep("inspect", "run")["checkpoints"] == [0, 16]
    assert train("run")["state"] == healthy[1]


def test_a_folder_that_takes_no_checkpoint_is_found_out_before_the_first_step():
    train("run", "--until", 3)
    full = {"LD_PRELOAD": str(ROOT / "build/release/tests/libbad_disk.so"), "BAD_DISK": "fail pwrite checkpoints"}
    assert "No space left" in train("run", env=full, code=1).err and len(log("run")) == 3
