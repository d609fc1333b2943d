#!/usr/bin/env bash
# Installs missing packages and builds build/release/lockstep.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

install_packages g++ cmake ninja-build pkg-config openmpi-bin libopenmpi-dev libhdf5-dev libhwy-dev libfmt-dev \
  libyaml-cpp-dev libcli11-dev nlohmann-json3-dev libxxhash-dev libgtest-dev libzydis-dev libboost-dev libhwloc-dev \
  libicu-dev
build release installable
echo "Built $ROOT/build/release/lockstep" >&2
