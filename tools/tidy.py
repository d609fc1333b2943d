"""tidy.py BUILD JOBS runs clang-tidy, or the one that LOCKSTEP_CLANG_TIDY names, on every file of a build.

Most of clang-tidy's time on a small file goes to the standard headers. So many files are checked together, as
one. Files whose private names look as if they would clash go to different batches, and a batch that clashes all the
same is split.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_TOGETHER = 48
# These include themselves, or redefine what others use.
ALONE = ("kernels/cpu/targets.cpp", "tests/bad_disk.cpp")
# A type, function or constant that is declared at the start of a line.
DECLARED = re.compile(
    r"^(?:(?:class|struct|enum class|using|namespace) (\w+) [:={f]|\w[^(=\n]*? (\w+)(?:[({;]| =))", re.M
)
Flags = tuple[str, ...]


@cache
def private_names(file: str) -> frozenset[str]:
    blocks = re.findall(r"^namespace {$(.*?)^}  // namespace$", Path(file).read_text(), re.M | re.S)
    return frozenset("".join(name) for name in DECLARED.findall("".join(blocks)))


@cache
def included_names(file: str) -> frozenset[str]:
    """Those of the project's headers that it includes."""
    paths = [ROOT / name for name in re.findall(r'^#include "(.*\.h)"', Path(file).read_text(), re.M)]
    headers = [path for path in paths if path.exists()]
    own = {"".join(name) for header in headers for name in DECLARED.findall(header.read_text())}
    return frozenset(own).union(*(included_names(str(header)) for header in headers))


@dataclass
class Batch:
    flags: Flags
    files: list[str] = field(default_factory=list)

    def takes(self, flags: Flags, file: str) -> bool:
        def hides(a: str, b: str) -> bool:
            return bool(private_names(a) & (private_names(b) | (included_names(b) - included_names(a))))

        clashes = (hides(file, other) or hides(other, file) or other.endswith(ALONE) for other in self.files)
        return flags == self.flags and len(self.files) < MOST_TOGETHER and not file.endswith(ALONE) and not any(clashes)


def flags_of(command: str) -> Flags:
    """Without the files, g++'s precompiled header, and what only steers the code that is generated."""
    words = iter(shlex.split(command)[1:])
    kept = []
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif not word.startswith(("-O", "-f", "-Winvalid-pch")):
            kept.append(word + next(words) if word == "-isystem" else word)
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
            os.environ.get("LOCKSTEP_CLANG_TIDY", "clang-tidy"),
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


def batches_of(build: Path) -> list[Batch]:
    flags: dict[str, Flags] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for file in sources_of(entry["file"]):
            if file.endswith(".cpp"):
                flags.setdefault(file, flags_of(entry["command"]))
    # Include paths and our own macros do no harm to a file that does not need them.
    is_shared = re.compile(r"-I|-isystem|-D(?!FMT_HEADER_ONLY|XXH_INLINE_ALL)").match
    shared = dict.fromkeys(flag for own in flags.values() for flag in own if is_shared(flag))
    batches: list[Batch] = []
    for file, own in sorted(flags.items()):
        needed = (*shared, *dict.fromkeys(flag for flag in own if not is_shared(flag)))
        if not (batch := next((batch for batch in batches if batch.takes(needed, file)), None)):
            batches.append(batch := Batch(needed))
        batch.files.append(file)
    return sorted(batches, key=lambda batch: (not batch.files[0].endswith(ALONE), -len(batch.files)))


def main() -> int:
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        complaints = "".join(pool.map(lambda batch: tidy(batch.flags, batch.files), batches_of(Path(sys.argv[1]))))
    print(complaints, end="")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
