import pytest

from harness import train


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))


@pytest.fixture(scope="session")
def healthy(tmp_path_factory):
    """configs/drill.yaml trained on eight ranks: its folder, which no test may change, and its final state."""
    run = tmp_path_factory.mktemp("healthy") / "run"
    return run, train(run, ranks=8)["state"]
