import json
from pathlib import Path

import pytest

from harness import lockstep, train


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A small Llama of bytes, with 32 positions."""
    run = tmp_path_factory.mktemp("model") / "run"
    train(run, "model.family=llama", "model.key_heads=1", "train.steps=30", "optimizer.lr=1e-2")
    return run


@pytest.fixture
def infer(model):
    runs = iter(range(1000))

    def answer(requests, *keys, out=None, model=model, **options):
        """The command's outcome, with `answers` by id and the `summary`."""
        lines = (line if isinstance(line, str) else json.dumps(line) for line in requests)
        Path("requests.jsonl").write_text("".join(line + "\n" for line in lines))
        done = lockstep(
            "infer", model, *keys, "--requests", "requests.jsonl", "--out", out or f"run{next(runs)}", **options
        )
        done.lines = [json.loads(line) for line in done.out.splitlines()]
        done.answers = {line.get("id"): line for line in done.lines}
        done.tokens = {key: line.get("tokens") for key, line in done.answers.items()}
        done.summary = next((json.loads(line) for line in done.err.splitlines() if line.startswith('{"answers"')), None)
        return done

    return answer
