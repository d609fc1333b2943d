"""A page as a real browser reads it."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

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


def opened(page="page.html"):
    Path("viewer.html").write_text(VIEWER.replace("page.html", page))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--user-data-dir=browser"]
    flags += ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    words = [BROWSER, *flags, "--dump-dom", Path("viewer.html").absolute().as_uri()]
    dom = subprocess.run(words, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    assert (seen["foreign"], seen["clashes"]) == (0, []) and seen["width"] <= 1000
    return seen
