"""The arrows between folders, as docs/architecture.md draws them."""

import re

from harness import ROOT

MAY_INCLUDE = {
    "kernels": ["kernels"],
    "model": ["kernels", "model"],
    "checkpoint": ["kernels", "checkpoint"],
    "trainer": ["kernels", "model", "checkpoint", "trainer"],
    "triage": ["kernels", "model", "checkpoint", "trainer", "triage"],
    "tools": ["kernels", "model", "checkpoint", "trainer", "triage", "tools"],
}
SEAMS = {
    "mpi.h": "kernels/collectives/launch.cpp",
    "hwy/": "kernels/cpu/targets.cpp",
    "hdf5.h": "checkpoint/hdf5.cpp",
    "yaml-cpp/": "kernels/support/yaml.cpp",
    "nlohmann/": "kernels/support/json.cpp",
    "fmt/": "kernels/support/format.h",
    "xxhash.h": "kernels/support/hash.cpp",
    "cublasLt.h": "kernels/cuda/tensor_cores.cpp",
    "nccl.h": "kernels/cuda/nccl_group.cpp",
    "cuda_runtime": "kernels/cuda/runtime.h",
    "Zydis/": "triage/campaign/x86.cpp",
    "CLI/": "tools/lockstep/command_line.cpp",
}
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in MAY_INCLUDE
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".cpp", ".cu", ".cuh")
}


def test_folders_include_only_what_they_may():
    assert len(SOURCES) > 100
    for name, text in SOURCES.items():
        for included in re.findall(r'#include "(.*)"', text):
            assert included.split("/")[0] in MAY_INCLUDE[name.split("/")[0]], f"{name} includes {included}"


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
