#!/usr/bin/env python3
"""Seeded drills of the guards and of healing. Each prints its counts, and the command exits with 1 if any falls short.

A trial counts only if its fault changed bits, and is drawn again otherwise.

shadowed   guard.shadow=1 and one faulty device of any kind, on 3 to 8 ranks: the fault-free state
pairs      the same on 2 ranks: the fault-free state, or exit 10 or 12
exact      defaults, and a fault that an exact check must repair in its own step
evicted    defaults, and a device that corrupts low bits in a tenth of its microbatches, over 5,000 steps
calm       healthy runs of every family and precision, with a batch of garbage; then gradients scaled by 10
table      each guard alone against each kind of fault
"""

import argparse
import itertools
import json
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from drill import ADDRESSES, EFFECTS, ROOT, Bench, Json
from window_order import windows_of_step

PRECISIONS = ["fp32", "bf16", "fp16"]
FAMILIES = ["gpt2", "llama", "qwen3"]
GRADIENTS = [
    f"backward/{layer}/{name}.weight"
    for layer in (0, 1)
    for name in ("attention.qkv", "attention.out", "mlp.up", "mlp.down")
]
OTHER_GRADIENTS = [
    "backward/0/attention.norm.weight",
    "backward/1/mlp.norm.weight",
    "backward/head/norm.weight",
    "backward/embed/tokens",
]
# The ranks, the fault and the overrides.
Trial = tuple[int, Json, list[str]]


