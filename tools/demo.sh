#!/usr/bin/env bash
# The main job on built-in data: a device flips one bit, triage names it, and a rewind repairs the run. Then a run
# on a device that keeps failing heals itself.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

if [ -f "$ROOT/CMakeLists.txt" ]; then
  "$ROOT/tools/setup.sh"
  export PATH="$ROOT/build/release:$PATH"
else
  # It is installed, as lockstep-demo beside lockstep.
  PATH="$(cd "$(dirname "$0")" && pwd):$PATH"
fi
use_local_mpi
unset LOCKSTEP_FAULTS LOCKSTEP_FLEET
# Four ranks would need four GPUs, and the story is the same on CPUs.
export CUDA_VISIBLE_DEVICES=
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$ROOT/configs/quick.yaml" "$work"
cd "$work"

tell() { printf '\n== %s\n' "$*"; }

# show EXIT COMMAND... runs a command that must end with that code, and keeps its result in result.txt.
show() {
  local expected=$1 code=0
  shift
  echo "\$ $*"
  "$@" >result.txt 2>progress.txt || code=$?
  cat result.txt
  if [ "$code" -ne "$expected" ]; then
    cat progress.txt >&2
    echo "error: the demo expected exit $expected, and got $code" >&2
    exit 1
  fi
}

# must_say TEXT: the last result has to hold it.
must_say() {
  grep -q "$1" result.txt || { echo "error: the demo expected to see '$1'" >&2 && exit 1; }
}

tell "1. For comparison, one healthy process trains 300 steps."
show 0 lockstep train quick.yaml --out healthy
healthy=$(grep -o 'state [0-9a-f]*' result.txt)

tell "2. Four ranks train the same recipe. In step 137, cpu2 flips one bit of one activation, once."
echo '- {device: cpu2, op: forward/1/mlp.up, effect: flip, bit: 20, element: 17, steps: 137, count: 1}' >fault.yaml
show 0 env LOCKSTEP_FAULTS=fault.yaml mpirun -np 4 lockstep train quick.yaml --out spoiled
echo "The loss shows nothing and no check fired, but the weights are not those of the healthy run."

tell "3. One process, which knows nothing of the fault, replays the run against its ledger."
show 10 lockstep triage spoiled
must_say 'HARDWARE FAULT .*/cpu2'
must_say 'step 137,'

tell "4. Rewind to the step before, and finish on three ranks."
show 0 lockstep rewind spoiled 136
show 0 mpirun -np 3 lockstep train quick.yaml --out spoiled
must_say "$healthy"

tell "5. The repaired run is the healthy one, bit for bit: $healthy."
show 0 lockstep diff healthy spoiled

tell "6. Now cpu0 spoils a low bit in a tenth of its work. The guards catch it, audit the run, roll back and evict it."
echo '- {device: cpu0, op: backward/1/mlp.up.weight, bit: 3, steps: "40:", probability: 0.1, seed: 1}' >fault.yaml
show 0 env LOCKSTEP_FAULTS=fault.yaml mpirun -np 4 lockstep train quick.yaml guard.shadow=0.2 --out healed
must_say 'quarantined .*/cpu0'
must_say "$healthy"
