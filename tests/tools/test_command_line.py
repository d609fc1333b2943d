"""Bad input gets one error, exit 2, and leaves nothing behind."""

import fcntl
import os
from pathlib import Path

import pytest

from harness import DRILL, fault, lockstep, train


def test_a_bad_config_is_reported_once_before_anything_is_written():
    Path("bad.yaml").write_text(DRILL.read_text().replace("{lr:", "{learing_rate:"))
    done = lockstep("train", "bad.yaml", ranks=4, code=2, as_json=False)
    assert done.err.count("error: bad.yaml:6: unknown key 'optimizer.learing_rate'; did you mean 'optimizer.lr'?") == 1
    assert done.out == "" and os.listdir() == ["bad.yaml"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "did you mean 'train'?"),
        (["train"], "CONFIG is required"),
        (["train", "missing.yaml"], "missing.yaml: cannot open"),
        (["train", "."], "is not a run: it has no ledger"),
        (["train", DRILL, "--until", "soon"], "--until must be a whole number"),
        (["train", DRILL, "--threads", "0"], "--threads must be"),
        (["train", DRILL, "--kernels", "mmx"], "this machine can run"),
        (["train", DRILL, "--device", "tpu"], "--device tpu"),
        (["train", DRILL, "--exclude", "3"], "expected a device"),
        (["train", DRILL, "--frobnicate"], "--frobnicate"),
        (["train", DRILL, "data.train=nothing.txt"], "nothing.txt: cannot open"),
        (["train", DRILL, "--from", "nothing.h5"], "nothing.h5: cannot open"),
        (["train", DRILL, "--spares", "1"], "leaves no device"),
        (["train", DRILL, "guard.abft.ops=forward/*/mlp.norm"], "matches no matrix product"),
        (["train", DRILL, "guard.on_event=page --urgent"], "give arguments as a list"),
        (["quarantine", "lsit"], "did you mean 'list'?"),
        (["quarantine", "list"], "set LOCKSTEP_FLEET"),
        (["triage", "nothing"], "nothing: no such run"),
        (["triage", ".", "--steps", "9:3"], "--steps 9:3"),
        (["inspect", "."], "is not a run"),
        (["rewind", "nothing"], "STEP is required"),
    ],
)
def test_a_bad_command_line(arguments, message):
    done = lockstep(*arguments, code=2)
    assert message in done.err and message in done["error"] and done.err.count("error:") == 1
    assert os.listdir() == []


def test_a_drill_is_announced_and_stamped_and_nothing_else_of_it_is_stored():
    assert "matches no address" in train("run", faults=[fault("cpu0", "forward/9/mlp.up")], code=2).err
    assert not Path("run").exists()
    assert train("run", "--until", 2, ranks=2, faults=[fault("cpu1", "*/1/mlp.up")]).err.count("DRILL") == 1
    assert lockstep("inspect", "run")["drill"]
    for file in Path("run").rglob("*"):
        assert file.is_dir() or not (b"*/1/" in file.read_bytes() or b"faults.yaml" in file.read_bytes())


def test_the_run_is_named_after_its_config_and_has_one_writer():
    lockstep("train", DRILL, "--until", 2)
    assert "has steps 0 to 2" in lockstep("rewind", "runs/drill", 3, code=2).err
    with open("runs/drill/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another job" in lockstep("train", DRILL, code=1).err
        assert "another job" in lockstep("rewind", "runs/drill", 1, code=1).err


def test_spaces_accents_and_brackets_in_paths_are_only_names():
    folder = Path("données [1] à trier")
    folder.mkdir()
    (folder / "mon texte é.txt").write_text("abc def\n" * 500)
    Path("plain.txt").write_text("abc def\n" * 500)
    saved = DRILL.read_text().replace("builtin:sums", "mon texte *.txt").replace("\n", "\r\n")
    (folder / "ma recette.yaml").write_bytes(saved.encode("utf-8-sig"))
    keys = ["train.steps=2", "data.holdout=0.1", "optimizer.shard=true"]
    done = train(folder / "résultat", *keys, config=folder / "ma recette.yaml", ranks=2)
    assert done["state"] == train("plain", *keys, "data.train=plain.txt")["state"]
    assert lockstep("triage", folder / "résultat")["verdict"] == "clean"


def test_an_output_never_takes_the_place_of_a_pipe_or_a_link():
    os.mkfifo("pipe")
    os.symlink("pipe", "link")
    for name in ("pipe", "link"):
        assert "would replace it" in lockstep("generate", "schema", "--out", name, code=2)["error"]
    assert Path("link").is_symlink() and Path("pipe").is_fifo()
