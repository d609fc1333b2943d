"""What an operator types: the printed commands, rewind and its undoing, inspect and log."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import DRILL, ROOT, TINY, checkpoint, endless_job, lockstep, log, once, spoil, tiny, train


def files_of(run):
    return {path: path.read_bytes() for path in Path(run).rglob("*") if path.is_file() and path.name != "lock"}


@pytest.mark.parametrize("name", ["-a run's $name *", "line\nbreak"])
def test_the_printed_commands_repair_a_run_from_any_folder_without_its_config(name):
    shutil.copy(DRILL, "gone.yaml")
    Path("data/held").mkdir(parents=True)
    Path("data/text").write_text("".join(f"{n}+{n}={2 * n}\n" for n in range(999)))
    Path("data/held/out").write_text("1+2=3\n")
    keys = ["train.steps=6", "data.train=data/text", "data.validation=data/held/*", "data.holdout=0"]
    right = train("right", *keys)["state"]
    spoil(f"./{name}", *keys, config="gone.yaml", ranks=2, faults=[once("cpu0", 4)])
    os.remove("gone.yaml")
    os.rename("data", "moved, [too]")
    shutil.copy("moved, [too]/text", "alone")
    assert "data.validation=PATH" in lockstep("triage", f"./{name}", "--data", "alone", code=10)["notes"][0]
    report = lockstep("triage", f"./{name}", "--data", "moved, [too]/text", as_json=False, code=10)
    assert re.search(r"estimate: 6 steps should take about \d", report.err)
    commands = report.out.split("  next ")[1]
    done = subprocess.run(
        ["bash", "-ec", commands],
        cwd="/",
        capture_output=True,
        text=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert done.returncode == 0 and right in done.stdout, commands + done.stderr
    devices = {entry["device"][-4:]: entry["steps"] for entry in lockstep("inspect", f"./{name}")["devices"]}
    assert devices == {"cpu0": [[1, 3]], "cpu1": [[1, 6]]}


def test_a_released_run_goes_on_under_its_stored_config():
    shutil.copytree(ROOT / "tests/fixtures/v1/healed", "run")
    before = lockstep("inspect", "run")
    lockstep("rewind", "run", 1)
    assert lockstep("train", "run")["state"] == before["state"]


def test_a_rewind_can_be_shown_first_and_undone():
    tiny("run", "train.steps=12", "checkpoint.every=4", "checkpoint.keep=all", "optimizer.shard=true", ranks=2)
    before, steps = files_of("run"), log("run")
    plan = lockstep("rewind", "run", 5, "--dry-run")
    assert (plan["abandoned_steps"], plan["superseded"], plan["resumes_from"]) == (7, [8, 12], 4)
    assert files_of("run") == before
    assert lockstep("rewind", "run", 5)["superseded"] == plan["superseded"]
    assert json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])["step"] == 5
    assert all(path.stat().st_size < len(before.get(path, b" " * 999)) for path in Path("run/tensorboard").iterdir())
    lockstep("rewind", "run", 2)
    assert lockstep("rewind", "run", "--undo", "--dry-run")["restored"] == [4] and len(log("run")) == 2
    assert [lockstep("rewind", "run", "--undo")["step"] for _ in range(2)] == [5, 12]
    after = files_of("run")
    assert log("run") == steps and all(
        after[path] == before[path] for path in before if path.parent.name != "tensorboard"
    )
    assert lockstep("triage", "run")["verdict"] == "clean"
    assert "no rewind to undo" in lockstep("rewind", "run", "--undo", code=2).err
    lockstep("rewind", "run", 5)
    lockstep("train", "run", "--until", 6)
    assert "has been launched since" in lockstep("rewind", "run", "--undo", code=2).err and len(log("run")) == 6


def test_log_shows_what_happened_where_it_happened():
    spoil("run", "train.steps=6", ranks=3, faults=[once("cpu1", 2, "reduce/all/send"), once("cpu2", 4)])
    lockstep("triage", "run", code=10)
    assert "hardware" in lockstep("inspect", "run")["triages"][0]["summary"]
    lockstep("rewind", "run", 3)
    lockstep("train", "run")
    assert lockstep("inspect", "run")["triages"] == []

    def lines(*arguments):
        text = lockstep("log", "run", *arguments, as_json=False).out
        return [line.split()[line.startswith("step ")] for line in text.splitlines()]

    assert lines() == ["launch", "1", "incident", "2", "3", "triage", "rewind", "launch", "4", "5", "6"]
    assert lines("--steps", "5:") == ["5", "6"]
    assert [json.loads(line) for line in lockstep("log", "run", "--steps", "2:3").out.splitlines()] == log("run")[1:3]
    events = [json.loads(line) for line in lockstep("log", "run", "--events").out.splitlines()]
    assert [event["event"] for event in events] == ["launch", "incident", "triage", "rewind", "launch"]
    assert not any("abandoned" in event for event in events[:2])
    assert "has steps 1-6" in lockstep("log", "run", "--steps", "9:", code=2).err
    lockstep("rewind", "run", 1)
    assert re.search(r"incident at step 2,.*set aside", lockstep("log", "run", as_json=False).out)


def test_inspect_lists_a_triages_finding_for_as_long_as_the_run_has_that_step():
    spoil("run", "train.steps=6", faults=[once("cpu0", 4)])
    lockstep("triage", "run", code=10)
    for word, is_listed in (4, True), (3, False), ("--undo", True), ("--undo", True), (0, False):
        lockstep("rewind", "run", word)
        assert ("cpu0 at step 4" in lockstep("inspect", "run", as_json=False).out) == is_listed, word


def test_stopping_early_in_a_run_says_that_its_later_steps_stay():
    assert "still has" not in tiny("run", "--until", 8).err
    assert "still has its steps up to 8" in lockstep("train", "run", "--until", 3).err
    assert "not running, at step 8 of 24\n" in lockstep("inspect", "run", as_json=False).out


def test_inspect_says_whether_the_job_is_alive():
    with endless_job() as job:
        assert lockstep("inspect", "run")["holder"].endswith(f"process {job.pid}")
        assert f"process {job.pid}; stop it first" in lockstep("rewind", "run", 0, "--dry-run", as_json=False).out
    assert re.search("not running, .* of 1000000; it was killed", lockstep("inspect", "run", as_json=False).out)


def run_next(report):
    """Runs the printed commands, and gives the exit of the last."""
    commands = report.out.split("  next ")[1]
    return subprocess.run(["bash", "-c", commands], cwd="/", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).returncode


def test_a_fault_before_a_fork_is_not_forgotten():
    spoil("parent", config=TINY, faults=[once("cpu0", 9, "forward/0/mlp.up")])
    start = ["--from", checkpoint("parent", 12)]
    assert "warning" not in tiny("fork", *start).err
    assert run_next(lockstep("triage", "fork", as_json=False)) == 10
    assert "found step 9 wrong" in lockstep("triage", "fork", "--report", "page.html")["inherited"]
    assert "found step 9 wrong" in Path("page.html").read_text().split("</p>")[0]
    assert "found step 9 of" in tiny("second", *start).err
    assert "warning" not in tiny("earlier", "--from", checkpoint("parent", 6)).err
    assert re.search(r"found step 9 wrong.* rewind \S+ 8", lockstep("train", "parent").err)
    lockstep("rewind", "parent", 8)
    lockstep("train", "parent")
    assert "warning" not in lockstep("train", "parent").err
    assert "set that step aside" in lockstep("triage", "fork")["inherited"]
    tiny("checked", "guard.shadow=1", ranks=2)
    tiny("sound", "--from", checkpoint("checked", 12))
    assert lockstep("triage", "sound")["inherited"] is None
    shutil.rmtree("parent")
    os.symlink("parent", "parent")
    assert lockstep("triage", "fork")["inherited"] is None
    os.remove("parent")
    tiny("parent", "seed=8")
    assert lockstep("triage", "fork")["inherited"] is None


@pytest.mark.parametrize("first", [0, 6])
def test_the_printed_commands_bring_back_a_lost_first_checkpoint(first):
    tiny("parent")
    start = ["--from", checkpoint("parent", first)] if first else []
    tiny("run", *start)
    checkpoint("run", first).unlink()
    assert run_next(lockstep("triage", "run", as_json=False, code=12)) == 0
    assert lockstep("triage", "run")["steps"] == [[first + 1, 24]]
    shutil.rmtree("parent")
    checkpoint("run", first).unlink()
    assert ("no triage can replay" in lockstep("triage", "run", code=12)["notes"][0]) == bool(first)


def test_the_printed_launch_keeps_its_limits_and_has_a_device_left():
    nan = [{"device": "cpu0", "op": "forward/0/mlp.up", "effect": "nan", "steps": 9, "count": 1}]
    options = {"faults": nan, "code": 10, "as_json": False}
    done = tiny("run", "guard.action=stop", "--spares", 1, "--until", 12, "--time-limit", "1h", ranks=2, **options)
    assert "--time-limit 3600s" in done.out and run_next(done) == 0 and len(log("run")) == 12
    assert "# on another machine" in tiny("alone", "guard.action=stop", **options).out
