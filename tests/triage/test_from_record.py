"""Triage from the record, through the real command."""

import re
import shlex
from pathlib import Path

import pytest

import drill
from harness import DRILL, LOCKSTEP, SHARED, checkpoint, evidence_in, fault, lockstep, log, once, spoil, train


@pytest.mark.alone
def test_a_sample_of_the_drill_is_traced_to_device_and_step(tmp_path):
    config = SHARED / "configs/drill.yaml"
    bench = drill.Bench(LOCKSTEP, config if config.exists() else DRILL, tmp_path)
    assert drill.drill(bench, range(10), healthy=1, seed=2) == []


def test_clean_speaks_only_for_what_was_replayed(healthy):
    alone = lockstep("triage", healthy[0], "--steps", "20:40")
    assert (alone["verdict"], alone["steps"], alone["last_good_checkpoint"]) == ("clean", [[17, 40]], 32)
    [own] = alone["self_checked"]
    assert own["device"].endswith("/cpu0") and (own["steps"], own["microbatches"]) == ([[17, 40]], 24)
    for ranks in (2, 7):
        together = lockstep("triage", healthy[0], ranks=ranks)
        assert (together["verdict"], together["steps"], together["self_checked"]) == ("clean", [[1, 64]], [])
    assert lockstep("triage", checkpoint(healthy[0], 32))["steps"] == [[33, 48]]


def test_an_empty_replay_is_never_clean():
    train("empty", "train.steps=0")
    assert lockstep("triage", "empty", code=12)["verdict"] == "inconclusive"
    train("run", "train.microbatches=2", "--until", 2, ranks=3)
    assert lockstep("triage", "run", "--rank", 2, "--steps", 1, code=12)["verdict"] == "inconclusive"
    assert "no such rank" in lockstep("triage", "run", "--rank", 3, code=2).err
    assert "has steps 1-2" in lockstep("triage", "run", "--steps", "5:9", code=2).err


@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
def test_two_culprits_are_found_stretch_by_stretch(ranks):
    spoil("run", ranks=8, faults=[once("cpu5", 21), once("cpu1", 55, "backward/0/mlp.up.weight", bit=0)])
    report = lockstep("triage", "run", ranks=ranks, code=10)
    assert report.culprits() == [("cpu5", 21, "compute"), ("cpu1", 55, "compute")]
    first = report["findings"][0]
    assert (first["rank"], first["microbatch"], len(first["witnesses"])) == (5, 5, min(ranks, 7))
    assert (report["last_good_checkpoint"], report["unchecked"][0], report["drill"]) == (16, [22, 32], True)
    assert ranks > 1 or "IN ALL  2 findings\n  checked" in lockstep("triage", "run", as_json=False, code=10).out


def test_rank_replays_one_share():
    spoil("run", ranks=8, faults=[once("cpu5", 33)])
    assert lockstep("triage", "run", "--steps", 33, "--rank", 4)["verdict"] == "clean"
    assert lockstep("triage", "run", "--steps", 33, "--rank", 5, code=10).culprits() == [("cpu5", 33, "compute")]
    # A faulty witness must not convict the one rank that it was asked about.
    doubted = lockstep("triage", "run", "--steps", 17, "--rank", 4, faults=[fault("cpu0", range=[1e-6, 1e6])], code=12)
    assert doubted["findings"] == []


@pytest.mark.parametrize(("ranks", "culprit"), [(1, "cpu0"), (2, "cpu0"), (2, "cpu1"), (8, "cpu0")])
@pytest.mark.parametrize(("op", "site"), [("update/all/adamw", "update"), ("memory/all/weights", "memory")])
def test_parted_replicas_are_one_finding_wherever_the_range_starts(ranks, culprit, op, site):
    spoil("run", "guard.action=record", ranks=ranks, faults=[once(culprit, 20, op, element=1600)])
    assert lockstep("triage", "run", code=10).culprits() == [(culprit, 20, site)]
    later = lockstep("triage", "run", "--steps", "50:", code=10 if ranks > 1 else 0)
    assert later.culprits() == ([(culprit, 20, site)] if ranks > 1 else [])


