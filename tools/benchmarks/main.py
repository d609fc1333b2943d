"""Lockstep's benchmarks. Each runs its programs in turn, and prints medians of the rounds with their ranges.

torch      training beside PyTorch at its best, and beside the machine's FMA peak
sharded    the same with train.shard_ranks, beside PyTorch's FSDP2 over gloo
options    what the guards, checkpoints, sharding, the roll call, bf16 and Llama cost
kernels    the matrix products of a config's step beside OpenBLAS, which has only FP32
growth     the commands that read or plan a run, at ten times the steps, ranks and checkpoints
long       a short triage and a resume in runs of 10,000 and 1,000,000 steps
recording  what recording costs a PyTorch job, and what replaying it costs
infer      lockstep infer beside transformers' generate; it takes models, and not configs
guards     what infer's default guards cost, and each that --set names
fleet      sentinel on a large log, and fleet on a year's history of 10,000 GPUs

tools/bench gpu-estimate CONFIG [KEY=VALUE ...] counts a step on the emulator, and estimates its time on an H100.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import fleet
import growth
import inference
from timing import KERNEL_BENCH, LOCKSTEP, ROOT, Command, Sample, flops_per_token, row, run, spread, train

# A way of running PyTorch that is this much slower than the best in the first round is left out of the others.
HOPELESS = 0.85
OPTIONS = {
    "defaults": [],
    "unguarded": ["guard.shadow=0", "guard.statistics=false", "guard.probe=0"],
    "no statistics": ["guard.statistics=false"],
    "shadow 1": ["guard.shadow=1"],
    "all products checksummed": ["guard.abft.ops=*"],
    "checkpoint every step": ["checkpoint.every=1", "checkpoint.stall=1"],
    "sharded": ["optimizer.shard=true"],
    "bf16": ["train.precision=bf16"],
    "llama": ["model.family=llama"],
    "no roll call": [],
}
VARIABLES = {"no roll call": ["LOCKSTEP_ROLL_CALL=off"]}


def peak_flops(cores: int) -> float:
    return float(run([KERNEL_BENCH, "peak", cores]).result["gflops"]) * 1e9


def torch_commands(config: Path, python: str, cores: int, steps: int, sharded: bool) -> dict[str, Command]:
    peer: Command = [python, Path(__file__).with_name("torch_peer.py"), config, "--steps", steps]
    if sharded:
        return {f"PyTorch, FSDP2 of {cores}": [*peer, "--processes", cores, "--fsdp"]}
    return {
        "PyTorch, eager": [*peer, "--threads", cores],
        "PyTorch, compiled": [*peer, "--threads", cores, "--compile"],
        f"PyTorch, DDP of {cores}": [*peer, "--processes", cores],
    }


def versus_torch(config: Path, arguments: argparse.Namespace) -> None:
    cores = arguments.cores
    ours = {
        f"Lockstep, {cores} threads": train(config, *arguments.set, threads=cores),
        f"Lockstep, {cores} ranks": train(config, *arguments.set, ranks=cores),
    }
    sharded = arguments.benchmark == "sharded"
    if sharded:
        ours = {f"Lockstep, {cores} shards": train(config, *arguments.set, f"train.shard_ranks={cores}", ranks=cores)}
    theirs: dict[str, Command] = {}
    rounds: list[dict[str, Sample]] = []
    peaks = []
    for number in range(arguments.rounds):
        before = peak_flops(cores)
        rounds.append({name: run(command) for name, command in ours.items()})
        peaks.append((before + peak_flops(cores)) / 2)
        if number == 0:
            steps = next(iter(rounds[0].values())).result["step"] - 2
            theirs = torch_commands(config, arguments.python, cores, max(2, min(steps, 8), steps // 3), sharded)
        rounds[-1] |= {name: run(command) for name, command in theirs.items()}
        best = max(rounds[-1][name].speed for name in theirs)
        theirs = {name: theirs[name] for name in theirs if rounds[-1][name].speed >= HOPELESS * best}

    bests = [max(sample.speed for name, sample in each.items() if name not in ours) for each in rounds]
    flops = flops_per_token(config, *arguments.set)
    print(f"{config.name}: {flops / 1e6:.1f} MFLOP a token; FMA peak {spread((p / 1e9 for p in peaks), 0)} GFLOP/s")
    row("", "Tokens/s", "Against the best PyTorch", "% of peak", "GiB a process")
    for name in rounds[0]:
        seen = [(each[name], best, peak) for each, best, peak in zip(rounds, bests, peaks, strict=True) if name in each]
        row(
            name,
            spread((sample.speed for sample, _, _ in seen), 0),
            spread(sample.speed / best for sample, best, _ in seen),
            spread((100 * sample.speed * flops / peak for sample, _, peak in seen), 0),
            f"{max(sample.peak_mib for sample, _, _ in seen) / 1024:.2f}",
        )


def options(config: Path, arguments: argparse.Namespace) -> None:
    chosen = {name: [*arguments.set, *OPTIONS[name]] for name in ["defaults", *(arguments.only or OPTIONS)]}
    shape = {"ranks": arguments.cores} if arguments.ranks else {"threads": arguments.cores}
    commands: dict[str, Command] = {
        name: ["env", *VARIABLES.get(name, []), *train(config, *keys, **shape)] for name, keys in chosen.items()
    }
    rates: list[dict[str, float]] = []
    for number in range(arguments.rounds):
        turn = list(chosen)[:: -1 if number % 2 else 1]
        rates.append({name: run(commands[name]).speed for name in turn})
    flops = {name: flops_per_token(config, *overrides) for name, overrides in chosen.items()}
    row(config.name, "Tokens/s", "FLOP rate against the defaults")
    for name in chosen:
        ratios = (each[name] * flops[name] / (each["defaults"] * flops["defaults"]) for each in rates)
        row(name, spread((each[name] for each in rates), 0), spread(ratios, 3))


def recording(config: Path, arguments: argparse.Namespace) -> None:
    steps, job = 2 + 4 * arguments.rounds, Path(__file__).with_name("recorded_job.py")
    # Without a port, torchrun would meet at the host's name.
    loopback = ["--master-addr", "127.0.0.1", "--master-port", "29612"]
    torchrun: Command = ["-m", "torch.distributed.run", *loopback, "--nproc-per-node"]
    python: Command = [f"PYTHONPATH={ROOT}/build/release/python", "GLOO_SOCKET_IFNAME=lo", arguments.python]
    row(
        config.name,
        "Seconds a step",
        "Recorded, against not",
        "Replayed step, against recorded",
        "Start of a triage, s",
    )
    for name, launcher in {"One process": [], f"DDP of {arguments.cores}": [*torchrun, arguments.cores]}.items():
        with tempfile.TemporaryDirectory() as folder:
            pairs = run(["env", "-C", folder, *python, *launcher, job, config, steps, "run"]).result["seconds"]
            triage: Command = [LOCKSTEP, "triage", f"{folder}/run", "--yes", "--json", "--steps"]
            one, five = (run([*triage, f"1:{last}"]).seconds for last in (1, 5))
        seconds, ratios = [recorded for _, recorded in pairs], [recorded / plain for plain, recorded in pairs]
        each = (five - one) / 4
        row(name, spread(seconds), spread(ratios, 3), f"{each / statistics.median(seconds):.2f}", f"{one - each:.0f}")


def kernels(config: Path, arguments: argparse.Namespace) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    # Its idle threads would otherwise go on spinning through our turn.
    environment |= {"OPENBLAS_THREAD_TIMEOUT": "22", "KMP_BLOCKTIME": "2", "GOMP_SPINCOUNT": "100000"}
    command = [KERNEL_BENCH, "products", arguments.cores, arguments.openblas, config, *arguments.set]
    subprocess.run(list(map(str, command)), env=environment, check=True)


def main() -> None:
    parser = argparse.ArgumentParser("tools/bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    benchmarks = {"torch": versus_torch, "sharded": versus_torch, "options": options, "kernels": kernels}
    of_models = {"infer": inference.versus_generate, "guards": inference.guard_costs}
    benchmarks |= {"recording": recording, **of_models}
    of_runs = {"growth": growth.measure, "long": growth.measure_long, "fleet": fleet.measure}
    parser.add_argument("benchmark", nargs="?", default="torch", choices=[*benchmarks, *of_runs])
    parser.add_argument("configs", nargs="*", type=Path, default=[ROOT / "configs/bench-10m.yaml"])
    parser.add_argument("--python", default=os.environ.get("LOCKSTEP_TORCH_PYTHON", sys.executable), help="has PyTorch")
    parser.add_argument("--openblas", default="libopenblas.so.0", help="the library to load")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=64, help="for guards")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for Lockstep; may be repeated")
    parser.add_argument("--only", action="append", choices=list(OPTIONS), help="of the options; may be repeated")
    parser.add_argument("--ranks", action="store_true", help="time the options on ranks, and not on threads")
    arguments = parser.parse_args()
    try:
        if arguments.benchmark in of_runs:
            return of_runs[arguments.benchmark]()
        for config in arguments.configs:
            benchmarks[arguments.benchmark](config if arguments.benchmark in of_models else config.resolve(), arguments)
    except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
