"""Inference on emulated GPUs, and faults in their instructions."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from test_cuda import BUILT, EMULATED

from harness import TINY, lockstep, tiny
from infer_drill import drill_instructions

pytestmark = pytest.mark.skipif(not EMULATED.exists(), reason="needs a build with the CUDA toolkit")
SMALL = ["train.microbatches=1", "train.precision=bf16", "data.holdout=0"]
ON_GPU = {"binary": EMULATED}


def infer(out, *keys, device="cuda", **options):
    Path("in").write_text(
        "".join(json.dumps({"id": i, "prompt": "1+2"[: i + 1], "length": 2}) + "\n" for i in range(3))
    )
    done = lockstep("infer", "model", *keys, "--requests", "in", "--out", out, "--device", device, **ON_GPU, **options)
    return {line["id"]: line.get("tokens") for line in map(json.loads, done.out.splitlines())}


@pytest.mark.parametrize("math", ["portable", "hopper"])
def test_gpus_answer_as_a_cpu_does_and_a_cpu_convicts_a_faulty_instruction(math):
    tiny("model", *SMALL, "model.family=qwen3", "train.steps=1", f"train.math={math}")
    assert infer("gpu", "guard.shadow=1", ranks=2) == infer("cpu", device="cpu")
    assert lockstep("triage", "gpu")["verdict"] == "clean"
    fault = {"device": "gpu0", "op": "forward/0/mlp.up", "instruction": "tensor-core" if math == "hopper" else "fp32"}
    infer("spoiled", faults=[fault | {"permanent": True, "lane": 0, "word": 0, "bit": 26, "effect": "stuck0"}])
    [finding] = lockstep("triage", "spoiled", code=10)["findings"]
    assert (finding["device"][-4:], finding["op"]) == ("gpu0", "forward/0/mlp.up")


@pytest.mark.busy
def test_a_campaign_survives_crashes_and_triage_convicts_what_changed_the_ledger():
    model = {"recipe": str(TINY), "set": [*SMALL, "train.steps=0", "train.math=hopper"]}
    settings = {"models": {"tiny": model}, "tasks": "train", "inputs": 1, "gpu": {"trials": 24, "math": "hopper"}}
    Path("c.yaml").write_text(json.dumps(settings))
    rows = lockstep("campaign", "c.yaml", "--out", "c", "--device", "cuda", **ON_GPU)["gpu_by_class"]
    assert "tensor-core" in [row["class"] for row in rows] and sum(row["trials"] for row in rows) == 24
    assert all(any(row[f"{share}_share"] for row in rows) for share in ("masked", "corrupted"))
    counts = drill_instructions(Path("c"), TINY, [*SMALL, "train.math=hopper"], EMULATED)
    assert counts["changed the ledger, and convicted"] > 0

    wild = ["gpu.trials=6", "gpu.classes=integer", "gpu.bits=[30,62]", "gpu.permanent=true", "ops=forward/0/mlp.up"]
    [row] = lockstep("campaign", "c.yaml", *wild, "--out", "wild", "--device", "cuda", **ON_GPU)["gpu_by_class"]
    assert row["crashed_share"] > 0 and row["trials"] == 6
    assert "needs a GPU" in lockstep("campaign", "c.yaml", "--out", "cpu", code=2).err


def test_nvidias_assembler_takes_the_rewritten_ptx():
    ptxas = shutil.which("ptxas") or Path(shutil.which("nvcc")).resolve().with_name("ptxas")
    subprocess.run([BUILT / "emulated_tests", "--gtest_filter=Rewriter.*"], env={"KEEP_PTX_IN": "."}, check=True)
    files = sorted(Path().glob("*.ptx"))
    assert len(files) >= 8
    for file in files:
        subprocess.run([ptxas, "-arch=sm_90", "-O0", file, "-o", "out.cubin"], check=True)
