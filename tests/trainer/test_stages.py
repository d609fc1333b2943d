"""Mixes of data, schedules, and runs that go on from others."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from harness import TINY, checkpoint, lockstep, log, tiny, train

ONE_EACH = ["train.microbatch_size=1", "data.holdout=0"]


def write_text(name, size, seed=0):
    np.random.default_rng(seed).integers(33, 64, size=size).astype("u1").tofile(name)


def sequences(run):
    return [microbatch["tokens"] for line in log(run) for microbatch in line["microbatches"]]


def rates(run):
    return [line["lr"] for line in log(run)]


def test_a_mix_keeps_its_weights_in_every_step_on_any_number_of_ranks():
    for name, size in {"0": 9000, "1": 200, "2": 900}.items():
        Path(name).write_text(name * size)
    mix = "data.train=[{path: '0', weight: 0.5}, {path: '1', weight: 1.5}, '2']"
    keys = [*ONE_EACH, "train.microbatches=6", "train.steps=5"]
    state = tiny("run", mix, *keys)["state"]
    names = {sequences(tiny(name * 2, f"data.train={name}", *keys) and name * 2)[0]: name for name in "012"}
    for line in log("run"):
        assert Counter(names[m["tokens"]] for m in line["microbatches"]) == {"0": 1, "1": 3, "2": 2}
    same = "data.train=[{path: '0', weight: 1}, {path: '1', weight: 3}, {path: '2', weight: 2}]"
    tiny("three", same, *keys, "--until", 2, ranks=3)
    assert "another recipe: data.train" in tiny("three", mix.replace("1.5", "2"), *keys, code=2).err
    assert lockstep("train", "three", ranks=2)["state"] == state
    Path("0").rename("moved")
    assert lockstep("triage", "run", "--data", "moved", "--data", "1", "--data", "2")["verdict"] == "clean"
    for wrong in ("{path: a, weight: 0}", "{path: a, wieght: 1}", "{weight: 1}"):
        assert "{path: GLOB, weight: W}" in tiny("bad", f"data.train=[{wrong}]", code=2).err


def test_a_mix_holds_out_the_end_of_each_source():
    write_text("a", 1000)
    write_text("b", 3000, seed=1)
    Path("ends").write_bytes(Path("a").read_bytes()[-250:] + Path("b").read_bytes()[-750:])
    loss = tiny("run", "data.train=[{path: a, weight: 1}, {path: b, weight: 1}]", "data.holdout=0.25")[
        "validation_loss"
    ]
    assert loss == lockstep("eval", "run")["loss"] == lockstep("eval", "run", "--data", "ends")["loss"]


def test_validation_data_that_is_trained_on_is_warned_of():
    write_text("train", 20000)
    write_text("other", 2000, seed=1)
    Path("tail").write_bytes(Path("train").read_bytes()[-1999:])
    for name, words in {"train": "has the same tokens", "tail": "32 of 32 passages", "other": None}.items():
        err = tiny(f"run-{name}", "data.train=train", f"data.validation={name}", "data.holdout=0", ranks=2).err
        assert err.count("warning") == bool(words) and (words or "") in err


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ("[a, b]", None),
        ("[a, a, b]", None),
        ("[{path: a, weight: 1}, {path: b, weight: 3}]", None),
        ("[a, b, a]", "/a is in data.holdout"),
        ("[b, a, copy]", "/copy is in data.holdout"),
        ("[{path: '[ab]', weight: 1}, {path: a, weight: 3}]", "/a is in data.holdout"),
        ("twice", "32 of 32 passages from data.holdout"),
    ],
)
def test_held_out_data_that_is_trained_on_is_warned_of(files, words):
    write_text("a", 9000)
    write_text("b", 9000, seed=1)
    write_text("copy", 9000)
    Path("twice").write_bytes(2 * Path("a").read_bytes())
    err = tiny("run", f"data.train={files}", "data.holdout=0.05", "train.steps=1").err
    assert err.count("warning") == bool(words) and (words or "") in err


def test_forks_with_other_batch_sizes_go_on_from_the_next_unseen_sequence():
    write_text("text", 20000)

    def stage(out, microbatches, steps, *more):
        tiny(out, "data.train=text", *ONE_EACH, f"train.microbatches={microbatches}", f"train.steps={steps}", *more)

    stage("whole", 4, 30, "data.skip=2")
    stage("a", 4, 5, "data.skip=2")
    stage("b", 8, 8, "--from", checkpoint("a", 5))
    stage("c", 3, 12, "--from", checkpoint("b", 8), "--until", 10)
    stage("c", 3, 12, "--from", checkpoint("b", 8))
    seen = sequences("a") + sequences("b") + sequences("c")
    assert seen == sequences("whole")[: 20 + 24 + 12]
    assert lockstep("triage", "c")["verdict"] == "clean"


@pytest.mark.parametrize(
    ("keys", "shape"),
    [
        (["optimizer.schedule=cosine"], [(1 + math.cos(math.pi * step / 8)) / 2 for step in range(1, 9)]),
        (["optimizer.schedule=linear"], [1 - step / 8 for step in range(1, 9)]),
        (["optimizer.schedule=constant"], [1] * 8),
        (["optimizer.schedule=wsd"], [1] * 6 + [0.5, 0]),
        (["optimizer.schedule=wsd", "optimizer.cooldown_steps=4"], [1] * 4 + [0.75, 0.5, 0.25, 0]),
    ],
)
def test_a_second_stage_has_its_own_warm_up_and_schedule(keys, shape):
    keys = [*keys, "optimizer.lr=0.01", "optimizer.min_lr=0.002", "optimizer.warmup_steps=2"]
    wanted = pytest.approx([0.005, 0.01] + [0.002 + 0.008 * share for share in shape])
    tiny("first", *keys, "train.steps=10")
    stage = [*keys, "train.steps=20", "optimizer.first_step=10"]
    tiny("second", *stage, "--from", checkpoint("first", 10), "--until", 14)
    lockstep("train", "second")
    assert rates("first") == wanted and rates("second") == wanted
    other = "constant" if "cosine" in keys[0] else "cosine"
    assert "optimizer.schedule" in lockstep("train", "second", f"optimizer.schedule={other}", code=2).err
    assert "optimizer.first_step is 10" in tiny("alone", *stage, code=2).err


def test_a_placeholder_step_count_fixes_no_schedule_in_silence():
    tiny("whole", "train.steps=8")
    tiny("run", "train.steps=0")
    tiny("fork", "train.steps=8", "--from", checkpoint("run", 0))
    assert "warning" not in lockstep("train", "run", "train.steps=8").err
    assert rates("run") == rates("fork") == rates("whole")
    assert "every step after 8 has optimizer.min_lr" in tiny("run", "train.steps=9").err
    assert "every step after 8 has optimizer.min_lr" in lockstep("train", "run", "train.steps=10").err
    assert rates("run")[:8] == rates("whole")
    tiny("typed", "train.steps=12")
    lockstep("train", "run", "train.steps=12", "--out", "stored")
    assert rates("stored") == rates("typed")
    lockstep("train", "run", "--out", "copy")
    assert rates("copy") == rates("run")


def test_a_stored_config_keeps_what_was_given_even_if_it_equals_the_default():
    given = ["optimizer.decay_steps=8", "optimizer.min_lr=1e-4"]
    tiny("typed", *given, "train.steps=12", "optimizer.lr=0.01")
    tiny("run", *given, "train.steps=8", "--until", 0)
    lockstep("train", "run", "train.steps=12", "optimizer.lr=0.01", "--out", "copy")
    assert rates("copy") == rates("typed")
    lockstep("train", "run", "train.steps=12")
    assert rates("run")[7:] == pytest.approx([1e-4] * 5)


def test_a_fork_goes_on_in_its_parents_warm_up():
    Path("bare.yaml").write_text("\n".join(line for line in TINY.read_text().splitlines() if "warmup" not in line))
    train(
        "a",
        "train.steps=8",
        "optimizer.warmup_steps=6",
        "checkpoint.every=2",
        "checkpoint.keep=all",
        config="bare.yaml",
    )
    train("b", "train.steps=8", "train.microbatches=2", "--from", checkpoint("a", 2), config="bare.yaml")
    assert rates("b") == rates("a")[2:]
    assert ", train.microbatches (6, now 2)" in lockstep("inspect", "b", as_json=False).out


def test_a_fork_of_a_stored_config_works_out_again_what_lockstep_had_worked_out():
    tiny("a", "train.steps=4")
    start, keys = ["--from", checkpoint("a", 4)], ["train.steps=8", "optimizer.first_step=4"]
    tiny("first", *keys, "train.microbatches=2", *start)
    again = ["train.microbatches=1", "optimizer.lr=1e-5", *start]
    lockstep("train", "first", *again, "--out", "stored")
    tiny("typed", *keys, *again)
    assert lockstep("diff", "stored", "typed").code == 0
    assert "needs --from" in lockstep("train", "first", "--out", "copy", code=2).err


def test_a_fork_keeps_its_parents_schedule_and_says_when_data_may_come_again():
    tiny("a", "train.steps=8", "optimizer.schedule=wsd", "optimizer.warmup_steps=1", "data.skip=5", "--until", 4)
    start = ["train.steps=8", "optimizer.warmup_steps=1", "--from", checkpoint("a", 4)]
    assert "goes back in the data" in tiny("b", *start, "data.skip=3").err
    lockstep("train", "a")
    assert rates("b") == rates("a")[4:]
    typed = [*start, "train.microbatches=1", "data.skip_sequences=0"]
    assert "would go on where the parent run stopped" in tiny("c", *typed, "--until", 6).err
    tiny("c", *typed)
    for name in "01":
        Path(name).write_text(name * 900)
    tiny("mix", "data.train=['0', {path: '1', weight: 3}]", "train.steps=1")
    other = ["data.train=['0', {path: '1', weight: 2}]", "train.steps=2", "--from", checkpoint("mix", 1)]
    assert "may come again" in tiny("remixed", *other).err
    start = ["train.steps=2", "--from", checkpoint("mix", 1)]
    assert "may come again" in tiny("globbed", "data.train=./[01]", *start).err
    write_text("new", 900)
    assert "may come again" not in tiny("fresh", "data.train=new", *start).err
