#!/usr/bin/env bash
# Checks Lockstep on a real GPU: kernel parity, pinned digests, a fault drill, and speed.
#
#   gpu-check.sh                     run it, from a checkout or from an unpacked bundle
#   gpu-check.sh --bundle F.tar.gz   pack it for a node that has only NVIDIA's driver and libraries
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if [ -x "$here/gpu_tests" ]; then
  lockstep=$here/lockstep tests=$here/gpu_tests
else
  # shellcheck source=tools/common.sh
  source "$here/common.sh"
  "$here/setup.sh"
  if "$ROOT/build/release/lockstep" --version | grep 'CUDA: none' >/dev/null; then
    echo "error: this build has no CUDA; install the toolkit and NCCL, remove build/release, and try again" >&2
    exit 1
  fi
  build release gpu_tests
  lockstep=$ROOT/build/release/lockstep tests=$ROOT/build/release/tests/gpu_tests
fi
lockstep=${CHECK_LOCKSTEP:-$lockstep} tests=${CHECK_TESTS:-$tests}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The programs with every library that they link, the C library and its loader included.
bundle() {
  local folder=$work/lockstep-gpu-check program name loader
  mkdir -p "$folder/lib"
  cp "$here/gpu-check.sh" "$here/torch_gpu.py" "$folder"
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
elif [ $# -gt 0 ]; then
  echo "usage: gpu-check.sh [--bundle FILE.tar.gz]" >&2
  exit 2
fi

unset LOCKSTEP_FAULTS LOCKSTEP_FLEET
cd "$work"
failures=0

# check NAME COMMAND...
check() {
  local name=$1
  shift
  if "$@" >log.txt 2>&1; then
    echo "PASS  $name"
  else
    echo "FAIL  $name"
    tail -n 40 log.txt
    failures=$((failures + 1))
  fi
}

field() { sed -n "s/.*\"$1\":\"\{0,1\}\([^,\"}]*\).*/\1/p"; }

cat >small.yaml <<'EOF'
model: {layers: 2, heads: 2, width: 32, context: 16}
data: {train: builtin:sums, holdout: 0.0001}
train: {steps: 4, microbatches: 2, microbatch_size: 2, precision: bf16}
EOF

parity() { "$tests" --gtest_brief=1 >parity.txt 2>&1 && ! grep SKIPPED parity.txt || ! cat parity.txt; }

# drill MATH WITNESS: the GPU flips a bit once, the witness convicts it, and the repair ends on the healthy bits.
drill() {
  local math=train.math=$1 healthy code=0
  healthy=$("$lockstep" train small.yaml "$math" --device "$2" --out "healthy-$1" --json | field state)
  echo '- {device: gpu0, op: forward/1/mlp.up, bit: 9, element: 17, steps: 3, count: 1}' >fault.yaml
  LOCKSTEP_FAULTS=fault.yaml "$lockstep" train small.yaml "$math" guard.shadow=0 --device cuda --out "drill-$1" || return 1
  "$lockstep" triage "drill-$1" --device "$2" >verdict.txt || code=$?
  cat verdict.txt
  [ "$code" -eq 10 ] && grep -q 'FAULT .*/gpu0' verdict.txt && grep -q 'step 3,' verdict.txt &&
    "$lockstep" rewind "drill-$1" 2 &&
    [ "$("$lockstep" train small.yaml "$math" --device cuda --out "drill-$1" --json | field state)" = "${healthy:-none}" ]
}

"$lockstep" --version
"$lockstep" train small.yaml --device cuda --until 0 --out probe >/dev/null
check "kernel parity, pinned digests, tensor-core gradients" parity
check "drill in portable math, refereed by the CPU" drill portable cpu
check "drill in tensor-core math" drill tensor-core cuda

# Dense peaks from NVIDIA's data sheets, in TFLOP/s. Set the two variables for any other GPU.
gpu=$(nvidia-smi --query-gpu=name --format=csv,noheader 2>/dev/null | head -n 1 || true)
case $gpu in
  *H100*HBM3* | "NVIDIA H200") fp32=67 bf16=989 ;;
  *A100*) fp32=19.5 bf16=312 ;;
  *) fp32=0 bf16=0 ;;
esac
fp32=${PEAK_FP32_TFLOPS:-$fp32} bf16=${PEAK_BF16_TFLOPS:-$bf16}

# GPT-2 small, with its vocabulary padded as tensor cores like it.
read -r layers heads width context vocab size microbatches steps <<<"${CHECK_SIZES:-12 12 768 1024 50304 8 4 10}"
cat >speed.yaml <<EOF
model: {layers: $layers, heads: $heads, width: $width, context: $context, vocab: $vocab}
data: {train: builtin:sums, holdout: 0}
train: {steps: $steps, microbatches: $microbatches, microbatch_size: $size, head_chunk: 4096}
EOF

# report NAME PEAK, from JSON on stdin. Attention counts as causal, at half of its square.
report() {
  awk -v name="$1" -v peak="$2" -v speed="$(field tokens_per_second)" \
    -v flops=$((6 * (12 * layers * width * width + vocab * width) + 6 * layers * context * width)) 'BEGIN {
      if (speed == "") { printf "FAIL  speed of %s\n", name; exit 1 }
      printf "%-28s %9.0f tokens/s %7.1f TFLOP/s", name, speed, speed * flops / 1e12
      if (peak > 0) printf "  MFU %.1f%%", speed * flops / 1e10 / peak
      print "" }' || failures=$((failures + 1))
}

for setting in "portable fp32 $fp32" "portable bf16 $fp32" "tensor-core bf16 $bf16"; do
  read -r math precision peak <<<"$setting"
  report "Lockstep $math $precision" "$peak" < <("$lockstep" train speed.yaml "train.math=$math" \
    "train.precision=$precision" --device cuda --out speed --json 2>log.txt || cat log.txt >&2)
  rm -rf speed
done
python=${CHECK_PYTHON:-python3}
if "$python" -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
  for setting in "fp32 $fp32" "bf16 $bf16"; do
    read -r precision peak <<<"$setting"
    report "PyTorch eager $precision" "$peak" < <("$python" "$here/torch_gpu.py" "$precision" "$layers" "$heads" \
      "$width" "$context" "$vocab" "$size" "$microbatches" "$steps")
  done
else
  echo "PyTorch was not timed: $python has none with CUDA."
fi
[ "$failures" -eq 0 ]
