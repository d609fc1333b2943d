"""Kernel logs as operators collect them, and what drivers print in them. Hosts, times and addresses are made up."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import LOCKSTEP, lockstep

XID = "NVRM: Xid (PCI:0000:3b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."
HARMLESS = "eth0: renamed from veth12"
FLEET = {"LOCKSTEP_FLEET": "fleet"}
UNNAMED = [
    "{}",
    "[  412.200000] {}",
    "[  412.200000][ T1234] {}",
    "[  412.200000 <    0.100000>] {}",
    "[<    0.100000>] {}",
    "[Tue Mar  3 11:02:17 2026] {}",
    "[Di Mär  3 11:02:17 2026] {}",
    "[Mar 3 11:02] {}",
    "[  +0.000123] {}",
    "\x1b[32m[  412.200000] \x1b[0m\x1b[33m{}\x1b[0m",
    "<4>[  412.200000] {}",
    "kern  :warn  : [  412.200000] {}",
    "2026-03-03T11:02:17,123456+00:00 {}",
    "4,1234,412200000,-;{}\n SUBSYSTEM=pci",
    '{{\n "dmesg": [\n  {{\n   "pri": 4,\n   "time":  412.200000,\n   "msg": "{}"\n  }}\n ]\n}}',
    '{{"dmesg": [{{"pri": 4, "time": 412.2, "msg": "{}"}}]}}',
    "Mar  3 11:02:17 kernel: {}",
    "Mar  3 11:02:17 localhost kernel: {}",
    "Tue 2026-03-03 11:02:17 CEST kernel: {}",
    "Tue Mar  3 11:02:17 2026 kern.warn kernel: [  412.200000] {}",
    "17:[  412.200000] {}",
]
NAMED = [
    "Mar  3 11:02:17 node7 kernel: {}",
    "Mar 03 11:02:17.123456 node7.cluster.example kernel: [  412.200000] {}",
    "Mar\u00a0 3\u00a011:02:17\u00a0node7\u00a0kernel:\u00a0{}",
    "mars 03 11:02:17 node7 kernel: {}",
    "Mar  3 11:02:17 node7 kern.warn kernel: [  412.200000] {}",
    "Mar  3 11:02:17 node7 kernel[0]: {}",
    "<4>Mar  3 11:02:17 node7 kernel: {}",
    "Mar  3 11:02:17 node7 kernel: message repeated 3 times: [ {}]",
    "2026-03-03T11:02:17.123456+01:00 node7 kernel: {}",
    "2026-03-03 11:02:17 node7 kernel: {}",
    "Tue 2026-03-03 11:02:17 UTC node7 kernel: {}",
    "[  412.200000] node7 kernel: {}",
    "1772535737.123456 node7 kernel: {}",
    "<4>1 2026-03-03T11:02:17.123456+00:00 node7 kernel - - - [  412.200000] {}",
    '<4>1 2026-03-03T11:02:17Z node7 kernel - - [meta sequenceId="1"] {}',
    '{{"_HOSTNAME": "node7", "_TRANSPORT": "kernel", "MESSAGE": "{}"}}',
    '{{\n\t"_HOSTNAME" : "node7",\n\t"MESSAGE" : "{}",\n\t"_TRANSPORT" : "kernel"\n}}',
    "__CURSOR=s=1\nMESSAGE={}\n_TRANSPORT=kernel\n_HOSTNAME=node7\n",
    "Tue 2026-03-03 11:02:17.123456 UTC [s=1;i=2]\n    _HOSTNAME=node7\n    MESSAGE={}\n"
    "Tue 2026-03-03 11:02:18.123456 UTC [s=1;i=3]\n    _HOSTNAME=node8\n    _TRANSPORT=syslog\n    MESSAGE=hello",
    "Mar  3 11:02:17 node7 kernel: a first line\n                              {}",
    "node7: [  412.200000] {}",
    "node7: kern  :warn  : [Tue Mar  3 11:02:17 2026] {}",
    "node7\t[  412.200000] {}",
    "kern.log.1:Mar  3 11:02:17 node7 kernel: {}",
    "----------------\nnode7\n----------------\n[  412.200000] {}",
    "[1] 11:02:17 [SUCCESS] root@node7\n[  412.200000] {}",
    "node7 | CHANGED | rc=0 >>\n[  412.200000] {}",
]


def sentinel(text, *arguments, **options):
    Path("x.log").write_bytes(text if isinstance(text, bytes) else text.encode())
    return lockstep("sentinel", "x.log", *arguments, **options)


def syslog(*messages):
    return "".join(f"Mar  3 11:02:17 node7 kernel: {message}\n" for message in messages)


def bad_hosts():
    return lockstep("fleet", env=FLEET)["hosts"]["bad"]


@pytest.mark.parametrize("form", UNNAMED + NAMED)
def test_every_framing_gives_the_same_device(form):
    sentinel(form.format(XID), "--host", "node7" if form in UNNAMED else "other", env=FLEET, code=10)
    [entry] = lockstep("fleet", env=FLEET)["ranking"]
    assert (bad_hosts(), entry["pci_address"]) == (["node7"], "0000:3b:00.0")
    # With no stamp, nothing shows that a harmless line is the kernel's.
    sentinel(form.format(HARMLESS), code=12 if form == "{}" else 0)


@pytest.mark.parametrize(
    ("end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\0" * 9, "latin-1")]
)
def test_line_ends_and_encodings_change_nothing(end, encoding):
    text = syslog(HARMLESS + " é", XID).replace("\n", end)
    done = sentinel(text.encode(encoding), code=10)
    assert (done["lines"], done["findings"][0]["device"]) == (2, "node7/0000:3b:00.0")


GOOD = syslog(HARMLESS)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[2026-03-03T11:02:17.120] launch task StepId=41.0\n", "no line of the kernel's"),
        ("[    12.345] X.Org X Server 1.21\n", "no line of the kernel's"),
        (GOOD + "some other program's words\n" * 3, "3 lines of no known form; the first is line 2"),
        (GOOD + f"kernel said {XID}\n", "not the kernel's"),
        (f"[  1.000000] {HARMLESS}\n[  1.000000] node7 joker[1]: {XID}\n", "not the kernel's"),
        (GOOD + f"12,1,2,-;{XID}\n", "not the kernel's"),
        (GOOD + syslog("NVRM: Xid (PCI:0000:3b"), "how grave"),
        (syslog("NVRM: Xid (PCI:0000:3b:00): 999, something new"), "Xid 999"),
        ('{\n "dmesg": [\n  {\n   "msg": "a"\n  },{\n   "pri": 4,\n', "in the middle of its JSON"),
        (GOOD + "Mar  3 11:02:18 node7 systemd-journald[9]: Missed 41 kernel messages\n", "messages were lost"),
        (f"node7: [  1.000000] {HARMLESS}\npdsh@head: node8: ssh exited with exit code 255\n", "could not be fetched"),
        (f"node7: [  1.000000] {HARMLESS}\nnode8: dmesg: read kernel buffer failed\n", "no kernel's line from node8"),
        (f"[1] 11:02:17 [SUCCESS] n7\n[  1.000000] {HARMLESS}\n[2] 11:02:17 [FAILURE] n8 Timed out\n", "from n8"),
    ],
)
def test_a_log_that_was_not_understood_or_not_whole_is_inconclusive(text, reason):
    assert reason in " ".join(sentinel(text, code=12)["reasons"])


def firmware(severity, section, *more):
    lines = [f"event severity: {severity}", f" Error 0, type: {severity}", f"  section_type: {section}", *more]
    return [f"{{2}}[Hardware Error]: {line}" for line in lines]


GPU, PORT = "node7/0000:3b:00.0", "0000:3a:01.0"
FAILURES = [
    (GPU, ["NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus."]),
    (
        GPU,
        [
            "NVRM: The NVIDIA GPU 0000:3b:00.0",
            "NVRM: (PCI ID: 10de:2330) installed in this system has",
            "NVRM: fallen off the bus and is",
        ],
    ),
    (GPU, ["NVRM: The NVIDIA GPU 0000:3b:00.0#012NVRM: installed in this system has#012NVRM: fallen off the bus"]),
    (GPU, ["NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, pid=7, Contained: CE User Channel"]),
    (GPU, ["NVRM: Xid (0000:3b:00): 149, NETIR_LINK_EVT Fatal XC0 i0 Link 08"]),
    (GPU, ["nvidia-nvswitch1: SXid (PCI:0000:3b:00.0): 20034, Fatal, Link 30 LTSSM Fault Up"]),
    (GPU, [f"pcieport {PORT}: AER: Uncorrected (Fatal) error received: 0000:3b:00.0"]),
    (GPU, ["nvidia 0000:3b:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer"]),
    (GPU, firmware("fatal", "PCIe error", "  device_id: 0000:3b:00.0")),
    (GPU, ["mlx5_core 0000:3b:00.0: poll_health:825:(pid 0): Fatal error 3 detected"]),
    (GPU, ["amdgpu 0000:3b:00.0: amdgpu: 2 uncorrectable hardware errors detected in umc block"]),
    ("node7/memory", ["EDAC MC2: 1 UE memory read error on CPU_SrcID#1_MC#0_Chan#1_DIMM#0 (channel:1 slot:0)"]),
    ("node7/memory", firmware("recoverable", "memory error")),
    ("node7/memory", ["mce: Uncorrected hardware memory error in user-access at 51a2c4000"]),
    ("node7/memory", ["Memory failure: 0x51a2c4: recovery action for dirty LRU page: Recovered"]),
    (
        "node7/memory",
        ["[Hardware Error]: CPU:0 (19:1:1) MC18_STATUS[-|-|MiscV|AddrV|-|-|SyndV|UECC|Deferred|-|-]: 0x9c2"],
    ),
    ("node7/memory", ["mce: [Hardware Error]: CPU 9: Machine Check Exception: 7 Bank 1: bd80000000100134"]),
    ("node7/cores:9", ["[Hardware Error]: CPU:9 (19:1:1) MC5_STATUS[-|UE|MiscV|-|PCC|TCC|SyndV|-|-|-]: 0xbea"]),
    ("node7", firmware("fatal", "general processor error")),
    ("node7", firmware("fatal", "")[:1]),
    ("node7", ["Kernel panic - not syncing: Timeout: Not all CPUs entered broadcast exception handler"]),
    ("node7", ["SError Interrupt on CPU3, code 0xbe000011 -- SError"]),
    ("node7", ["mce: [Hardware Error]: CPU 0: Machine Check Exception: 5 Bank 9: fe200000000c110a"]),
    ("node7/memory", ["mce: [Hardware Error]: CPU 12: Machine Check: 0 Bank 0: bc00080001010135"]),
    (GPU, [f"pcieport {PORT}: DPC: containment event, status:0x1f05, ERR_FATAL received from 0000:3b:00.0"]),
    (
        GPU,
        [
            f"pcieport {PORT}: DPC: containment event, status:0x1f05 source:0x3b00",
            f"pcieport {PORT}: DPC: ERR_FATAL detected",
        ],
    ),
    (GPU, [f"pcieport {PORT}: AER: Uncorrected (Fatal) error received: id=3b00"]),
    (GPU, ["mlx5_core 0000:3b:00.0: Health issue observed, unrecoverable hardware error, severity(2) CRITICAL:"]),
]
WARNINGS = [
    (GPU, ["NVRM: Xid (PCI:0000:3b:00): 145, RLW_REMAP Nonfatal XC0 i0 Link 02"]),
    (GPU, ["NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"]),
    (GPU, ["NVRM: Xid (PCI:0000:3b:00): 158, timeout"]),
    (GPU, ["NVRM: Xid (PCI:0000:3b:00): 161, channel retirement failed"]),
    (GPU, ["NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x23:0x65:1438)"]),
    (GPU, ["nvidia-nvswitch1: SXid (PCI:0000:3b:00.0): 12028, Non-fatal, Link 32 egress error"]),
    (GPU, [f"pcieport {PORT}: AER: Correctable error message received from 0000:3b:00.0"]),
    (GPU, ["nvidia 0000:3b:00.0: PCIe Bus Error: severity=Uncorrected (Non-Fatal), type=Transaction Layer"]),
    (GPU, firmware("recoverable", "PCIe error", "  device_id: 0000:3b:00.0")),
    (GPU, ["mlx5_core 0000:3b:00.0 mlx5_3: Port: 1 Link DOWN"]),
    ("node7/memory", ["EDAC MC0: 310 CE memory read error on CPU_SrcID#0_Ha#0_Chan#0_DIMM#1 (channel:0)"]),
    ("node7/memory", firmware("corrected", "memory error")),
    ("node7/cores:2", ["mce: [Hardware Error]: CPU 2: Machine Check: 0 Bank 0: 9000004000010005"]),
]


@pytest.mark.parametrize(("device", "messages"), FAILURES + WARNINGS)
def test_a_message_has_its_severity_and_its_device(device, messages):
    is_failure = (device, messages) in FAILURES
    for text in (syslog(*messages), "".join(f"[  100.000002] {message}\n" for message in messages)):
        done = sentinel(text, "--host", "node7", env=FLEET, code=10 if is_failure else 0)
        assert [entry["device"] for entry in done["ranking"]] == [device]
        assert bad_hosts() == ["node7"] * is_failure


@pytest.mark.parametrize(("maker", "code"), [(2, 10), (0, 0)])
def test_a_raw_machine_check_is_deferred_only_on_amd(maker, code):
    lines = ["CPU 0: Machine Check: 0 Bank 17: 9c2030000000011b", f"PROCESSOR {maker}:a00f11 TIME 1 SOCKET 0"]
    sentinel(syslog(*(f"mce: [Hardware Error]: {line}" for line in lines)), code=code)


def test_logs_of_one_name_in_two_folders_are_two_hosts():
    for host, text in (("n1", XID), ("n2", HARMLESS)):
        Path(host).mkdir()
        Path(host, "dmesg").write_text(f"[  1.000000] {text}\n")
    [finding] = lockstep("sentinel", "n1/dmesg", "n2/dmesg", code=10)["findings"]
    assert finding["device"] == "n1/0000:3b:00.0"


def test_a_message_that_is_in_no_table_is_shown():
    messages = [f"newnic 0000:3b:00.0: queue {n} timed out" for n in (1, 2)] + ["EDAC MC: Ver: 3.0.0", HARMLESS]
    done = sentinel(syslog(*messages))
    assert done["unlisted"] == [{"device": GPU, "message": messages[0], "count": 2}] and done["ranking"] == []
    assert "queue 1 timed out" in sentinel(syslog(*messages), as_json=False).out


def test_a_crash_that_names_no_program_is_none():
    lines = [
        f"NVRM: Xid (PCI:0000:3b:00): 43, pid={i}, name={name}, Ch 8"
        for i, name in enumerate(["a", "b", "c", "<unknown>"])
    ]
    assert sentinel(syslog(*lines))["ranking"][0]["programs"] == 3


def test_a_finding_goes_to_the_gpu_that_was_in_the_slot():
    def named(letter):
        return f"NVRM: GPU at PCI:0000:3b:00: GPU-{letter * 8}"

    lines = [
        f"Mar  {day} 11:02:17 node7 kernel: {m}\n"
        for day, m in [(3, named("a")), (4, XID), (5, "Linux version 6.8"), (6, named("b"))]
    ]
    [finding] = sentinel("".join(lines), env=FLEET, code=10)["findings"]
    assert finding["hardware"] == "GPU-aaaaaaaa" and "GPU-bbbbbbbb has been in its slot since" in finding["evidence"]
    assert bad_hosts() == []
    # Newest first, with the first line rotated away, or across a restart, the log does not say which it was.
    for text in (
        lines[3] + lines[1],
        lines[1] + lines[3],
        lines[0] + lines[2] + lines[1],
        f"[ 900.000000] {named('a')}\n[ 5.000000] {XID}\n",
    ):
        assert sentinel(text, code=10)["findings"][0]["hardware"] is None


def test_hosts_that_gave_the_same_output_each_have_it_and_a_guess_is_no_host():
    sentinel(f"---------------\nnode[07-08],gpu3 (3)\n---------------\n[  1.000000] {XID}\n", env=FLEET, code=10)
    for text in (f"[  1.000000] {XID}\n", f"3: [  1.000000] {XID}\n"):
        assert "is a guess at a host" in sentinel(text, env=FLEET, code=10, as_json=False).out
    sentinel(f"Mar  3 11:02:17 10.0.0.7 kernel: {XID}\n", env=FLEET, code=10)
    assert bad_hosts() == ["gpu3", "node07", "node08"]
    assert "'10.0.0.7' in no list" in lockstep("fleet", env=FLEET).err


def test_a_device_is_read_to_its_present_end_or_refused():
    assert "no end" in lockstep("sentinel", "/dev/zero", code=2).err
    assert "is compressed" in sentinel(b"\x1f\x8b\x08\0", code=2).err
    if os.access("/dev/kmsg", os.R_OK):
        done = lockstep("sentinel", "/dev/kmsg", code=None)
        assert done.code == 2 or done["verdict"] in ("clean", "hardware", "inconclusive")


def test_a_flood_takes_no_more_memory_than_a_trickle():
    def peak_kib(count):
        with open("flood.log", "w") as file:
            file.writelines(
                f"[ {n}.000000] p[{n}]: segfault at 0 ip 0 sp 0 in p[0] likely on CPU {n % 8}\n[ {n}.000000] {XID}\n"
                for n in range(count)
            )
        with subprocess.Popen([LOCKSTEP, "sentinel", "flood.log", "--json"], stdout=subprocess.PIPE) as job:
            assert json.loads(job.stdout.read())["events"] == 2 * count
            return os.wait4(job.pid, 0)[2].ru_maxrss

    assert peak_kib(300_000) < peak_kib(70_000) + 8000
