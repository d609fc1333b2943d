#!/usr/bin/env bash
# Set-up, then the Debian package, in build/.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

"$ROOT/tools/setup.sh"
install_packages dpkg-dev file
cpack --config "$ROOT/build/release/CPackConfig.cmake" -B "$ROOT/build"
