#!/usr/bin/env bash
# Checks Lockstep on a real GPU, offline and within nine minutes: kernels, pinned digests, NCCL, fault drills, a large
# step against the CPU, a profile, and speed beside PyTorch.
#
#   gpu-check.sh [--logs FOLDER]     run it, from a checkout or from an unpacked bundle (default: ./gpu-check-logs)
#   gpu-check.sh --bundle F.tar.gz   pack it for a node that has only NVIDIA's driver and libraries
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if [ -x "$here/gpu_tests" ]; then
  lockstep=$here/lockstep tests=$here/gpu_tests package=$here/python job=$here/job.py
else
  # shellcheck source=tools/common.sh
  source "$here/common.sh"
  "$here/setup.sh"
  if "$ROOT/build/release/lockstep" --version | grep 'CUDA: none' >/dev/null; then
    echo "error: this build has no CUDA; install the toolkit and NCCL, remove build/release, and try again" >&2
    exit 1
  fi
  build release gpu_tests lockstep_python
  package=$ROOT/build/release/python job=$ROOT/tests/pytorch/job.py
  lockstep=$ROOT/build/release/lockstep tests=$ROOT/build/release/tests/gpu_tests
fi
lockstep=${CHECK_LOCKSTEP:-$lockstep} tests=${CHECK_TESTS:-$tests}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The programs with every library that they link, the C library and its loader included.
bundle() {
  local folder=$work/lockstep-gpu-check program name loader
  mkdir -p "$folder/lib"
  cp "$here/gpu-check.sh" "$here/torch_gpu.py" "$job" "$folder"
  cp -rL "$package" "$folder/python"
  for program in "$lockstep" "$tests"; do
    name=$(basename "$program")
    strip -o "$folder/lib/$name" "$program"
    ldd "$program" | grep -o '/[^ ]*' | xargs cp -Lf -t "$folder/lib"
    loader=$(basename "$(ldd "$program" | grep -o '/[^ ]*/ld-linux[^ ]*' | tail -n 1)")
    cat >"$folder/$name" <<EOF
#!/bin/sh
lib=\$(dirname "\$0")/lib
exec "\$lib/$loader" --library-path "\$lib:\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}/usr/local/cuda/lib64" "\$lib/$name" "\$@"
EOF
    chmod +x "$folder/$name"
  done
  # NVIDIA's libraries load these, which must be of the same C library.
  for name in libpthread.so.0 libdl.so.2 librt.so.1; do
    cp -Lf "$(dirname "$(ldd "$lockstep" | grep -o '/[^ ]*/libc\.so[^ ]*')")/$name" "$folder/lib"
  done
  tar -czf "$1" -C "$work" lockstep-gpu-check
  echo "Wrote $1 ($(du -h "$1" | cut -f1)). Unpack it on the node, and run lockstep-gpu-check/gpu-check.sh"
}