def test_two_replicas_that_differ_blame_nobody_until_triage_breaks_the_tie(healthy):
    stopped = spoil("run", "guard.action=stop", ranks=2, faults=[once("cpu1", 20, "update/all/adamw")], code=10)
    assert stopped.culprits("incidents") == [(None, 20, "update")]
    assert lockstep("triage", "run", code=10).culprits() == [("cpu1", 20, "update")]
    assert train("run")["state"] == healthy[1]


FAULTY_WITNESS = [
    {},
    {"steps": 40, "count": 1},
    {"op": "update/all/adamw"},
    {"op": "update/all/adamw", "steps": 40, "count": 1},
    {"op": "memory/all/weights", "steps": 40, "count": 1},
    {"op": "reduce/all/send"},
    {"op": "check/all/digest"},
    {"probability": 0.05, "seed": 1},
]


@pytest.mark.parametrize("keys", FAULTY_WITNESS)
def test_a_faulty_replayer_never_convicts_the_run(healthy, keys):
    alone = lockstep("triage", healthy[0], faults=[fault("cpu0", **keys)], code=12)
    assert (alone["verdict"], alone["findings"]) == ("inconclusive", [])
    together = lockstep("triage", healthy[0], ranks=4, faults=[fault("cpu0", **keys)], code=10)
    assert [(f["device"][-4:], f["in_replay"]) for f in together["findings"]] == [("cpu0", True)]
    assert together["steps"] == [[1, 64]]


def test_changed_or_moved_data_is_incomparable_until_it_is_given():
    text = "".join(f"{i} squared is {i * i}\n" for i in range(3000))
    Path("text.txt").write_text(text)
    train("run", "data.train=text.txt", "--until", 20, ranks=2)
    Path("text.txt").rename("moved.txt")
    assert "--data" in lockstep("triage", "run", code=12)["reasons"][0]
    Path("text.txt").write_text(text.replace("2999 ", "2998 "))
    for arguments in ([], ["--live"]):
        changed = lockstep("triage", "run", *arguments, ranks=3, code=12)
        assert (changed["verdict"], changed["findings"]) == ("incomparable", [])
    assert "data.train" in train("run", "data.train=text.txt", code=2).err
    assert lockstep("triage", "run", "--data", "moved.txt")["verdict"] == "clean"
    assert train("run", "data.train=moved.txt")["step"] == 64


def test_a_change_that_the_fingerprint_misses_is_caught_by_the_tokens():
    text = bytearray(b"0123456789" * 500_000)
    Path("text.txt").write_bytes(text)
    train("run", "data.train=text.txt", "--until", 20)
    text[10_000:300_000] = b"x" * 290_000
    Path("text.txt").write_bytes(text)
    report = lockstep("triage", "run", code=12)
    assert report["verdict"] == "incomparable" and "other tokens" in report["reasons"][0]


def test_diff_names_step_microbatch_and_tensor(healthy):
    spoil("run", ranks=8, faults=[once("cpu3", 41, "backward/1/mlp.up.weight")])
    difference = lockstep("diff", healthy[0], "run", code=12)
    assert (difference["first_difference"], difference["microbatch"]) == (41, 3)
    assert difference["tensors"] == ["layer.1.mlp.up.weight"]
    train("seed", "seed=8", "--until", 1)
    assert lockstep("diff", healthy[0], "seed", code=12)["first_difference"] == 0
    assert [step["step"] for step in log("run")] == list(range(1, 65))


