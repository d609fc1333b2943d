"""The CUDA back end without a GPU: the whole command on the emulator."""

import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import h5py
import pytest

from harness import DRILL, ROOT, checkpoint, fault, lockstep, log, once, train

BUILT = ROOT / "build/release/tests"
EMULATED = BUILT / "lockstep-emulated"
TINY = ["model.layers=2", "model.width=16", "model.context=12", "model.vocab=64", "train.steps=4"]
TINY += ["train.microbatches=4", "train.bucket_kib=32", "checkpoint.every=2", "optimizer.warmup_steps=0"]
TENSOR_CORE = [*TINY, "train.math=tensor-core", "train.precision=bf16"]

pytestmark = pytest.mark.skipif(not EMULATED.exists(), reason="needs a build with the CUDA toolkit")


def knobs(**settings):
    return {f"LOCKSTEP_EMULATED_{name.upper()}": str(value) for name, value in settings.items()}


def gpu_train(out, *arguments, **options):
    return train(out, *arguments, "--device", "cuda", binary=EMULATED, **options)


def gpu_triage(run, *arguments, **options):
    return lockstep("triage", run, *arguments, "--device", "cuda", binary=EMULATED, **options)


@pytest.mark.parametrize(
    ("tests", "settings"),
    [
        ("*", {}),
        ("OnAGpu.*Blocks*:OnAGpu.*SelfTest*", {"ampere": 1, "descending": 1, "late": 1}),
    ],
    ids=["hopper", "ampere"],
)
def test_the_kernels_equal_the_reference(tests, settings):
    words = [BUILT / "emulated_tests", "--gtest_brief=1", f"--gtest_filter={tests}"]
    done = subprocess.run(words, env=os.environ | knobs(**settings), capture_output=True, text=True)
    assert done.returncode == 0 and "SKIPPED" not in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("family", "precision", "late"), [("gpt2", "fp32", 1), ("llama", "bf16", 0), ("qwen3", "fp16", 2)]
)
def test_four_gpus_end_on_the_cpus_state(family, precision, late):
    recipe = [
        *TINY,
        f"model.family={family}",
        f"train.precision={precision}",
        "model.dropout=0.1",
        "train.microbatches=6",
    ]
    recipe.remove("train.microbatches=4")
    cpu = train("cpu", *recipe)
    gpu = gpu_train("gpu", *recipe, ranks=4, env=knobs(late=late))
    assert (gpu["state"], gpu["validation_loss"]) == (cpu["state"], cpu["validation_loss"])
    assert lockstep("diff", "cpu", "gpu")["first_difference"] is None
    sample = ["sample", "gpu", "--length", 14]
    assert lockstep(*sample, "--device", "cuda", binary=EMULATED)["tokens"] == lockstep(*sample)["tokens"]


def test_a_sum_that_does_not_wait_for_the_backward_pass_is_noticed():
    assert gpu_train("run", *TINY, "guard.action=stop", ranks=2, env=knobs(late=2, no_waits=2), code=10)["incidents"]


def test_a_cpu_convicts_a_gpu_and_so_does_a_live_search_over_nccl():
    faults = [fault("gpu2", steps="3:")]
    gpu_train("run", *TINY, ranks=4, faults=faults)
    report = lockstep("triage", "run", code=10)
    assert report.culprits() == [("gpu2", 3, "compute")] and report["self_checked"] == []
    [finding] = report["findings"]
    assert (finding["hardware"], finding["pci_address"]) == ("GPU-e2e2e2e2-e2e2-e2e2-e2e2-e2e2e2e2e2e2", "0000:9c:00.0")
    asked = ["--live", "--steps", "3:4", "--rate", 0.5, "--reproducer", "fault.h5"]
    live = gpu_triage("run", *asked, ranks=4, faults=faults, env={"LD_LIBRARY_PATH": str(BUILT / "nvml")}, code=10)
    with h5py.File("fault.h5") as file:
        suspect = json.loads(file.attrs["suspect"])
    assert [suspect[key] for key in ("serial", "vbios", "driver", "board")] == [
        "serial-e2",
        "96.00.00.00.01",
        "580.00",
        None,
    ]
    assert lockstep("reproduce", "fault.h5", "--duration", "0s")["verdict"] == "clean"
    assert (live.culprits(), live["rounds"]) == ([("gpu2", 3, "compute")], 2)
    lockstep("rewind", "run", 2)
    repaired = gpu_train("run", *TINY, "--exclude", finding["hardware"], ranks=4, faults=faults)
    assert repaired["state"] == train("cpu", *TINY)["state"]


@pytest.mark.parametrize("op", ["reduce/all/send", "reduce/all/receive"])
def test_a_gpu_that_spoils_an_overlapped_sum_is_evicted(op):
    faults = [fault("gpu0", op, steps="2:", element=5000)]
    healed = gpu_train("run", *TINY, ranks=3, faults=faults, env=knobs(late=1))
    assert healed.culprits("incidents") == [("gpu0", 2, "transport")] and len(healed["quarantined"]) == 1
    assert healed["state"] == train("cpu", *TINY)["state"]


