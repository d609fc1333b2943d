"""How long the fleet's commands take on a large cluster's logs and history. Both are made up."""

import random
import subprocess
import tempfile
import time
from pathlib import Path

from timing import LOCKSTEP, ROOT, Command, row, run, spread

HOSTS = 500
# The tags and messages of healthy hosts.
CHATTER = [
    "sshd[{pid}]: Accepted publickey for user{small} from 10.0.{small}.7 port {pid} ssh2",
    "systemd[1]: Started Session {pid} of User user{small}.",
    "slurmd[{pid}]: launch task StepId={pid}.0 request from UID:{small} GID:100 HOST:10.0.0.1 PORT:{pid}",
    "kernel: [{pid}.000001] audit: type=1400 audit({pid}.1:{small}): operation=profile_load pid={pid}",
    "kernel: [{pid}.000001] nfs: server storage{small} OK",
    "kernel: [{pid}.000001] buggy[{pid}]: segfault at 0 ip 000055d0 sp 00007ffc error 4 in buggy[55d0+1000] "
    "likely on CPU {small} (core {small}, socket 0)",
]


def write_syslog(path: Path, size: int) -> None:
    draw = random.Random(1)
    written, second = 0, time.time() - 30 * 86_400
    with path.open("w") as file:
        while written < size:
            second += 60
            stamp = time.strftime("%b %e %H:%M:%S", time.gmtime(second))
            for host, form in enumerate(draw.choices(CHATTER, k=HOSTS)):
                message = form.format(pid=draw.randrange(1024, 65536), small=draw.randrange(64))
                written += file.write(f"{stamp} node{host} {message}\n")


def time_command(name: str, command: Command) -> None:
    samples = [run([*command, "--json"], codes=(0, 10)) for _ in range(3)]
    row(name, spread((sample.seconds for sample in samples), 1), f"{max(sample.peak_mib for sample in samples):.0f}")


def measure() -> None:
    row("", "Seconds", "MiB")
    with tempfile.TemporaryDirectory() as folder:
        log, history = Path(folder, "syslog"), Path(folder, "history")
        for gigabytes in (0.1, 1):
            write_syslog(log, int(gigabytes * 1e9))
            time_command(f"sentinel, {gigabytes} GB", [LOCKSTEP, "sentinel", log])
        history.mkdir()
        subprocess.run([ROOT / "build/release/tests/wear_drill", "10000", "1", "11", history], check=True)
        megabytes = sum(path.stat().st_size for path in history.rglob("*")) / 1e6
        fleet: Command = ["env", f"LOCKSTEP_FLEET={history}", LOCKSTEP, "fleet"]
        time_command(f"fleet, {megabytes:.0f} MB", fleet)
        time_command("fleet --trends", [*fleet, "--trends"])
        time_command("fleet --report", [*fleet, "--report", "fleet.html"])
