"""optimizer.shard, and checkpoints in parts."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import guard_drill
from drill import Bench
from harness import DRILL, LOCKSTEP, checkpoint, fault, lockstep, once, spoil, train

SHARD = "optimizer.shard=true"
ADAMW = "update/all/adamw"


def parts(run, step):
    return sorted(Path(run).glob(f"checkpoints/step-{step:08}.*.parts/*"))


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_shards_change_no_bit_and_restore_on_any_rank_count(precision):
    recipe = [f"train.precision={precision}", "train.steps=24", "optimizer.clip=0.5"]
    train("run", *recipe, SHARD, "--until", 5, ranks=3)
    train("run", *recipe, SHARD, "guard.shadow=1", "--until", 11, ranks=2)
    train("run", *recipe, "--until", 17)
    done = train("run", *recipe, SHARD, "guard.shadow=0.3", ranks=11)
    assert (done["state"], done["incidents"]) == (train("whole", *recipe)["state"], [])
    assert lockstep("triage", "run")["verdict"] == "clean"


def test_h5py_reads_parts_as_it_reads_one_file(healthy):
    train("run", SHARD, "checkpoint.every=4", "checkpoint.keep=1", ranks=4)
    assert len(parts("run", 64)) >= 3
    with h5py.File(checkpoint("run", 64)) as ours, h5py.File(checkpoint(healthy[0], 64)) as whole:
        for group in ("weights", "adam/m", "adam/v"):
            assert list(ours[group]) == list(whole[group])
            assert all(np.array_equal(ours[group][name], whole[group][name]) for name in whole[group])
    kept = lockstep("inspect", "run")["checkpoints"]
    assert len(kept) < 17 and len(list(Path("run/checkpoints").glob("*.parts"))) == len(kept)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_large_state_is_written_in_parts(ranks):
    recipe = ["model.width=96", "train.steps=4"]
    train("run", *recipe, "checkpoint.part_mib=1", "--until", 2, ranks=ranks)
    assert len(parts("run", 2)) >= 3 and all(part.stat().st_size < 1.1 * 2**20 for part in parts("run", 2))
    assert train("run", *recipe)["state"] == train("whole", *recipe)["state"]


@pytest.mark.parametrize("harm", ["missing", "changed", "swapped"])
def test_a_damaged_part_is_named_and_the_checkpoint_before_is_used(healthy, harm):
    train("run", SHARD, "--until", 32, ranks=3)
    part = parts("run", 32)[1]
    if harm == "missing":
        part.unlink()
    elif harm == "changed":
        part.write_bytes(part.read_bytes()[:-1] + b"\xff")
    else:
        shutil.copy(parts("run", 16)[1], part)
    assert "step-00000032" in " ".join(lockstep("inspect", "run", code=13)["problems"])
    assert train("run", SHARD, ranks=2)["state"] == healthy[1]
    assert lockstep("inspect", "run")["verdict"] == "clean"


def test_parts_that_a_kill_left_without_a_root_are_cleared(healthy):
    train("run", SHARD, "--until", 40, ranks=3)
    checkpoint("run", 40).unlink()
    assert train("run", SHARD, ranks=4)["state"] == healthy[1]
    assert parts("run", 40) == []


@pytest.mark.parametrize(("name", "count"), [("shadowed", 10), ("pairs", 6)])
@pytest.mark.alone
def test_a_sample_of_the_drills_with_shards(tmp_path, name, count):
    drills = guard_drill.Drills(Bench(LOCKSTEP, DRILL, tmp_path), seed=3, overrides=[SHARD])
    assert getattr(drills, name)(count)


@pytest.mark.parametrize(("op", "precision", "bit"), [(ADAMW, "fp32", 0), ("update/all/cast", "bf16", 3)])
def test_a_sampled_check_finds_a_wrong_shard_and_the_audit_its_earlier_ones(op, precision, bit):
    recipe = [f"train.precision={precision}"]
    faults = [{"device": "cpu0", "op": op, "bit": bit, "steps": "20:"}]
    done = train("run", *recipe, SHARD, ranks=4, faults=faults)
    assert done["state"] == train("sound", *recipe)["state"]
    assert done.culprits("incidents")[0] == ("cpu0", 20, "update")
    assert [name.split("/")[-1] for name in done["quarantined"]] == ["cpu0"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_triage_names_the_owner_of_a_shard_that_nobody_checked(healthy, ranks):
    faults = [{"device": "cpu2", "op": ADAMW, "bit": 4, "steps": 37, "count": 1}]
    assert spoil("run", SHARD, ranks=4, faults=faults)["state"] != healthy[1]
    done = lockstep("triage", "run", ranks=ranks, code=10)
    assert done.culprits() == [("cpu2", 37, "update")]
    assert (done["findings"][0]["op"], done["findings"][0]["bit"]) == (ADAMW, 4)
    assert lockstep("triage", "run", "--steps", 37, "--rank", 2, code=10).culprits() == done.culprits()


def test_a_wrong_sum_of_shards_names_nobody_until_it_recurs_in_a_whole_sum(healthy):
    lapse = {"device": "cpu1", "op": "reduce/all/receive", "steps": 9, "count": 1}
    done = train("once", SHARD, ranks=3, faults=[lapse])
    assert (done["state"], done.culprits("incidents")) == (healthy[1], [(None, 9, "transport")])
    done = train("steady", SHARD, ranks=3, faults=[{**lapse, "steps": "9:", "count": 99}])
    assert done["state"] == healthy[1] and [name.split("/")[-1] for name in done["quarantined"]] == ["cpu1"]


def test_weights_that_are_gathered_wrongly_are_mended_and_outvote_nobody(healthy):
    done = train("one", SHARD, ranks=3, faults=[once("cpu1", 9, "update/all/gather")])
    assert (done["state"], done.culprits("incidents")) == (healthy[1], [("cpu1", 9, "update")])
    done = train("two", SHARD, ranks=3, faults=[once(device, 9, "update/all/gather") for device in ("cpu1", "cpu2")])
    assert (done["state"], done.culprits("incidents")) == (healthy[1], [(None, 9, "update")])


def test_one_wrong_norm_among_idle_ranks_convicts_only_its_rank():
    recipe = ["train.microbatches=2", "train.steps=4", "optimizer.clip=0.01"]
    done = train("run", *recipe, SHARD, ranks=6, faults=[once("cpu1", 3, "update/all/norm", bit=50)])
    assert (done["state"], done.culprits("incidents")) == (train("sound", *recipe)["state"], [("cpu1", 3, "update")])


def test_an_eviction_that_exits_leaves_a_checkpoint_to_go_on_from(healthy):
    faults = [fault("cpu1", "reduce/all/send", steps="21:")]
    done = train("run", SHARD, "guard.eviction=exit", ranks=4, faults=faults, code=75)
    assert checkpoint("run", done["step"]).exists()
    assert train("run", SHARD, ranks=4, faults=faults)["state"] == healthy[1]


def test_optimizer_memory_falls_with_the_ranks():
    def planned(ranks, *overrides):
        sizes = ["model.width=2048", "model.layers=8", "train.precision=bf16"]
        return json.loads(train("run", *sizes, *overrides, "--dry-run", "--ranks", ranks).out)

    whole = planned(8)
    assert whole["optimizer_bytes"] == 12 * whole["parameters"]
    for ranks in (2, 8):
        assert 0 < planned(ranks, SHARD)["optimizer_bytes"] - whole["optimizer_bytes"] / ranks < 100 * 2**20
