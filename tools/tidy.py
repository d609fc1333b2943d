"""tidy.py BUILD JOBS runs clang-tidy on every file of a build.

Nearly all of clang-tidy's time on a small file goes to the standard headers. So files that are compiled alike are
checked together, as one. Their private names may then clash, and the files that do are checked apart.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_TOGETHER = 16
# These include themselves, or redefine what others use.
ALONE = ("kernels/cpu/targets.cpp", "tests/bad_disk.cpp")
Flags = tuple[str, ...]


def flags_of(command: str) -> Flags:
    """Without the files, and without g++'s precompiled header."""
    words = iter(shlex.split(command)[1:])
    kept = []
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        else:
            kept.append(word)
    return tuple(kept)


def sources_of(file: str) -> list[str]:
    """The build compiles a folder's files through one that includes them."""
    return re.findall(r'#include "(.*)"', Path(file).read_text()) if "/Unity/" in file else [file]


def tidy(flags: Flags, files: list[str]) -> str:
    """Returns the complaints."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as whole:
        whole.write("".join(f'#include "{file}"\n' for file in files))
        whole.flush()
        target = whole.name if len(files) > 1 else files[0]
        command = [
            "clang-tidy",
            "--quiet",
            f"--config-file={ROOT / '.clang-tidy'}",
            target,
            "--",
            *flags,
            "-ferror-limit=0",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        return ""
    clashing = set(re.findall(r"^(\S+):\d+:\d+: error: .*\[clang-diagnostic-", done.stdout, re.MULTILINE)) & set(files)
    if len(files) == 1 or "[clang-diagnostic-" not in done.stdout:
        return done.stdout or done.stderr
    apart = [file for file in files if file in clashing] if 0 < len(clashing) < len(files) else files[::2]
    return tidy(flags, apart) + tidy(flags, [file for file in files if file not in apart])


def main() -> int:
    alike: dict[Flags, list[str]] = defaultdict(list)
    batches = []
    for entry in json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text()):
        flags = flags_of(entry["command"])
        for file in sources_of(entry["file"]):
            if file.endswith(ALONE):
                batches.append((flags, [file]))
            elif file.endswith(".cpp") and not any(file in files for files in alike.values()):
                alike[flags].append(file)
    for flags, files in alike.items():
        batches += [(flags, files[first : first + MOST_TOGETHER]) for first in range(0, len(files), MOST_TOGETHER)]
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        complaints = "".join(pool.map(lambda batch: tidy(*batch), batches))
    print(complaints, end="")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
