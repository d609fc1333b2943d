"""sentinel, on kernel logs and runs."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from harness import DRILL, LOCKSTEP, lockstep, once, train

FORMS = {
    "dmesg": "[ 4711.000001] {}",
    "dmesg -T": "[Fri Dec 25 10:00:00 2026] {}",
    "dmesg -x": "kern  :err   : [ 4711.000001] {}",
    "dmesg iso": "2026-12-25T10:00:00,123456+00:00 {}",
    "syslog": "Dec  5 10:00:00 node7 kernel: [ 4711.000001] {}\r",
    "iso": "2026-12-25T10:00:00+0000 node7 kernel: {}",
}


def segfault(program, core):
    place = f"ip 000055d0 sp 00007ffc error 4 in {program}[55d0+1000]"
    return f"{program}[{sum(program.encode())}]: segfault at 0 {place} likely on CPU {core} (core {core}, socket 0)"


def sentinel(messages, form="syslog", **options):
    lines = [
        FORMS[form].format(m) if form in FORMS else json.dumps({"MESSAGE": m, "_HOSTNAME": "node7"}) for m in messages
    ]
    Path("node7.log").write_bytes("\n".join(lines).encode() + b"\n\xff\x00junk\n")
    return lockstep("sentinel", "node7.log", **options)


def buggy(count=500):
    draw = random.Random(1)
    return [segfault("buggy", draw.randrange(64)) for _ in range(count)]


@pytest.mark.parametrize("form", [*FORMS, "journal"])
def test_a_core_on_which_unrelated_programs_crash_is_named(form):
    unrelated = [segfault(program, 17) for program in ("bash", "python3", "Web Content", "sshd")]
    done = sentinel([*buggy(), *unrelated, segfault("vim", 3)], form, code=10)
    assert [(f["device"], f["rank"], f["step"]) for f in done["findings"]] == [("node7/cores:17", None, None)]


def test_one_buggy_program_accuses_nobody_however_it_is_placed():
    assert sentinel(buggy())["findings"] == []
    assert sentinel([segfault("pinned", 5)] * 900 + [segfault("other", 5)])["findings"] == []
    assert (
        sentinel([f"NVRM: Xid (PCI:0000:9b:00): 13, pid={i}, name=python, Graphics Exception" for i in range(99)])[
            "findings"
        ]
        == []
    )


def test_the_threads_of_one_program_and_one_bug_in_a_library_count_once():
    names = ["python", "pt_main_thread", "pt_autograd_0", "pt_data_worker", "pt_nccl_watchdg"]
    assert (
        sentinel([f"NVRM: Xid (PCI:0000:3b:00): 31, pid=42, name={name}, MMU Fault" for name in names])["findings"]
        == []
    )
    assert sentinel([segfault(name, 3).replace(f"in {name}", "in libbug.so") for name in names])["findings"] == []


def test_programs_that_crash_at_random_accuse_nobody():
    draw = random.Random(2)
    assert sentinel([segfault(f"job{draw.randrange(200)}", draw.randrange(32)) for _ in range(600)])["findings"] == []


def test_what_the_hardware_reports_is_ranked_by_how_grave_it_is():
    done = sentinel(
        [
            "NVRM: GPU at PCI:0000:9B:00: GPU-5c1e0000-0000-0000-0000-000000000000",
            "NVRM: Xid (PCI:0000:9b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
            "NVRM: Xid (PCI:0000:1a:00): 119, Timeout waiting for RPC from GSP",
            "mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 3: be00000000800400",
            "mce: [Hardware Error]: CPU 4: Machine Check: 0 Bank 7: 8c00004000010090",
            "traps: a[1] general protection fault ip:7f sp:7f error:0 in libc.so.6[7f+1000]",
        ],
        env={"LOCKSTEP_FLEET": "fleet"},
        code=10,
    )
    assert {(f["hardware"][:13], f["site"]) for f in done["findings"]} == {
        ("GPU-5c1e0000-", "transport"),
        ("node7/cores:3", "compute"),
    }
    assert {entry["device"] for entry in done["ranking"][2:]} == {"node7/0000:1a:00.0", "node7/memory"}
    assert lockstep("quarantine", "list", env={"LOCKSTEP_FLEET": "fleet"})["quarantined"] == []
    assert lockstep("fleet", env={"LOCKSTEP_FLEET": "fleet"})["hosts"]["bad"] == ["node7"]
    assert len(lockstep("fleet", env={"LOCKSTEP_FLEET": "fleet"})["ranking"]) == 4


def test_a_program_cannot_speak_for_the_kernel_and_no_log_is_not_clean():
    Path("a.log").write_text("Dec  5 10:00:00 node7 joker[1]: NVRM: Xid (PCI:0000:9b:00): 79, ha\n")
    assert lockstep("sentinel", "a.log", code=12)["findings"] == []
    Path("empty.log").touch()
    assert lockstep("sentinel", "empty.log", code=12)["verdict"] == "inconclusive"
    assert "nowhere.log" in lockstep("sentinel", "nowhere.log", code=2).err


def test_the_incidents_of_a_run_count():
    train("run", ranks=3, faults=[once("cpu1", 5, "reduce/all/send")])
    done = lockstep("sentinel", "run", code=10)
    assert done.culprits() == [("cpu1", None, "transport")] and done["drill"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.alone
def test_a_device_that_is_always_slow_is_named():
    words = [
        str(word) for word in (LOCKSTEP, "train", DRILL, "train.steps=40", "--out", "run", "--threads", 1, "--kernels")
    ]
    subprocess.run(
        ["mpirun", "-np", "2", *words, "auto", ":", "-np", "1", *words, "reference"], check=True, capture_output=True
    )
    assert lockstep("inspect", "run").culprits("stragglers") == [("cpu2", 40, "compute")]
    assert "longer for a microbatch" in lockstep("sentinel", "run")["ranking"][0]["evidence"]
