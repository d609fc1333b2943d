"""How the commands that read a run grow with it. The model is tiny, so that the run's size is what shows."""

import tempfile
from pathlib import Path

from timing import LOCKSTEP, ROOT, Command, row, run, train

CONFIG = ROOT / "configs/drill.yaml"
TINY = [
    "model.layers=1",
    "model.heads=1",
    "model.width=4",
    "model.context=2",
    "model.vocab=64",
    "train.microbatch_size=1",
]
STEADY = ["checkpoint.keep=all", "checkpoint.stall=1", "guard.statistics=false"]
# Steps, ranks and checkpoints.
PAIRS = {
    "steps": [(5_000, 1, 10), (50_000, 1, 10)],
    "ranks": [(500, 4, 10), (500, 40, 10)],
    "checkpoints": [(2_000, 1, 100), (2_000, 1, 1_000)],
}


def commands(folder: Path, steps: int, ranks: int, checkpoints: int) -> dict[str, Command]:
    sizes = [f"train.steps={steps}", f"train.microbatches={max(ranks, 4)}", f"checkpoint.every={steps // checkpoints}"]
    recipe = [*TINY, *STEADY, *sizes, "--out", folder]
    run(train(CONFIG, *recipe, ranks=ranks))
    triage: Command = [LOCKSTEP, "triage", folder, "--device", "cpu", "--threads", 1, "--json"]
    return {
        "start-up": train(CONFIG, *recipe),
        "inspect": [LOCKSTEP, "inspect", folder, "--json"],
        "diff": [LOCKSTEP, "diff", folder, folder, "--json"],
        "triage of step 1": [*triage, "--steps", 1],
        "triage of all": triage,
    }


def measure() -> None:
    for name, pair in PAIRS.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = (commands(Path(folder) / str(i), *sizes) for i, sizes in enumerate(pair))
            row(f"Ten times the {name}: {pair[0]} to {pair[1]}", "Seconds", "MiB")
            for command in small:
                a, b = (min((run(each[command]) for _ in range(2)), key=lambda s: s.seconds) for each in (small, large))
                row(command, f"{a.seconds:.2f} to {b.seconds:.2f}", f"{a.peak_mib:.0f} to {b.peak_mib:.0f}")
