"""A small campaign of every kind."""

import csv
import json
import platform
import shutil
from pathlib import Path

import pytest

from harness import DRILL, ROOT, lockstep

TINY = ["train.steps=30", "train.microbatches=3", "model.context=16", "model.layers=1"]
HAS_TRACING = platform.machine() == "x86_64" and Path("/usr/include/Zydis/Disassembler.h").exists()


def write(folder=Path(), **keys):
    models = {family: {"recipe": str(DRILL), "set": [*TINY, f"model.family={family}"]} for family in ("gpt2", "qwen3")}
    (folder / "c.yaml").write_text(json.dumps({"models": models, "inputs": 2, "new_tokens": 2, **keys}, indent=1))
    return folder / "c.yaml"


def trials(folder):
    with open(Path(folder) / "trials.csv", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    counts = {"tensor": {"trials": 1800}, "long_term": {"trials": 8, "steps": 10}, "coverage": {"trials": 24}}
    config = write(
        folder,
        tasks=["train", "evaluate", "generate"],
        precisions=["fp32", "bf16"],
        protection={"trials": 800},
        **counts,
    )
    return config, folder / "out", json.loads(lockstep("campaign", config, "--out", folder / "out", ranks=2).out)


def test_the_tables_add_up_and_show_what_must_be_so(study):
    _, out, summary = study
    assert summary == json.loads((out / "summary.json").read_text()) and len(trials(out)) == summary["trials"] == 2632
    whole = summary["model_vulnerability"][0]
    assert whole["masked"] + whole["silent"] + whole["unrecoverable"] == whole["trials"] == 1800
    assert 0 < whole["low"] < whole["factor"] < whole["high"] < 1
    for field in ("target", "task", "family", "parameters", "precision", "dataset", "kind", "layer", "bit"):
        assert sum(row["visible"] for row in summary[f"by_{field}"]) == whole["visible"]
    assert {row["target"] for row in summary["by_target"]} == {
        "activations",
        "gradients",
        "weights",
        "optimizer",
        "cache",
    }
    bits = {row["bit"]: row["factor"] for row in summary["by_bit"]}
    assert bits["fp32 30"] > 0.5 and bits["fp32 0"] == 0
    assert "gpt2/layer.0.mlp.up.weight" in {row["tensor"] for row in summary["parameter_vulnerability"]}
    assert all(row["cost"] <= 0.0501 and row["guard.abft.ops"] for row in summary["proposal"])
    page = (out / "report.html").read_text()
    assert "against bit, in bf16" in page and "long-term" in page and "<script" not in page


def test_triage_is_right_about_every_fault_and_stored_values_are_caught_at_once(study):
    covered = [trial for trial in trials(study[1]) if trial["experiment"] == "coverage"]
    assert {trial["triage"] for trial in covered} <= {"right device", "rightly clean"}
    assert {(t["guard"], t["delay"]) for t in covered if t["target"] in ("weights", "optimizer")} == {("memory", "0")}
    assert "none" in {trial["guard"] for trial in covered}


def test_a_proposal_is_a_config_that_train_takes(study):
    proposal = study[2]["proposal"][0]
    keys = [
        f"guard.abft.ops={json.dumps(proposal['guard.abft.ops'])}",
        f"guard.abft.rate={proposal['guard.abft.rate']}",
    ]
    assert lockstep("train", DRILL, "train.steps=2", *keys)["step"] == 2


def test_it_goes_on_after_a_kill_on_other_ranks_and_reruns_one_trial(study):
    config, out, _ = study
    shutil.copytree(out, "out")
    lines = Path("out/trials.jsonl").read_text().splitlines(keepends=True)
    kept = [line for i, line in enumerate(lines) if i % 9 or '"facts' in line or '"costs' in line]
    Path("out/trials.jsonl").write_text("".join(kept) + lines[-1][:40])
    lockstep("campaign", config, "--out", "out")
    assert trials("out") == trials(out)
    record = next(json.loads(line) for line in lines if '"silent"' in line and "generate" in line)
    assert json.loads(lockstep("campaign", config, "--out", "out", "--trial", record["trial"]).out) == record
    assert "another seed" in lockstep("campaign", config, "seed=9", "--out", "out", code=2).err


@pytest.mark.skipif(not HAS_TRACING, reason="needs x86-64 and Zydis")
def test_flipped_registers_crash_trials_and_never_the_campaign():
    config = write(instruction={"trials": 160, "classes": 5, "per_class": 2})
    done = lockstep("campaign", config, "--out", "out", ranks=2, code=None)
    if "ptrace" in done.err:
        pytest.skip("needs the right to use ptrace")
    assert done.code == 0, done.err
    holds = {row["holds"]: row for row in done["instruction_by_holds"]}
    assert holds["address"]["unrecoverable"] > holds["address"]["trials"] / 3
    assert holds["float"]["silent"] > 10 and holds["integer"]["trials"] > 0
    assert {t["cause"] for t in trials("out") if t["holds"] == "float"} <= {"", "nan"}
    assert max(done["causes"], key=lambda row: row["trials"])["cause"] == "bad address"
    assert 0 < done["cheap_estimate"][-1]["estimate"] < 1
    first = next(
        t for t in trials("out") if t["holds"] == "float" and t["outcome"] == "silent" and t["kind"] == "product"
    )
    again = lockstep("campaign", config, "--out", "out", "--trial", first["trial"])
    assert (again["instruction"], again["bit"], again["changed_bits"]) == (
        first["instruction"],
        int(first["bit"]),
        int(first["changed_bits"]),
    )


def test_a_run_and_a_dataset_with_an_awkward_name(healthy):
    name = '=cmd,"<b>".txt'
    Path(name).write_text("1+1=2\n" * 200)
    Path("c.yaml").write_text(
        json.dumps({"models": {"mine": {"from": str(healthy[0]), "data": name}}, "tensor": {"trials": 20}})
    )
    lockstep("campaign", "c.yaml", "--out", "out")
    assert {trial["dataset"] for trial in trials("out")} == {"'" + name}
    assert "<b>" not in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tensor": {"trails": 5}}, "did you mean 'tensor.trials'"),
        ({}, "asks for no trial"),
        ({"coverage": {"trials": 5}}, "needs the task train"),
        ({"tensor": {"trials": 5}, "targets": ["cache"]}, "nothing to strike"),
        ({"tensor": {"trials": 5}, "models": {"../x": {"from": "a"}}}, "only letters"),
        ({"tensor": {"trials": 5}, "models": {"x": {"from": "nowhere"}}}, "no such run"),
    ],
)
def test_a_bad_config_gets_one_message(keys, message):
    done = lockstep("campaign", write(**keys), "--out", "out", ranks=2, code=2)
    assert message in done.err and "c.yaml" in done.err and done.err.count("error:") == 1


@pytest.mark.parametrize("name", ["training", "inference"])
def test_the_examples_run(name):
    fewer = ["tensor.trials=12", "instruction.trials=0", "precisions=bf16"]
    fewer += ["long_term.trials=0", "coverage.trials=1", "protection.trials=3"] if name == "training" else []
    assert (
        lockstep("campaign", ROOT / f"configs/campaign-{name}.yaml", *fewer, "--out", "out")["experiments"]["tensor"]
        == 12
    )
