"""What each released format version stored still opens, resumes and replays. tests/fixtures/make.sh wrote the sets."""

import json
import shutil
from pathlib import Path

import pytest

from harness import ROOT, checkpoint, fault, lockstep, log, train

SETS = sorted((ROOT / "tests/fixtures").glob("v*"))
KEYS = {
    "healed": [],
    "sharded": ["model.family=qwen3", "model.hidden=192", "train.precision=bf16", "optimizer.shard=true"],
    "spread": ["model.family=llama", "model.hidden=512", "train.precision=bf16"],
}


@pytest.fixture(params=SETS, ids=lambda path: path.name)
def stored(request):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def test_todays_formats_have_a_set():
    assert f"v{max(lockstep('--version')['formats'].values())}" in [path.name for path in SETS]


RUNS = [path for folder in SETS for path in (folder / run for run in KEYS) if path.exists()]


@pytest.mark.parametrize("path", RUNS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_run_opens_replays_and_resumes(path):
    shutil.copytree(path.parent, ".", dirs_exist_ok=True)
    run = path.name
    opened = lockstep("inspect", run)
    assert (opened["verdict"], opened["step"], opened["checkpoints"][-1]) == ("clean", 6, 6)
    assert lockstep("inspect", checkpoint(run, 6))["state"] == opened["state"] == log(run)[-1]["state"]
    replayed = lockstep("triage", run, "--steps", "1:6")
    assert (replayed["verdict"], replayed["steps"]) == ("clean", [[1, 6]])
    longer = [*KEYS[run], "train.steps=9", "optimizer.decay_steps=6"]
    train(run, *longer, "train.shard_ranks=3", "--until", 7, config="recipe.yaml", ranks=3)
    resumed = train(run, *longer, config="recipe.yaml", ranks=3)
    assert "resuming" in resumed.err and resumed["state"] == train("new", *longer, config="recipe.yaml")["state"]


def test_the_record_of_faults_still_tells_of_them(stored):
    healed = lockstep("inspect", "healed")
    assert healed["rollbacks"] == 1 and {incident["device"] for incident in healed["incidents"]} == {"node1/cpu1"}
    assert lockstep("quarantine", "list", env={"LOCKSTEP_FLEET": "healed"})["quarantined"] == ["node1/cpu1"]
    [finding] = lockstep("triage", "spoiled", code=10)["findings"]
    assert (finding["device"], finding["step"], finding["op"]) == ("node1/cpu1", 2, "forward/0/mlp.up")


def test_a_reproducer_still_tells_a_faulty_device_from_a_sound_one(stored):
    asked = ["reproduce", "reproducer.h5", "--duration", "0.05s"]
    assert lockstep(*asked)["failures"] == 0
    assert lockstep(*asked, faults=[fault("cpu0", "forward/0/mlp.up", bit=9)], code=10)["failure_rate"] == 1


def test_trials_are_taken_up(stored):
    assert lockstep("links", "--trials", "links.jsonl", code=12)["trials"] == 1
    before = Path("campaign/trials.jsonl").read_text()
    assert lockstep("campaign", "campaign.yaml", "tensor.trials=10", "--out", "campaign")["trials"] == 10
    lockstep("campaign", "campaign.yaml", "tensor.trials=10", "--out", "new")

    def outcomes(folder):
        records = map(json.loads, Path(folder, "trials.jsonl").read_text().splitlines())
        return {record["trial"]: record.get("outcome") for record in records}

    assert Path("campaign/trials.jsonl").read_text().startswith(before) and outcomes("campaign") == outcomes("new")
