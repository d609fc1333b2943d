# gpt2-124m.yaml on the tensor cores of H100s or later GPUs, in math that a CPU can replay. For A100s, L40s and other
# GPUs of those generations, add train.math=ampere.
#
#   mpirun -np 8 lockstep train configs/gpt2-124m-hopper.yaml
seed: 1
model: {family: gpt2, layers: 12, heads: 12, width: 768, context: 1024, vocab: 50257}
data:
  train: ../data/gpt2/train-*.bin            # gpt2-124m.yaml says how to make these.
  validation: ../data/gpt2/validation-*.bin
train:
  steps: 19_000
  microbatches: 32       # Up to this many devices have work.
  microbatch_size: 16    # Each microbatch is also rounded to fixed point, which costs less for a large one.
  precision: bf16
  math: hopper
  validate_every: 250
optimizer: {lr: 6e-4, min_lr: 6e-5, warmup_steps: 700, beta2: 0.95, weight_decay: 0.1, clip: 1.0}
checkpoint: {every: 500}
