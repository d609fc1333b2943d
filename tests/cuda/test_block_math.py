"""Hopper and ampere math on emulated GPUs: the CPU's bits, and who is blamed when they are not."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from test_cuda import BUILT, EMULATED, TINY, gpu_train, gpu_triage, knobs

from harness import ROOT, fault, lockstep, train

# Wide enough for cuBLASLt, and long enough for two chains and two blocks of keys.
WIDE = ["model.layers=1", "model.width=64", "model.heads=1", "model.hidden=64", "model.context=72", "model.vocab=256"]
WIDE += ["train.microbatches=3", "train.microbatch_size=1", "train.chain_tokens=64", "train.steps=3"]
WIDE += ["train.precision=bf16", "train.math=hopper", "checkpoint.every=1", "optimizer.warmup_steps=0"]
HOPPER = [*TINY, "model.layers=1", "train.precision=bf16", "train.math=hopper", "--until", 1]
HOPPER.remove("model.layers=2")

pytestmark = pytest.mark.skipif(not EMULATED.exists(), reason="needs a build with the CUDA toolkit")


def test_three_gpus_train_on_text_and_a_cpu_referees_and_repairs():
    Path("text.txt").write_text((ROOT / "README.md").read_text())
    recipe = [*WIDE, "data.train=text.txt", "data.format=text", "data.holdout=0.02"]
    cpu = train("cpu", *recipe)
    faults = [fault("gpu2", "forward/0/attention", bit=9, element=70, steps=2)]
    spoiled = gpu_train("run", *recipe, "guard.shadow=0", "checkpoint.focus=2", ranks=3, faults=faults)
    assert spoiled["state"] != cpu["state"]
    assert lockstep("diff", "cpu", "run", code=None)["first_difference"] == 2

    report = lockstep("triage", "run", code=10)
    assert report["findings"][0]["op"] == "forward/0/attention"
    assert report.culprits() == [("gpu2", 2, "compute")] and lockstep("inspect", "run")["replay_class"] == "hopper/1"

    lockstep("rewind", "run", 1)
    repaired = gpu_train("run", *recipe, ranks=3, env=knobs(late=1) | {"NCCL_ALGO": "Ring"})
    assert (repaired["state"], repaired["validation_loss"]) == (cpu["state"], cpu["validation_loss"])
    nccl = lockstep("inspect", "run")["launches"][-1]["nccl"]
    assert nccl["NCCL_ALGO"] == "Ring" and re.fullmatch(r"2\.\d+\.\d+", nccl["version"])

    on_gpu = {"binary": EMULATED}
    sample = ["sample", "run", "--length", 3]
    assert lockstep(*sample, "--device", "cuda", **on_gpu)["tokens"] == lockstep(*sample)["tokens"]
    assert lockstep("eval", "run", "--device", "cuda", **on_gpu)["loss"] == cpu["validation_loss"]


def test_a_library_that_fails_the_probe_everywhere_changes_no_bit_and_blames_no_gpu():
    recipe = [*WIDE, "--until", 1]
    done = gpu_train("gpu", *recipe, ranks=2, env=knobs(disorder=2))
    assert done.err.count("note: on every emulated Hopper, cuBLASLt") == 1 and "warning" not in done.err
    assert (done["state"], done["incidents"]) == (train("cpu", *recipe)["state"], [])


def test_another_kind_of_gpu_is_refused_and_not_accused():
    ampere, novel = knobs(ampere=0b10), knobs(novel=0b11)
    refusal = gpu_train("run", *HOPPER, ranks=2, env=ampere, code=2).err
    assert "gpu1" in refusal and "compute ampere math, and not hopper math, which is no fault" in refusal
    assert "not accused" in gpu_train("run", *HOPPER, ranks=2, env=novel, code=2).err
    assert not Path("run").exists()

    train("run", *HOPPER)
    assert gpu_triage("run", env=novel, code=12)["verdict"] == "incomparable"
    for words in (["eval", "run"], ["sample", "run"]):
        assert "not accused" in lockstep(*words, "--device", "cuda", binary=EMULATED, env=novel, code=2).err

    other = [word if word != "train.math=hopper" else "train.math=ampere" for word in HOPPER]
    assert gpu_train("ampere", *other, env=knobs(ampere=1))["state"] == train("cpu", *other)["state"]


def test_a_gpu_that_fails_where_its_kind_passes_is_a_finding():
    assert "gpu1 (GPU-e1" in gpu_train("run", *HOPPER, ranks=2, env=knobs(bad_mma=0b10), code=10).err
    assert "not accused" in gpu_train("run", *HOPPER, env=knobs(bad_mma=1), code=2).err


def test_a_reproducer_convicts_the_gpu_that_it_names_and_clears_none_that_did_not_run_it_as_trained():
    recipe = [*WIDE, "train.steps=1", "guard.shadow=0"]
    recipe.remove("train.steps=3")
    faults = [fault("gpu1", "forward/0/mlp.up", bit=9, steps=1)]
    gpu_train("run", *recipe, ranks=2, faults=faults)
    gpu_triage("run", "--live", "--rate", 0.9, "--reproducer", "fault.h5", ranks=3, faults=faults, code=10)

    def verdict(gpu, **settings):
        words = ["reproduce", "fault.h5", "--duration", "0s", "--device", "cuda"]
        environment = knobs(**settings) | {"CUDA_VISIBLE_DEVICES": str(gpu)}
        return lockstep(*words, binary=EMULATED, env=environment, code=None)["verdict"]

    assert [verdict(1), verdict(1, bad_mma=0b10), verdict(0, novel=1)] == ["clean", "hardware", "incomparable"]


def test_a_scan_accuses_a_gpu_of_wrong_blocks_only_beside_one_of_its_kind():
    def scan(**options):
        return lockstep("scan", "--device", "cuda", "--duration", "0s", "--memory-mib", 1, binary=EMULATED, **options)

    unknown = scan(ranks=2, env=knobs(novel=0b01, ampere=0b10), code=12)
    blocks = [next(test for test in device["tests"] if test["test"] == "blocks") for device in unknown["devices"]]
    assert unknown["findings"] == [] and [test["status"] for test in blocks] == ["not run", "passed"]
    [finding] = scan(ranks=2, env=knobs(bad_mma=0b10), code=10)["findings"]
    assert finding["device"].endswith("gpu1") and finding["op"] == "test/all/blocks"


def test_an_error_names_host_rank_and_gpu_and_one_of_ecc_is_a_finding():
    crashed = gpu_train("run", *TINY, ranks=2, env=knobs(crash=0b10, after=50), code=1)
    assert re.search(r"CUDA failed on \S+/gpu1 \(GPU-e1\S+ 0000:9b:00.0\), rank 1, at ", crashed.err)
    fleet = {"LOCKSTEP_FLEET": "fleet"}
    done = gpu_train("run", *TINY, ranks=2, env=knobs(ecc=0b10, after=50) | fleet, code=10)
    assert re.search(r"HARDWARE FAULT  \S+/gpu1 .*uncorrectable ECC error", done.err)
    assert "stays idle: it is quarantined" in gpu_train("run", *TINY, "--until", 1, ranks=2, env=fleet).err


def test_the_check_that_a_run_fits_counts_scratch():
    def plan(mib):
        return gpu_train("run", *WIDE, "--dry-run", env=knobs(memory_mib=mib))

    roomy = plan(1024)
    without_scratch = (roomy["device_bytes"] - roomy["scratch_bytes"]) >> 20
    assert roomy["fits"] and roomy["scratch_bytes"] > 32 << 20 and not plan(without_scratch + 16)["fits"]


def test_the_estimate_for_an_h100_stays_above_its_target():
    """It is made of counts, and so is the same on every machine. The larger recipe takes minutes: see docs/gpu.md."""
    words = [BUILT / "gpu_estimate", "--json", ROOT / "configs/gpt2-124m-hopper.yaml"]
    estimate = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    assert estimate["estimated_tokens_per_second"] >= 450_000 and estimate["memory_bytes"] < 70 << 30
