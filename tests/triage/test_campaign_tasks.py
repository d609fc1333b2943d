"""Campaigns by task, with chosen bits, and what they propose for inference."""

import csv
import json
from pathlib import Path

import pytest

from harness import lockstep, train


@pytest.fixture(autouse=True)
def model(in_a_fresh_folder):
    train("model", "train.steps=20", "optimizer.lr=1e-2")
    items = [{"context": list(b"1%d+2" % n), "endings": [list(b"zq"), [48 + n, 61]], "label": n % 2} for n in range(4)]
    Path("items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    Path("c.yaml").write_text("models: {m: {from: model, items: items.jsonl}}")


def trials(folder):
    with Path(folder, "trials.csv").open() as file:
        return list(csv.DictReader(file))


def test_outcomes_are_judged_by_the_tasks_own_measure():
    found = lockstep("campaign", "c.yaml", "tasks=[choose,answer]", "tensor.trials=400", "tensor.bits=30", "--out", "c")
    answer, choose = found["task_scores"]
    assert choose["fault_free"] == lockstep("eval", "model", "--choices", "items.jsonl")["accuracy"] == 0.5
    assert choose["with_faults"] < 0.5 and 0 < answer["changed"] < 1 and {t["bit"] for t in trials("c")} == {"30"}
    assert (
        "forward/1/mlp.up" in [row["op"] for row in found["by_op"]]
        and "Layer against bit" in Path("c/report.html").read_text()
    )


def test_several_bits_and_stuck_bits():
    keys = ["tensor.trials=200", "tensor.bits=31", "targets=activations", "ops=forward/0/mlp.up"]
    lockstep("campaign", "c.yaml", *keys, "tensor.effect=stuck1", "--out", "stuck")
    assert all(t["outcome"] == "masked" for t in trials("stuck") if float(t["value"]) < 0)
    assert any(t["outcome"] == "silent" for t in trials("stuck"))
    assert "another tensor.bits" in lockstep("campaign", "c.yaml", *keys, "--out", "stuck", code=2).err
    one = lockstep(
        "campaign",
        "c.yaml",
        "tensor.trials=1",
        "tensor.width=3",
        "--out",
        "wide",
        "--trial",
        "tensor:m/fp32/evaluate:0",
    )
    assert len(set(one["bits"])) == 3


def test_infer_takes_up_what_a_campaign_proposes():
    [row] = lockstep(
        "campaign", "c.yaml", "tasks=generate", "tensor.trials=1500", "protection.budget=0.3", "--out", "c"
    )["duplication"]
    assert row["cost"] <= 0.3 and row["share"] > 0 and row["guard.protect"]
    Path("in").write_text('{"id": 1, "prompt": "1+", "length": 3}')
    Path("faults.yaml").write_text(json.dumps([{"device": "cpu0", "op": row["guard.protect"][0], "count": 1}]))
    done = lockstep(
        "infer", "model", "guard.protect=c", "--requests", "in", "--out", "run", env={"LOCKSTEP_FAULTS": "faults.yaml"}
    )
    assert f"covered {100 * row['share']:.1f}%" in done.err and '"guard":"duplicate"' in done.err