if [ $# -eq 2 ] && [ "$1" = --bundle ]; then
  bundle "$2"
  exit
elif [ $# -ne 0 ] && { [ $# -ne 2 ] || [ "$1" != --logs ]; }; then
  echo "usage: gpu-check.sh [--logs FOLDER | --bundle FILE.tar.gz]" >&2
  exit 2
fi

mkdir -p -- "${2:-gpu-check-logs}"
logs=$(cd -- "${2:-gpu-check-logs}" && pwd)
unset LOCKSTEP_FAULTS LOCKSTEP_FLEET
cd "$work"
failures=0
deadline=$((SECONDS + ${CHECK_SECONDS:-520}))

# limited SECONDS COMMAND...: it gets that long, or what is left of the whole check's time.
limited() {
  local seconds=$(($1 < deadline - SECONDS ? $1 : deadline - SECONDS)) code=124
  shift
  [ "$seconds" -le 0 ] || { timeout --kill-after=5 "$seconds" "$@" && code=0 || code=$?; }
  [ "$code" -ne 124 ] || echo "out of time: $*" >&2
  return "$code"
}

# check LOG NAME COMMAND...
check() {
  local log=$logs/$1.txt name=$2
  shift 2
  if "$@" >"$log" 2>&1; then
    echo "PASS  $name"
  else
    echo "FAIL  $name; see $log"
    tail -n 20 "$log"
    failures=$((failures + 1))
  fi
}

field() { sed -n "s/.*\"$1\":\"\{0,1\}\([^,\"}]*\).*/\1/p"; }
state_of() { limited 120 "$lockstep" train "$@" --json | field state; }

cat >small.yaml <<'EOF'
model: {layers: 2, heads: 2, width: 32, context: 16}
data: {train: builtin:sums, holdout: 0.0001}
train: {steps: 4, microbatches: 2, microbatch_size: 2, precision: bf16}
EOF
# GPT-2 small.
read -r layers heads width context vocab size microbatches steps <<<"${CHECK_SIZES:-12 12 768 1024 50257 16 8 10}"
cat >large.yaml <<EOF
model: {layers: $layers, heads: $heads, width: $width, context: $context, vocab: $vocab}
data: {train: builtin:sums, holdout: 0}
train: {steps: $steps, microbatches: $microbatches, microbatch_size: $size, precision: bf16}
EOF

gtests() { limited 120 "$tests" "--gtest_filter=$1" 2>&1 | tee tests.txt && ! grep SKIPPED tests.txt; }

# drill MATH WITNESS: the GPU flips a bit once, the witness convicts it, and the repair ends on the healthy bits.
drill() {
  local math=train.math=$1 healthy code=0
  healthy=$(state_of small.yaml "$math" --device "$2" --out "healthy-$1")
  echo '- {device: gpu0, op: forward/1/mlp.up, bit: 9, element: 17, steps: 3, count: 1}' >fault.yaml
  LOCKSTEP_FAULTS=fault.yaml state_of small.yaml "$math" guard.shadow=0 --device cuda --out "drill-$1" || return 1
  limited 60 "$lockstep" triage "drill-$1" --device "$2" >verdict.txt || code=$?
  cat verdict.txt
  [ "$code" -eq 10 ] && grep -q 'FAULT .*/gpu0' verdict.txt && grep -q 'step 3,' verdict.txt &&
    "$lockstep" rewind "drill-$1" 2 && [ "$(state_of small.yaml "$math" --device cuda --out "drill-$1")" = "${healthy:-none}" ]
}

# Two sequences, each a chain of its own, so that the CPU is soon done.
large_step() {
  local device states=()
  for device in cuda cpu; do
    states+=("$(state_of large.yaml "train.math=$math" train.steps=1 train.microbatches=1 train.microbatch_size=2 \
      "train.chain_tokens=$(((context + 63) / 64 * 64))" --device "$device" --out "step-$device")")
  done
  echo "the GPU ends on ${states[0]}, and the CPU on ${states[1]}"
  [ "${states[0]}" = "${states[1]:-none}" ] || "$lockstep" diff step-cuda step-cpu
  rm -rf step-cuda step-cpu
  [ "${states[0]}" = "${states[1]:-none}" ]
}

profile() {
  local words=("$lockstep" train large.yaml "train.math=$math" train.steps=2 train.microbatches=2 --device cuda)
  limited 60 "${words[@]}" --profile --out profiled || return 1
  ! command -v nsys >/dev/null || limited 45 nsys profile --stats=true --output nsys "${words[@]}" --out traced || true
  rm -rf profiled traced
}

# The GPU answers as the CPU does. Then one of its tensor-core instructions is rewritten, and the CPU convicts it.
inference() {
  local code=0
  state_of small.yaml "train.math=$math" --device cpu --out model || return 1
  echo '{"id": 1, "prompt": "12+7", "length": 3}' >requests
  answer() { limited 60 "$lockstep" infer model --requests requests --device "$1" --out "answers-$2" | sed 's/"device.*//'; }
  [ "$(answer cuda gpu)" = "$(answer cpu cpu)" ] && limited 60 "$lockstep" triage answers-gpu --device cpu || return 1
  echo '- {device: gpu0, op: forward/0/mlp.up, instruction: tensor-core, permanent: true, lane: 0, word: 0, bit: 22}' >fault.yaml
  LOCKSTEP_FAULTS=fault.yaml answer cuda drill
  limited 60 "$lockstep" triage answers-drill --device cpu || code=$?
  [ "$code" -eq 10 ]
}

# A bit flips once in a PyTorch job on one GPU. Triage must find it, and the relaunch must end on the healthy bits.
recorded_job() {
  local words=(limited 90 env "PYTHONPATH=$package" "$python" "$job") options=(kind=plain "with=gpu,bf16") code=0
  "${words[@]}" job-healthy "${options[@]}" || return 1
  FAULT='{"kind": "output", "device": 0, "steps": [5], "module": "blocks.0.up", "element": 41, "bit": 9}' \
    "${words[@]}" job-drill "${options[@]}" || return 1
  limited 120 "$lockstep" triage job-drill --yes >verdict.txt || code=$?
  cat verdict.txt
  [ "$code" -eq 12 ] && grep -q 'element 41 ' verdict.txt && "$lockstep" rewind job-drill 4 &&
    "${words[@]}" job-drill "${options[@]}" && "$lockstep" diff job-drill job-healthy | grep SAME
}

"$lockstep" --version | tee "$logs/version.txt"
nvidia-smi >>"$logs/version.txt" 2>&1 || true
math=
for kind in hopper ampere; do
  if state_of small.yaml "train.math=$kind" --device cuda --until 0 --out "$kind" >>"$logs/math.txt" 2>&1; then
    math=$kind
    break
  fi
done
check math-found "its tensor cores compute ${math:-hopper or ampere} math" test -n "$math"
[ -n "$math" ] || cat "$logs/math.txt"
math=${math:-hopper}

check blocks "the block model on random bit patterns" gtests '*RandomBits*'
check kernels "every op, the pinned digests, tensor-core gradients" gtests '-*RandomBits*:*Nccl*'
check nccl "sums and transfers over NCCL" gtests '*Nccl*'
check drill-blocks "drill in $math math, refereed by the CPU" drill "$math" cpu
check drill-portable "drill in portable math, refereed by the CPU" drill portable cpu
check drill-tensor-core "drill in tensor-core math" drill tensor-core cuda
check inference "inference, and a fault in an instruction" inference
check large-step "a large step has the CPU's bits" large_step

# The dense peaks from NVIDIA's data sheets, in TFLOP/s. Set the two variables for any other GPU.
case $(nvidia-smi --query-gpu=name --format=csv,noheader 2>/dev/null | head -n 1 || true) in
  *H100*HBM3* | "NVIDIA H200") fp32=67 bf16=989 ;;
  *A100*) fp32=19.5 bf16=312 ;;
  *) fp32=0 bf16=0 ;;
