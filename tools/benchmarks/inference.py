"""lockstep infer beside transformers' generate, and what its guards cost."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from timing import LOCKSTEP, ROOT, row, run, spread

PROMPT, LENGTH = 32, 64
UNGUARDED = {"guard.shadow": "0", "guard.weights": "0", "guard.cache": "false", "ledger.tensors": "false"}


def write_requests(path: Path, model: str, python: str, count: int) -> None:
    text = (ROOT / "docs/guards.md").read_text() + (ROOT / "docs/triage.md").read_text()
    tokenize = [python, str(ROOT / "tools/tokenize_data.py"), "--tokenizer", model, "--encode", text]
    ids = json.loads(f"[{subprocess.run(tokenize, capture_output=True, text=True, check=True).stdout}]")
    options = {"length": LENGTH, "temperature": 0, "ignore_eos": True}
    lines = ({"id": i, "prompt_ids": ids[i * PROMPT : (i + 1) * PROMPT], **options} for i in range(count))
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def infer(model: str, requests: Path, keys: dict[str, str], arguments: argparse.Namespace) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        words = [LOCKSTEP, "infer", model, *(f"{key}={value}" for key, value in keys.items()), "--requests", requests]
        words += ["--out", folder, "--device", "cpu", "--threads", str(arguments.cores), "--json"]
        environment = os.environ | {"LOCKSTEP_PYTHON": arguments.python}
        done = subprocess.run(list(map(str, words)), env=environment, capture_output=True, text=True, check=True)
    answers = sorted((json.loads(line) for line in done.stdout.splitlines()), key=lambda answer: answer["id"])
    return json.loads(done.stderr.splitlines()[-1]) | {"answers": [answer["tokens"] for answer in answers]}


def versus_generate(model: Path, arguments: argparse.Namespace) -> None:
    row(model, "Lockstep, tokens/s", "transformers", "Ratio", "Equal answers")
    with tempfile.NamedTemporaryFile() as file:
        for count in (1, 32):
            write_requests(Path(file.name), str(model), arguments.python, count)
            peer = [
                "env",
                f"OMP_NUM_THREADS={arguments.cores}",
                arguments.python,
                Path(__file__).with_name("generate_peer.py"),
            ]
            rounds = [
                (infer(str(model), Path(file.name), {}, arguments), run([*peer, model, file.name]).result)
                for _ in range(arguments.rounds)
            ]
            speeds = [(ours["tokens_per_second"], theirs["tokens_per_second"]) for ours, theirs in rounds]
            equal = sum(a == b for a, b in zip(rounds[0][0]["answers"], rounds[0][1]["tokens"], strict=True))
            row(
                count,
                spread((a for a, _ in speeds), 0),
                spread((b for _, b in speeds), 0),
                spread(a / b for a, b in speeds),
                equal,
            )


def guard_costs(model: Path, arguments: argparse.Namespace) -> None:
    guards = {"defaults": {}} | {
        key: UNGUARDED | {key: value} for key, value in (word.split("=", 1) for word in arguments.set)
    }
    row(model, "Time, against no guard", "Incidents", "Departures")
    with tempfile.NamedTemporaryFile() as file:
        write_requests(Path(file.name), str(model), arguments.python, arguments.requests)
        chosen = {"none": UNGUARDED} | guards
        rounds = [
            {
                name: infer(str(model), Path(file.name), chosen[name], arguments)
                for name in list(chosen)[:: -1 if number % 2 else 1]
            }
            for number in range(arguments.rounds)
        ]
    for name in guards:
        ratios = (each["none"]["tokens_per_second"] / each[name]["tokens_per_second"] for each in rounds)
        row(name, spread(ratios, 3), len(rounds[0][name]["incidents"]), rounds[0][name]["departures"])
