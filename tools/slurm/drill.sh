#!/usr/bin/env bash
# Tries srun and train.sbatch under a real Slurm of one node, in about a minute.
#
#   tools/slurm/drill.sh [COMMAND ...]     a COMMAND, such as bash, runs on that cluster in place of the checks
#
# It installs slurm-wlm and munge if they are missing, with their services off. The daemons run from a temporary folder,
# in namespaces where there is only loopback. It needs root, and exits with 77 without that or namespaces.
# LOCKSTEP_BINARY names the command under test (default: build/release/lockstep).
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../common.sh"

fail() { echo "error: $*" >&2; exit 1; }

# Debian starts a daemon as it installs it, and again at every boot.
install_slurm() (
  policy=/usr/sbin/policy-rc.d new=()
  for name in munge slurmctld slurmd; do [ -e "/etc/init.d/$name" ] || new+=("$name"); done
  if [ ${#new[@]} -gt 0 ] && [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
  fi
  install_packages slurm-wlm munge iproute2 jq
  for name in "${new[@]}"; do update-rc.d "$name" disable; done
)

if [ "${1:-}" != --inside ]; then
  # The namespace of processes takes any job that is left with it when this script ends.
  isolate=(unshare --net --uts --pid --mount-proc --kill-child)
  if [ "$(id -u)" -ne 0 ] || ! "${isolate[@]}" true; then
    echo "This drill needs root and namespaces." >&2
    exit 77
  fi
  LOCKSTEP_BINARY=$(realpath -m "${LOCKSTEP_BINARY:-$ROOT/build/release/lockstep}")
  export LOCKSTEP_BINARY
  [ -x "$LOCKSTEP_BINARY" ] || fail "$LOCKSTEP_BINARY is missing; run tools/setup.sh"
  install_slurm
  exec "${isolate[@]}" "$ROOT/tools/slurm/drill.sh" --inside "$@"
fi
shift
[ $$ -eq 1 ] || fail "--inside is for this script's own use"

work=$(mktemp -d)
daemons=()
clean_up() {
  local code=$?
  [ ${#daemons[@]} -eq 0 ] || kill "${daemons[@]}" 2>/dev/null || true
  wait
  if [ $code -eq 0 ]; then rm -rf "$work"; else echo "The logs are in $work." >&2; fi
}
trap clean_up EXIT
trap 'exit 130' INT TERM
cd "$work"

# await WHAT COMMAND ...
await() {
  local what=$1 deadline=$((SECONDS + 300))
  shift
  until "$@" 2>/dev/null; do
    [ $SECONDS -lt $deadline ] || fail "gave up waiting for $what"
    sleep 0.3
  done
}

node_is_idle() { [ "$(sinfo --noheader --format=%T)" = idle ]; }

start_cluster() {
  hostname localhost
  ip link set lo up
  # Slurm resolves names with AI_ADDRCONFIG, which finds none while 127.0.0.1 is the only address.
  ip address add 127.0.0.2/8 dev lo
  unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SQUEUE_@}" LOCKSTEP_{FAULTS,FLEET,LAUNCHER,MARGIN,TRIES}
  export SLURM_CONF=$work/slurm.conf TMPDIR=$work XDG_STATE_HOME=$work
  mkdir state spool
  # A requeued job waits until its credential has expired, which takes two minutes by default.
  cat >slurm.conf <<CONF
ClusterName=drill
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$work/munge.socket,cred_expire=5
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
TmpFS=$work
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost CPUs=2
PartitionName=all Nodes=localhost Default=yes
CONF
  chmod 755 "$work"
  mungekey --create --keyfile=munge.key
  munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munged.pid" \
    --seed-file="$work/munge.seed" >munged.log 2>&1 &
  daemons+=($!)
  await munged test -S munge.socket
  slurmctld -D >slurmctld.log 2>&1 &
  daemons+=($!)
  slurmd -D >slurmd.log 2>&1 &
  daemons+=($!)
  await "the node" node_is_idle
}

start_cluster
use_local_mpi
# Two ranks that spin would crawl on a busy machine.
export OMPI_MCA_mpi_yield_when_idle=1
if [ $# -gt 0 ]; then
  "$@"
  exit
fi

passed() { echo "ok  $* ($((SECONDS - began)) s)"; began=$SECONDS; }
field() { scontrol show job "$job" | sed -n "s/.*\b$1=\([^ ]*\).*/\1/p"; }
submit() { job=$(sbatch --parsable --ntasks=2 --time=1 "$ROOT/tools/slurm/train.sbatch" "${quick[@]}" "$@"); }
has_ended() { [[ $(field JobState) =~ COMPLETED|FAILED|CANCELLED|TIMEOUT ]]; }
# ends_as STATE EXIT RESTARTS, each a pattern
ends_as() {
  await "the end of job $job" has_ended
  local found
  found="$(field JobState) $(field ExitCode) $(field Restarts)"
  [[ $found =~ ^$1\ $2:0\ $3$ ]] || fail "job $job has the state, exit and restarts $found, not $*; see slurm-$job.out"
}
ends_on_the_state() { grep -q "^DONE  at step 300, state $state" "$1" || fail "$1 does not end on the state $state"; }

quick=("$ROOT/configs/quick.yaml" --device cpu) began=$SECONDS
state=$("$LOCKSTEP_BINARY" train "${quick[@]}" --out alone --json 2>alone.log | jq -r .state)
passed "one process ends on $state"

srun --mpi=pmix -n 2 "$LOCKSTEP_BINARY" train "${quick[@]}" --out srun >srun.log 2>&1 || fail "see srun.log"
grep -q 'on 2 devices' srun.log || fail "srun's tasks did not form one job"
ends_on_the_state srun.log
passed "so do two tasks of $(srun --version) with --mpi=pmix"

if srun --mpi=none -n 2 "$LOCKSTEP_BINARY" train "${quick[@]}" --out none >none.log 2>&1 || [ -e none ]; then
  fail "tasks without MPI began to train"
fi
grep -qi pmi none.log || fail "none.log does not say what is missing"
passed "--mpi=none fails, and writes nothing"

# Slurm's shortest job is a minute, so this leaves a launch five seconds.
export LOCKSTEP_MARGIN=55

# A fast machine needs no more, so a signal makes sure of one stop.
submit --out "two words"
await "the first step" grep -q '^step 1/' "slurm-$job.out"
scancel --signal=TERM "$job.0"
ends_as COMPLETED 0 '[1-9][0-9]*'
grep -q 'got SIGTERM' "slurm-$job.out" || fail "slurm-$job.out has lost the first launch"
[ -f "two words/ledger" ] || fail "the run's name was split"
ends_on_the_state "slurm-$job.out"
passed "a job that is interrupted ends on the same state, in $(($(field Restarts) + 1)) launches"

submit train.steps=1000000 --out endless
await "the second launch" grep -q '^resuming' "slurm-$job.out"
grep -q 'the time limit is near' "slurm-$job.out" || fail "job $job did not stop for its time limit"
scancel "$job"
ends_as CANCELLED 75 1
passed "a job is requeued before its time limit, and not after scancel"

submit optimizer.learing_rate=1 --out bad
ends_as FAILED 2 0
passed "a bad config is not requeued"

LOCKSTEP_TRIES=2 LOCKSTEP_LAUNCHER="srun --mpi=none" submit --out stuck
ends_as FAILED 1 1
passed "a job that gets nowhere is given up"
