"""From the device down to the op, the element and the bit; the reproducer; and how triage spends its time."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import pytest

import triage_drill
from drill import Bench
from harness import DRILL, LOCKSTEP, checkpoint, command, fault, lockstep, once, spoil, train

GRADIENT = "backward/1/mlp.up.weight"
SHORT = ["--until", 20]


def pinned(finding):
    return finding["op"], finding["element"], finding["bit"], finding["located_by"]


def live(run, *arguments, ranks=3, code=10, **options):
    return lockstep("triage", run, "--live", "--steps", "17:18", *arguments, ranks=ranks, code=code, **options)


def test_a_steady_fault_in_every_kind_of_op_is_pinned_and_reproduced(tmp_path):
    assert triage_drill.ops(Bench(LOCKSTEP, DRILL, tmp_path), 2, list(triage_drill.OPS))


def test_a_sample_of_intermittent_faults_is_convicted(tmp_path):
    assert triage_drill.intermittent(Bench(LOCKSTEP, DRILL, tmp_path), 2, 2)


def test_a_fault_that_hides_from_tracing_is_pinned_with_its_pattern(healthy):
    faults = [fault("cpu1", effect="stuck1", bit=15, element=5, stride=32, busy=10)]
    [finding] = live(healthy[0], "--rate", 0.2, faults=faults)["findings"]
    difference = finding["difference"]
    assert (finding["op"], difference["pattern"], difference["effect"]) == (
        "forward/1/mlp.up",
        "periodic lanes",
        "stuck bit",
    )
    assert (difference["period"], difference["lanes"], difference["xor"]) == (32, [5], "0x00008000")


def test_one_occurrence_is_placed_as_tightly_as_the_digests_allow():
    spoil("gradient", *SHORT, ranks=2, faults=[once("cpu1", 19, GRADIENT, element=777, bit=3)])
    [finding] = lockstep("triage", "gradient", code=10)["findings"]
    assert (pinned(finding), finding["candidates"]) == ((None, 777, 3, "tensor digests"), [GRADIENT])

    spoil("upstream", *SHORT, ranks=2, faults=[once("cpu1", 19, "backward/1/mlp.norm")])
    [finding] = lockstep("triage", "upstream", code=10)["findings"]
    assert finding["op"] is None and "backward/1/mlp.norm" in finding["candidates"] and len(finding["candidates"]) <= 3

    spoil(
        "update",
        *SHORT,
        "guard.action=stop",
        ranks=3,
        faults=[once("cpu1", 19, "update/all/adamw", element=99)],
        code=10,
    )
    assert pinned(lockstep("triage", "update", code=10)["findings"][0]) == ("update/all/adamw", 99, 20, "state digests")


@pytest.mark.parametrize(
    ("op", "precision", "bit"), [("forward/head/logits", "fp32", 20), ("recompute/0/mlp.up", "bf16", 6)]
)
def test_in_hyper_checkpointing_one_occurrence_is_enough_for_any_op(op, precision, bit):
    recipe = [f"train.precision={precision}", "checkpoint.focus=20", "train.head_chunk=9", "train.recompute=true"]
    spoil("run", *SHORT, *recipe, ranks=2, faults=[once("cpu1", 19, op, element=7000, bit=bit)])
    report = lockstep("triage", "run", "--steps", "19", "--reproducer", "one.h5", code=10)
    assert pinned(report["findings"][0]) == (op, 7000, bit, "op digests")
    assert not report["reproducer"]["synthetic"]
    with h5py.File("one.h5") as file:
        assert (file["expected/out"][()] != file["observed/out"][()]).sum() == 1
    assert lockstep("reproduce", "one.h5", "--duration", "0s")["verdict"] == "clean"


def test_a_live_search_in_which_nothing_recurs_does_not_advise_a_live_search():
    spoil("run", *SHORT, ranks=3, faults=[once("cpu1", 17, "forward/0/mlp.up", bit=22)])
    notes = live("run", "--rate", 0.5, "--reproducer", "none.h5")["notes"]
    assert any("was seen to go wrong again" in note for note in notes) and not Path("none.h5").exists()


def test_the_reproducer_holds_what_a_vendor_asks_for_and_none_of_the_weights(healthy):
    shutil.copytree(healthy[0], "run")
    faults = [fault("cpu2", element=17, probability=0.5, seed=3)]
    live("run", "--rate", 0.2, "--reproducer", "fault.h5", faults=faults)
    with h5py.File("fault.h5") as file, h5py.File(checkpoint("run", 16)) as state:
        assert (file.attrs["address"], file.attrs["synthetic"], file.attrs["drill"]) == ("forward/1/mlp.up", 1, 1)
        assert not (file["inputs/b"][()] == state["weights/layer.1.mlp.up.weight"][()]).any()
        product = file["inputs/a"][()] @ file["inputs/b"][()].T + file["inputs/bias"][()]
        assert file["expected/out"][()] == pytest.approx(product, abs=1e-5)
        suspect, control = (json.loads(file.attrs[name]) for name in ("suspect", "control"))
        assert suspect["device"].endswith("cpu2") and {"serial", "vbios", "driver", "model"} <= set(suspect)
        assert (suspect["failures"] > 0, control["failures"], control["tries"] > 0) == (True, 0, True)
        assert "lockstep" in json.loads(file.attrs["versions"])
    shutil.rmtree("run")
    tried = lockstep("reproduce", "fault.h5", "--duration", "1s", faults=[faults[0] | {"device": "cpu0"}], code=10)
    own = tried["devices"][0]
    assert 0 < own["low"] < own["rate"] < own["high"] < 1
    # The number of tries goes by the clock, so the 99% interval would miss the true rate in one run of a hundred.
    assert abs(own["rate"] - 0.5) < 3 / own["tries"] ** 0.5
    assert "not a reproducer" in lockstep("reproduce", checkpoint(healthy[0], 0), code=2).err
    assert "not a checkpoint" in lockstep("inspect", "fault.h5", code=2).err
    Path("fault.h5").write_bytes(Path("fault.h5").read_bytes()[:-9] + b"123456789")
    assert "fault.h5: fails its hash" in lockstep("reproduce", "fault.h5", code=13).err


def test_a_fault_that_needs_the_real_values_gets_them_and_says_so(healthy):
    with h5py.File(checkpoint(healthy[0], 16)) as state:
        size = abs(float(state["weights/embed.tokens"][0, 5]))
    faults = [fault("cpu1", "memory/all/weights", element=5, range=[size, size], steps=17)]
    done = live(healthy[0], "--rate", 0.2, "--reproducer", "fault.h5", faults=faults, as_json=False)
    assert "HOLDS THE RUN'S OWN" in done.out
    assert (
        lockstep("reproduce", "fault.h5", "--duration", "0s", ranks=2, faults=faults, code=10).culprits()[0][0]
        == "cpu1"
    )


def test_one_time_intermittent_and_steady_culprits_are_told_apart_in_one_search(healthy):
    faults = [once("cpu0", 17), fault("cpu2", probability=0.2, seed=1), fault("cpu5", "update/all/adamw")]
    report = live(healthy[0], "--rate", 0.05, ranks=6, faults=faults)
    kinds = {f["device"][-4:]: f["recurrence"] for f in report["findings"]}
    assert kinds == {"cpu0": "one-time", "cpu2": "intermittent", "cpu5": "steady"}


def test_a_link_that_fails_now_and_then_is_told_from_a_device_that_does(healthy):
    receiving = fault("cpu1", "reduce/all/receive", probability=0.3, seed=1)
    assert [c[0] for c in live(healthy[0], "--rate", 0.05, faults=[receiving]).culprits()] == ["cpu1"]
    assert [c[0] for c in live(healthy[0], "--rate", 0.05, faults=[receiving | {"peer": "cpu0"}]).culprits()] == [None]


def test_a_live_search_says_what_it_has_ruled_out(healthy):
    sure = live(healthy[0], "--confidence", 0.9, "--rate", 0.05, code=0)
    assert sure["ruled_out"] <= 0.05 and sure["confidence"] == 0.9
    hurried = live(healthy[0], "--rate", 1e-9, "--budget", "1s", code=12)
    assert hurried["verdict"] == "inconclusive" and "--budget" in hurried["reasons"][0]
    assert hurried["ruled_out"] is None or 1e-9 < hurried["ruled_out"] <= 1


def test_a_checkpoint_is_not_taken_as_true_for_its_hashes():
    spoil("run", ranks=2, faults=[once("cpu1", 5)])
    later = lockstep("triage", "run", "--steps", "49:")
    assert (later["verdict"], later["taken_on_trust"]) == ("clean", [[1, 48]])
    whole = lockstep("triage", "run", code=10)
    assert (whole.culprits(), whole["last_good_checkpoint"]) == ([("cpu1", 5, "compute")], 0)
    assert whole["findings"][0]["rate"]["wrong"] == 1


def test_an_interrupted_triage_goes_on_and_a_run_that_is_training_can_be_triaged():
    recipe = ["checkpoint.every=50", "train.steps=1000000", "guard.statistics=false"]
    with subprocess.Popen(
        command("train", DRILL, *recipe, "checkpoint.keep=2", "--threads", 1, "--out", "run"), stderr=subprocess.DEVNULL
    ) as job:
        try:
            wait_for(lambda: any(int(path.stem[5:]) >= 700 for path in Path("run/checkpoints").glob("*.h5")))
            during = lockstep("triage", "run", "--budget", "0.3s", "--threads", 1, code=None)
            assert during["verdict"] in ("clean", "inconclusive") and during["findings"] == []
        finally:
            job.kill()
    last = lockstep("inspect", "run")["step"]
    with subprocess.Popen(
        command("triage", "run", "--afresh", "--kernels", "reference"), stderr=subprocess.DEVNULL
    ) as job:
        try:
            shutil.rmtree(".state", ignore_errors=True)
            wait_for(lambda: any(Path(".state/lockstep").glob("triage-????????????????")))
        finally:
            job.terminate()
    again = lockstep("triage", "run")
    assert "going on with an unfinished triage" in again.err
    assert (again["verdict"], again["steps"]) == ("clean", [[1, last]]) and not any(Path(".state/lockstep").iterdir())
    hurried = lockstep("triage", "run", "--budget", "0s", code=12)
    assert hurried["unchecked"] == [[1, last]] and re.search("budget of 0s ran out", hurried["reasons"][0])


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_files_that_cannot_be_written_are_refused_before_the_search(healthy):
    assert "no/page.html" in lockstep("triage", healthy[0], "--report", "no/page.html", code=2).err
    train("run", "--until", 1)
    for flag, target in [("--report", "run/ledger"), ("--reproducer", checkpoint("run", 0))]:
        assert "would replace" in lockstep("triage", "run", flag, target, code=2).err
    assert "no fault was found" in lockstep("triage", "run", "--reproducer", "none.h5")["notes"][0]
    assert not Path("none.h5").exists()
