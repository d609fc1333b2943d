#!/usr/bin/env bash
# Checks that other compilers and processors give the pinned digests.
#
#   tools/drills/portability.sh [debug] [clang] [old-x86] [aarch64] [site]      (default: all, about twenty-five minutes)
#
# old-x86 runs the release build under qemu on a processor with neither AVX nor FMA. aarch64 cross-compiles against
# Debian's arm64 libraries, which it unpacks under build/, and runs under qemu. site builds and installs against the
# compiler, MPI and HDF5 of environment.yml, which takes micromamba, and runs the installed demo.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../common.sh"
"$ROOT/tools/setup.sh"
cd "$ROOT"

# check BUILD [EMULATOR ...]
check() {
  local folder=$1 scratch expected found
  shift
  # An emulated multiply-add is slow, so an emulator gets only what pins the bits.
  [ $# -eq 0 ] || local only='SameBits.EveryKernelSet*:Product.*:TunedBackends.Ignore*'
  "$@" "$folder/tests/portable_tests" --gtest_filter="${only:-*}"
  scratch=$(mktemp -d)
  local train=(train configs/drill.yaml train.steps=2 train.microbatches=2 train.microbatch_size=1 data.holdout=0 --device cpu)
  expected=$(build/release/lockstep "${train[@]}" --out "$scratch/here" 2>/dev/null | grep DONE)
  found=$("$@" "$folder/lockstep" "${train[@]}" --out "$scratch/there" | grep DONE)
  [ "$found" = "$expected" ] || { echo "error: $folder got '$found', and not '$expected'" >&2 && exit 1; }
  "$@" "$folder/lockstep" triage "$scratch/here" --device cpu
  rm -r "$scratch"
}

unpack_arm64_libraries() {
  local sysroot=$1 state=$1/apt
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  touch "$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$state"
    -o Dir::State::status="$state/status" -o Dir::Cache="$state" -o Dir::Cache::archives="$state/archives"
    -o APT::Sandbox::User=root -o APT::Update::Post-Invoke=true)
  "${apt[@]}" update
  "${apt[@]}" install --download-only -y --no-install-recommends libopenmpi-dev libhdf5-dev libhwy-dev libfmt-dev \
    libyaml-cpp-dev libcli11-dev nlohmann-json3-dev libxxhash-dev libgtest-dev libboost-dev libhwloc-dev libicu-dev
  for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
  # Links to absolute paths would lead out of the folder.
  find "$sysroot" -type l -lname '/*' | while read -r link; do ln -sfn "$sysroot$(readlink "$link")" "$link"; done
  [ -e "$sysroot/lib" ] || ln -s usr/lib "$sysroot/lib"
  touch "$sysroot/unpacked"
}

[ $# -gt 0 ] || set -- debug clang old-x86 aarch64 site
for target in "$@"; do
  echo "== $target"
  case $target in
    debug)
      build debug lockstep portable_tests
      check build/debug
      ;;
    clang)
      install_packages clang
      build clang lockstep portable_tests
      check build/clang
      ;;
    old-x86)
      install_packages qemu-user
      build release portable_tests
      check build/release qemu-x86_64 -cpu Nehalem
      ;;
    aarch64)
      install_packages qemu-user g++-aarch64-linux-gnu
      [ -f build/arm64/unpacked ] || unpack_arm64_libraries "$ROOT/build/arm64"
      build aarch64 lockstep portable_tests
      check build/aarch64 qemu-aarch64 -L build/arm64
      ;;
    site)
      site=${LOCKSTEP_SITE:-$ROOT/build/site-packages}
      [ -d "$site/conda-meta" ] || micromamba create --yes --quiet --prefix "$site" --file environment.yml
      within() { micromamba run --prefix "$site" "$@"; }
      within cmake -B build/site -G Ninja -DCMAKE_PREFIX_PATH="$site" -DLOCKSTEP_CUDA=OFF -DLOCKSTEP_TESTS=ON
      within cmake --build build/site --parallel "$(build_jobs)" --target installable portable_tests
      within cmake --install build/site --prefix "$site" >/dev/null
      check build/site
      within "$site/bin/lockstep-demo"
      ;;
    *) echo "error: $target: expected debug, clang, old-x86, aarch64 or site" >&2 && exit 2 ;;
  esac
done
