"""metrics.jsonl and TensorBoard's event files follow the ledger's live branch."""

import json
import os
import re
import shutil
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from harness import fault, lockstep, log, once, spoil, train

TENSORBOARD = shutil.which("tensorboard", path=f"{os.environ.get('LOCKSTEP_CHECKERS', '')}/bin:{os.environ['PATH']}")


def rows(run, key="loss"):
    lines = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return [(row["step"], row[key]) for row in lines if key in row]


def losses(run):
    return [(record["step"], record["loss"]) for record in log(run)]


def test_the_rows_are_those_of_the_ledger_after_a_rollback_and_an_eviction_of_the_writer(healthy):
    faults = [once("cpu0", 5, bit=22), fault("cpu0", effect="nan", steps="20:")]
    done = spoil("run", "train.validate_every=30", ranks=4, faults=faults)
    assert done["quarantined"] and lockstep("inspect", "run")["rollbacks"] == 1
    assert rows("run") == losses(healthy[0]) and rows("run", "tokens_per_second")[-1][1] > 0
    assert [step for step, _ in rows("run", "validation_loss")] == [30, 60, 64]


def test_a_rewind_cuts_them_and_a_launch_mends_them():
    train("run", "--until", 20)
    lockstep("rewind", "run", 10)
    assert rows("run") == losses("run")
    os.truncate("run/metrics.jsonl", 500)
    train("run", "--until", 12)
    assert rows("run") == losses("run")
    validated = rows("run", "validation_loss")
    train("run", "--until", 12)
    assert rows("run", "validation_loss") == validated
    os.remove("run/metrics.jsonl")
    train("run", "--until", 13)
    assert rows("run", "validation_loss")[:-1] == validated and len(validated) == 1


@pytest.mark.skipif(not TENSORBOARD, reason="needs tensorboard")
@pytest.mark.parametrize("fast", ["true", "false"])
def test_tensorboard_shows_the_live_branch(fast):
    spoil("run", "--until", 20, faults=[once("cpu0", 5, bit=22)])
    lockstep("rewind", "run", 4)
    done = train("run", "--until", 12)
    expected = [(step, pytest.approx(loss)) for step, loss in losses("run")]
    words = [TENSORBOARD, "--logdir", "run", "--host", "127.0.0.1", "--port", "0", "--load_fast", fast]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))

            def curve(tag):
                url = f"{address}/data/plugin/scalars/scalars?run=tensorboard&tag={tag}"
                try:
                    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as answer:
                        return [(step, value) for _, step, value in json.load(answer)]
                except OSError:
                    return []

            deadline = time.monotonic() + 60
            while (12, pytest.approx(done["validation_loss"])) not in curve("validation_loss"):
                assert time.monotonic() < deadline
                time.sleep(0.1)
            assert curve("loss") == expected
        finally:
            server.kill()  # It can miss a SIGTERM.
