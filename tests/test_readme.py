"""The README's commands work as they stand, and the manual's links lead somewhere."""

import os
import re
import subprocess

from harness import LOCKSTEP, ROOT

README = (ROOT / "README.md").read_text()


def test_its_commands_run():
    lines = "".join(re.findall(r"```sh\n(.*?)```", README, re.DOTALL)).splitlines()
    # These build and test, and are what .ci/run consists of.
    scripts = [line.split()[0] for line in lines if line.startswith("tools/")]
    assert scripts == ["tools/setup.sh", "tools/demo.sh", "tools/test.sh"]
    assert all(os.access(ROOT / script, os.X_OK) for script in scripts)
    os.symlink(ROOT / "configs", "configs")
    os.makedirs("build/release")
    os.symlink(LOCKSTEP, "build/release/lockstep")
    script = "\n".join(line for line in lines if not line.startswith("tools/"))
    done = subprocess.run(
        ["bash", "-ec", script], capture_output=True, text=True, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    )
    assert done.returncode == 0, done.stderr
    first, again = re.findall(r"^DONE .*", done.stdout, re.MULTILINE)
    assert first == again and "CLEAN" in done.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_listed():
    pages = sorted((ROOT / "docs").glob("*.md"))
    assert all(f"(docs/{page.name})" in README for page in pages)
    for page in [ROOT / "README.md", *pages]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {file}#{anchor}"
