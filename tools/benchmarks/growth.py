"""How the commands that read a run grow with it. The model is tiny, so that the run's size is what shows."""

import tempfile
from pathlib import Path

from timing import LOCKSTEP, ROOT, Command, Sample, row, run, train

CONFIG = ROOT / "configs/drill.yaml"
TINY = [
    "model.layers=1",
    "model.heads=1",
    "model.width=4",
    "model.context=2",
    "model.vocab=64",
    "train.microbatch_size=1",
]
STEADY = ["checkpoint.stall=1", "guard.statistics=false"]
# Steps, ranks and checkpoints.
PAIRS = {
    "steps": [(5_000, 1, 10), (50_000, 1, 10)],
    "ranks": [(500, 4, 10), (500, 40, 10)],
    "checkpoints": [(2_000, 1, 100), (2_000, 1, 1_000)],
}


def commands(folder: Path, steps: int, ranks: int, checkpoints: int) -> dict[str, Command]:
    sizes = [f"train.steps={steps}", f"train.microbatches={max(ranks, 4)}", f"checkpoint.every={steps // checkpoints}"]
    recipe = [*TINY, *STEADY, *sizes, "--out", folder]
    plan = train(CONFIG, *recipe, "--dry-run", f"checkpoint.keep={checkpoints // 2}")
    recipe.insert(0, "checkpoint.keep=all")
    run(train(CONFIG, *recipe, ranks=ranks))
    triage: Command = [LOCKSTEP, "triage", folder, "--device", "cpu", "--threads", 1, "--json"]
    return {
        "start-up": train(CONFIG, *recipe),
        "inspect": [LOCKSTEP, "inspect", folder, "--json"],
        "diff": [LOCKSTEP, "diff", folder, folder, "--json"],
        "triage of step 1": [*triage, "--steps", 1],
        "triage of all": triage,
        "dry run": plan,
        "rewind to step 1": [LOCKSTEP, "rewind", folder, 1, "--json"],
    }


def best_of(command: Command, times: int) -> Sample:
    return min((run(command) for _ in range(times)), key=lambda sample: sample.seconds)


def measure() -> None:
    for name, pair in PAIRS.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = (commands(Path(folder) / str(i), *sizes) for i, sizes in enumerate(pair))
            row(f"Ten times the {name}: {pair[0]} to {pair[1]}", "Seconds", "MiB")
            for command in small:
                a, b = (best_of(each[command], 1 if "rewind" in command else 2) for each in (small, large))
                row(command, f"{a.seconds:.2f} to {b.seconds:.2f}", f"{a.peak_mib:.0f} to {b.peak_mib:.0f}")


def measure_long() -> None:
    """With the default guards and retention."""
    row("Steps", "Ledger, MiB", "Index, KiB", "Triage: first", "midway", "last", "Resume")
    for steps in (10_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "run"
            sizes = [f"train.steps={steps}", "train.microbatches=2", "checkpoint.every=1000", "data.holdout=0"]
            training = train(CONFIG, *TINY, *sizes, "--out", folder)
            run(training)
            kept = sorted(int(path.stem.removeprefix("step-")) for path in folder.glob("checkpoints/*.h5"))
            triage: Command = [LOCKSTEP, "triage", folder, "--device", "cpu", "--threads", 1, "--json", "--steps"]
            places = kept[0], min(kept, key=lambda step: abs(step - steps // 2)), kept[-2]
            timed = [*([*triage, f"{step + 1}:{step + 2}"] for step in places), training]
            ledger, index = ((folder / name).stat().st_size for name in ("ledger", "ledger.index"))
            row(f"{steps:,}", ledger >> 20, index >> 10, *(f"{best_of(each, 9).seconds:.3f}" for each in timed))