class Drills:
    def __init__(self, bench: Bench, seed: int, text: Path | None = None, overrides: Sequence[str] = ()) -> None:
        self.bench = bench
        self.overrides = overrides
        self.text = text
        self.seed = seed
        self.run = bench.folder / "run"
        self.healthy = cache(lambda *overrides: self.train(2, [], *overrides)[1]["state"])

    def train(self, ranks: int, faults: list[Json], *overrides: str) -> tuple[int, Json]:
        shutil.rmtree(self.run, ignore_errors=True)
        file = self.bench.write_faults(faults) if faults else None
        latest = {override.split("=")[0]: override for override in (*self.overrides, *overrides)}.values()
        code, out = self.bench.run("train", self.bench.config, *latest, "--out", self.run, ranks=ranks, faults=file)
        return code, json.loads(out)

    def strike(self, name: str, index: int, plan: Callable[[int, random.Random], Trial]) -> tuple[Trial, int, Json]:
        """Draws trial `index` until its fault changes bits."""
        for attempt in range(50):
            ranks, fault, overrides = trial = plan(index, self.draw(f"{name}/{attempt}", index))
            code, result = self.train(ranks, [fault], *overrides)
            if self.bench.struck:
                return trial, code, result
        raise RuntimeError(f"{name} {index}: no fault changed a bit")

    def inspect(self) -> Json:
        result: Json = json.loads(self.bench.run("inspect", self.run)[1])
        return result

    def draw(self, drill: str, index: int) -> random.Random:
        return random.Random(f"{self.seed}/{drill}/{index}")

    def any_fault(self, index: int, draw: random.Random, ranks: int) -> Json:
        address = list(ADDRESSES)[index % len(ADDRESSES)]
        step = draw.randint(1, 64)
        whens: list[Json] = [
            {"steps": step, "count": 1},
            {"steps": f"{step}:"},
            {"steps": f"{step}:", "probability": 0.3},
        ]
        when = draw.choice(whens)
        return {
            "device": f"cpu{draw.randrange(ranks)}",
            "op": address,
            "effect": EFFECTS[(index // len(ADDRESSES) + index) % len(EFFECTS)],
            "bit": draw.randrange(ADDRESSES[address]),
            "seed": draw.randrange(1 << 30),
            **when,
        }

    def shadowed(self, count: int = 200, pairs: bool = False) -> bool:
        def plan(index: int, draw: random.Random) -> Trial:
            ranks = 2 if pairs else draw.randint(3, 8)
            return ranks, self.any_fault(index, draw, ranks), ["guard.shadow=1"]

        expected = self.healthy()
        healed = stopped = noticed = 0
        for index in range(count):
            (ranks, fault, _), code, result = self.strike("pairs" if pairs else "shadowed", index, plan)
            noticed += bool(result["incidents"])
            if accused(result) - {fault["device"]}:
                complain(fault, ranks, f"accused {accused(result)}")
            elif code == 0 and result["state"] == expected:
                healed += 1
            elif pairs and code in (10, 12):
                stopped += 1
            else:
                complain(fault, ranks, f"exit {code}, state {result['state']}: {result['reason']}")
        print(f"{healed} of {count} ended on the fault-free state, and {stopped} stopped; {noticed} had an incident")
        return healed + stopped == count and noticed > 0

    def pairs(self, count: int = 60) -> bool:
        return self.shadowed(count, pairs=True)

    def exact(self, count: int = 120) -> bool:
        sites = [address for address in ADDRESSES if address.startswith(("reduce", "update", "memory"))]

        def plan(index: int, draw: random.Random) -> Trial:
            ranks = draw.randint(3, 8)
            fault = {"device": f"cpu{draw.randrange(ranks)}", "steps": draw.randint(2, 64), "count": 1, "seed": index}
            if index % 6 < len(sites):
                return ranks, fault | {"op": sites[index % 6], "effect": draw.choice(EFFECTS)}, []
            # The top exponent bit multiplies a value of this size by 2^128.
            return (
                ranks,
                fault | {"op": draw.choice(GRADIENTS), "bit": 14, "range": [1e-30, 1]},
                ["train.precision=bf16"],
            )

        repaired = 0
        for index in range(count):
            (ranks, fault, recipe), code, result = self.strike("exact", index, plan)
            named = [(name_of(incident), incident["step"]) for incident in result["incidents"]]
            in_its_step = named == [(fault["device"], fault["steps"])] and self.inspect()["rollbacks"] == 0
            if code == 0 and in_its_step and result["state"] == self.healthy(*recipe):
                repaired += 1
            else:
                complain(fault, ranks, f"exit {code}, state {result['state']}, incidents {named}")
        print(f"{repaired} of {count} were caught in their step, and ended on the fault-free state with no rollback")
        return repaired == count

    def evicted(self, count: int = 50, steps: int = 5000) -> bool:
        recipe = [f"train.steps={steps}", "checkpoint.every=250"]
        expected = self.healthy(*recipe)
        delays = []
        for index in range(count):
            draw = self.draw("evicted", index)
            ranks = draw.randint(3, 8)
            first = draw.randint(1, steps // 5)
            fault = {
                "device": f"cpu{draw.randrange(ranks)}",
                "op": draw.choice(GRADIENTS),
                "bit": draw.randrange(4),
                "probability": 0.1,
                "steps": f"{first}:",
                "seed": index,
            }
            code, result = self.train(ranks, [fault], *recipe)
            assert self.bench.struck, f"{fault} changed no bit"
            out = [device.split("/")[-1] for device in result["quarantined"]]
            if code == 0 and result["state"] == expected and out == [fault["device"]] and accused(result) == set(out):
                delays.append(max(incident["step"] for incident in result["incidents"]) - first)
            else:
                complain(fault, ranks, f"exit {code}, state {result['state']}, quarantined {out}")
        print(f"{len(delays)} of {count} evicted the device and ended on the fault-free state")
        if delays:
            print(
                f"it was caught {sorted(delays)[len(delays) // 2]} steps after it began (median), {max(delays)} at most"
            )
        return len(delays) >= count - count // 50

    def garbage_text(self, step: int) -> Path:
        """The config's text, in which every sequence of one step is random bytes."""
        self.train(1, [], "train.steps=0")
        recipe = self.inspect()["recipe"]
        draw = random.Random(self.seed)
        if self.text:
            text = bytearray(self.text.read_bytes())
        else:
            terms = ((draw.randrange(1000), draw.randrange(1000)) for _ in range(100_000))
            text = bytearray("".join(f"{a}+{b}={a + b}\n" for a, b in terms).encode())
        length = int(recipe["model.context"])
        for window in windows_of_step(recipe, len(text), step):
            text[window * length : (window + 1) * length] = draw.randbytes(length)
        file = self.bench.folder / "garbage.txt"
        file.write_bytes(text)
        return file

    def calm(self, count: int = 20_000) -> bool:
        recipes = list(itertools.product(FAMILIES, PRECISIONS))
        steps = -(-count // len(recipes))
        data = f"data.train={self.garbage_text(steps // 2)}"
        alarms = innocent = flagged = scaled = 0
        for index, (family, precision) in enumerate(recipes):
            recipe = [data, f"model.family={family}", f"train.precision={precision}", f"train.steps={steps}"]
            recipe += [f"optimizer.warmup_steps={steps // 20}", "checkpoint.every=500"]
            code, result = self.train(3 + index % 6, [], *recipe)
            before, garbage = self.bench.log(self.run)[steps // 2 - 2 : steps // 2]
            saw_garbage = garbage["rechecks"] and (garbage["skipped"] or garbage["loss"] > 1.3 * before["loss"])
            innocent += code == 0 and not result["incidents"] and bool(saw_garbage)
            alarms += result["statistical_alarms"]
            tenfold = {"effect": "scale", "factor": 10, "element": 0, "stride": 1}
            caught, tried = self.caught(2, GRADIENTS + OTHER_GRADIENTS, tenfold, steps, *recipe)
            flagged, scaled = flagged + caught, scaled + tried
            print(
                f"{family} {precision}: {result['statistical_alarms']} alarms; {caught} of {tried} flagged", flush=True
            )
        total = steps * len(recipes)
        print(f"{innocent} of {len(recipes)} runs noted their garbage and accused nobody")
        print(
            f"{alarms} of {total} steps raised a statistical alarm; {flagged} of {scaled} scaled gradients were flagged"
        )
        return innocent == len(recipes) and alarms < total / 100 and flagged >= 0.95 * scaled

    def caught(self, ranks: int, ops: list[str], keys: Json, steps: int, *overrides: str) -> tuple[int, int]:
        """Strikes every tenth step once, in a run that repairs nothing, and counts those that a guard recomputed."""
        draw = self.draw("caught", 0)
        faults = [
            {"device": f"cpu{draw.randrange(ranks)}", "op": draw.choice(ops), "steps": step, "count": 1, "seed": step}
            | keys
            for step in range(10, steps + 1, 10)
        ]
        self.train(ranks, faults, "guard.action=record", "guard.shadow=0", f"train.steps={steps}", *overrides)
        struck = self.bench.struck
        assert struck, f"no fault of {keys} changed a bit"
        log = self.bench.log(self.run)
        differs = [
            any(again["digest"] != entry["microbatches"][again["microbatch"]]["digest"] for again in entry["rechecks"])
            for entry in log
        ]
        return sum(differs[step - 1] for step in struck), len(struck)

    def table(self, count: int = 100) -> bool:
        whole = {"element": 0, "stride": 1}
        faults: dict[str, Json] = {"One element, bit 0": {"bit": 0}, "One element, bit 22": {"bit": 22}}
        for bit in (30, 29, 28):
            faults |= {
                f"One element, bit {bit}": {"bit": bit},
                f"Every 32nd element, bit {bit}": {"bit": bit, "element": 0, "stride": 32},
                f"Every element, bit {bit}": {"bit": bit, **whole},
            }
        faults["64 elements zeroed"] = {"effect": "zero", "length": 64}
        faults["Every element times 10"] = {"effect": "scale", **whole}
        guards = {
            "Range": ["guard.statistics=false"],
            "Norm": ["guard.wasserstein=1000"],
            "Wasserstein": ["guard.outlier=1e100"],
            "Checksums": ["guard.statistics=false", "guard.abft.ops=backward/*"],
            "Shadow 1": ["guard.statistics=false", "guard.shadow=1"],
        }
        print("| Fault | " + " | ".join(guards) + " |\n" + "|---" * (len(guards) + 1) + "|")
        shadows_catch_all = True
        for name, keys in faults.items():
            cells = [self.caught(2, GRADIENTS, keys, 10 * count, *overrides) for overrides in guards.values()]
            print(f"| {name} | " + " | ".join(f"{100 * a / b:.0f}%" for a, b in cells) + " |", flush=True)
            shadows_catch_all &= cells[-1][0] == cells[-1][1]
        return shadows_catch_all


def name_of(finding: Json) -> str | None:
    device: str | None = finding["device"]
    return device and device.split("/")[-1]


def accused(result: Json) -> set[str]:
    return {name for incident in result["incidents"] if (name := name_of(incident))}


def complain(fault: Json, ranks: int, problem: str) -> None:
    print(f"FAILED on {ranks} ranks  {json.dumps(fault)}  {problem}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drills", nargs="+", choices=["shadowed", "pairs", "exact", "evicted", "calm", "table"])
    parser.add_argument("--config", type=Path, default=ROOT / "configs/drill.yaml", help="an fp32 recipe of 2+ layers")
    parser.add_argument("--text", type=Path, help="what calm trains on (default: lines of arithmetic)")
    parser.add_argument("--lockstep", type=Path, default=ROOT / "build/release/lockstep")
    parser.add_argument("--count", type=int, help="runs, or for calm steps (default: the full drill)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="may be repeated")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        drills = Drills(
            Bench(arguments.lockstep, arguments.config, Path(folder)), arguments.seed, arguments.text, arguments.set
        )
        for name in arguments.drills:
            print(f"== {name}", flush=True)
            drill: Callable[..., bool] = getattr(drills, name)
            passed &= drill(arguments.count) if arguments.count else drill()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
