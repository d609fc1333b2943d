"""The same bits however a run is launched, stopped and resumed."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import DRILL, ROOT, SHARED, checkpoint, command, fault, lockstep, log, needs_shared, once, train

FAMILIES = {
    "gpt2": [],
    "llama": ["model.key_heads=1", "model.tied=false", "model.rope_factor=8", "model.rope_original_context=16"],
    "qwen3": ["model.key_heads=1", "model.head_size=24"],
}


def kill_after_checkpoint(run, step, arguments, ranks):
    """Starts a long run, and kills one of its ranks, or its only process, some time after a checkpoint."""
    words = command("train", DRILL, *arguments, "train.steps=1000000", "--out", run, ranks=ranks)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        try:
            deadline = time.monotonic() + 120
            while not checkpoint(run, step).exists():
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.002)
            children = " ".join(f.read_text() for f in Path(f"/proc/{job.pid}/task").glob("*/children")).split()
            os.kill(int(children[0]) if ranks > 1 and children else job.pid, signal.SIGKILL)
            assert job.wait(timeout=60) != 0
        finally:
            job.terminate()


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_state_depends_on_the_recipe_alone(family, precision):
    recipe = [f"model.family={family}", *FAMILIES[family], f"train.precision={precision}", "model.dropout=0.1"]
    recipe += ["optimizer.decay_steps=64", "train.loss_scale=1048576", "train.loss_scale_growth=2"]
    short = [*recipe, "train.steps=6"]
    expected = train("reference", *short, "--kernels", "reference")
    launches = [train(f"ranks{ranks}", *short, ranks=ranks) for ranks in (2, 3, 5, 9)]
    launches += [train(f"threads{threads}", *short, "--threads", threads) for threads in (1, 2)]
    launches += [train("lean", *short, "train.recompute=true", "train.head_chunk=9", "train.bucket_kib=32", ranks=2)]
    launches += [train("guarded", *short, "guard.shadow=1", "guard.abft.ops=*", "checkpoint.focus=4", ranks=2)]
    for kernels in lockstep("--version", as_json=False).out.split("CPU kernels: ")[1].splitlines()[0].split(", ")[:-1]:
        launches.append(train(kernels, *short, "--kernels", kernels))
    for launch in launches:
        assert (launch["state"], launch["validation_loss"]) == (expected["state"], expected["validation_loss"])
        assert launch["incidents"] == [] and "checksum" not in launch.err
    assert expected["skipped_steps"] < 6

    kill_after_checkpoint("killed", 16, [*recipe, "checkpoint.keep=all"], ranks=3)
    steps = f"train.steps={len(log('killed')) + 5}"
    assert train("killed", *recipe, steps, ranks=2)["state"] == train("whole", *recipe, steps)["state"]
    assert lockstep("diff", "killed", "whole")["first_difference"] is None


if os.environ.get("LOCKSTEP_LONG"):

    @needs_shared
    @pytest.mark.parametrize(("precision", "bound"), [("fp32", 1.92), ("bf16", 1.93)])
    @pytest.mark.busy
    def test_it_learns_shakespeare_as_well_as_nanogpt(precision, bound):
        recipe = SHARED / "configs/shakespeare.yaml"
        done = train("run", f"train.precision={precision}", "--threads", 1, config=recipe)
        assert 1.8 < done["validation_loss"] <= bound


def test_until_stops_with_a_checkpoint_and_a_run_can_be_extended(healthy):
    assert train("run", "--until", 21, ranks=2)["step"] == 21
    assert lockstep("inspect", "run")["checkpoints"] == [0, 16, 21]
    assert train("run", ranks=3)["state"] == healthy[1]
    assert train("run")["state"] == healthy[1]
    assert train("run", "--until", 40)["state"] == log("run")[39]["state"]
    assert len(log("run")) == 64
    longer = train("run", "train.steps=70")["state"]
    assert longer == train("other", "train.steps=70", "optimizer.decay_steps=64")["state"]


def test_an_excluded_rank_idles_and_nobody_is_renumbered(healthy):
    done = train("run", "--exclude", "cpu0", "--exclude", "cpu2", ranks=4, faults=[fault("cpu0"), fault("cpu2")])
    assert done["state"] == healthy[1]
    assert {(m["rank"], m["device"][-4:]) for m in log("run")[0]["microbatches"]} == {(1, "cpu1"), (3, "cpu3")}
    assert "leaves no device" in train("none", "--exclude", "cpu0", code=2).err


def test_another_recipe_is_refused_by_its_keys():
    train("run", "--until", 3)
    before = Path("run/ledger").read_bytes()
    refused = train("run", "optimizer.beta1=0.8", "model.layers=3", ranks=2, code=2)
    assert "model.layers (2, now 3)" in refused.err and "optimizer.beta1 (0.9, now 0.8)" in refused.err
    assert Path("run/ledger").read_bytes() == before


@pytest.mark.parametrize(
    ("op", "keys", "site", "kept"),
    [
        ("reduce/all/send", {}, "transport", 19),
        ("reduce/all/receive", {}, "transport", 19),
        ("memory/all/weights", {}, "memory", 19),
        ("memory/all/moments", {}, "memory", 19),
        ("update/all/adamw", {}, "update", 20),
        ("forward/1/mlp.up", {"effect": "nan"}, "compute", 19),
    ],
)
def test_a_failed_check_stops_the_run_before_it_is_spoiled(healthy, op, keys, site, kept):
    stopped = train("run", "guard.action=stop", ranks=3, faults=[once("cpu0", 20, op, **keys)], code=10)
    assert stopped.culprits("incidents") == [("cpu0", 20, site)]
    assert (stopped["step"], stopped["state"]) == (kept, log(healthy[0])[kept - 1]["state"])
    assert checkpoint("run", kept).exists()
    assert lockstep("triage", "run", code=10).culprits() == [("cpu0", 20, site)]
    assert train("run", "--exclude", "cpu0", ranks=3)["state"] == healthy[1]


def test_trouble_and_focus_shorten_the_checkpoint_interval():
    faults = [fault("cpu1", "reduce/all/send", steps="20:23")]
    done = train("alarms", "guard.action=record", "checkpoint.keep=all", ranks=2, faults=faults)
    assert done["step"] == 64 and [incident["occurrences"] for incident in done["incidents"]] == [4]
    assert lockstep("inspect", "alarms")["checkpoints"] == [0, 16, 22, 23, 24, 25, 26, 28, 32, 36, 40, 48, 64]
    train("focus", "checkpoint.focus=30", "checkpoint.keep=1")
    assert {0, 21, 25, 27, 28, 29, 30, 64} <= set(lockstep("inspect", "focus")["checkpoints"])


def test_an_fp16_overflow_is_confirmed_elsewhere_and_is_no_incident():
    done = train("run", "train.precision=fp16", "train.loss_scale=1073741824", "guard.max_skips=2", ranks=2)
    steps = log("run")
    skipped = [step for step in steps if step["skipped"]]
    assert done["incidents"] == [] and done["skipped_steps"] == len(skipped) > 5 and done["validation_loss"] < 4.5
    for step in skipped[:-1]:
        assert steps[step["step"]]["loss_scale"] == step["loss_scale"] / 2
        assert {recheck["rank"] for recheck in step["rechecks"] if recheck["out_of_range"]} == {0, 1}
    assert lockstep("inspect", "run")["checkpoints"] == [0, 16, 32, 48, 64]
    assert lockstep("triage", "run")["verdict"] == "clean"


def test_an_fp16_overflow_that_only_one_device_has_is_a_fault():
    faults = [once("cpu1", 9, "backward/1/mlp.up.weight", effect="nan", bit=0)]
    done = train("run", "train.precision=fp16", ranks=3, faults=faults)
    assert done.culprits("incidents") == [("cpu1", 9, "compute")]
    assert done["state"] == train("sound", "train.precision=fp16")["state"]


def test_a_divergence_is_reproducible_and_a_new_run_can_branch_off_before_it():
    wild = ["optimizer.lr=1e6", "optimizer.warmup_steps=0", "checkpoint.every=1", "checkpoint.keep=all"]
    stopped = train("run", *wild, ranks=2, code=11)
    assert stopped["incidents"] == []
    assert re.search(r"first op out of range is (forward|backward)/.*(already large|only its accum)", stopped["reason"])
    alone, together = (lockstep("triage", "run", ranks=ranks, code=11)["anomaly"] for ranks in (1, 3))
    assert not alone["from_verified_state"] and together["from_verified_state"]
    assert alone["step"] == next(step["step"] for step in log("run") if step["skipped"])
    assert train("calm", "--from", checkpoint("run", 0))["validation_loss"] < 4.5


def test_from_takes_the_whole_state_and_records_the_lineage(healthy):
    parent = Path("parent.h5")
    parent.write_bytes(checkpoint(healthy[0], 32).read_bytes())
    assert train("same", "--from", parent, ranks=2)["state"] == healthy[1]
    assert lockstep("diff", "same", healthy[0])["first_difference"] is None

    train("skipped", "--from", parent, "data.skip=5", "optimizer.lr=5e-4", "--until", 40)
    assert [m["tokens"] for m in log("skipped")[0]["microbatches"]] == [
        m["tokens"] for m in log(healthy[0])[37]["microbatches"]
    ]
    [ancestor] = lockstep("inspect", "skipped")["lineage"]
    assert (ancestor["step"], ancestor["state"]) == (32, log(healthy[0])[31]["state"])
    assert {"data.skip (0, now 5)", "optimizer.lr (0.001, now 0.0005)"} <= set(ancestor["changed"])
    assert lockstep("diff", "skipped", healthy[0], code=12)["first_difference"] == 33

    assert "model.width (32, now 64)" in train("wide", "--from", parent, "model.width=64", code=2).err
    assert "count on from 32" in train("short", "--from", parent, "train.steps=5", code=2).err
    assert "did not start from" in train("same", "--from", checkpoint(healthy[0], 16), code=2).err
    parent.unlink()
    assert train("skipped", "--from", parent, "data.skip=5", "optimizer.lr=5e-4")["step"] == 64
    assert lockstep("triage", "skipped")["steps"] == [[33, 64]]

    Path("other.txt").write_text("another text, " * 200)
    train(
        "child", "--from", checkpoint("skipped", 64), "data.train=other.txt", "train.steps=66", "train.precision=fp16"
    )
    assert [ancestor["step"] for ancestor in lockstep("inspect", "child")["lineage"]] == [32, 64]


def test_eval_and_sample_are_seeded_and_agree_with_training():
    trained = train("run", "train.precision=bf16")
    assert lockstep("eval", "run", ranks=3)["loss"] == trained["validation_loss"]
    assert lockstep("eval", checkpoint("run", 0))["perplexity"] == pytest.approx(256, rel=0.1)
    sample = ["sample", "run", "--prompt", "12+", "--length", 80, "--top-k", 5]
    first = lockstep(*sample, "--seed", 1)
    assert first["tokens"] == lockstep(*sample, "--seed", 1, "--kernels", "reference")["tokens"]
    assert first["tokens"] != lockstep(*sample, "--seed", 2)["tokens"]
    assert len(first["text"]) == 80 and set(first["text"]) <= set("0123456789+=\n")
    assert lockstep(*sample, "--seed", 1, as_json=False).out == f"12+{first['text']}\n"
    assert lockstep(*sample, "--seed", 1, "--ids", as_json=False).out.split() == [str(t) for t in first["tokens"]]
    assert "token 300" in lockstep("sample", "run", "--prompt-ids", "1,300", code=2).err
    Path("items.jsonl").write_text("\n" + json.dumps({"context": [1], "endings": [[2], [999]], "label": 0}))
    assert "items.jsonl:2: an ending holds 999" in lockstep("eval", "run", "--choices", "items.jsonl", code=2).err


@pytest.mark.parametrize("name", ["quick", "llama", "qwen3"])
def test_the_example_configs_learn(name):
    assert train("run", "--until", 40, config=ROOT / f"configs/{name}.yaml")["validation_loss"] < 3.5
