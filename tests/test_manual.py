"""The guides' commands work as they stand, and the manual's links lead somewhere."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import LOCKSTEP, ROOT, lockstep

README = (ROOT / "README.md").read_text()
TORCH_PYTHON = os.environ.get("LOCKSTEP_TORCH_PYTHON")


def follow(guide, leave_out="^$", **env):
    """Runs its blocks in one shell. A command must end with 0, or with what a comment such as `# exit 10` says."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/{guide}.md").read_text(), re.DOTALL)
    script = "".join(block for block in blocks if not re.search(leave_out, block.strip()))
    script = re.sub(r"^(.*?)\s+# exit (\d+).*", r"code=0; \1 || code=$?; [ $code = \2 ]", script, flags=re.MULTILINE)
    for folder in ("configs", "examples"):
        os.symlink(ROOT / folder, folder)
    shutil.copy(ROOT / "docs/cluster.md", "my.txt")
    env = os.environ | {"CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(Path(".cache").resolve())} | env
    env["PATH"] = f"{LOCKSTEP.parent}:{env['PATH']}"
    env.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    done = subprocess.run(["bash", "-exc", script], capture_output=True, text=True, errors="replace", env=env)
    assert script and done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_hub():
    """The environment for a guide that fetches distilgpt2."""
    if not TORCH_PYTHON:
        pytest.skip("needs PyTorch and transformers: set LOCKSTEP_TORCH_PYTHON")
    fetch = "from huggingface_hub import hf_hub_download as get; get('distilbert/distilgpt2', 'model.safetensors')"
    if subprocess.run([TORCH_PYTHON, "-c", fetch], capture_output=True).returncode != 0:
        pytest.skip("distilgpt2 cannot be downloaded")
    return {"LOCKSTEP_PYTHON": TORCH_PYTHON, "PATH": f"{os.environ['PATH']}:{Path(TORCH_PYTHON).parent}"}


@pytest.mark.parametrize(
    ("guide", "says"),
    [
        ("first-steps", r"HARDWARE FAULT +\S+/cpu2.*step 137,.*SAME"),
        ("training", r"DONE  at step 60"),
        ("runbook", r"HARDWARE FAULT +\S+/cpu2.*step 37,.*rewind \S+ 36.*DONE"),
        ("inference", r'"verified":true.*CLEAN'),
        ("fleet", r"SUSPECT  node7.*\nnode7\n"),
        ("campaigns", r'"id":1'),
    ],
)
def test_a_guides_commands_run(guide, says):
    assert re.search(says, follow(guide, leave_out="distilgpt2"), re.DOTALL)


@pytest.mark.busy
def test_three_commands_fine_tune_a_hub_model_that_transformers_then_loads_with_the_same_loss():
    out = follow("training", leave_out="small.yaml|runs/a", **with_hub())
    assert "Once upon a time" in out
    Path("check.txt").write_text("It was a bright cold day, and the run had been going for nine weeks.")
    program = (
        "import transformers as t, torch; k = t.AutoTokenizer.from_pretrained('models/tuned');"
        "x = torch.tensor([k(open('check.txt').read())['input_ids'] + [k.eos_token_id]]);"
        "print(t.AutoModelForCausalLM.from_pretrained('models/tuned').eval()(x, labels=x).loss.item())"
    )
    theirs = float(subprocess.run([TORCH_PYTHON, "-c", program], capture_output=True, check=True).stdout)
    ours = lockstep(
        "eval", "runs/tuned", "--data", "check.txt", env={"LOCKSTEP_PYTHON": TORCH_PYTHON, "XDG_CACHE_HOME": ".cache"}
    )
    assert ours["loss"] == pytest.approx(theirs, abs=1e-4)


if os.environ.get("LOCKSTEP_LONG"):

    @pytest.mark.alone
    def test_the_walk_through_a_pytorch_job():
        with socket.create_server(("127.0.0.1", 0)) as free:
            meeting = {
                "PET_MASTER_ADDR": "127.0.0.1",
                "PET_MASTER_PORT": str(free.getsockname()[1]),
                "GLOO_SOCKET_IFNAME": "lo",
            }
        out = follow("pytorch", PYTHONPATH=str(ROOT / "build/release/python"), **meeting, **with_hub())
        print(out)
        assert re.search(r"SUSPECT +\S+/cpu1.*step 5,.*element 1234", out, re.DOTALL)


def test_the_readmes_scripts_are_what_ci_runs():
    [block] = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    scripts = [line.split()[0] for line in block.splitlines()]
    assert scripts == ["tools/setup.sh", "tools/demo.sh", "tools/test.sh"]
    assert all(os.access(ROOT / script, os.X_OK) for script in scripts)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_listed():
    pages = sorted((ROOT / "docs").glob("*.md"))
    assert all(f"(docs/{page.name})" in README for page in pages)
    for page in [ROOT / "README.md", *pages]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {file}#{anchor}"
