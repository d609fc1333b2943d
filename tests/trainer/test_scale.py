"""Many ranks, many hosts, slow storage, and what train says before and about a run."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import DRILL, LOCKSTEP, ROOT, bad_disk, checkpoint, fault, lockstep, log, over_hosts, train


def test_hosts_over_tcp_end_on_the_state_of_one_process(healthy):
    Path("faults.yaml").write_text(json.dumps([fault("node2/cpu1", effect="nan", steps="30:")]))
    done = over_hosts("train", DRILL, "--out", "run", options=["-x", "LOCKSTEP_FAULTS=faults.yaml"])
    assert (done["state"], done["quarantined"]) == (healthy[1], ["node2/cpu1"])
    assert {m["device"] for m in log("run")[0]["microbatches"]} == {f"node{n}/cpu{c}" for n in "123" for c in "01"}


def test_hosts_that_do_not_see_the_folder_send_their_shards_to_the_writer(healthy, tmp_path):
    (tmp_path / "own").mkdir()
    over_hosts(
        "train",
        DRILL,
        "optimizer.shard=true",
        "--until",
        20,
        "--out",
        "own/run",
        env={"LOCKSTEP_UNSHARED": str(tmp_path / "own")},
    )
    assert lockstep("inspect", "own/run")["checkpoints"] == [0, 16, 20]
    assert train("own/run")["state"] == healthy[1]


def test_64_ranks_end_on_the_state_of_one_process():
    recipe = ["train.microbatches=64", "train.microbatch_size=1", "train.steps=3"]
    assert train("many", *recipe, ranks=64)["state"] == train("one", *recipe)["state"]


def test_a_dry_run_writes_nothing_and_foretells_the_files():
    plan = train("run", "--dry-run", ranks=4)
    assert not Path("run").exists() and plan["fits"] and plan["devices"] == 4
    assert plan["wire_bytes_per_step"] == 2 * 8 * plan["parameters"] * 3 // 4
    train("run", ranks=4)
    assert Path("run/ledger").stat().st_size == pytest.approx(plan["ledger_bytes"], rel=0.05)
    assert 0 < checkpoint("run", 64).stat().st_size - plan["checkpoint_bytes"] < 100_000
    found = lockstep("inspect", "run")
    assert (found["parameters"], len(found["checkpoints"])) == (plan["parameters"], plan["checkpoints_kept"])


def test_a_dry_run_needs_no_data_and_a_run_that_cannot_fit_is_refused():
    plan = train("run", "--dry-run", "--ranks", 4096, config=ROOT / "configs/llama-7b.yaml")
    assert (plan["parameters"], plan["fits"]) == (6_738_415_616, None)
    huge = ["model.width=32768", "model.heads=64", "model.layers=200"]
    assert train("run", *huge, "--dry-run")["fits"] is False
    assert re.search(r"drill.yaml: does not fit .*needs [\d.]+ TiB", train("run", *huge, code=2).err)
    assert not Path("run").exists()


def test_the_profile_counts_every_op_and_changes_no_bit(healthy):
    done = train("run", "--profile", "guard.shadow=0", "guard.statistics=false")
    ops = {op["op"]: op for op in done["profile"]["ops"]}
    assert (done["state"], done["profile"]["steps"]) == (healthy[1], 62)
    up = ops["forward/*/mlp.up"]
    assert (up["calls"], ops["update/all/adamw"]["calls"]) == (62 * 8 * 2, 62)
    assert up["gflops"] * 1e9 * up["seconds"] == pytest.approx(up["calls"] * 2 * 64 * 32 * 128)
    assert "GFLOP/s" in train("text", "--profile", "train.steps=1", as_json=False).out


@pytest.mark.alone
def test_the_schedule_backs_off_while_storage_is_stuck(healthy):
    slow = bad_disk("slow rename step-00000008")
    done = train("run", "checkpoint.every=1", "checkpoint.keep=all", "checkpoint.stall=0.05", env=slow)
    kept = lockstep("inspect", "run")["checkpoints"]
    assert done["state"] == healthy[1] and "storage cannot keep up" in done.err
    assert kept[:9] == list(range(9)) and 9 not in kept and kept[-1] == 64 and done["postponed_checkpoints"] > 0


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_threads_follow_the_mask_and_idle_cores_are_pointed_out():
    def said(*binding):
        shutil.rmtree("run", ignore_errors=True)
        words = [
            "mpirun",
            "-np",
            "1",
            *binding,
            LOCKSTEP,
            "train",
            DRILL,
            "train.steps=0",
            "--device",
            "cpu",
            "--out",
            "run",
        ]
        return subprocess.run(words, capture_output=True, text=True, check=True).stderr

    bound, free = said("--bind-to", "hwthread"), said("--bind-to", "none")
    assert "1 thread)" in bound and "idle" in bound and "--bind-to none" in bound
    assert "threads)" in free and "idle" not in free
