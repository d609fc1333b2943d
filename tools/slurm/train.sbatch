#!/usr/bin/env bash
# Trains under Slurm, and requeues itself until the run is done. The run's folder must be on shared storage.
#
#   sbatch -N2 --ntasks-per-node=8 --gpus-per-node=8 -t 4:00:00 train.sbatch CONFIG [lockstep train arguments]
#
#   LOCKSTEP_BINARY    Default: the lockstep on PATH.
#   LOCKSTEP_LAUNCHER  A command with its options, such as "mpirun --bind-to none". Default: srun, as below.
#   LOCKSTEP_MARGIN    Seconds kept for starting up and the last checkpoint. Default: a fifth of the job, at most 600.
#   LOCKSTEP_TRIES     Launches in a row without a newer checkpoint that end the job. Default: 3.
#
#SBATCH --job-name=lockstep
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

say() { echo "train.sbatch: $*" >&2; }
refuse() { say "error: $*"; exit 2; }
job() { SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$id" --format="$1"; }

[[ -n ${SLURM_JOB_ID:-} && ${1:--} != -* ]] || refuse "use: sbatch [OPTIONS] train.sbatch CONFIG [ARGUMENTS]"
# One task of an array has the id of the whole array.
id=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_JOB_ID:-} ]] || id=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
tries=${LOCKSTEP_TRIES:-3}
[[ $tries =~ ^[1-9][0-9]*$ ]] || refuse "LOCKSTEP_TRIES must be a whole number above 0, not '$tries'"

name=${1##*/}
run=runs/${name%.*} previous=
for word in "$@"; do
  [[ $previous == --out ]] && run=$word
  [[ $word == --out=* ]] && run=${word#--out=}
  [[ ${word%%=*} == --time-limit ]] && refuse "this script sets --time-limit; give sbatch -t or LOCKSTEP_MARGIN"
  previous=$word
done
newest_checkpoint() {
  local files=("$run"/checkpoints/step-*.h5)
  if [[ ${files[-1]} =~ step-([0-9]+)\.h5$ ]]; then echo $((10#${BASH_REMATCH[1]})); else echo 0; fi
}

# A limit, and not sbatch --signal: mpirun kills its ranks a second after a SIGTERM, too soon for a checkpoint.
limit=()
end=$(job %e)
if [[ $end =~ ^[0-9]+$ ]]; then
  left=$((end - $(date +%s)))
  margin=${LOCKSTEP_MARGIN:-$((left / 5 < 600 ? left / 5 : 600))}
  [[ $margin =~ ^(0|[1-9][0-9]*)$ && $margin -lt $left ]] ||
    refuse "LOCKSTEP_MARGIN must be a number of seconds below the job's $left, not '$margin'"
  limit=(--time-limit "$((left - margin))s")
else
  say "warning: Slurm names no end for this job, so the run has no time limit"
fi

# --wait ends the ranks that a dead one leaves waiting. --kill-on-bad-exit would take a 75 for a failure.
# NCCL fails if a rank cannot see its node's other GPUs, as under --gpus-per-task, so none are hidden.
gpus=${SLURM_GPUS_ON_NODE:+--gpu-bind=none}
read -ra launcher <<<"${LOCKSTEP_LAUNCHER:-srun --mpi=pmix --wait=60 $gpus}"
# From Slurm 22.05 on, srun does not inherit sbatch's --cpus-per-task.
[[ -z ${SLURM_CPUS_PER_TASK:-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# scancel signals this shell as well as the ranks. It stays until they have written their checkpoint.
trap : TERM
before=$(newest_checkpoint)
say "launch $((${SLURM_RESTART_COUNT:-0} + 1)) of job $id, from step $before${limit[*]:+, with ${limit[*]}}"
"${launcher[@]}" "${LOCKSTEP_BINARY:-lockstep}" train "$@" "${limit[@]}"
code=$?

# Nothing but a file outlives a requeue. This one counts the launches in a row that got no further.
count_file=slurm-$id.stalled
stalled=$(($(cat "$count_file" 2>/dev/null) + 1))
(($(newest_checkpoint) <= before)) || stalled=0
rm -f "$count_file"
stop() { say "exit $code; not requeued: $*"; exit "$code"; }

((code != 0)) || exit 0
# 1 and death by a signal may be the fault of a node. Bad input or a verdict would only come back.
((code == 75 || code == 1 || code > 128)) || stop "launching again would not help"
((stalled < tries)) || stop "$stalled launches in a row left no newer checkpoint in $run"
# Ranks exit with 75 after scancel too, and scontrol would bring the cancelled job back.
state=$(job %T)
[[ $state == RUNNING ]] || stop "the job is ${state:-not known to Slurm}"
((stalled == 0)) || echo "$stalled" >"$count_file" || stop "launches cannot be counted"
say "exit $code; requeuing"
scontrol requeue "$id" || stop "scontrol failed"
exit "$code"
