"""What an operator types: the printed commands, rewind and its undoing, inspect and log."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import DRILL, ROOT, endless_job, lockstep, log, once, spoil, tiny, train


def files_of(run):
    return {path: path.read_bytes() for path in Path(run).rglob("*") if path.is_file() and path.name != "lock"}


@pytest.mark.parametrize("name", ["-a run's $name *", "line\nbreak"])
def test_the_printed_commands_repair_a_run_from_any_folder_without_its_config(name):
    shutil.copy(DRILL, "gone.yaml")
    Path("text").write_text("".join(f"{n}+{n}={2 * n}\n" for n in range(999)))
    keys = ["train.steps=6", "data.train=text"]
    right = train("right", *keys)["state"]
    spoil(f"./{name}", *keys, config="gone.yaml", ranks=2, faults=[once("cpu0", 4)])
    os.remove("gone.yaml")
    os.rename("text", "moved, [too]")
    report = lockstep("triage", f"./{name}", "--data", "moved, [too]", as_json=False, code=10)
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


def test_inspect_says_whether_the_job_is_alive():
    with endless_job() as job:
        assert lockstep("inspect", "run")["holder"].endswith(f"process {job.pid}")
    assert "not running" in lockstep("inspect", "run", as_json=False).out
