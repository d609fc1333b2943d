#!/bin/bash
# A Slurm prolog that scans the GPUs of the job that is about to start. It fails, which drains the node, only if a scan
# finds a fault. It reads its settings from /etc/default/lockstep, or from the file that LOCKSTEP_DEFAULTS names.
#
#   LOCKSTEP_FLEET           The shared history.
#   LOCKSTEP_BINARY          Default: the lockstep on PATH.
#   LOCKSTEP_PROLOG_SECONDS  Of each scan. Default: 5.
#   LOCKSTEP_PROLOG_STRICT   If 1, a scan that could not be run or finished drains the node too.
set -uo pipefail

# Slurm gives a prolog no PATH.
export PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
settings=${LOCKSTEP_DEFAULTS:-/etc/default/lockstep}
set -a
# shellcheck source=/dev/null
[[ ! -r $settings ]] || source "$settings"
set +a
seconds=${LOCKSTEP_PROLOG_SECONDS:-5}

say() {
  echo "lockstep prolog: $*" >&2
  logger -t lockstep-prolog -- "$*" 2>/dev/null
}
undecided() {
  say "$*"
  [[ ${LOCKSTEP_PROLOG_STRICT:-} != 1 ]] || exit 1
}

# The node's other GPUs may be busy with other jobs.
gpus=${SLURM_JOB_GPUS:-${CUDA_VISIBLE_DEVICES:-}}
[[ -n $gpus && $gpus != NoDevFiles ]] || exit 0
[[ $seconds =~ ^[1-9][0-9]*$ ]] || { undecided "LOCKSTEP_PROLOG_SECONDS is not a whole number: $seconds"; exit 0; }

# Slurm and nvidia-smi number GPUs alike, and CUDA need not, so each is named by its UUID.
declare -A scans
for gpu in ${gpus//,/ }; do
  uuid=$(timeout 60 nvidia-smi -i "$gpu" --query-gpu=uuid --format=csv,noheader 2>&1)
  [[ $uuid =~ ^GPU-[0-9a-f-]+$ ]] || { undecided "GPU $gpu was not scanned: $uuid"; continue; }
  CUDA_VISIBLE_DEVICES=$uuid timeout --kill-after=10 $((seconds + 120)) \
    "${LOCKSTEP_BINARY:-lockstep}" scan --device "$uuid" --duration "${seconds}s" &
  scans[$uuid]=$!
done

faulty='' unfinished=''
for uuid in "${!scans[@]}"; do
  wait "${scans[$uuid]}"
  code=$?
  if ((code == 10)); then faulty+=" $uuid"; elif ((code != 0)); then unfinished+=" $uuid (exit $code)"; fi
done
[[ -z $faulty ]] || { say "a fault was found in the scan of$faulty"; exit 1; }
[[ -z $unfinished ]] || undecided "no verdict on$unfinished"
exit 0
