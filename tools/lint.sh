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

files() { git ls-files -z --cached --others --exclude-standard "$@" ':!third_party'; }
files '*.cpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
files '*.sh' '*.sbatch' .ci/run tools/bench | xargs -0 shellcheck
build/lint/bin/ruff check --quiet
build/lint/bin/ruff format --quiet --check
build/lint/bin/mypy
/usr/bin/python3 tools/tidy.py build/release "$(build_jobs)"
echo "The linters found nothing."
