"""Damaged files, interrupted rewinds, and what other tools see."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest

from harness import checkpoint, lockstep, log, once, spoil, train


def flip(path, at):
    data = bytearray(Path(path).read_bytes())
    data[at] ^= 4
    Path(path).write_bytes(data)


DAMAGE = {
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "empty": lambda path: os.truncate(path, 0),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "flipped data": lambda path: flip(path, path.stat().st_size // 2),
    "flipped metadata": lambda path: flip(path, 600),
    "another step": lambda path: shutil.copy(checkpoint("run", 16), path),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_checkpoint_is_named_and_resume_uses_the_one_before(healthy, kind):
    train("run", "--until", 48)
    damaged = checkpoint("run", 48)
    DAMAGE[kind](damaged)
    for command in (["inspect"], ["triage"], ["triage", "--steps", "40:48"]):
        done = lockstep(*command, "run", code=13)
        assert done["verdict"] == "damaged" and damaged.name in done.out
    resumed = train("run", ranks=2)
    assert f"damaged checkpoint {damaged}" in resumed.err and "from step 32" in resumed.err
    assert resumed["state"] == healthy[1]
    assert Path("run/superseded", damaged.name).exists()
    assert lockstep("inspect", "run")["checkpoints"] == [0, 16, 32, 48, 64]


def test_a_run_survives_the_loss_of_every_checkpoint(healthy):
    train("run", "--until", 20)
    shutil.rmtree("run/checkpoints")
    assert lockstep("triage", "run", code=12)["verdict"] == "inconclusive"
    assert train("run")["state"] == healthy[1]


@pytest.mark.parametrize("trained_past", [False, True])
def test_a_kill_after_a_rewind_never_resumes_from_the_abandoned_branch(healthy, trained_past):
    assert spoil("run", faults=[once("cpu0", 37)])["state"] != healthy[1]
    assert lockstep("rewind", "run", 36)["superseded"] == [48, 64]
    assert len(log("run")) == 36
    if trained_past:
        train("run", "--until", 50)
        checkpoint("run", 50).unlink()
    # As if the kill came between the ledger's branch record and the moving of the checkpoints.
    for file in Path("run/superseded").iterdir():
        file.replace(Path("run/checkpoints", file.name))
    assert lockstep("inspect", "run")["checkpoints"] == [0, 16, 32]
    assert lockstep("triage", "run")["verdict"] == "clean"
    resumed = train("run", ranks=3)
    assert "from step 32" in resumed.err and resumed["state"] == healthy[1]


def test_resuming_over_a_wrong_step_says_so_and_loses_nothing(healthy):
    spoil("run", "--until", 40, faults=[once("cpu0", 37)])
    checkpoint("run", 40).unlink()
    assert "step 37 came out differently" in train("run", "guard.action=stop", code=12)["reason"]
    assert len(log("run")) == 40
    assert lockstep("triage", "run", code=10).culprits() == [("cpu0", 37, "compute")]
    healed = train("run", ranks=3)
    assert (healed["state"], healed.culprits("incidents")) == (healthy[1], [("cpu0", 37, "compute")])


def test_a_damaged_ledger_is_reported_and_a_rewind_mends_it(healthy):
    shutil.copytree(healthy[0], "run")
    flip("run/ledger", os.path.getsize("run/ledger") // 2)
    for command in ("inspect", "triage", "log"):
        done = lockstep(command, "run", code=13, as_json=False)
        assert "run/ledger: the record at byte" in done.out + done.err
    assert "whole up to step 31" in train("run", code=13).err
    lockstep("rewind", "run", 31)
    assert Path("run/superseded/ledger.damaged").exists()
    assert train("run")["state"] == healthy[1]


def test_a_ledger_that_lost_its_end_is_damaged_and_not_clean(healthy):
    shutil.copytree(healthy[0], "run")
    os.truncate("run/ledger", os.path.getsize("run/ledger") // 2)
    for command in ("inspect", "triage"):
        assert "ahead of the ledger" in lockstep(command, "run", code=13).out
    assert train("run")["state"] == healthy[1]


def test_a_failed_write_gives_one_error_and_leaves_the_last_checkpoint(healthy):
    train("run", "--until", 16)
    done = train("run", code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)))
    assert "step-00000032.h5" in done.err and "File too large" in done.err and done.err.count("error:") == 1
    assert sorted(os.listdir("run/checkpoints")) == ["step-00000000.h5", "step-00000016.h5"]
    assert train("run")["state"] == healthy[1]


def test_h5py_and_h5dump_read_a_checkpoint(healthy):
    path = checkpoint(healthy[0], 64)
    with h5py.File(path) as file:
        assert (file.attrs["step"], file.attrs["state"], file.attrs["format_version"]) == (64, healthy[1], 2)
        assert json.loads(file.attrs["recipe"])["model.width"] == 32
        assert set(file["weights"]) == set(file["adam/m"]) == set(file["adam/v"])
        assert file["weights/layer.1.mlp.up.weight"].shape == (128, 32)
        assert file["weights/head.norm.weight"][...] == pytest.approx(1, abs=0.1)
    assert healthy[1] in subprocess.run(["h5dump", "-a", "state", path], capture_output=True, text=True).stdout
