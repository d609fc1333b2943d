"""A run on faulty hardware ends on the fault-free bits, or stops and says why."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

import guard_drill
from drill import Bench
from harness import DRILL, LOCKSTEP, SHARED, fault, lockstep, log, once, spoil, train

GRADIENT = "backward/1/mlp.up.weight"


def short_names(devices):
    return [device.split("/")[-1] for device in devices]


def workers(run, step):
    return {m["rank"] for m in log(run)[step - 1]["microbatches"]}


@pytest.mark.parametrize(
    ("name", "arguments"), [("shadowed", [12]), ("pairs", [10]), ("exact", [6]), ("evicted", [1, 1500])]
)
@pytest.mark.alone
def test_a_sample_of_the_drills(tmp_path, name, arguments):
    config = SHARED / "configs/drill.yaml"
    drills = guard_drill.Drills(Bench(LOCKSTEP, config if config.exists() else DRILL, tmp_path), seed=2)
    assert getattr(drills, name)(*arguments)


def test_a_batch_of_garbage_is_logged_and_a_tenfold_gradient_is_caught(tmp_path):
    drills = guard_drill.Drills(Bench(LOCKSTEP, DRILL, tmp_path), seed=2)
    done = train("garbage", f"data.train={drills.garbage_text(180)}", "train.steps=200", ranks=3)
    assert done["incidents"] == [] and "note: step 180" in done.err
    assert 180 in [anomaly["step"] for anomaly in lockstep("inspect", "garbage")["anomalies"]]
    tenfold = once("cpu1", 50, GRADIENT, effect="scale", stride=1)
    shrunk = once("cpu2", 60, GRADIENT, bit=28, stride=1)
    done = train("run", "guard.shadow=0", "guard.outlier=5", ranks=3, faults=[tenfold])
    assert [(i["step"], i["guard"] in ("norm", "wasserstein")) for i in done["incidents"]] == [(50, True)]
    done = train("shrunk", "guard.shadow=0", "guard.outlier=1e100", ranks=3, faults=[shrunk])
    assert [(i["step"], i["guard"]) for i in done["incidents"]] == [(60, "wasserstein")]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_checksummed_product_names_its_op(precision):
    recipe = [f"train.precision={precision}", "train.steps=12"]
    faults = [once("cpu1", 9, "forward/head/logits", bit=22 if precision == "fp32" else 6)]
    done = spoil("run", *recipe, "guard.abft.ops=forward/head/*", ranks=3, faults=faults)
    assert [(i["step"], i["guard"], i["op"]) for i in done["incidents"]] == [(9, "abft", "forward/head/logits")]
    assert done["state"] == train("sound", *recipe)["state"]
    assert spoil("open", *recipe, "guard.abft.ops=*/mlp.*", ranks=3, faults=faults)["state"] != done["state"]


def test_one_fault_is_watched_and_its_audit_verifies_the_run(healthy):
    done = train("run", ranks=4, faults=[once("cpu2", 30, GRADIENT, effect="nan")])
    assert (done["state"], done["quarantined"], done["unaudited"]) == (healthy[1], [], [])
    assert done.culprits("incidents") == [("cpu2", 30, "compute")] and 2 in workers("run", 64)
    assert lockstep("inspect", "run")["verified"] == done["verified"] >= 30
    steps = log("run")
    assert sum(bool(step["rechecks"]) for step in steps[30:]) > 3 * sum(bool(step["rechecks"]) for step in steps[:29])
    assert lockstep("triage", "run")["verdict"] == "clean"


def test_an_audit_finds_the_earlier_fault_and_rank_0_is_evicted_without_a_restart(healthy):
    done = spoil("run", ranks=4, faults=[once("cpu0", 11), once("cpu0", 40, effect="nan")])
    assert done.culprits("incidents") == [("cpu0", 11, "compute"), ("cpu0", 40, "compute")]
    assert (done["state"], short_names(done["quarantined"]), done["unaudited"]) == (healthy[1], ["cpu0"], [])
    assert "1.50 times as long" in done.err and workers("run", 64) == {1, 2, 3}
    report = lockstep("inspect", "run")
    assert (report["rollbacks"], len(report["launches"])) == (1, 1)
    assert lockstep("triage", "run")["verdict"] == "clean"


def test_what_the_budget_leaves_out_is_listed_and_a_later_launch_audits_it(healthy):
    done = spoil("run", "guard.audit_steps=10", ranks=3, faults=[once("cpu1", 11), once("cpu1", 40, effect="nan")])
    assert (done["unaudited"], done["verified"]) == ([[1, 32]], 0) and done["state"] != healthy[1]
    assert lockstep("inspect", "run")["unaudited"] == [[1, 32]]
    again = train("run", ranks=3)
    assert (again["state"], again["unaudited"], short_names(again["quarantined"])) == (healthy[1], [], ["cpu1"])


def test_a_spare_takes_the_work_and_the_quarantine_outlasts_the_launch(healthy):
    faults = [fault("cpu1", "memory/all/weights", steps="20:")]
    done = train("run", "--spares", 1, "--until", 30, ranks=5, faults=faults)
    assert (workers("run", 19), workers("run", 20)) == ({0, 1, 2, 3}, {0, 2, 3, 4}) and "times as long" not in done.err
    done = train("run", "--until", 40, ranks=3, faults=faults)
    assert "stays idle" in done.err and workers("run", 40) == {0, 2}
    [entry] = lockstep("quarantine", "list", "--run", "run")["devices"]
    assert entry["device"].endswith("/cpu1") and entry["drill"]
    assert lockstep("quarantine", "lift", "cpu1", "--run", "run")["quarantined"] == []
    assert train("run", ranks=3)["state"] == healthy[1] and workers("run", 64) == {0, 1, 2}


def test_jobs_share_a_fleet_and_a_quarantine_follows_the_cores():
    fleet = {"LOCKSTEP_FLEET": str(Path("fleet").absolute())}
    first = train("first", "--until", 3, ranks=2, faults=[fault("cpu1", "reduce/all/send")], env=fleet)
    hardware = first["incidents"][0]["hardware"]
    if hardware is None:
        pytest.skip("mpirun bound no rank to a core of its own")
    core = hardware.split(":")[1]
    refused = train(
        "second", env=fleet, code=10, preexec_fn=lambda: os.sched_setaffinity(0, {int(re.split("[-,]", core)[0])})
    )
    assert "quarantines every device" in refused.err and not Path("second").exists()
    lockstep("quarantine", "lift", hardware, env=fleet)
    lockstep("quarantine", "add", "cpu0", "--reason", "<fan>", env=fleet)
    assert "<fan>" in train("third", "--until", 1, ranks=3, env=fleet).err and workers("third", 1) == {1, 2}
    with open("fleet/devices.jsonl", "a") as file:
        file.write("not json\n")
    assert "devices.jsonl:" in lockstep("quarantine", "list", env=fleet, code=2).err


def test_an_eviction_can_exit_for_a_replacement_and_each_event_reaches_the_hook(healthy):
    hook = [sys.executable, "-c", "import sys; open(sys.argv[1], 'a').write(sys.stdin.read())", "$(events); x"]
    faults = [fault("cpu2", "update/all/adamw", steps="20:")]
    stopped = train("run", "guard.eviction=exit", f"guard.on_event={json.dumps(hook)}", ranks=4, faults=faults, code=75)
    assert "replacement" in stopped["reason"] and lockstep("inspect", "run")["checkpoints"][-1] == stopped["step"] == 20
    events = [json.loads(line) for line in Path("$(events); x").read_text().splitlines()]
    assert [event["event"] for event in events] == ["fault", "fault", "quarantine", "stop"]
    assert all(event["drill"] for event in events) and events[2]["device"].endswith("/cpu2")
    assert train("run", "guard.on_event=false", ranks=5, faults=faults)["state"] == healthy[1]


def test_few_devices_do_what_the_evidence_allows(healthy):
    for name, ranks, op in [("alone", 1, "memory/all/weights"), ("pair", 2, "update/all/adamw")]:
        done = train(name, ranks=ranks, faults=[once("cpu0", 20, op)])
        assert done["state"] == healthy[1] and done.culprits("incidents") == [("cpu0", 20, op.split("/")[0])]
    parted = train("parted", ranks=2, faults=[fault("cpu0", "update/all/adamw", steps="20:")], code=10)
    assert (parted.culprits("incidents"), parted["step"]) == ([(None, 20, "update")], 19)
    last = train("last", faults=[fault("cpu0", "reduce/all/send", steps="20:")], code=10)
    assert "every device" in last["reason"] and last["state"] == log(healthy[0])[18]["state"]


def test_a_bad_link_is_retried_and_blames_nobody(healthy):
    spread = [once(device, 20, "reduce/all/receive") for device in ("cpu1", "cpu2")]
    done = train("once", ranks=4, faults=spread)
    assert (done["state"], done.culprits("incidents")) == (healthy[1], [(None, 20, "transport")])
    steady = [fault(device, "reduce/all/receive", steps="20:") for device in ("cpu1", "cpu2")]
    stopped = train("steady", ranks=4, faults=steady, code=10)
    assert stopped["quarantined"] == [] and "triage --live" in stopped["reason"]


def test_a_stalled_loss_is_rechecked_and_changes_no_bit():
    recipe = ["optimizer.lr=1e-12", "train.steps=30"]
    done = train("run", *recipe, "guard.stall_steps=5", ranks=2)
    assert "no better than before" in done.err and done["incidents"] == []
    assert done["state"] == spoil("plain", *recipe)["state"]
