#!/usr/bin/env bash
# Runs mpirun over TCP between hosts that it makes on this machine, each a network namespace with its own name.
#
#   tools/drills/hosts.sh HOSTS SLOTS [MPIRUN OPTIONS] COMMAND ...
#
# The folder that LOCKSTEP_UNSHARED names, if any, looks empty on every host but the first, and
# LOCKSTEP_THROTTLED="node3 100mbit" slows that host's link. It needs root and iproute2, and exits with 77 without them.
# The machine's own network is not touched.
set -euo pipefail
self=$(realpath "$0")

# mpirun calls this in place of ssh: --enter HOST COMMAND.
if [ "$1" = --enter ]; then
  host=$2
  shift 2
  # shellcheck disable=SC2016
  exec ip netns exec "$LOCKSTEP_NETWORK-$host" unshare --uts --mount sh -c '
    hostname "$1"
    if [ "$1" != node1 ] && [ -n "${LOCKSTEP_UNSHARED:-}" ]; then mount -t tmpfs none "$LOCKSTEP_UNSHARED"; fi
    shift
    exec sh -c "$*"' sh "$host" "$@"
fi

count=$1 slots=$2
shift 2
export LOCKSTEP_NETWORK=lockstep$$
switch=$LOCKSTEP_NETWORK-switch
made=()
clean_up() { for name in "${made[@]}"; do ip netns delete "$name"; done; }
trap clean_up EXIT
ip netns add "$switch" || exit 77
made+=("$switch")
ip -n "$switch" link add bridge0 type bridge || exit 77
ip -n "$switch" link set bridge0 up

hosts=()
for number in $(seq "$count"); do
  name=$LOCKSTEP_NETWORK-node$number
  ip netns add "$name"
  made+=("$name")
  ip -n "$switch" link add "port$number" type veth peer name eth0 netns "$name"
  ip -n "$switch" link set "port$number" master bridge0 up
  ip -n "$name" address add "10.77.0.$number/24" dev eth0
  ip -n "$name" link set eth0 up
  ip -n "$name" link set lo up
  hosts+=("node$number:$slots")
done

if [ -n "${LOCKSTEP_THROTTLED:-}" ]; then
  read -r host rate <<<"$LOCKSTEP_THROTTLED"
  tc -n "$LOCKSTEP_NETWORK-$host" qdisc add dev eth0 root tbf rate "$rate" burst 32kb latency 100ms || exit 77
fi

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=eth0 OMPI_MCA_oob_tcp_if_include=eth0
export OMPI_MCA_plm_rsh_agent="$self --enter" OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_mpi_yield_when_idle=1
"$self" --enter node1 "$(printf '%q ' mpirun --host "$(IFS=,; echo "${hosts[*]}")" --bind-to none "$@")"
