"""The arrows between folders, as docs/architecture.md draws them."""

import re
from collections import defaultdict
from os.path import dirname, splitext

from harness import ROOT

MOST_UNITS = 16
# Bottom first. A folder may include only those before it. The page's picture is the one list.
PICTURE = (ROOT / "docs/architecture.md").read_text().split("```")[1]
FOLDERS = [name for line in reversed(PICTURE.splitlines()) for name in re.findall(r"([a-z/]+)/(?: |$)", line)[::-1]]
SEAMS = {
    "mpi.h": "kernels/collectives/launch.cpp",
    "hwy/": "kernels/cpu/targets.cpp",
    "hdf5.h": "checkpoint/formats/hdf5.cpp",
    "yaml-cpp/": "kernels/support/yaml.cpp",
    "nlohmann/": "kernels/support/json.cpp",
    "fmt/": "kernels/support/format.h",
    "xxhash.h": "kernels/support/hash.cpp",
    "cublasLt.h": "kernels/cuda/products/tensor_cores.cpp",
    "nccl.h": "kernels/cuda/nccl_group.cpp",
    "cuda_runtime": "kernels/cuda/launch/runtime.h",
    "cuda.h": "kernels/cuda/launch/modules.cpp",
    "hwloc.h": "kernels/devices/cores.cpp",
    "unicode/": "kernels/support/unicode.cpp",
    "protozero/": "checkpoint/run/tensorboard.cpp",
    "boost/math/": "triage/evidence/odds.cpp",
    "nvidia/nvml.h": "kernels/inventory/nvml.h",
    "Zydis/": "triage/campaign/instruction/x86.cpp",
    "CLI/": "tools/lockstep/command_line.cpp",
}
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in ("kernels", "model", "checkpoint", "trainer", "triage", "tools")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".cpp", ".cu", ".cuh")
}


def test_folders_include_only_what_they_may():
    assert len(SOURCES) > 100
    for name, text in SOURCES.items():
        for included in re.findall(r'#include "(.*)"', text):
            if "/" in included:
                assert FOLDERS.index(dirname(included)) <= FOLDERS.index(dirname(name)), f"{name} includes {included}"
        assert not name.startswith("checkpoint/") or '#include "model/' not in text, name


def test_the_picture_has_every_folder_and_none_is_crowded():
    assert sorted(FOLDERS) == sorted({dirname(name) for name in SOURCES})
    units = defaultdict(set)
    for folder in (*FOLDERS, "tools", "tools/drills"):
        units[folder] = {splitext(path.name)[0] for path in (ROOT / folder).iterdir() if path.is_file()}
    assert {folder: len(names) for folder, names in units.items() if len(names - {"CMakeLists"}) > MOST_UNITS} == {}


def test_replay_and_the_searches_know_only_a_workload():
    for name, text in SOURCES.items():
        if name.startswith("triage/") and not name.startswith(
            ("triage/diagnosis/", "triage/campaign/", "triage/fleet/")
        ):
            assert "stepper" not in text.lower(), name


def test_no_guard_or_verdict_can_see_the_injector():
    for name, text in SOURCES.items():
        if not name.startswith(("kernels/faults/", "triage/campaign/", "tools/")):
            assert "kernels/faults/" not in text and "LOCKSTEP_FAULTS" not in text, name
        if not name.startswith(("triage/campaign/", "tools/")):
            assert "triage/campaign/" not in text, name


def test_each_vendor_header_stays_behind_its_seam():
    for header, seam in SEAMS.items():
        users = [name for name, text in SOURCES.items() if f"#include <{header}" in text]
        assert users and all(name.startswith(seam) for name in users), (header, users)


def test_no_libm_function_reaches_the_state():
    for name, text in SOURCES.items():
        if name.startswith(("kernels/", "model/", "trainer/")):
            assert not re.search(r"std::(exp|log|pow|sin|cos|tanh|erf)\w*\(", text), name
