"""scan, in-run probes, and the history that they share."""

import json
import os
import socket
from pathlib import Path

import pytest

from harness import DRILL, fault, lockstep, once, spoil, train

HOST = socket.gethostname()


def scan(*arguments, duration="0.1s", **options):
    return lockstep("scan", "--duration", duration, "--memory-mib", 8, *arguments, **options)


def statuses(done, rank=0):
    return {test["test"]: test["status"] for test in done["devices"][rank]["tests"]}


def test_healthy_devices_pass_on_every_core():
    done = scan("--seed", 5)
    assert done["verdict"] == "clean" and statuses(done) == {"ops": "passed", "memory": "passed", "training": "passed"}
    assert done["devices"][0]["cores"] == sorted(os.sched_getaffinity(0))


def test_each_effect_is_found_on_its_own_device():
    faults = [
        {"op": "forward/1/mlp.up", "effect": "flip", "bit": 0},
        {"op": "backward/0/attention", "effect": "stuck0", "bit": 3},
        {"op": "update/all/adamw", "effect": "stuck1", "bit": 9},
        {"op": "memory/all/weights", "effect": "zero", "length": 8},
        {"op": "forward/head/logits", "effect": "random"},
        {"op": "forward/0/attention.rope", "effect": "nan"},
    ]
    done = scan(ranks=7, faults=[{"device": f"cpu{i}", "seed": 1, **one} for i, one in enumerate(faults)], code=10)
    assert [(f["rank"], f["op"]) for f in done["findings"]] == [(i, one["op"]) for i, one in enumerate(faults)]
    assert done["findings"][0]["witnesses"] == [f"{HOST}/cpu6"] and done["drill"]


@pytest.mark.parametrize("keys", [{"range": [300, 3000]}, {"range": [1e-7, 1e-6]}, {"probability": 0.01}])
def test_a_fault_that_is_confined_to_a_range_or_rare_is_found(keys):
    faults = [{"device": "cpu0", "op": "forward/1/mlp.up", "seed": 1, **keys}]
    assert (
        scan(duration="8s" if "probability" in keys else "0.1s", faults=faults, code=10)["findings"][0]["op"]
        == "forward/1/mlp.up"
    )


def test_devices_that_all_fail_alike_point_to_the_software():
    done = scan(ranks=2, faults=[fault("cpu0"), fault("cpu1")], code=12)
    assert done["findings"] == [] and "software" in done["reasons"][0]


@pytest.mark.parametrize("ranks", [2, 3])
def test_a_recipe_finds_what_only_its_shapes_show(ranks):
    # No op of the directed tests has this many elements.
    faults = [fault("cpu1", element=7000, steps="3:")]
    done = scan("--recipe", DRILL, duration="3s", ranks=ranks, faults=faults, code=10)
    assert [(f["rank"], f["op"]) for f in done["findings"]] == [(1, "forward/1/mlp.up")]
    assert (statuses(done, 1)["ops"], statuses(done, 1)["recipe"], statuses(done)["recipe"]) == (
        "passed",
        "failed",
        "passed",
    )


def test_what_could_not_run_is_never_a_pass():
    Path("junk.h5").write_bytes(b"\0" * 1000)
    Path("node.yaml").write_text("nvlinks: 18")
    done = scan("--recipe", DRILL, "--reproducer", "junk.h5", "--expect", "node.yaml", "--sysfs", ".", code=12)
    assert statuses(done)["recipe"] == statuses(done)["reproducer junk.h5"] == "not run" and len(done["reasons"]) == 3


def test_a_saved_reproducer_and_the_history():
    fleet = {"LOCKSTEP_FLEET": "fleet"}
    Path("fleet/reproducers").mkdir(parents=True)
    spoil("run", "train.steps=2", "checkpoint.focus=2", ranks=3, faults=[once("cpu1", 2, element=7000)])
    lockstep("triage", "run", "--reproducer", "fleet/reproducers/a.h5", code=10)
    done = scan(ranks=2, faults=[fault("cpu1", element=7000)], env=fleet, code=10)
    assert statuses(done, 1)["reproducer fleet/reproducers/a.h5"] == "failed" and statuses(done, 1)["ops"] == "passed"
    listed = lockstep("fleet", env=fleet)
    assert [(d["device"], d["status"], d["drill"]) for d in listed["ranking"]] == [
        (f"{HOST}/cpu1", "quarantined", True)
    ]
    assert (listed["overdue"], listed["hosts"]["bad"]) == ([], [])


@pytest.mark.alone
def test_a_background_scan_holds_a_host_to_an_expectation():
    fleet = {"LOCKSTEP_FLEET": "fleet"}
    Path("node.yaml").write_text("cores: 100000")
    assert (
        "should have 100000"
        in scan("--expect", "node.yaml", "--background", env=fleet, code=10)["findings"][0]["evidence"]
    )
    assert lockstep("fleet", "--hosts", "bad", env=fleet, as_json=False).out == HOST + "\n"
    assert lockstep("quarantine", "lift", HOST, env=fleet, as_json=False).out.startswith(f"LIFTED       {HOST}")
    assert lockstep("fleet", "--hosts", "good", env=fleet, as_json=False).out == HOST + "\n"


def test_the_list_is_ranked_and_says_what_is_overdue():
    events = [
        {"event": "scan", "device": "a/gpu0", "hardware": "GPU-a", "unix_time": 1000},
        {"event": "suspicion", "device": "b", "source": "links", "reason": "slow"},
        {"event": "fault", "device": "c/gpu1", "reason": "wrong"},
        {"event": "quarantine", "device": "d/gpu2", "reason": "twice"},
        {"event": "suspicion", "device": "$(reboot)", "source": "sentinel", "reason": "odd"},
    ]
    Path("devices.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    done = lockstep("fleet", env={"LOCKSTEP_FLEET": "."})
    assert [d["device"] for d in done["ranking"]] == ["d/gpu2", "c/gpu1", "b", "$(reboot)"]
    assert done["hosts"] == {"bad": ["b", "c", "d"], "good": ["a"], "overdue": ["a", "c"]}


def test_probes_touch_no_bit_and_catch_a_device_that_no_other_guard_checks(healthy):
    keys = ["guard.shadow=0", "guard.statistics=false", "guard.probe=100"]
    done = train("sound", *keys, ranks=2)
    assert (done["state"], done["incidents"]) == (healthy[1], []) and done["probes"] > 0
    done = train("run", *keys, ranks=4, faults=[fault("cpu2", "backward/1/mlp.up.weight", bit=1, steps="20:")])
    assert (done["state"], done["quarantined"]) == (healthy[1], [f"{HOST}/cpu2"])
    assert "probe" in {incident["guard"] for incident in done["incidents"]}