def test_the_suggested_commands_repair_the_run_whatever_its_name(healthy):
    name = "my run; $(x) 'é'"
    spoil(name, ranks=4, faults=[once("cpu2", 37)])
    before = evidence_in(name)
    text = lockstep("triage", name, code=10, as_json=False).out
    assert before == evidence_in(name)
    rewind, resume = (shlex.split(line.split("lockstep ", 1)[1]) for line in text.splitlines() if "lockstep " in line)
    lockstep(*rewind)
    assert lockstep(*resume, ranks=4, faults=[fault("cpu2")])["state"] == healthy[1]
    assert lockstep("triage", name)["verdict"] == "clean"


@pytest.mark.parametrize("keys", [{"element": 5000}, {"element": 300, "range": [0.2, 0.202]}])
def test_a_lone_witness_whose_fault_depends_on_position_or_value_convicts_nobody(keys):
    faults = [fault("cpu0", bit=22, steps="10:", **keys)]
    spoil("both", ranks=2, faults=faults)
    train("sound", ranks=4)
    for run in ("both", "sound"):
        assert lockstep("triage", run, faults=faults, code=12)["findings"] == []


def test_a_lone_witness_whose_update_is_wrong_beyond_the_self_test_convicts_nobody():
    train("run", "--exclude", "cpu0", "--until", 5, ranks=2)
    assert (
        lockstep("triage", "run", faults=[fault("cpu0", "update/all/adamw", element=34000)], code=12)["findings"] == []
    )


def test_working_weights_that_parted_before_the_range_are_found():
    faults = [once("cpu2", 16, "update/all/cast", bit=5, element=9000)]
    spoil("run", "train.precision=bf16", "guard.action=record", ranks=4, faults=faults)
    for arguments in ([], ["--rank", 2], ["--live"]):
        report = lockstep("triage", "run", "--steps", 17, *arguments, ranks=3, code=10)
        assert report.culprits() == [("cpu2", 16, "update")]


def test_no_rewind_is_suggested_while_earlier_steps_are_unseen():
    spoil("run", ranks=4, faults=[once("cpu1", 16), once("cpu2", 40)])
    for arguments in (["--steps", "40:48"], ["--rank", 2]):
        text = lockstep("triage", "run", *arguments, code=10, as_json=False).out
        assert f"lockstep triage {Path('run').resolve()} --steps :40" in text and "lockstep rewind" not in text
    assert lockstep("triage", "run", "--rank", 2, code=10)["last_good_checkpoint"] == 0


def test_a_lone_ranks_wrong_digest_of_a_right_sum_is_not_clean():
    spoil("run", "--until", 4, faults=[once("cpu0", 3, "check/all/receive", element=0)])
    assert "digest of the sum" in " ".join(lockstep("triage", "run", code=12)["reasons"])
    assert lockstep("triage", "run", ranks=3, code=10).culprits() == [("cpu0", 3, "compute")]


def test_the_suggested_launch_keeps_earlier_exclusions():
    spoil("run", "--exclude", "cpu2", ranks=4, faults=[once("cpu1", 40)])
    assert re.search(r"--exclude \S+/cpu1 --exclude cpu2", lockstep("triage", "run", code=10, as_json=False).out)


def test_rank_replays_the_update_of_a_rank_that_had_no_replica():
    spoil("run", faults=[once("cpu0", 17, "update/all/adamw")])
    assert lockstep("triage", "run", "--steps", 17, "--rank", 0, code=10).culprits() == [("cpu0", 17, "update")]


def test_a_fault_is_not_passed_off_as_a_reproducible_anomaly():
    steady = [fault("cpu0", effect="nan")]
    assert spoil("steady", faults=steady, code=12)["step"] == 0
    assert lockstep("triage", "steady", faults=steady, code=12)["verdict"] == "inconclusive"
    spoil("parent", "guard.action=stop", faults=[once("cpu0", 16, "update/all/adamw", effect="nan")], code=11)
    train("child", "--from", checkpoint("parent", 16), code=11)
    report = lockstep("triage", "child", ranks=3, code=11)
    assert not report["anomaly"]["from_verified_state"] and report["drill"]
