"""A bar on a terminal, and plain lines in a log."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

from harness import DRILL, command, once, train


def on_a_terminal(*arguments, ranks=1, columns=100, env=None):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"}
    words = command("train", DRILL, *arguments, "--out", "run", ranks=ranks)
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, env=environment | (env or {})):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen:
            shown = b""
            try:
                while piece := screen.read(4096):
                    shown += piece
            except OSError:
                pass
    return shown.decode()


def bars(shown):
    return [re.sub(r"\x1b\[\d+m", "", bar) for bar in re.findall(r"\r([^\r\n]+)\x1b\[K\r\n", shown)]


# Long enough for a second bar on any machine, which is the first with a speed.
LONG = ["train.steps=100000", "--time-limit", "2s"]


@pytest.mark.alone
@pytest.mark.parametrize("ranks", [1, 2])
def test_the_bar_has_loss_speed_time_left_and_the_guards(ranks):
    shown = on_a_terminal(*LONG, ranks=ranks)
    form = r"\[#*\.+\] \d+/100000  loss \d\.\d{4}  \d+ tokens/s  [\d.]+[smh] left  guards quiet"
    assert re.fullmatch(form, bars(shown)[-1]) and "\x1b[32m" in shown and "STOPPED" in shown


@pytest.mark.parametrize("columns", [5, 30, 60])
def test_it_fits_the_terminal_and_no_color_is_honoured(columns):
    shown = on_a_terminal(columns=columns, env={"NO_COLOR": "1"})
    assert "\x1b[K" in shown and not re.search(r"\x1b\[\d+m", shown) and all(len(bar) < columns for bar in bars(shown))


def test_a_log_and_a_dumb_terminal_get_plain_lines():
    assert "\x1b" not in on_a_terminal(env={"TERM": "dumb"})
    logged = train("logged", ranks=2, faults=[once("cpu1", 3, effect="nan")], env={"TERM": "xterm"}).err
    assert "step 1/64  loss" in logged and not re.search("[\x1b\r]", logged)
