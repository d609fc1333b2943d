"""The fleet's history: one name for a machine, many writers, quarantines, what a device touched, and wear."""

import json
import os
import shlex
import socket
import subprocess
import time
from pathlib import Path

import pytest

from browser import needs_browser, opened
from harness import ROOT, bad_disk, command, lockstep, once, spoil, tiny

HOST = socket.gethostname()
FLEET = {"LOCKSTEP_FLEET": "fleet"}
NVML = {"LD_LIBRARY_PATH": str(ROOT / "build/release/tests/nvml")}
WEAR_DRILL = ROOT / "build/release/tests/wear_drill"


def fleet(*arguments, **options):
    return lockstep("fleet", *arguments, env=FLEET, **options)


def quarantine(*arguments, **options):
    return lockstep("quarantine", *arguments, env=FLEET, **options)


def remember(*events):
    Path("fleet").mkdir(exist_ok=True)
    with open("fleet/devices.jsonl", "a") as file:
        file.writelines(
            json.dumps({"event": kind, "device": device, "unix_time": int(time.time())} | more) + "\n"
            for kind, device, more in events
        )


def test_a_machine_has_one_name_and_two_machines_keep_two():
    remember(*(("scan", f"{host}/cpu0", {}) for host in ("node7.cluster.example", "n1.a.example", "n1.b.example")))
    quarantine("add", "NODE7/cpu0")
    quarantine("add", "n1.a.example/cpu0")
    hosts = fleet()["hosts"]
    assert (hosts["bad"], hosts["good"]) == (["n1.a.example", "node7"], ["n1.b.example"])
    assert [name.lower()[:5] for name in quarantine("lift", "node7.cluster.example/cpu0")["lifted"]] == ["node7"]
    assert fleet()["hosts"]["good"] == ["n1.b.example", "node7"]


def test_only_names_that_slurm_has_are_listed():
    remember(
        ("fault", "host-b.example/gpu0", {}),
        ("suspicion", "10.0.0.1", {"source": "sentinel", "reason": "x"}),
        ("fault", "login/cpu0", {}),
    )
    Path("fleet/nodes").write_text("# sinfo -Nho '%N %n %o'\ngpu[01-02] host-a,host-b 10.0.0.[1-2]\r\n")
    done = fleet("--hosts", "bad", as_json=False)
    assert done.out == "gpu01,gpu02\n" and "'login' in no list" in done.err
    assert fleet("--nodes", "gpu[02-03]")["hosts"] == {"bad": ["gpu02"], "good": [], "overdue": ["gpu02", "gpu03"]}
    assert quarantine("add", "gpu[01-02]/gpu1")["quarantined"] == ["host-a/gpu1", "host-b/gpu1"]
    for wrong in ("gpu[2-1]", "gpu[1", "n[1-99999999]", "a;b"):
        assert wrong in fleet("--nodes", wrong, code=2).err


def test_slurms_name_for_a_host_is_learnt_from_a_job_on_it():
    lockstep("quarantine", "add", "cpu0", env=FLEET | {"SLURMD_NODENAME": "rack3-n2"})
    assert fleet()["hosts"]["bad"] == ["rack3-n2"]
    assert "quarantines every device" in tiny("run", env=FLEET, code=10).err
    quarantine("lift", "rack3-n2/cpu0")
    assert "leaves no device" in tiny("run", "--exclude", f"x[1-2],{HOST}", code=2).err


def test_no_line_is_lost_without_locks_or_after_a_writer_died():
    env = os.environ | FLEET | bad_disk("fail flock devices.jsonl")
    jobs = [
        subprocess.Popen(command("quarantine", "add", f"node{n:02}/gpu0"), env=env, stdout=subprocess.DEVNULL)
        for n in range(16)
    ]
    assert [job.wait() for job in jobs] == [0] * 16
    Path("fleet/devices.jsonl.lock").touch()
    with open("fleet/devices.jsonl", "a") as file:
        file.write('{"event": "qua')
    quarantine("add", "node16/gpu0")
    assert (
        fleet()["hosts"]["bad"] == [f"node{n:02}" for n in range(17)] and not Path("fleet/devices.jsonl.lock").exists()
    )


def test_a_node_is_good_only_once_all_its_gpus_have_passed_and_a_gpu_that_was_taken_out_no_longer_counts():
    def gpu(number, slot):
        return {"hardware": f"GPU-{number}", "pci_address": f"0000:0{slot}:00.0"}

    remember(("seen", "node7", {"gpus": 2}), ("scan", "node7/gpu0", gpu(0, 0)))
    assert fleet()["hosts"] == {"bad": [], "good": [], "overdue": ["node7"]}
    remember(("scan", "node7/gpu1", gpu(1, 1)), ("quarantine", "node7/gpu1", gpu(1, 1)))
    assert fleet()["hosts"]["bad"] == ["node7"]
    remember(("scan", "node7/gpu1", gpu(2, 1)))
    done = fleet()
    assert done["hosts"] == {"bad": [], "good": ["node7"], "overdue": []}
    assert [(entry["hardware"], entry["status"], entry["removed"]) for entry in done["ranking"]] == [
        ("GPU-1", "quarantined", True)
    ]


