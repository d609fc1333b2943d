"""The ledger's index, which spares a short triage and a resume the rest of a long run."""

import os
import shutil
from pathlib import Path

import pytest

from harness import lockstep, tiny

LONG = ["model.width=8", "model.context=4", "train.microbatches=2", "optimizer.decay_steps=3000"]
LONG += ["train.steps=3000", "checkpoint.every=500", "checkpoint.keep=all", "--threads", 1]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    run = tmp_path_factory.mktemp("long") / "run"
    return run, tiny(run, *LONG)["state"]


@pytest.fixture(autouse=True)
def run(finished, in_a_fresh_folder):
    shutil.copytree(finished[0], "run")


def flip_the_middle(path):
    data = bytearray(Path(path).read_bytes())
    data[len(data) * 2 // 5] ^= 4
    Path(path).write_bytes(data)


def test_damage_is_met_by_those_who_need_the_record_and_a_rewind_mends_it(finished):
    flip_the_middle("run/ledger")
    for steps in ("1:2", "2501:2502"):
        assert lockstep("triage", "run", "--steps", steps)["verdict"] == "clean"
    assert "from step 3000" in tiny("run", *LONG).err
    assert "run/ledger" in lockstep("triage", "run", "--steps", "1400", code=13)["reasons"][0]
    assert lockstep("triage", "run", code=13)["verdict"] == "damaged"
    found = lockstep("inspect", "run", code=13)
    assert "has gone on to step 3000" in found["problems"][0]
    lockstep("rewind", "run", found["step"])
    assert tiny("run", *LONG)["state"] == finished[1] and lockstep("inspect", "run")["verdict"] == "clean"


@pytest.mark.parametrize("harm", [os.remove, flip_the_middle, lambda path: os.truncate(path, 3)])
def test_an_index_that_is_lost_or_damaged_is_made_again(harm):
    harm("run/ledger.index")
    assert lockstep("triage", "run", "--steps", "2501:2502")["verdict"] == "clean"
    tiny("run", *LONG)
    flip_the_middle("run/ledger")
    assert lockstep("triage", "run", "--steps", "1:2")["verdict"] == "clean"


def test_the_index_of_another_run_is_passed_over(finished):
    tiny("other", *LONG, "seed=8", "--until", 1000)
    shutil.copy("other/ledger.index", "run")
    assert tiny("run", *LONG)["state"] == finished[1]
