"""The report page, as a real browser reads it."""

import os
import re
import subprocess
from pathlib import Path

from browser import needs_browser, opened
from harness import ROOT, fault, lockstep, spoil


@needs_browser
def test_the_page_leads_with_the_verdict_and_keeps_names_as_text():
    name = "<b>run&amp; \"é'<script>alert(1)"
    faults = [fault("cpu2", element=17, steps="21:")]
    spoil(name, "train.microbatches=4", "--until", 40, ranks=4, faults=faults)
    report = lockstep("triage", name, "--live", "--rate", 0.1, "--report", "page.html", ranks=4, faults=faults, code=10)
    drift = report["findings"][0]["drift"]
    assert [point["step"] for point in drift if not point["from_checkpoint"]] == list(range(21, 41))
    assert [point["step"] for point in drift if point["from_checkpoint"]] == [32, 40]
    assert all(0 < point["distance"] < 0.01 for point in drift)
    seen = opened()
    assert (
        re.match(
            r"HARDWARE FAULT +\S+/cpu2, rank 2\s+\S+ computed wrong .* go back to step .*\s+\S*lockstep rewind ",
            seen["text"],
        )
        and name in seen["title"]
    )
    assert name in seen["text"] and seen["marked"] == 1
    assert [heading.split()[0] for heading in seen["headings"][1:]] == [
        "Around",
        "Loss",
        "Who",
        "Bisection",
        "Bisection",
        "The",
        "How",
    ]


@needs_browser
def test_one_wrong_step_is_seen_among_a_thousand_devices_and_a_hundred_thousand_steps():
    words = [ROOT / "build/release/tests/unit_tests", "--gtest_filter=Page.*"]
    subprocess.run(words, env=os.environ | {"LOCKSTEP_LARGE_PAGE": "page.html"}, capture_output=True, check=True)
    seen = opened()
    assert seen["height"] < 2400 and len(seen["red"]) == 11 and min(seen["red"]) >= 2.9


def test_a_run_that_cannot_be_replayed_still_gets_its_page():
    spoil("run", "--until", 2)
    Path("run/checkpoints/step-00000000.h5").write_text("rubbish")
    lockstep("triage", "run", "--report", "page.html", code=13)
    assert "<h1>DAMAGED" in Path("page.html").read_text()