def test_a_scan_of_the_cpu_does_not_pass_a_node_with_gpus():
    Path("sys").mkdir()
    env = FLEET | NVML | {"NVML_NODE": "sound forbidden"}
    assert "2 of the 2 GPUs" in lockstep("scan", "--duration", "0s", "--sysfs", "sys", env=env, as_json=False).out
    assert fleet()["hosts"]["good"] == []
    [row] = Path(f"fleet/measurements/{HOST.split('.')[0].lower()}.tsv").read_text().splitlines()[1:]
    assert float(row.split("\t")[5]) > 0 and row.split("\t")[6] == "0"


def test_a_launch_that_is_not_bound_says_that_it_may_use_a_quarantined_core():
    quarantine("add", f"{HOST}/cores:{min(os.sched_getaffinity(0))}")
    for done in (
        tiny("run", env=FLEET, code=None),
        lockstep("sample", ROOT / "tests/fixtures/v1/healed", "--length", 1, env=FLEET),
    ):
        assert "cores:" in done.err and "quarantined" in done.err


def log_of(*lines):
    Path("x.log").write_text("".join(f"2025-01-{day:02}T10:00:00Z node7 kernel: {text}\n" for day, text in lines))
    return lockstep("sentinel", "x.log", env=FLEET, code=None)


def in_slot(letter):
    return {"hardware": f"GPU-{letter * 8}", "pci_address": "0000:3b:00.0"}


def named(letter):
    return f"NVRM: GPU at PCI:0000:3b:00: GPU-{letter * 8}"


LOST, STUCK = (f"NVRM: Xid (PCI:0000:3b:00): {number}, pid=1, name=x, words" for number in (79, 119))


def test_an_old_log_moves_no_gpu_that_has_been_scanned_since():
    for device, letter in (("node7/gpu0", "c"), ("node8/gpu0", "a")):
        remember(("scan", device, in_slot(letter)), ("quarantine", device, in_slot(letter)))
    log_of((1, named("a")), (2, LOST), (5, "Linux version 6.8"), (9, named("b")))
    assert fleet()["hosts"]["bad"] == ["node7", "node8"]


@pytest.mark.parametrize("is_read_first", [False, True])
def test_a_gpu_that_a_scan_shows_replaced_leaves_its_host_good(is_read_first):
    steps = [lambda: remember(("scan", "node7/gpu0", in_slot("b"))), lambda: log_of((1, named("a")), (2, LOST))]
    for step in steps[:: -1 if is_read_first else 1]:
        step()
    assert (fleet()["hosts"]["good"], fleet()["hosts"]["bad"]) == (["node7"], [])


def test_a_warning_makes_a_host_neither_good_nor_bad():
    log_of((1, named("a")), (2, STUCK))
    remember(("quarantine", "node7/gpu0", in_slot("a") | {"drill": True}))
    log_of((1, named("a")), (3, STUCK))
    hosts = fleet()["hosts"]
    assert (hosts["good"], hosts["bad"], hosts["overdue"]) == ([], [], ["node7"])


def test_a_conviction_lists_what_else_the_device_computed_since_it_passed():
    tiny("before", ranks=2, env=FLEET)
    os.utime("before/ledger", (1e9, 1e9))
    remember(("scan", f"{HOST}/cpu1", {"unix_time": int(time.time()) + 2}))
    time.sleep(2)
    tiny("it's other", "--until", 2, ranks=2, env=FLEET)
    tiny("it's other", "--exclude", "cpu1", ranks=2, env=FLEET)
    tiny("checked", "guard.shadow=1", ranks=2, env=FLEET)
    tiny("alone", "--exclude", "cpu1", ranks=2, env=FLEET)
    spoil("run", "train.steps=6", ranks=2, faults=[once("cpu1", 5)], env=FLEET)
    [touched] = lockstep("triage", "run", env=FLEET, code=10)["touched"]
    runs = {Path(run["run"]).name: run for run in touched["runs"]}
    assert sorted(runs) == ["checked", "it's other", "run"] and runs["checked"]["command"] is None
    assert runs["it's other"]["steps"] == [[1, 2]]
    assert (
        "steps 1-2"
        in subprocess.run(
            shlex.split(runs["it's other"]["command"]), cwd="/", capture_output=True, text=True, check=True
        ).stdout
    )
    # A fault that comes and goes may pass a scan afterwards.
    remember(("scan", f"{HOST}/cpu1", {"unix_time": int(time.time()) + 99}))
    assert fleet("--touched", "cpu1")["touched"] == [touched]
    assert "does not clear it" in fleet("--touched", "mistyped/cpu1", as_json=False).out


