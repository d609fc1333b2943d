"""Live triage, through the real command."""

import shutil

import pytest

from harness import checkpoint, fault, lockstep, once, spoil, train

RANGE = ["--steps", "33:40"]


def live(target, *arguments, ranks=8, **options):
    return lockstep("triage", target, "--live", "--rate", 0.1, *arguments, ranks=ranks, **options)


@pytest.mark.parametrize(
    ("device", "op", "site"),
    [
        ("cpu0", "forward/1/mlp.up", "compute"),
        ("cpu7", "backward/0/mlp.up.weight", "compute"),
        ("cpu2", "update/all/adamw", "update"),
        ("cpu3", "memory/all/moments", "memory"),
        ("cpu5", "reduce/all/receive", "transport"),
    ],
)
def test_a_steady_fault_among_eight_takes_three_rounds_and_does_not_accuse_the_run(healthy, device, op, site):
    report = live(healthy[0], *RANGE, faults=[fault(device, op, steps="35:")], code=10)
    assert (report.culprits(), report["rounds"]) == ([(device, 35, site)], 3)
    assert report["findings"][0]["in_replay"]


def test_the_device_that_spoiled_the_run_is_found_when_the_ledger_is_wrong_too():
    faults = [fault("cpu6", steps="37:")]
    spoil("run", ranks=8, faults=faults)
    report = live("run", *RANGE, faults=faults, code=10)
    assert (report.culprits(), report["rounds"]) == ([("cpu6", 37, "compute")], 3)
    assert not report["findings"][0]["in_replay"]


@pytest.mark.parametrize("pair", [("cpu1", "cpu5"), ("cpu2", "cpu3"), ("cpu0", "cpu2")])
def test_two_culprits_with_the_same_fault_are_both_found(healthy, pair):
    report = live(healthy[0], *RANGE, faults=[fault(device) for device in pair], code=10)
    assert sorted(device for device, _, _ in report.culprits()) == list(pair)


def test_sound_devices_do_not_clear_a_run_that_went_wrong_once(healthy):
    assert live(healthy[0], *RANGE)["verdict"] == "clean"
    spoil("run", ranks=8, faults=[once("cpu4", 36)])
    assert live("run", *RANGE, code=10).culprits() == [("cpu4", 36, "compute")]


def test_a_device_beyond_the_microbatches_is_probed_too():
    train("run", "train.microbatches=1", "--until", 1)
    assert live("run", faults=[fault("cpu7")], code=10).culprits() == [("cpu7", 1, "compute")]


@pytest.mark.parametrize("peer", ["cpu3", "cpu5"])
def test_a_bad_link_blames_no_device(healthy, peer):
    report = live(healthy[0], *RANGE, faults=[fault("cpu2", "reduce/all/receive", peer=peer)], code=10)
    assert report.culprits() == [(None, 33, "transport")]


def test_too_few_devices_are_inconclusive(healthy):
    for ranks, faults in [(1, None), (2, [fault("cpu1")])]:
        report = live(healthy[0], *RANGE, ranks=ranks, faults=faults, code=12)
        assert (report["verdict"], report["findings"]) == ("inconclusive", [])


def test_a_lone_checkpoint_is_enough(healthy):
    shutil.copy(checkpoint(healthy[0], 32), "lone.h5")
    assert live("lone.h5", ranks=4, faults=[fault("cpu3")], code=10).culprits() == [("cpu3", 33, "compute")]
    assert "--live" in lockstep("triage", "lone.h5", code=2).err
