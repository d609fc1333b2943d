"""The C++ unit tests, in shards that run beside the other tests. A skip here is judged like any other."""

import os
import re
import subprocess

import pytest

from harness import ROOT

SHARDS = 4


@pytest.mark.parametrize("shard", range(SHARDS))
def test_the_unit_tests_pass(shard):
    env = os.environ | {"GTEST_TOTAL_SHARDS": str(SHARDS), "GTEST_SHARD_INDEX": str(shard)}
    done = subprocess.run([ROOT / "build/release/tests/unit_tests"], env=env, capture_output=True, text=True)
    assert done.returncode == 0 and re.search(r"PASSED  \] [1-9]", done.stdout), done.stdout + done.stderr
    if reasons := set(re.findall(r": Skipped\n(.*)", done.stdout)):
        accepted = os.environ.get("LOCKSTEP_MAY_SKIP", "")
        assert all(re.search(accepted, reason) for reason in reasons), reasons
        pytest.skip(f"the others passed, and some skipped: {'; '.join(sorted(reasons))}")
