"""Faults in inference: what the guards put right, and what triage finds afterwards."""

import json
from pathlib import Path

import pytest
from test_infer import REQUESTS

from harness import fault, lockstep, tiny
from infer_drill import drill_shadow

STRUCK = "has changed bits"


def incidents(done):
    return [(f["device"].split("/")[1], f["guard"], f["op"]) for f in done.summary["incidents"]]


def test_full_shadowing_gives_the_fault_free_answers(model):
    assert drill_shadow(model, 2, 12)["named the device"] >= 8


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("op", "keys", "guard"),
    [
        ("memory/all/weights", [], "memory"),
        ("memory/all/cache", [], "memory"),
        ("forward/1/mlp.up", ["guard.shadow=1"], "shadow"),
        ("forward/1/mlp.up", ["guard.protect=forward/*/mlp.up"], "duplicate"),
    ],
)
def test_each_exact_guard_heals_its_fault(infer, ranks, op, keys, guard):
    done = infer(REQUESTS, *keys, ranks=ranks, faults=[fault("cpu0", op, bit=29, count=1)], out="healed")
    assert STRUCK in done.err and done.tokens == infer(REQUESTS).tokens
    [(device, found_by, place)] = incidents(done)
    assert (device, found_by) == ("cpu0", guard) and (place == op or ranks == 1)
    assert lockstep("triage", "healed")["verdict"] == "clean" and len(lockstep("inspect", "healed")["incidents"]) == 1


def test_a_parameters_copy_shows_a_flip_with_the_weights_unchecked(infer):
    faults = [fault("cpu0", "memory/all/weights", bit=29, element=32 * ord("1"), count=1)]
    done = infer(REQUESTS, "guard.weights=0", "guard.protect=embed.tokens", faults=faults)
    assert done.tokens == infer(REQUESTS).tokens and incidents(done)[0][1] == "duplicate"
    assert "matches no op" in infer([], "guard.protect=forward/*/mlp.upp", code=2).err


def test_a_steady_fault_is_quarantined_and_the_next_launch_leaves_it_idle(infer):
    many = [request | {"id": i} for i, request in enumerate(REQUESTS * 3)]
    done = infer(many, "guard.shadow=1", "infer.batch=1", ranks=3, faults=[fault("cpu1")], out="run")
    assert done.tokens == infer(many).tokens and {name for name, _, _ in incidents(done)} == {"cpu1"}
    for launch in (done, infer(REQUESTS, ranks=3, out="run")):
        assert "quarantined" in launch.err and not any(line["device"].endswith("cpu1") for line in launch.lines)


def test_a_lone_device_that_keeps_erring_gives_no_answer(infer):
    done = infer(REQUESTS, "guard.shadow=1", faults=[fault("cpu0", "forward/head/logits", effect="random")], code=10)
    assert [line["error"] for line in done.lines] == ["no sound device is left"] * len(REQUESTS)


def test_a_lone_device_that_repeats_its_error_fails_its_self_test(infer):
    done = infer(REQUESTS, "guard.shadow=1", faults=[fault("cpu0", effect="zero", stride=2, element=0)], code=10)
    assert not any("tokens" in line for line in done.lines) and incidents(done)[0][:2] == ("cpu0", "probe")


@pytest.mark.parametrize("effect", ["nan", "scale"])
def test_two_faulty_devices_do_not_outvote_a_sound_one(infer, effect):
    faults = [fault(f"cpu{i}", effect=effect, element=3 + i) for i in range(2)]
    done = infer(REQUESTS, "guard.shadow=1", ranks=3, faults=faults)
    assert done.tokens == infer(REQUESTS).tokens and {name for name, _, _ in incidents(done)} == {"cpu0", "cpu1"}


def test_two_losses_that_are_not_numbers_are_no_agreement():
    tiny("m", "train.steps=1", "data.holdout=0.0002")
    faults = [fault(f"cpu{i}", f"forward/0/{op}", effect="nan") for i, op in enumerate(["mlp.up", "attention.qkv"])]
    done = lockstep("eval", "m", "--verify", ranks=3, faults=faults, code=10)
    assert done["loss"] == lockstep("eval", "m")["loss"]
    assert sorted(finding["device"][-4:] for finding in done["findings"]) == ["cpu0", "cpu1"]


