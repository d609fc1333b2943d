#!/usr/bin/env bash
# Set-up, then the tests. Arguments go to pytest. docs/testing.md says what is skipped, and when.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

"$ROOT/tools/setup.sh"
install_packages python3 python3-pytest python3-numpy python3-pytest-xdist python3-h5py hdf5-tools iproute2 \
  python3-jsonschema python3-yaml python3-xxhash groff-base dpkg-dev file
build release all
use_local_mpi
unset LOCKSTEP_FAULTS LOCKSTEP_FLEET
cd "$ROOT"

# The packages above belong to the system's Python, which need not be the first on PATH.
python=/usr/bin/python3
[ -x "$python" ] || python=python3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# pytest ends with 5 if the arguments select none of one kind.
run() { "$python" -m pytest -q -rs --basetemp="$scratch/tests" "$@" || [ $? -eq 5 ]; }
# These spend a quarter of their time waiting, on mpirun above all.
run -m "not alone and not busy" --numprocesses=$(($(build_jobs) + 1)) "$@"
run -m busy --numprocesses="$(build_jobs)" "$@"
run -m alone "$@"