def test_telemetry_is_kept_once_while_nothing_moves():
    Path("sys").mkdir()
    for _ in range(3):
        lockstep("telemetry", "--sysfs", "sys", env=FLEET | NVML | {"NVML_NODE": "sound idle"})
    [table] = Path("fleet/measurements").iterdir()
    header, *rows = (line.split("\t") for line in table.read_text().splitlines())
    busy, idle = (dict(zip(header, row, strict=True)) for row in rows)
    assert (busy["corrected_errors"], busy["celsius"], busy["clock_mhz"], idle["celsius"]) == ("3", "55", "1980", "")


def test_wear_is_flagged_in_time_and_sound_devices_are_spared():
    year = json.loads(subprocess.run([WEAR_DRILL, "10000", "1", "11"], capture_output=True, check=True).stdout)
    assert year["flagged_in_time"] >= 0.8 * year["wearing"] > 100 and year["flagged_wrongly"] <= 0.01 * year["sound"]


def measure(name, errors, model="H100"):
    """A reading a day, up to today, of the counter of corrected errors."""
    Path("fleet/measurements").mkdir(parents=True, exist_ok=True)
    with open("fleet/measurements/all.tsv", "a") as file:
        for day in range(len(errors)):
            print(
                int(time.time()) - (len(errors) - 1 - day) * 86400,
                name,
                "",
                model,
                "1.0",
                "",
                "",
                sum(errors[: day + 1]),
                sep="\t",
                file=file,
            )


def test_trends_name_what_worsens_or_stands_out_and_convict_nobody():
    for number in range(30):
        measure(f"n{number}/gpu0", [number % 3] * 60)
        measure(f"m{number}/gpu0", [300] * 60, model="Noisy")
    measure("burst/gpu0", [0] * 56 + [9000] * 3 + [0])
    measure("worse/gpu0", [0] * 45 + [30] * 15)
    measure("odd/gpu0", [300] * 60)
    done = fleet("--trends", "--budget", "2.5h")
    assert {t["device"]: t["signs"][0]["kind"] for t in done["trends"]} == {
        "worse/gpu0": "worsening",
        "odd/gpu0": "outlier",
    }
    assert (done["hosts"]["watch"], done["hosts"]["bad"], done["ranking"]) == (["odd", "worse"], [], [])
    assert [scan["seconds"] for scan in done["scan_next"]] == [3600, 3600, 600, 600, 600]
    assert {scan["host"] for scan in done["scan_next"][:2]} == {"odd", "worse"}


@needs_browser
def test_the_page_keeps_hostile_names_as_text():
    hostile = "<img src=x onerror=alert(1)>\"'"
    remember(("fault", f"{hostile}/gpu0", {"reason": "</td><script>document.title='x'</script>", "run": hostile}))
    measure(f"{hostile}/gpu0", [0] * 45 + [90] * 15, model="<b>")
    assert fleet("--report", "fleet.html")["hosts"]["bad"] == []
    seen = opened("fleet.html")
    assert hostile in seen["text"] and "<script>" in seen["text"] and "<b>, firmware" in seen["text"]
    assert "<img" not in Path("fleet.html").read_text() and "corrected a day" in seen["text"]


@pytest.mark.parametrize(("code", "strict", "drains"), [(0, "", 0), (10, "", 1), (12, "", 0), (1, "", 0), (12, "1", 1)])
def test_the_prolog_scans_the_jobs_gpus_and_drains_only_for_a_fault(code, strict, drains):
    Path("bin").mkdir()
    programs = {
        "nvidia-smi": 'echo "GPU-aa$2"',
        "lockstep": f'echo "$CUDA_VISIBLE_DEVICES $LOCKSTEP_FLEET $*"; exit {code}',
        "logger": "",
    }
    for name, body in programs.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{body}\n")
        Path("bin", name).chmod(0o755)
    Path("settings").write_text(
        f"PATH={Path('bin').resolve()}:$PATH\nLOCKSTEP_FLEET=/f\nLOCKSTEP_PROLOG_STRICT={strict}\n"
    )

    def prolog(**env):
        return subprocess.run(
            [ROOT / "tools/slurm/prolog.sh"],
            env=env | {"LOCKSTEP_DEFAULTS": "./settings"},
            capture_output=True,
            text=True,
        )

    done = prolog(SLURM_JOB_GPUS="1,3", CUDA_VISIBLE_DEVICES="1,3")
    assert done.returncode == drains
    assert sorted(done.stdout.splitlines()) == [f"GPU-aa{n} /f scan --device GPU-aa{n} --duration 5s" for n in (1, 3)]
    assert (prolog().returncode, prolog().stdout) == (0, "")
