"""Verdicts under several faults, with a lone device, and with faults outside the microbatches."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import ROOT, TINY, checkpoint, command, evidence_in, fault, lockstep, log, once, spoil, tiny, train

GRADIENT = "backward/0/mlp.up.weight"
SIMULATOR = ROOT / "build/release/tests/simulator"


def named(done, key="incidents"):
    return {device for device, _, _ in done.culprits(key)}


@pytest.mark.busy
@pytest.mark.parametrize("first", [1, 101])
def test_simulated_scenarios_break_no_promise_and_most_are_healed(first):
    done = subprocess.run([SIMULATOR, str(first), "100"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    counts = {line[8:]: int(line[:6]) for line in done.stdout.splitlines()[:-1]}
    assert counts["training: healed"] > 2 * (counts.get("training: stopped", 0) + counts.get("training: undecided", 0))


def test_a_seed_replays_its_scenario_exactly():
    assert len({subprocess.check_output([SIMULATOR, "1", "6"]) for _ in range(2)}) == 1


def test_an_op_that_is_only_inferred_is_a_candidate():
    recipe = ["model.layers=2", "model.width=32", "model.context=32", "train.microbatches=4", "train.steps=3"]
    stated = []
    for element in range(59, 3000, 130):
        tiny(f"r{element}", *recipe, "guard.shadow=0", faults=[once("cpu0", 3, bit=0, element=element)])
        stated += [finding["op"] for finding in lockstep("triage", f"r{element}", code=None)["findings"]]
    assert stated and set(stated) <= {None, "forward/1/mlp.up"}


def test_two_of_eight_with_one_fault_do_not_outvote_the_rest():
    faults = [fault(device, GRADIENT, effect="stuck1", bit=12, element=3, stride=32) for device in ("cpu1", "cpu2")]
    recipe = ["train.microbatches=8", "train.steps=60"]
    done = tiny("run", *recipe, ranks=8, faults=faults)
    assert named(done) == {"cpu1", "cpu2"} and done["state"] == tiny("sound", *recipe)["state"]
    assert named(lockstep("triage", "sound", ranks=8, faults=faults, code=10), "findings") == {"cpu1", "cpu2"}


def test_two_unrelated_overflows_do_not_agree():
    faults = [
        fault("cpu1", "forward/0/mlp.up", effect="nan", steps="7:"),
        fault("cpu2", "backward/0/attention.out.weight", bit=30, element=3, stride=4, steps="7:"),
    ]
    done = tiny("run", ranks=6, faults=faults)
    assert named(done) == {"cpu1", "cpu2"} and done["state"] == tiny("sound", ranks=4)["state"]
    assert named(lockstep("triage", "sound", ranks=6, faults=faults, code=10), "findings") == {"cpu1", "cpu2"}
    for arguments in ([], ["--live"]):
        report = lockstep("triage", "sound", *arguments, ranks=3, faults=faults, code=None)
        assert report["verdict"] in ("hardware", "inconclusive") and "cpu0" not in named(report, "findings")


def test_two_update_faults_in_one_step_are_both_repaired():
    faults = [once("cpu1", 5, "update/all/adamw"), once("cpu2", 5, "update/all/cast", bit=5, stride=7)]
    recipe = ["train.precision=bf16", "train.microbatches=8", "train.steps=8"]
    done = tiny("run", *recipe, ranks=4, faults=faults)
    assert named(done) == {"cpu1", "cpu2"} and done["state"] == tiny("sound", *recipe)["state"]


def test_a_lone_device_that_always_overflows_does_not_clear_itself():
    done = tiny("run", faults=[fault("cpu0", "forward/0/mlp.up", effect="nan", steps="3:")], code=12)
    assert "fails its self-test" in done["reason"] and done["step"] == 2


def test_any_conviction_has_the_devices_earlier_work_audited():
    faults = [once("cpu1", 3, GRADIENT, bit=22, element=3), fault("cpu1", "update/all/adamw", bit=10, steps="9:")]
    done = tiny("run", ranks=3, faults=faults)
    assert done.culprits("incidents")[0] == ("cpu1", 3, "compute") and done["state"] == tiny("sound")["state"]


def test_a_resume_after_a_wrong_cast_of_a_shard_convicts_no_other_device():
    recipe = ["train.precision=bf16", "optimizer.shard=true", "model.tied=false", "guard.shadow=0", "train.steps=12"]
    faults = [once("cpu0", 6, "update/all/cast", bit=6, element=3, stride=16)]
    sound = tiny("sound", *recipe)["state"]
    assert tiny("run", *recipe, "guard.statistics=false", ranks=4, faults=faults)["state"] != sound
    lockstep("rewind", "run", 9)
    done = tiny("run", *recipe, ranks=4)
    assert named(done) == {None} and done["state"] == sound
    assert lockstep("triage", "run", ranks=3, code=10).culprits() == [("cpu0", 6, "update")]


def test_a_wrong_cast_in_the_last_step_of_a_live_search_names_its_own_device():
    tiny("run", "train.precision=bf16", "train.steps=6")
    faults = [fault("cpu0", "update/all/cast", bit=5, steps=6)]
    report = lockstep("triage", "run", "--live", "--rate", 0.5, ranks=3, faults=faults, code=10)
    assert report.culprits() == [("cpu0", 6, "update")]


def test_an_audit_ends_although_the_record_has_two_outvoted_replicas():
    faults = [once(device, 2, "update/all/cast", bit=5) for device in ("cpu3", "cpu4")]
    tiny("run", "train.precision=bf16", "train.microbatches=1", "guard.action=record", ranks=5, faults=faults)
    done = tiny("run", "train.precision=bf16", "train.microbatches=1", ranks=5)
    assert (done["verified"], done.err.count("audit: replaying")) == (24, 1)


def test_a_step_whose_sum_failed_is_not_verified():
    faults = [once("cpu1", 7, "reduce/all/send", bit=40, element=5000)]
    assert tiny("run", "guard.action=record", "guard.shadow=1", ranks=3, faults=faults)["verified"] == 6
    assert lockstep("inspect", "run")["verified"] == 6


def test_validation_is_shadowed_like_any_other_work():
    keys = {"effect": "scale", "factor": 20, "length": 100000, "steps": 24, "probability": 0.1, "seed": 2}
    done = tiny("run", "guard.shadow=1", ranks=3, faults=[{"device": "cpu1", "op": "forward/head/logits", **keys}])
    sound = tiny("sound", ranks=2)
    assert (named(done), done["validation_loss"]) == ({"cpu1"}, sound["validation_loss"])
    assert done["validation_verified"] and not sound["validation_verified"]


def test_a_fork_is_verified_no_further_than_its_parent():
    tiny("spoiled", "guard.shadow=0", ranks=3, faults=[once("cpu1", 3, GRADIENT, bit=22, element=3)])
    tiny("verified", "guard.shadow=1", ranks=2)
    for parent, verified, trusted in [("spoiled", 0, [[0, 12]]), ("verified", 24, [])]:
        done = tiny(f"{parent}-child", "--from", checkpoint(parent, 12), "guard.shadow=1", ranks=2)
        assert done["verified"] == lockstep("inspect", f"{parent}-child")["verified"] == verified
        assert lockstep("triage", f"{parent}-child")["taken_on_trust"] == trusted


def test_data_that_differs_on_one_rank_blames_no_device():
    text = bytearray(b"0123456789" * 500_000)
    Path("a.txt").write_bytes(text)
    for sample in range(15):
        text[len(text) * sample // 15 + 10_000 : len(text) * sample // 15 + 310_000] = b"x" * 300_000
    Path("b.txt").write_bytes(text)
    words = [command("train", TINY, f"data.train={name}.txt", "train.steps=100", "--out", "run") for name in "ab"]
    done = subprocess.run(["mpirun", "-np", "3", *words[0], ":", "-np", "1", *words[1]], capture_output=True, text=True)
    assert done.returncode == 2 and "a.txt: gives other tokens" in done.stderr
    report = lockstep("inspect", "run")
    assert report["incidents"] == [] and report["checkpoints"][-1] == report["step"]

    shutil.copy(checkpoint("run", 0), "lone.h5")
    words = [command("triage", "lone.h5", "--live", "--data", f"{name}.txt") for name in "ab"]
    done = subprocess.run(["mpirun", "-np", "3", *words[0], ":", "-np", "1", *words[1]], capture_output=True, text=True)
    assert done.returncode == 12 and "its copies differ" in done.stdout


def test_a_divergence_that_a_fault_led_to_is_healed_and_not_called_reproducible():
    faults = [once("cpu0", 16, "update/all/adamw", effect="nan", element=48 * 16)]
    done = tiny("run", "guard.max_skips=2", "optimizer.shard=true", ranks=3, faults=faults)
    assert (done.culprits("incidents"), done["state"]) == ([("cpu0", 16, "update")], tiny("sound")["state"])


def test_counts_of_skips_and_strikes_survive_a_relaunch():
    wild = ["optimizer.lr=1e6", "optimizer.warmup_steps=0", "guard.max_skips=4"]
    whole = tiny("whole", *wild, ranks=2, code=11)
    assert whole["taken_on_trust"] == [] and whole["skipped_steps"] >= 4
    tiny("parts", *wild, "--until", whole["step"] - 2, ranks=2)
    parts = tiny("parts", *wild, ranks=2, code=11)
    assert (parts["step"], parts["skipped_steps"]) == (whole["step"], whole["skipped_steps"])

    assert tiny("run", "--until", 8, ranks=3, faults=[once("cpu1", 5, "memory/all/moments")])["quarantined"] == []
    assert len(tiny("run", ranks=3, faults=[once("cpu1", 15, "memory/all/moments")])["quarantined"]) == 1


def test_one_incident_is_one_event_however_many_microbatches_it_spoils():
    faults = [fault("cpu1", GRADIENT, steps=5, count=2)]
    hook = json.dumps(["sh", "-c", "cat >> events"])
    done = tiny("run", "guard.shadow=1", "train.microbatches=12", f"guard.on_event={hook}", ranks=3, faults=faults)
    assert [json.loads(line)["event"] for line in Path("events").read_text().splitlines()] == ["fault"]
    assert done["quarantined"] == [] and len(log("run")) == 24


def test_triage_tells_the_fleet_once_and_leaves_the_run_alone():
    spoil("run", "--until", 40, ranks=3, faults=[once("cpu1", 9)])
    before = evidence_in("run")
    fleet = {"LOCKSTEP_FLEET": str(Path("fleet").absolute())}
    for target in ("run", "./run/", checkpoint("run", 0)):
        lockstep("triage", target, env=fleet, code=10)
    [event] = map(json.loads, Path("fleet/devices.jsonl").read_text().splitlines())
    assert (event["device"][-4:], event["step"], event["source"], event["drill"]) == ("cpu1", 9, "triage", True)
    assert before == evidence_in("run")


def test_a_resumed_triage_remembers_a_witness_that_proved_unreliable():
    recipe = ["train.steps=3000", "checkpoint.every=20", "checkpoint.keep=all"]
    tiny("run", *recipe, "guard.shadow=0", "guard.statistics=false", ranks=2, faults=[once("cpu1", 3, GRADIENT)])
    Path("lapse.yaml").write_text(json.dumps([once("cpu0", 2990, GRADIENT)]))
    words = command("triage", "run", "--kernels", "reference")
    with subprocess.Popen(words, env=os.environ | {"LOCKSTEP_FAULTS": "lapse.yaml"}, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None and not any(Path(".state/lockstep").glob("triage-????????????????")):
            time.sleep(0.01)
        job.terminate()
    again = lockstep("triage", "run", faults=[once("cpu0", 9999, GRADIENT)], code=12)
    assert again["findings"] == [] and any("proved unreliable" in reason for reason in again["reasons"])
    assert lockstep("triage", "run", "--steps", 3, code=10).culprits() == [("cpu1", 3, "compute")]


def test_inspect_does_not_say_clean():
    train("run", "--until", 2)
    assert "CLEAN" not in lockstep("inspect", "run", as_json=False).out
    assert lockstep("inspect", "run")["verdict"] == "clean"
