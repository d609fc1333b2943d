# shellcheck shell=bash
# What the scripts share. Source it; it sets ROOT to the checkout.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ROOT

# Installs those of the given Debian packages that are missing.
install_packages() {
  local package missing=() sudo=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs what these provide: $*" >&2
    return
  fi
  for package in "$@"; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing: ${missing[*]}" >&2
  if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
      echo "error: there is no sudo. Have root run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    sudo=(sudo)
  fi
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# One compiler for each core, as far as there is a GiB of memory for each.
build_jobs() {
  local cores memory
  cores=$(nproc)
  memory=$(awk '/MemAvailable/ {print int($2 / 1048576)}' /proc/meminfo)
  echo $((memory < 1 ? 1 : memory < cores ? memory : cores))
}

# build PRESET TARGET...
build() {
  local preset=$1
  shift
  if [ ! -f "$ROOT/build/$preset/build.ninja" ]; then
    (cd "$ROOT" && cmake --preset "$preset" --log-level=WARNING -DLOCKSTEP_WERROR="${LOCKSTEP_WERROR:-OFF}") >&2
  fi
  cmake --build "$ROOT/build/$preset" --parallel "$(build_jobs)" --target "$@" >&2
}

# Lets mpirun start any number of ranks on this machine alone, as root too. Open MPI 4 and 5 read different names.
use_local_mpi() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl='^tcp,openib,ofi,uct' OMPI_MCA_btl_vader_single_copy_mechanism=none
  # Version 5 refuses to start if told this, and on one host sends nothing over that channel.
  case $(mpirun --version) in *") 4."*) export OMPI_MCA_oob_tcp_if_include=lo ;; esac
  # No other host is reached, so no ssh is needed; and a failed rank's peers need no second of grace.
  export OMPI_MCA_plm_rsh_agent=false OMPI_MCA_odls_base_sigkill_timeout=0
  # A third of a launch would go to looking for network cards, and to setting up what one host does not need.
  export HWLOC_COMPONENTS=-linux:pci,-linux:io HWLOC_PLUGINS_PATH=/nonexistent PMIX_MCA_gds=hash OMPI_MCA_osc=sm
}
