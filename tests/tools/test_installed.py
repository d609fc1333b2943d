"""What an installation holds works outside the checkout."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

from harness import DRILL, ROOT, lockstep

BUILD = ROOT / "build/release"


def output(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "an öther prefix"
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def commands():
    return re.search("choose one of (.*)", lockstep("zzzzzzzz", code=2).err)[1].split(", ")


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
@pytest.mark.alone
def test_the_package_names_its_libraries_and_runs_the_demo():
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", os.getcwd())
    [package] = Path().glob("lockstep_*.deb")
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("openmpi-bin", "libhdf5", "libyaml-cpp")) and "cuda" not in depends
    output("dpkg-deb", "--extract", package, "root")
    assert "The repaired run is the healthy one" in output("root/usr/bin/lockstep-demo")


def test_the_version_gives_commit_formats_and_back_ends(prefix):
    said = json.loads(output(prefix / "bin/lockstep", "--version", "--json"))
    assert said["formats"].keys() == {"ledger", "checkpoint", "reproducer"} and "reference" in said["cpu_kernels"]
    if said["commit"]:
        output("git", "-C", ROOT, "cat-file", "-e", said["commit"].removesuffix("-dirty"))
    assert f"commit {said['commit'] or 'unknown'}" in output(prefix / "bin/lockstep", "--version")


def test_each_command_has_an_example_and_each_option_is_in_the_manual_page(prefix):
    words = ["groff", "-t", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", prefix / "share/man/man1/lockstep.1"]
    page = subprocess.run(words, check=True, capture_output=True, text=True)
    assert page.stderr == "" and len(commands()) > 15
    for name in commands():
        text = lockstep(name, "--help", as_json=False).out
        section = re.search(rf"^   lockstep {name}\b.*?(?=^   \S|^\S)", page.stdout, re.MULTILINE | re.DOTALL)[0]
        assert f"lockstep {name}" in text.split("Example:")[1]
        assert all(option in section for option in re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)), name


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tr", "train triage"),
        ("triage run --re", "--report --reproducer"),
        ("train a.yaml optimizer.b", "optimizer.beta1= optimizer.beta2="),
        ("train a.yaml --out r", ""),
        ("train --out a s", ""),
        ("train a.yaml --profile se", "seed="),
        ("scan --device cu", "cuda"),
        ("quarantine li", "list lift"),
    ],
)
def test_bash_completes(prefix, line, offered):
    script = 'source "$0"; COMP_WORDS=(lockstep "$@"); COMP_CWORD=$#; _lockstep; echo "${COMPREPLY[@]}"'
    found = output("bash", "-c", script, prefix / "share/bash-completion/completions/lockstep", *line.split())
    assert sorted(found.split()) == sorted(offered.split())


def test_the_schema_takes_every_example_and_agrees_with_the_reader(prefix):
    schema = json.loads((prefix / "share/lockstep/config.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    examples = [yaml.safe_load(path.read_text()) for path in (prefix / "share/lockstep/configs").glob("*.yaml")]
    assert sum("model" in example for example in examples) > 8
    for example in examples:
        assert validator.is_valid(example) == ("model" in example)
    good = ["guard: {action: STOP}", "guard: {abft: {rate: 1e-2}}", "guard.abft.ops: ['*up']", "data.skip: '10_000'"]
    good += ["checkpoint.keep: all", "ledger: {tensors: off}", "guard:"]
    bad = ["guard: {acton: stop}", "guard: {shadow: 2}", "guard: 1", "data.skip: 1.5", "checkpoint.keep: 0"]
    bad += ["train.math: fast", "ledger: {tensors: maybe}", "model.tied:"]
    for line in good + bad:
        Path("c.yaml").write_text(DRILL.read_text() + line)
        assert validator.is_valid(yaml.safe_load(Path("c.yaml").read_text())) == (line in good), line
        lockstep("train", "c.yaml", "--dry-run", code=0 if line in good else 2)