@pytest.mark.parametrize("shadow", [0, 1])
def test_shards_over_nccl_end_on_the_cpus_state(shadow):
    recipe = [*TINY, "train.precision=bf16"]
    done = gpu_train("gpu", *recipe, "optimizer.shard=true", f"guard.shadow={shadow}", ranks=3, env=knobs(late=1))
    assert (done["state"], done["incidents"]) == (train("cpu", *recipe)["state"], [])


@pytest.mark.parametrize(
    ("extra", "ranks", "late"),
    [(["train.precision=fp16", "train.loss_scale=64"], 5, 1), (["train.precision=bf16", "train.math=hopper"], 2, 2)],
)
def test_sharded_weights_over_nccl_end_on_the_cpus_state(extra, ranks, late):
    recipe = [*TINY, *extra, "data.holdout=0.00003"]
    settings = ["train.shard_ranks=2", "guard.shadow=0.5", "--spares", ranks % 2]
    done, right = gpu_train("gpu", *recipe, *settings, ranks=ranks, env=knobs(late=late)), train("cpu", *recipe)
    assert (done["state"], done["validation_loss"], done["incidents"]) == (right["state"], right["validation_loss"], [])


def test_transfers_that_do_not_wait_for_the_gpu_are_noticed():
    done = gpu_train("gpu", *TINY, "train.shard_ranks=2", ranks=2, env=knobs(late=2, no_waits=2), code=None)
    assert done.code != 0


def test_links_checks_its_collectives_over_nccl():
    done = lockstep("links", "--device", "cuda", "--kib", 1, "--duration", "1s", ranks=2, binary=EMULATED, code=12)
    assert done["findings"] == [] and done["trials"] > 0


def test_tensor_core_math_tracks_portable_on_any_rank_count():
    train("portable", *TINY, "train.precision=bf16")
    states = {gpu_train(f"run{ranks}", *TENSOR_CORE, ranks=ranks)["state"] for ranks in (1, 3)}
    states.add(gpu_train("lean", *TENSOR_CORE, "train.recompute=true")["state"])
    assert len(states) == 1 and states != {log("portable")[-1]["state"]}
    gpu_train("no-epilogue", *TENSOR_CORE, env=knobs(heuristic=2))
    for run in ("run1", "no-epilogue"):
        assert [step["loss"] for step in log(run)] == pytest.approx(
            [step["loss"] for step in log("portable")], abs=2e-3
        )
    assert "needs a GPU" in train("cpu", *TENSOR_CORE, code=2).err


def test_stored_algorithms_are_restored_whatever_the_library_would_choose_now():
    # In so small a model, rounding to bf16 would hide the order of the sums.
    recipe = [*TINY, "train.math=tensor-core"]
    whole = gpu_train("whole", *recipe)["state"]
    other = knobs(heuristic=1)
    assert gpu_train("other", *recipe, env=other)["state"] != whole
    gpu_train("run", *recipe, "--until", 2)
    assert gpu_train("run", *recipe, ranks=2, env=other)["state"] == whole
    assert gpu_triage("run", env=other)["verdict"] == "clean"


def test_another_replay_class_is_incomparable_and_resuming_in_it_takes_a_flag():
    gpu_train("run", *TENSOR_CORE, "--until", 2)
    upgraded = knobs(cublas=130200)
    assert lockstep("triage", "run", code=12)["verdict"] == "incomparable"
    for environment in (upgraded, knobs(sms=132), {"NVIDIA_TF32_OVERRIDE": "1"}):
        assert gpu_triage("run", env=environment, code=12)["verdict"] == "incomparable"
    assert "--new-replay-class" in gpu_train("run", *TENSOR_CORE, env=upgraded, code=12).err
    gpu_train("run", *TENSOR_CORE, "--new-replay-class", env=upgraded)
    assert "130200" in lockstep("inspect", "run")["replay_class"]
    assert gpu_triage("run", "--steps", "1:2")["verdict"] == "clean"
    assert gpu_triage("run", "--steps", "3:4", env=upgraded)["verdict"] == "clean"
    assert gpu_triage("run", env=upgraded, code=12)["verdict"] == "incomparable"
    checkpoint("run", 2).unlink()
    assert gpu_triage("run", "--steps", "3:4", env=upgraded, code=12)["verdict"] == "incomparable"


def test_each_rank_gets_a_gpu_of_its_own_or_a_clear_error():
    done = gpu_train("run", *TINY, ranks=3, env={"CUDA_VISIBLE_DEVICES": "5,1"}, code=2)
    assert done.err.count("more ranks than GPUs") == 1 and "ranks 0 and 2 would share GPU-e5" in done.err
    assert "driver version is insufficient" in gpu_train("run", *TINY, env=knobs(gpus=0), code=1).err
    assert "0 of the visible GPUs" in train("run", *TINY, "--device", "GPU-12", binary=EMULATED, code=2).err
    assert not Path("run").exists()

    Path("own-gpu.sh").write_text(
        f'#!/bin/sh\nCUDA_VISIBLE_DEVICES=$((7 - OMPI_COMM_WORLD_RANK)) exec "{EMULATED}" "$@"\n'
    )
    Path("own-gpu.sh").chmod(0o755)
    faults = [once("gpu1", 1, "reduce/all/send")]
    healed = train("run", *TINY, "--device", "cuda", binary="./own-gpu.sh", ranks=2, faults=faults)
    assert healed["incidents"][0]["hardware"].startswith("GPU-e6")

    for visible, device in (("3", "gpu0"), ("", "cpu0")):
        words = [EMULATED, "train", DRILL, *TINY, "--until", "1", "--out", device]
        subprocess.run(words, env=os.environ | {"CUDA_VISIBLE_DEVICES": visible}, capture_output=True, check=True)
        assert log(device)[0]["microbatches"][0]["device"].endswith(device)


