"""links on real ranks. fleet_test.cpp has its statistics."""

import json
import random
import shutil
from pathlib import Path

import pytest

from harness import lockstep, over_hosts


def records():
    return [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]


@pytest.mark.alone
def test_the_host_whose_link_is_throttled_is_named_and_then_confirmed():
    if not shutil.which("tc"):
        pytest.skip("needs tc")
    asked = ["links", "--kib", 128, "--trials", "t.jsonl", "--duration", "6s"]
    done = over_hosts(*asked, hosts=4, slots=1, env={"LOCKSTEP_THROTTLED": "node3 40mbit"}, code=10)
    assert [f["device"] for f in done["findings"]] == ["node3"] and done["findings"][0]["low"] > 0
    assert lockstep("links", "--trials", "t.jsonl", code=10)["findings"] == done["findings"]
    before = len(records())
    repaired = over_hosts(*asked[:-1], "4s", "--include", "node3", hosts=4, slots=1)
    assert repaired["verdict"] == "clean" and repaired["included"]["low"] < 1
    assert all(("node3/cpu0" in trial["devices"]) != trial.get("control", False) for trial in records()[before:])


@pytest.mark.alone
def test_wrong_sums_are_traced_to_the_device_that_is_in_all_of_them():
    faults = [{"device": "cpu2", "op": "reduce/all/send", "bit": 0}]
    done = lockstep("links", "--kib", 16, "--duration", "3s", ranks=4, faults=faults, code=10)
    assert done.culprits() == [("cpu2", None, "transport")] and done["drill"]


def test_two_ranks_check_their_sums_and_cannot_be_compared():
    done = lockstep("links", "--kib", 16, "--duration", "0.2s", ranks=2, code=12)
    assert done["findings"] == [] and done["gb_per_s"]["pair"] > 0


def test_a_rank_that_shares_cores_is_not_named_for_its_speed():
    draw = random.Random(1)
    with open("t.jsonl", "w") as file:
        for _ in range(300):
            devices = [f"n0/cpu{rank}" for rank in draw.sample(range(4), 2)]
            seconds = draw.gauss(1, 0.01) * (5 if "n0/cpu2" in devices else 1)
            print(json.dumps({"devices": devices, "seconds": seconds, "crowded": True}), file=file)
    done = lockstep("links", "--trials", "t.jsonl", code=12)
    assert done["findings"] == [] and "n0/cpu2" in done["reasons"][0]


def test_saved_trials_name_one_gpu_of_a_host():
    draw = random.Random(1)
    with open("t.jsonl", "w") as file:
        for _ in range(3000):
            devices = [f"n{host}/gpu{draw.randrange(4)}" for host in draw.sample(range(8), 3)]
            seconds = draw.gauss(1, 0.01) * (1.02 if "n5/gpu2" in devices else 1)
            print(json.dumps({"devices": devices, "seconds": seconds}), file=file)
    [finding] = lockstep("links", "--trials", "t.jsonl", code=10)["findings"]
    assert finding["device"] == "n5/gpu2" and finding["low"] < 0.02 < finding["high"]


@pytest.mark.parametrize(
    "line", ['{"devices": ["a"], "seconds": 1}', '{"devices": ["a", "b"], "seconds": "x"}', "[", "3"]
)
def test_a_bad_record_is_named_by_its_line(line):
    Path("t.jsonl").write_text('{"devices": ["a", "b"], "seconds": 1}\n' + line + "\n")
    assert "t.jsonl:2" in lockstep("links", "--trials", "t.jsonl", code=2).err
