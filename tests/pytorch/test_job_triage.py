"""What triage says of PyTorch jobs. tools/drills/torch_drill.py has every fault with every kind of job."""

import json
import shutil
from pathlib import Path

import pytest

from harness import lockstep
from torch_drill import JOB, drill_fault, drill_unsound, fault_on


@pytest.mark.parametrize(
    ("kind", "fault", "features"),
    [("ddp", "steady", "batchnorm,epochs"), ("fsdp", "weight", "recompute"), ("trainer", "lowest bit", "")],
)
def test_a_fault_is_traced_and_repaired(cluster, kind, fault, features):
    drill_fault(cluster, kind, fault, f"with={features}", "every=4")


def test_findings_at_three_steps_convict_and_only_a_conviction_is_a_fault(cluster):
    cluster.job("run", "with=bf16", env=fault_on(1, [2, 3, 6], kind="output", bit=9))
    Path("endings").unlink()
    fleet = {"LOCKSTEP_FLEET": "fleet"}
    found = cluster.lockstep("triage", "run", "--yes", "--steps", "1:4", env=fleet)
    assert (found["verdict"], found["findings"][0]["occurrences"], found["repeats"]) == ("suspect", 2, 44)
    found = cluster.lockstep("triage", "run", "--yes", "--report", "page.html", env=fleet)
    [finding] = found["findings"]
    assert (found["verdict"], finding["rank"], finding["step"], finding["bit"]) == ("hardware", 1, 2, 9)
    assert "blocks.0.up" in Path("page.html").read_text() and not Path("endings").exists()
    events = [json.loads(line)["event"] for line in Path("fleet/devices.jsonl").read_text().splitlines()]
    assert events == ["suspicion", "fault"]

    lockstep("quarantine", "add", finding["device"], env=fleet)
    assert "quarantines " + finding["device"] in cluster.job("next", env=fleet, code=1)


@pytest.mark.parametrize(("kind", "flaw", "op"), [("ddp", "race", "job.racy_sum"), ("plain", "undeclared", "aten.mul")])
def test_a_job_that_does_not_repeat_itself_convicts_nobody(cluster, kind, flaw, op):
    assert drill_unsound(cluster, kind, flaw) == f"forward/model/{op}"


def test_an_edited_script_is_no_fault(cluster):
    shutil.copy(JOB, "job.py")
    assert cluster.launch(Path("job.py").resolve(), "run", "kind=plain", ranks=1)[0] == [0]
    Path("job.py").write_text(JOB.read_text().replace("Dropout(0.1)", "Dropout(0.2)"))
    found = cluster.lockstep("triage", "run", "--yes")
    assert (found["verdict"], found["findings"]) == ("incomparable", [])


def test_nothing_is_run_unasked_and_damage_is_told(cluster):
    cluster.job("run", "kind=plain", ranks=1)
    asked = lockstep("triage", "run", input="n\n", code=2)
    assert f"{JOB} run kind=plain" in asked.err and "--yes" in asked["error"]
    for words in (["eval", "run"], ["export", "run", "--out", "hub"], ["triage", "run", "--live"]):
        assert "PyTorch job" in lockstep(*words, code=2)["error"]

    assert lockstep("inspect", "run")["checkpoints"] == [0, 2, 4, 6]
    inputs = Path("run/inputs/00000007/rank-0.safetensors")
    inputs.write_bytes(inputs.read_bytes()[:-1] + b"\xff")
    found = lockstep("triage", "run", input="y\n", code=13)
    assert str(inputs) in found["reasons"][0]
    [part] = Path("run/checkpoints").glob("step-00000006.*/model.safetensors")
    part.write_bytes(part.read_bytes()[:-1] + b"\xff")
    assert str(part) in lockstep("inspect", "run", code=13)["problems"][0]
    before = lockstep("inspect", "run", code=13)["state"]
    assert "goes on after step 4" in cluster.job("run", "kind=plain", ranks=1)
    assert (lockstep("inspect", "run")["state"], lockstep("inspect", "run")["rollbacks"]) == (before, 0)


def test_the_doctor_names_the_op_that_does_not_repeat(cluster, python):
    [check] = cluster.lockstep("doctor", "--job", f"{python} {JOB} run kind=plain with=race")["checks"]
    assert check["status"] == "problem" and "job.racy_sum" in check["found"] and not Path("run").exists()
    cluster.job("run", "kind=plain", ranks=1)
    assert cluster.lockstep("doctor", "run", "--yes")["ready"]


def test_a_scan_with_the_users_model_names_the_device(cluster):
    def scan(*options, **more):
        codes, output = cluster.launch("-m", "lockstep.scan", "--duration", "0s", "--json", *options, **more)
        return set(codes), json.loads(output.splitlines()[-1])

    codes, found = scan("--factory", "job:factory")
    assert (codes, found["verdict"]) == ({0}, "clean")
    codes, found = scan("--factory", "job:factory", env=fault_on(3, [1], kind="op", bit=12))
    assert codes == {10} and [(f["rank"], f["op"]) for f in found["findings"]] == [(3, "forward/blocks.0.down")]
    codes, found = scan("--factory", "job:factory", env=fault_on(3, [1], kind="output", bit=12))
    assert (codes, found["verdict"]) == ({12}, "suspect")
    assert scan("--factory", "job:absent", ranks=1)[0] == {2}