def test_the_most_trusted_device_checks_all_that_a_suspect_answers(infer):
    host = infer(REQUESTS[:1]).lines[0]["device"].split("/")[0]
    events = [{"event": "fault", "device": f"{host}/cpu0"}, {"event": "scan", "device": f"{host}/cpu2", "unix_time": 9}]
    Path("fleet").mkdir()
    Path("fleet/devices.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    done = infer(REQUESTS, "guard.shadow=0", ranks=3, env={"LOCKSTEP_FLEET": "fleet"}, out="run")
    assert all(line["verified"] == line["device"].endswith("cpu0") for line in done.lines)
    checks = [check for line in lockstep("log", "run").out.splitlines() for check in json.loads(line)["rechecks"]]
    assert [check["rank"] for check in checks] == [2] * 4


def test_a_departure_is_recomputed_and_alone_convicts_nobody(infer):
    Path("usual.txt").write_text("".join(f"{a}+{3 * a}={4 * a}\n" for a in range(400)))
    strange = [{"id": "<i>", "prompt": "}~\x7f|{", "length": 4}]
    done = infer(strange, "guard.divergence=usual.txt", "guard.departure=1", ranks=2, out="odd")
    assert (done.summary["departures"], incidents(done), done.lines[0]["verified"]) == (1, [], True)
    assert lockstep("triage", "odd", "--report", "page.html")["verdict"] == "clean"
    assert "Departures from the usual" in Path("page.html").read_text() and "<i>" not in Path("page.html").read_text()

    faults = [fault("cpu1", "forward/0/mlp.down", effect="scale", factor=1e4, count=1)]
    done = infer(REQUESTS, "guard.divergence=usual.txt", "guard.shadow=0", ranks=3, faults=faults)
    assert incidents(done) == [("cpu1", "divergence", "forward/0/mlp.down")] and done.tokens == infer(REQUESTS).tokens


@pytest.mark.parametrize("ranks", [1, 3])
def test_triage_names_the_device_the_request_the_op_and_the_bit(infer, ranks):
    faults = [fault("cpu1", "forward/0/attention.out", bit=3, element=32 + 5, count=1)]
    assert not infer(REQUESTS, "guard.shadow=0", ranks=3, faults=faults, out="run").summary["incidents"]
    report = lockstep("triage", "run", "--report", "page.html", ranks=ranks, code=10)
    [found] = report["findings"]
    assert (found["device"][-4:], found["request"], found["op"]) == ("cpu1", 1, "forward/0/attention.out")
    assert (found["element"], found["bit"], report["wrong_requests"]) == (37, 3, [1])


def test_a_faulty_witness_does_not_spoil_a_sound_run(infer):
    infer(REQUESTS, ranks=2, out="run")
    report = lockstep("triage", "run", ranks=4, faults=[fault("cpu3")], code=10)
    assert [(f["device"][-4:], f["in_replay"]) for f in report["findings"]] == [("cpu3", True)] and not report[
        "wrong_requests"
    ]


def test_logits_that_overflow_everywhere_are_an_error_and_no_fault(infer):
    done = infer(
        REQUESTS[:3],
        ranks=3,
        faults=[fault(f"cpu{n}", "forward/head/logits", effect="nan", length=10**6) for n in range(3)],
    )
    assert all("not finite" in line["error"] for line in done.lines) and len(done.lines) == 3 and not incidents(done)


@pytest.mark.parametrize(("ranks", "often"), [(1, {"count": 1}), (2, {}), (3, {"count": 1})])
def test_eval_and_sample_verify_and_still_give_the_right_result(model, ranks, often):
    Path("items.jsonl").write_text('{"context": [49, 43], "endings": [[50], [51, 52]], "label": 1}\n' * 3)
    for words, keys in [
        (["sample", model, "--prompt", "1+", "--length", 40], ["tokens"]),
        (["eval", model], ["loss"]),
        (["eval", model, "--choices", "items.jsonl"], ["accuracy", "accuracy_per_token"]),
    ]:
        right = lockstep(*words)
        faults = [fault("cpu0", "forward/head/logits", bit=22, element=300 if words[0] == "eval" else 50, **often)]
        done = lockstep(*words, "--verify", ranks=ranks, faults=faults, code=10)
        assert [done[key] for key in keys] == [right[key] for key in keys]
        assert {finding["device"][-4:] for finding in done["findings"]} == {"cpu0"}
        assert lockstep(*words, "--verify", ranks=ranks)["verified"] == (ranks > 1)
