#!/usr/bin/env python3
"""The drills of docs/inference.md and of faults in GPU instructions. Exits with 1 if a promise is broken.

shadow        with every answer checked, a fault that changes bits must leave them right, and name only its device
coverage      of the faults that change an unguarded answer, the share that each guard puts right
instructions  each trial of a campaign's gpu.trials, for the task train, again in a real run, which a CPU then triages
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LOCKSTEP = Path(os.environ.get("LOCKSTEP_BINARY", ROOT / "build/release/lockstep"))
OPS = [
    "attention.norm",
    "attention.qkv",
    "attention",
    "attention.out",
    "mlp.norm",
    "mlp.up",
    "mlp.activation",
    "mlp.down",
]
UNGUARDED = {"guard.shadow": "0", "guard.weights": "0", "guard.cache": "false", "ledger.tensors": "false"}
Json = dict[str, Any]


@dataclass
class Outcome:
    code: int
    lines: list[Json]
    err: str

    @property
    def has_struck(self) -> bool:
        return "has changed bits" in self.err

    @property
    def answers(self) -> Json:
        return {str(line["id"]): line.get("tokens") for line in self.lines}


def run(*words: object, ranks: int = 1, faults: list[Json] | None = None, binary: Path = LOCKSTEP) -> Outcome:
    with tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps(faults), file=file, flush=True)
        environment = os.environ | {"LOCKSTEP_FAULTS": file.name if faults else "", "LOCKSTEP_FLEET": ""}
        command = [*(["mpirun", "-np", ranks] if ranks > 1 else []), binary, *words, "--json"]
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=600)
    return Outcome(done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr)


def infer(
    model: Path, requests: list[Json], keys: dict[str, str], ranks: int = 1, faults: list[Json] | None = None
) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text("".join(json.dumps(request) + "\n" for request in requests))
        words = [
            *(f"{key}={value}" for key, value in keys.items()),
            "--requests",
            f"{folder}/in",
            "--out",
            f"{folder}/run",
        ]
        return run("infer", model, *words, "--device", "cpu", "--threads", 1, ranks=ranks, faults=faults)


def draw_op(draw: random.Random, layers: int) -> str:
    in_layer = f"forward/{draw.randrange(layers)}/{draw.choice(OPS)}"
    return draw.choice([in_layer] * 5 + ["forward/head/logits", "memory/all/weights", "memory/all/cache"])


def drill_shadow(model: Path, layers: int, runs: int) -> Counter[str]:
    """Runs whose fault changes no bit are not counted."""
    requests = [
        {"id": i, "prompt": f"{7 * i}+{i}", "length": 4 + i, "temperature": i % 2, "seed": i} for i in range(12)
    ]
    right = infer(model, requests, UNGUARDED).answers
    counts: Counter[str] = Counter()
    for seed in range(100 * runs):
        if counts["runs"] == runs:
            break
        draw = random.Random(seed)
        ranks = draw.choice([2, 3, 4])
        device = f"cpu{draw.randrange(ranks)}"
        effect = draw.choice(["flip", "flip", "stuck0", "stuck1", "zero", "random", "nan"])
        often = draw.choice([{"count": 1, "probability": 0.3}, {"probability": 0.2}, {}])
        fault = {"device": device, "op": draw_op(draw, layers), "effect": effect, "seed": seed, **often}
        keys = {
            "guard.shadow": "1",
            "infer.batch": str(draw.choice([1, 2, 32])),
            "infer.page": str(draw.choice([3, 16])),
        }
        done = infer(model, requests, keys, ranks, [fault])
        if not done.has_struck:
            continue
        assert (done.code, done.answers) == (0, right), (seed, fault, done)
        named = {incident["device"].split("/")[1] for incident in json.loads(done.err.splitlines()[-1])["incidents"]}
        assert named <= {device}, (seed, fault, done)
        counts.update(["runs", "named the device" if named else "changed nothing that is digested"])
    return counts


def drill_coverage(model: Path, layers: int, text: Path, faults: int, protect: list[str]) -> None:
    sample = text.read_text()
    guards = {
        "`guard.weights`": {"guard.weights": "64"},
        "`guard.cache`": {"guard.cache": "true"},
        "`guard.divergence`": {"guard.divergence": str(text.resolve())},
        **{f"`guard.protect={each}`": {"guard.protect": each} for each in protect},
        "`guard.shadow=1`": {"guard.shadow": "1"},
    }

    def trial(seed: int) -> dict[str, bool]:
        draw = random.Random(seed)
        start = seed % 50 * (len(sample) // 51)
        requests = [{"id": 0, "prompt": sample[start : start + 6], "length": 24, "temperature": 0}]
        fault = [{"device": "cpu0", "op": draw_op(draw, layers), "count": 1, "seed": seed}]
        if start not in right:
            right[start] = infer(model, requests, UNGUARDED).answers
        if infer(model, requests, UNGUARDED, faults=fault).answers == right[start]:
            return {}
        return {
            name: infer(model, requests, UNGUARDED | keys, faults=fault).answers == right[start]
            for name, keys in guards.items()
        }

    right: dict[int, Json] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        wrong = [found for found in pool.map(trial, range(faults)) if found]
    print(f"{len(wrong)} of {faults} faults changed the answer")
    for name in guards:
        print(f"| {name} | {sum(found[name] for found in wrong)} |")


def drill_instructions(campaign: Path, recipe: Path, keys: list[str], binary: Path) -> Counter[str]:
    records = map(json.loads, (campaign / "trials.jsonl").read_text().splitlines())
    trials = [r for r in records if r.get("experiment") == "gpu" and r["task"] == "train" and not r["crashed"]]
    train = [
        "train",
        recipe,
        *keys,
        "train.steps=1",
        "guard.action=record",
        "guard.shadow=0",
        "guard.probe=0",
        "guard.abft.ops=*",
        "--timeout",
        20,
    ]

    def trial(record: Json) -> str:
        fault = {key: record[key] for key in ("op", "instance", "word")} | {"bit": record.get("bits", record["bit"])}
        fault |= {"device": "gpu0", "instruction": record["class"], "steps": 1, "count": 1}
        with tempfile.TemporaryDirectory() as folder:
            trained = run(*train, "--out", folder, "--device", "cuda", faults=[fault], binary=binary)
            if trained.code == 1:
                return "crashed"
            # The log does not show a sum's checksums, so a wrong one shows only in the run's alarm.
            has_changed = bits_in(folder) != right or "has checksum" in trained.err
            report = run("triage", folder, "--device", "cpu").lines[0]
            if report["verdict"] == "inconclusive":  # It then asks for three devices.
                report = run("triage", folder, "--device", "cpu", ranks=3).lines[0]
        named = {finding["device"] and finding["device"].split("/")[1] for finding in report["findings"]}
        assert (report["verdict"], named) == (("hardware", {"gpu0"}) if has_changed else ("clean", set())), (
            fault,
            report,
        )
        return "changed the ledger, and convicted" if has_changed else "left the ledger right, and clean"

    def bits_in(folder: str) -> list[Any]:
        return [
            (line["chain"], [(r["weights"], r["sum"], r["state"]) for r in line["replicas"]])
            for line in run("log", folder).lines
        ]

    with tempfile.TemporaryDirectory() as folder:
        assert run(*train, "--out", folder, "--device", "cpu").code == 0
        right = bits_in(folder)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return Counter(pool.map(trial, trials))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("drill", choices=["shadow", "coverage", "instructions"])
    parser.add_argument("folder", type=Path, help="a run of a model of bytes; for instructions, the campaign")
    parser.add_argument("--runs", type=int, default=200, help="or faults, for coverage")
    parser.add_argument("--text", type=Path, help="for coverage: prompts, and the usual activations")
    parser.add_argument("--protect", action="append", default=[], help="for coverage: a value of guard.protect")
    parser.add_argument("--recipe", type=Path, help="for instructions: that of the campaign's model")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for that recipe")
    parser.add_argument("--gpu", type=Path, default=ROOT / "build/release/tests/lockstep-emulated", help="its command")
    arguments = parser.parse_args()
    if arguments.drill == "instructions":
        return print(drill_instructions(arguments.folder, arguments.recipe, arguments.set, arguments.gpu))
    layers = run("inspect", arguments.folder).lines[0]["recipe"]["model.layers"]
    if arguments.drill == "shadow":
        return print(drill_shadow(arguments.folder, layers, arguments.runs))
    drill_coverage(arguments.folder, layers, arguments.text, arguments.runs, arguments.protect)


if __name__ == "__main__":
    main()
