"""A rank that hangs, fails alone, or idles."""

import json
import os
import signal
from pathlib import Path

import pytest

from harness import ENDLESS, bad_disk, endless_job, process_of, train


@pytest.mark.parametrize(("rank", "options"), [(0, []), (2, []), (2, ["--exclude", "cpu2"])])
def test_a_rank_that_is_stopped_is_named(rank, options):
    with endless_job("--timeout", "8s", *options, ranks=3) as job:
        os.kill(process_of(job, rank), signal.SIGSTOP)
        if options:
            # Nobody waits for an idle rank until the job ends.
            os.kill(process_of(job, 0), signal.SIGTERM)
        out, err = job.communicate(timeout=120)
    assert job.returncode == 1 and err.count("error:") == 1
    assert f"from rank {rank} on " in json.loads(out)["error"] and out.count("rank ") == 1


def test_a_rank_that_is_stuck_on_its_disk_is_named(healthy):
    train("run", "--until", 16)
    done = train("run", "--timeout", "8s", ranks=3, env=bad_disk("hang pwrite metrics"), code=1)
    assert done["error"].startswith("rank 0 on ") and "stuck" in done["error"] and done.err.count("error:") == 1
    assert train("run")["state"] == healthy[1]


def test_a_rank_may_idle_for_longer_than_the_time_out_and_passes_on_a_signal():
    train("long", *ENDLESS, "--timeout", "4s", "--time-limit", "6s", "--exclude", "cpu0", ranks=2, code=75)
    with endless_job("--exclude", "cpu1", ranks=3) as job:
        os.kill(process_of(job, 1), signal.SIGTERM)
        out, _ = job.communicate(timeout=120)
    assert job.returncode == 75 and json.loads(out)["reason"] == "an idle rank got SIGTERM"


def test_an_error_that_several_ranks_meet_apart_is_told_once():
    # Too large to be checked whole at launch, and with tokens outside the vocabulary between the samples.
    size = 5 << 20
    tokens = bytearray(b"\xff" * size)
    for sample in range(16):
        first = (size - 2048) * sample // 15
        tokens[first : first + 2048] = b"a" * 2048
    Path("tokens.txt").write_bytes(tokens)
    done = train("run", "data.train=tokens.txt", "model.vocab=128", ranks=4, code=2)
    assert done.err.count("error:") == 1 and "outside the vocabulary" in done["error"]