esac
fp32=${PEAK_FP32_TFLOPS:-$fp32} bf16=${PEAK_BF16_TFLOPS:-$bf16}

# report NAME PEAK COMMAND..., which prints JSON. Attention counts as causal, at half of its square.
report() {
  local name=$1 peak=$2 speed
  shift 2
  speed=$("$@" 2>>"$logs/speed-log.txt" | field tokens_per_second || true)
  rm -rf speed
  awk -v name="$name" -v peak="$peak" -v speed="$speed" \
    -v flops=$((6 * (12 * layers * width * width + vocab * width) + 6 * layers * context * width)) 'BEGIN {
      if (speed == "") { printf "FAIL  speed of %s\n", name; exit 1 }
      printf "%-28s %9.0f tokens/s %7.1f TFLOP/s", name, speed, speed * flops / 1e12
      if (peak > 0) printf "  MFU %.1f%%", speed * flops / 1e10 / peak
      print "" }' | tee -a "$logs/speed.txt" || failures=$((failures + 1))
}
ours() { limited 60 "$lockstep" train large.yaml "$@" --device cuda --out speed --json; }
# PyTorch gets the vocabulary padded, as it likes it.
theirs() {
  limited 150 "$python" "$here/torch_gpu.py" bf16 "$layers" "$heads" "$width" "$context" $(((vocab + 63) / 64 * 64)) \
    "$size" "$microbatches" "$steps" "$@"
}

report "Lockstep $math bf16" "$bf16" ours "train.math=$math"
check profile "a profile, kept in $logs/profile.txt" profile
python=${CHECK_PYTHON:-python3}
if limited 60 "$python" -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
  report "PyTorch compiled bf16" "$bf16" theirs --compile
  check pytorch-job "a PyTorch job is recorded, traced and repaired" recorded_job
else
  echo "PyTorch was not timed, and no job was recorded: $python has none with CUDA."
fi
report "Lockstep portable bf16" "$fp32" ours train.math=portable train.steps=3 train.microbatches=1
[ "$failures" -eq 0 ]
