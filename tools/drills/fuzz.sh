#!/usr/bin/env bash
# Fuzzes the readers of tests/fuzz/readers.cpp with libFuzzer, under the address and undefined-behaviour sanitizers.
#
#   tools/drills/fuzz.sh [SECONDS [READER ...]]      (default: 60 for each of them)
#
# The corpora, the logs and any input that fails stay in build/fuzz/readers.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../common.sh"

"$ROOT/tools/setup.sh"
install_packages clang libclang-rt-dev
build fuzz fuzz_readers
cd "$ROOT/build/fuzz"
seconds=${1:-60}
readers=("${@:2}")
[ ${#readers[@]} -gt 0 ] || mapfile -t readers < <(tests/fuzz_readers)
# Every input is written to files, and some are synced.
TMPDIR=$(mktemp -d -p /dev/shm)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

fuzz() {
  local seconds=$1 folder=readers/$2
  mkdir -p "$folder/corpus"
  if FUZZ_READER=$2 FUZZ_CORPUS=$folder/corpus tests/fuzz_readers -max_total_time="$seconds" -timeout=10 \
    -artifact_prefix="$folder/" "$folder/corpus" 2>"$folder/log"; then
    echo "$2: $(tail -n 1 "$folder/log")"
  else
    echo "$2: FAILED: $(grep -a -m 1 -E 'ERROR|runtime error|Assertion' "$folder/log"); see $PWD/$folder/log"
    return 1
  fi
}
export -f fuzz
printf '%s\n' "${readers[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' fuzz "$seconds"