def test_the_known_answer_test_blames_one_gpu_or_else_the_build():
    assert "gpu1 (GPU-e1" in gpu_train("run", *TINY, ranks=3, env=knobs(broken=0b010), code=10).err
    assert "in this build of Lockstep" in gpu_train("run", *TINY, ranks=3, env=knobs(broken=0b111), code=1).err
    assert not Path("run").exists()
    gpu_train("run", *TINY, "--exclude", "gpu1", ranks=3, env=knobs(broken=0b010))


def test_a_sum_that_hangs_is_given_up_at_its_deadline():
    assert (
        "did not finish within 5 s"
        in gpu_train("run", *TINY, "--timeout", 5, ranks=2, env=knobs(hung=0b10), code=1).err
    )


def test_a_call_that_never_returns_ends_the_job_and_names_the_gpu():
    done = gpu_train("run", *TINY, "--timeout", 0.1, env=knobs(stuck=1), code=1)
    assert re.search(r"the work on \S+/gpu0 \(GPU-e0.*rank 0", done.err) and done.err.count("error:") == 1


def test_the_gpu_check_runs_from_its_bundle():
    subprocess.run([ROOT / "tools/gpu-check.sh", "--bundle", "check.tar.gz"], check=True, capture_output=True)
    assert os.path.getsize("check.tar.gz") < 60 << 20
    with tarfile.open("check.tar.gz") as bundle:
        assert not [name for name in bundle.getnames() if re.search("libcu(da|blas)|libnccl", name)]
    subprocess.run(["tar", "xf", "check.tar.gz"], check=True)
    carried = subprocess.run(
        ["lockstep-gpu-check/lockstep", "train", DRILL, "--device", "cpu", "--out", "run"],
        env={"LD_DEBUG": "libs"},
        capture_output=True,
        text=True,
    )
    loaded = re.findall(r"calling init: (.*lib(?:mpi|hdf5|stdc).*)", carried.stderr)
    assert carried.returncode == 0 and len(loaded) >= 3 and all("lockstep-gpu-check/" in path for path in loaded)

    Path("tests.sh").write_text(f'#!/bin/sh\nexec "{BUILT}/emulated_tests" --gtest_filter="*LargeRead*"\n')
    Path("tests.sh").chmod(0o755)
    stand_ins = {
        "CHECK_LOCKSTEP": str(EMULATED),
        "CHECK_TESTS": str(Path("tests.sh").absolute()),
        "CHECK_PYTHON": "false",
    }
    stand_ins |= {"CHECK_SIZES": "2 2 16 12 64 1 1 4", "PEAK_FP32_TFLOPS": "1"}
    done = subprocess.run(
        ["lockstep-gpu-check/gpu-check.sh"], env=os.environ | stand_ins, capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.count("PASS") == 10 and done.stdout.count("tokens/s") == 2, (
        done.stdout + done.stderr
    )
    assert "forward/" in Path("gpu-check-logs/profile.txt").read_text()

    # Out of time, every check fails at once, and says so in a log that stays.
    words = ["lockstep-gpu-check/gpu-check.sh", "--logs", "late logs"]
    done = subprocess.run(words, env=os.environ | stand_ins | {"CHECK_SECONDS": "0"}, capture_output=True, text=True)
    assert done.returncode == 1 and "PASS" not in done.stdout
    assert "out of time" in Path("late logs/large-step.txt").read_text()


def test_doctor_tries_the_gpus_and_nccl():
    done = lockstep("doctor", "--device", "cuda", ranks=2, binary=EMULATED)
    found = {check["name"]: check for check in done["checks"]}
    assert all(found[name]["status"] == "ok" for name in ("gpus", "nccl", "sums")) and "NCCL" in found["sums"]["found"]


def test_scan_tests_a_gpu_and_its_tensor_cores():
    done = lockstep("scan", "--device", "cuda", "--duration", "0s", "--memory-mib", 1, binary=EMULATED)
    passed = {test["test"] for test in done["devices"][0]["tests"] if test["status"] == "passed"}
    assert passed == {"ops", "training", "memory", "tensor cores", "blocks"}


def test_a_scan_of_some_of_the_gpus_on_offer_does_not_pass_the_node():
    words = [EMULATED, "scan", "--duration", "0s", "--memory-mib", "1", "--json"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 12 and "7 of the 8 GPUs" in done.stdout
