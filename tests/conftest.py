import os
import re
import tempfile

import pytest

from harness import train


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI says which reasons for skipping it accepts, so that no test drops out of it unseen."""
    report = (yield).get_result()
    accepted = os.environ.get("LOCKSTEP_MAY_SKIP")
    if accepted and report.skipped and not re.search(accepted, report.longrepr[2]):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}, though this test could run here"


@pytest.fixture(scope="session", autouse=True)
def with_a_folder_for_mpirun():
    """An mpirun that ends removes the folder that all share, even as another is making its own in it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chmod(folder, 0o1777)
        os.environ.update(OMPI_MCA_orte_tmpdir_base=folder, PRTE_MCA_prte_tmpdir_base=folder)
        yield


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))


@pytest.fixture(scope="session")
def healthy(tmp_path_factory):
    """configs/drill.yaml trained on eight ranks: its folder, which no test may change, and its final state."""
    run = tmp_path_factory.mktemp("healthy") / "run"
    return run, train(run, ranks=8)["state"]
