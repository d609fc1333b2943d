#!/usr/bin/env bash
# The linters and type checkers, over all of the tree.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

"$ROOT/tools/setup.sh"
install_packages git clang-format clang-tidy shellcheck python3-venv
cd "$ROOT"
if [ ! -x build/lint/bin/mypy ]; then
  /usr/bin/python3 -m venv build/lint
  build/lint/bin/pip install --quiet 'ruff==0.14.*' 'mypy==1.18.*' numpy
fi

files() { git ls-files -z --cached --others --exclude-standard "$@"; }
files '*.cpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
files '*.sh' .ci/run tools/bench | xargs -0 shellcheck
build/lint/bin/ruff check --quiet
build/lint/bin/ruff format --quiet --check
build/lint/bin/mypy
# The compilation database has every file that this machine can build.
/usr/bin/python3 -c 'import json; print(*{c["file"] for c in json.load(open("build/release/compile_commands.json")) if c["file"].endswith(".cpp")}, sep="\0", end="")' |
  xargs -0 -n 1 -P "$(build_jobs)" clang-tidy -p build/release --quiet 2> >(grep -v 'warnings\? generated' >&2)
echo "The linters found nothing."
