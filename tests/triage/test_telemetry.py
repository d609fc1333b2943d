"""Telemetry, from a stand-in for NVML and from made-up sysfs trees."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, lockstep

CHECKERS = Path(os.environ.get("LOCKSTEP_CHECKERS", "/nonexistent"))
PROMTOOL = shutil.which("promtool", path=f"{CHECKERS / 'usr/bin'}:{os.environ['PATH']}")


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")


def pci_device(bus, width=16, speed=32.0, bridge_width=None, slot_width=16):
    def link(folder, now, most):
        speeds = {"current_link_speed": f"{speed} GT/s PCIe", "max_link_speed": "32.0 GT/s PCIe"}
        write(folder, current_link_width=now, max_link_width=most, **speeds)

    bridge = Path(f"sys/devices/pci0000:00/0000:00:{bus:02x}.0").resolve()
    device = bridge / f"0000:{bus:02x}:00.0"
    link(bridge, bridge_width or width, slot_width)
    link(device, width, 16)
    write(device, vendor="0x10de", **{"class": "0x030200"})
    Path("sys/bus/pci/devices").mkdir(parents=True, exist_ok=True)
    Path("sys/bus/pci/devices", device.name).symlink_to(device)


def telemetry(node, *arguments, **options):
    Path("sys").mkdir(exist_ok=True)
    env = {"LD_LIBRARY_PATH": str(ROOT / "build/release/tests/nvml"), "NVML_NODE": node, "LOCKSTEP_FLEET": "fleet"}
    return lockstep("telemetry", "--sysfs", "sys", *arguments, env=env, **options)


@pytest.mark.parametrize(
    ("manner", "link", "state"),
    [
        ("sound", {}, "full"),
        ("sound", {"width": 8}, "degraded"),
        ("idle", {"width": 8}, "degraded"),
        ("sound", {"bridge_width": 4}, "degraded"),
        ("sound", {"speed": 2.5}, "degraded"),
        ("idle", {"speed": 2.5}, "idle"),
        ("idle", {"speed": 2.5, "width": 8}, "idle"),
        ("idle", {"speed": 2.5, "width": 8, "slot_width": 8}, "degraded"),
        ("sound", {"width": 0}, "unknown"),
    ],
)
def test_a_narrow_link_is_degraded_and_an_idle_one_is_fine(manner, link, state):
    pci_device(0x9A, **link)
    done = telemetry(manner, code=10 if state == "degraded" else 0)
    assert done["telemetry"]["gpus"][0]["pcie"]["state"] == state
    assert [f["hardware"] for f in done["findings"]] == ["GPU-00"] * (state == "degraded")


def test_the_verdict_says_how_much_was_read():
    assert "of 2 GPUs and 0 InfiniBand ports" in telemetry("sound sound", as_json=False).out
    assert "no GPU or InfiniBand port was found" in telemetry("", as_json=False).out


def test_each_generation_is_read_its_own_way_and_what_is_unsupported_is_unknown():
    new, old, blackwell, geforce = telemetry("sound old blackwell geforce")["telemetry"]["gpus"]
    errors = [
        [gpu["nvlinks"][1][key] for key in ("replays", "recoveries", "crc_errors")] for gpu in (new, old, blackwell)
    ]
    assert errors == [[162, 163, 164], [10, 11, 12], [None, 215, 219]]
    assert (new["celsius"], new["throttled_by"], new["nvlinks"][0]["gb_per_s"]) == (55, [], 26.562)
    assert (old["celsius"], old["throttled_by"]) == (91, ["hardware thermal"])
    assert {geforce[key] for key in ("nvlinks", "ecc_corrected", "remap_failed", "celsius", "throttled_by")} == {None}


def test_lost_and_slow_links_bad_memory_and_a_port_on_one_lane():
    write(Path("sys/class/infiniband/mlx5_0/ports/1"), rate="100 Gb/sec (1X NDR)", state="4: ACTIVE")
    write(Path("sys/class/infiniband/mlx5_1/ports/1"), rate="10 Gb/sec (1X SDR)", state="1: DOWN")
    write(
        Path("sys/class/infiniband/mlx5_2/ports/1"), rate="25 Gb/sec (1X EDR)", state="4: ACTIVE", link_layer="Ethernet"
    )
    done = telemetry("sound lost-link slow-link bad-memory lost", code=10)
    assert [(device, site) for device, _, site in done.culprits()] == [
        ("gpu1", "transport"),
        ("gpu2", "transport"),
        ("gpu3", "memory"),
        ("gpu3", "memory"),
        ("gpu4", "transport"),
        ("mlx5_0:1", "transport"),
    ]


def test_the_narrow_link_of_an_active_adapter_is_not_taken_for_idle():
    pci_device(0x20, width=4, speed=8.0)
    write(Path("sys/class/infiniband/mlx5_0/ports/1"), rate="400 Gb/sec (4X NDR)", state="4: ACTIVE")
    Path("sys/class/infiniband/mlx5_0/device").symlink_to(Path("sys/bus/pci/devices/0000:20:00.0").resolve())
    assert telemetry("", code=10).culprits() == [("mlx5_0:1", None, "transport")]


def test_a_node_is_held_to_what_is_expected():
    pci_device(0x9A)
    write(Path("sys/class/infiniband/mlx5_0/ports/1"), rate="200 Gb/sec (2X NDR)", state="4: ACTIVE")
    Path("node.yaml").write_text("{gpus: 1, nvlinks: 4, nvlink_gb_per_s: 26.5, pcie_width: 16, infiniband_ports: 1}")
    telemetry("sound", "--expect", "node.yaml")
    assert "cannot be told" in telemetry("geforce", "--expect", "node.yaml", code=12)["reasons"][0]
    short = telemetry("sound", "--expect", ROOT / "configs/node-h100.yaml", code=10)["findings"]
    assert [f["evidence"].split(": ")[1] for f in short] == [
        f"has {n}, and should have {m}" for n, m in ((1, 8), (4, 18), (0, 8))
    ]


@pytest.mark.skipif(not PROMTOOL, reason="needs promtool")
def test_promtool_accepts_the_metrics_and_the_rules_fire_on_them():
    pci_device(0x9A, width=8)
    write(Path('sys/class/infiniband/a"b\\c/ports/1'), rate="400 Gb/sec (4X NDR)", state="4: ACTIVE")
    host = socket.gethostname()
    lockstep("quarantine", "add", f"{host}/gpu0", env={"LOCKSTEP_FLEET": "fleet"})
    telemetry("sound geforce", "--prometheus", "out.prom", code=10)
    metrics = Path("out.prom").read_text()
    subprocess.run([PROMTOOL, "check", "metrics"], input=metrics, text=True, check=True)
    samples = [line.rsplit(" ", 1) for line in metrics.splitlines() if not line.startswith("#")]
    firing = [
        {"labels": f'{{alertname="{name}"}}', "value": 1}
        for name in ("LockstepLinkDegraded", "LockstepDeviceConvicted")
    ]
    case = {
        "interval": "1m",
        "input_series": [{"series": series, "values": f"{value}+0x20"} for series, value in samples],
        "promql_expr_test": [
            {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "15m", "exp_samples": firing}
        ],
    }
    Path("test.yml").write_text(json.dumps({"rule_files": [str(ROOT / "configs/alerts.yml")], "tests": [case]}))
    subprocess.run([PROMTOOL, "test", "rules", "test.yml"], check=True)


def test_a_gpu_that_may_not_be_opened_and_a_width_that_is_made_up_are_no_faults():
    write(
        Path("sys/class/infiniband/efa_0/ports/1"), rate="50 Gb/sec (1X HDR)", state="4: ACTIVE", link_layer="Unknown"
    )
    assert telemetry("sound")["findings"] == []
    done = telemetry("sound forbidden", code=12)
    assert done["findings"] == [] and "gpu1: this user or control group may not open it" in done["reasons"][0]
