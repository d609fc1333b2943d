import os
import subprocess
import sys

import pytest

from torch_drill import Cluster


@pytest.fixture(scope="session")
def python():
    python = os.environ.get("LOCKSTEP_TORCH_PYTHON", sys.executable)
    probe = "import importlib.util as u; assert all(map(u.find_spec, ['torch', 'transformers', 'accelerate']))"
    if subprocess.run([python, "-c", probe], capture_output=True).returncode != 0:
        pytest.skip("needs PyTorch, transformers and accelerate in LOCKSTEP_TORCH_PYTHON")
    return python


@pytest.fixture(scope="session")
def server(python):
    cluster = Cluster(python)
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(server, tmp_path):
    server.env["XDG_STATE_HOME"] = str(tmp_path / ".state")
    return server
