"""train.shard_ranks, and triage of a state that no device holds."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import DRILL, ROOT, checkpoint, command, fault, lockstep, once, over_hosts, spoil, train

SHORT = ["train.steps=12", "checkpoint.every=4"]
GATHER = "gather/1/mlp.up.weight"
SCATTER = "scatter/1/mlp.up.weight"


def shards(count):
    return f"train.shard_ranks={count}"


def ends(finding):
    return [name.split("/")[-1] for name in finding["ends"]]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return train(tmp_path_factory.mktemp("sound") / "run", *SHORT)["state"]


def test_a_run_may_change_its_shards_at_each_resume():
    recipe = [*SHORT, "model.family=qwen3", "train.precision=bf16", "model.dropout=0.1", "guard.shadow=0.5"]
    for until, count, ranks in [(2, 3, 3), (4, 8, 8), (6, 1, 2), (8, 2, 4)]:
        train("run", *recipe, shards(count), "--until", until, ranks=ranks)
    done, whole = train("run", *recipe, shards(4), "--spares", 1, ranks=5), train("whole", *recipe)
    assert (done["state"], done["validation_loss"]) == (whole["state"], whole["validation_loss"])
    assert done["incidents"] == [] and lockstep("triage", "run")["verdict"] == "clean"
    for run in ("run", "whole"):
        lockstep("export", run, "--out", f"{run}.hub")
    assert Path("run.hub/model.safetensors").read_bytes() == Path("whole.hub/model.safetensors").read_bytes()


def test_shards_import_a_model_as_one_process_does():
    train("first", "train.steps=1")
    lockstep("export", "first", "--out", "hub")
    recipe = ["model.from=hub", "train.steps=2", "train.precision=fp16", "train.loss_scale=256"]
    assert train("run", *recipe, shards(3), ranks=3)["state"] == train("whole", *recipe)["state"]


def test_a_count_that_does_not_suit_the_ranks_is_refused():
    for options in ({"ranks": 3}, {"ranks": 1}):
        said = train("run", shards(2), code=2, **options).err
        assert "train.shard_ranks is 2, which does not divide" in said and said.count("error:") == 1
    assert "use 4096 ranks" in train("run", shards(64), "--dry-run", "--ranks", 4090, code=2).err
    assert not Path("run").exists()


def test_the_manuals_recipe_reads_a_tensor_from_ranges():
    train("run", "train.steps=2", shards(3), ranks=3)
    train("whole", "train.steps=2")
    names = {}
    exec((ROOT / "docs/formats.md").read_text().split("```python\n")[1].split("```")[0], names)
    with h5py.File(checkpoint("whole", 2)) as whole:
        for name, values in whole["weights"].items():
            assert np.array_equal(names["read_weight"](checkpoint("run", 2), name), values)


@pytest.mark.parametrize("harm", ["changed", "swapped"])
def test_a_damaged_part_is_named_and_the_checkpoint_before_is_used(sound, harm):
    train("run", *SHORT, shards(2), "--until", 8, ranks=2)
    part, older = (next(Path("run").glob(f"checkpoints/step-{step:08}.*/part-0001.h5")) for step in (8, 4))
    part.write_bytes(part.read_bytes()[:-1] + b"\xff" if harm == "changed" else older.read_bytes())
    done = train("run", *SHORT, shards(3), ranks=3)
    assert re.search("damaged checkpoint .*step-00000008", done.err) and "from step 4" in done.err
    assert done["state"] == sound


def test_hosts_that_do_not_see_the_folder_get_their_shards_from_the_writer(sound, tmp_path):
    (tmp_path / "own").mkdir()
    for until in (6, 12):
        words = ["train", DRILL, *SHORT, shards(2), "--until", until, "--out", "own/run"]
        done = over_hosts(*words, hosts=2, env={"LOCKSTEP_UNSHARED": str(tmp_path / "own")})
    assert done["state"] == sound


@pytest.mark.parametrize("op", [GATHER, SCATTER])
def test_a_piece_that_changes_on_its_way_names_two_ends_and_convicts_neither(sound, op):
    done = train("run", *SHORT, shards(2), "guard.shadow=1", ranks=4, faults=[once("cpu3", 5, op)])
    assert (done["state"], done.culprits("incidents")) == (sound, [(None, 5, "transport")])
    assert ends(done["incidents"][0]) == ["cpu2", "cpu3"] and not Path("run/devices.jsonl").exists()


def test_damage_that_a_run_only_records_is_not_laid_on_the_rank_that_computed_from_it(sound):
    faults = [once("cpu1", 5, GATHER)]
    done = train("run", *SHORT, shards(2), "guard.action=record", "guard.shadow=1", ranks=2, faults=faults, code=None)
    assert done["state"] != sound
    found = lockstep("triage", "run", ranks=3, code=10)
    assert found.culprits() == [(None, 5, "transport")] and ends(found["findings"][0]) == ["cpu0", "cpu1"]


@pytest.mark.parametrize(
    ("op", "site", "count"),
    [
        ("memory/all/weights", "memory", 4),
        ("memory/all/moments", "memory", 2),
        ("reduce/all/send", "transport", 4),
        ("reduce/all/receive", "transport", 2),
        ("update/all/adamw", "update", 4),
        ("update/all/adamw", "update", 2),
        ("forward/1/mlp.up", "compute", 2),
    ],
)
def test_a_faulty_rank_is_evicted_and_the_others_deal_the_shards_anew(sound, op, site, count):
    faults = [{"device": "cpu1", "op": op, "bit": 20, "steps": "6:"}]
    done = train("run", *SHORT, shards(count), "guard.shadow=1", ranks=4, faults=faults)
    assert (done["state"], done["verified"], done.culprits("incidents")[0]) == (sound, 12, ("cpu1", 6, site))
    assert [name.split("/")[-1] for name in done["quarantined"]] == ["cpu1"]


@pytest.mark.parametrize(("state", "ranks"), [("whole", 1), ("sharded", 4)])
@pytest.mark.parametrize(("op", "site"), [("update/all/adamw", "update"), ("forward/1/mlp.up", "compute")])
def test_triage_names_the_culprit_of_a_sharded_run(sound, state, ranks, op, site):
    faults = [{"device": "cpu2", "op": op, "bit": 20, "steps": 7, "count": 1}]
    assert spoil("run", *SHORT, shards(3), ranks=3, faults=faults)["state"] != sound
    assert lockstep("triage", "run", "--state", state, ranks=ranks, code=10).culprits() == [("cpu2", 7, site)]
    assert lockstep("triage", "run", "--state", state, "--steps", "1:6", ranks=ranks)["verdict"] == "clean"


def test_a_faulty_member_of_a_sharded_triage_is_benched():
    train("run", *SHORT)
    done = lockstep("triage", "run", "--state", "sharded", ranks=4, faults=[fault("cpu2", steps="3:")], code=10)
    assert [finding["in_replay"] for finding in done["findings"]] == [True] and done["steps"] == [[1, 12]]


@pytest.mark.parametrize("way", [shards(3), "optimizer.shard=true"])
def test_an_overflow_that_an_unchecked_shard_led_to_is_not_the_models(way):
    faults = [{"device": "cpu1", "op": "update/all/cast", "effect": "nan", "stride": 97, "steps": 3, "count": 1}]
    done = train("run", *SHORT, way, "train.precision=bf16", "guard.action=stop", ranks=3, faults=faults, code=10)
    assert done.culprits("incidents") == [(None, 4, "update")]


def test_streaming_says_what_it_cannot_check():
    train("run", *SHORT, shards(2), "guard.shadow=0", ranks=2)
    done = lockstep("triage", "run", "--state", "streamed", "--steps", "5:6", code=12)
    assert (done["steps"], done["unchecked"]) == ([[5, 5]], [[6, 6]])
    assert "cannot be updated" in done["reasons"][0] and "only the step after a checkpoint" in done["reasons"][-1]


def peak_mib(*arguments, ranks=1, code=0):
    """Of the largest process, and what the command printed."""
    measure = "import resource, subprocess, sys; code = subprocess.run(sys.argv[1:]).returncode;"
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
    words = [sys.executable, "-c", measure, *command(*arguments, "--json", ranks=ranks)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stderr
    printed, kib = done.stdout.splitlines()
    return int(kib) / 1024, json.loads(printed)


def test_no_process_holds_a_whole_state(monkeypatch):
    recipe = ["model.width=384", "model.layers=32", "model.context=4", "train.microbatch_size=1", "train.steps=1"]
    recipe += ["train.microbatches=4", "checkpoint.part_mib=16", "data.holdout=0", "guard.shadow=0"]
    idle, _ = peak_mib("train", DRILL, "train.steps=1", "--out", "small", ranks=4)
    plan = train("run", *recipe, shards(4), "--dry-run", ranks=4)
    whole, _ = peak_mib("train", DRILL, *recipe, "--out", "whole")
    shutil.rmtree("whole")

    Path("faults.yaml").write_text(json.dumps([once("cpu3", 1, "backward/9/mlp.up.weight", element=77)]))
    with monkeypatch.context() as patch:
        patch.setenv("LOCKSTEP_FAULTS", "faults.yaml")
        sharded, _ = peak_mib("train", DRILL, *recipe, shards(4), "--out", "run", ranks=4)
    assert sharded < 0.4 * whole
    assert sharded - idle == pytest.approx((plan["device_bytes"] + plan["staged_bytes"]) / 2**20, rel=0.15)

    weights = 4 * plan["parameters"] / 2**20
    streamed, found = peak_mib("triage", "run", "--state", "streamed", code=10)
    [finding] = found["findings"]
    assert (finding["rank"], finding["candidates"], finding["element"]) == (3, ["backward/9/mlp.up.weight"], 77)
    assert streamed < weights and peak_mib("inspect", "run")[0] < weights / 2
    assert peak_mib("export", "run", "--out", "hub")[0] < weights / 2


def test_70_billion_parameters_fit_4096_gpus():
    plan = train("run", "--dry-run", "--ranks", 4096, config=ROOT / "configs/llama-70b.yaml")
    assert plan["parameters"] == 70_553_706_496 and plan["device_bytes"] < 70 * 2**30
