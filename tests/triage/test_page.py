"""The report page, as a real browser reads it."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, fault, lockstep, spoil

BROWSER = shutil.which("chromium")
needs_browser = pytest.mark.skipif(not BROWSER, reason="needs chromium")

# The page allows no script, so a second one looks at it through a frame.
VIEWER = """<iframe src="page.html" width="1000" height="800"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const apart = (a, b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top + 2 || b.bottom <= a.top + 2;
  const clashes = all("svg").flatMap(svg => [...svg.querySelectorAll("text")].filter((text, i, texts) =>
    text.textContent && (box(text).left < box(svg).left - 1 || box(text).right > box(svg).right + 1 ||
      texts.slice(0, i).some(other => other.textContent && !apart(box(text), box(other))))));
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.innerText, title: page.title, headings: all("h1, h2").map(h => h.textContent),
    foreign: all("script, img, link, a, iframe, b").length, clashes: clashes.map(text => text.textContent),
    width: page.documentElement.scrollWidth, height: page.documentElement.scrollHeight,
    red: all("rect[fill='#c53030']").map(rect => box(rect).width), marked: all("mark").length});
};</script>"""


def opened():
    Path("viewer.html").write_text(VIEWER)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--user-data-dir=browser"]
    flags += ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    words = [BROWSER, *flags, "--dump-dom", Path("viewer.html").absolute().as_uri()]
    dom = subprocess.run(words, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    assert (seen["foreign"], seen["clashes"]) == (0, []) and seen["width"] <= 1000
    return seen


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
    assert re.match(r"HARDWARE FAULT +\S+/cpu2, rank 2\s+lockstep rewind ", seen["text"]) and name in seen["title"]
    assert name in seen["text"] and seen["marked"] == 1
    assert [heading.split()[0] for heading in seen["headings"][1:]] == [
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
    assert seen["height"] < 1800 and len(seen["red"]) == 11 and min(seen["red"]) >= 2.9


def test_a_run_that_cannot_be_replayed_still_gets_its_page():
    spoil("run", "--until", 2)
    Path("run/checkpoints/step-00000000.h5").write_text("rubbish")
    lockstep("triage", "run", "--report", "page.html", code=13)
    assert "<h1>DAMAGED" in Path("page.html").read_text()
