# A small Llama: RMSNorm, rotary positions, SwiGLU and grouped-query attention. It needs no files.
seed: 1
model:
  family: llama
  layers: 4
  width: 128
  heads: 4
  key_heads: 2           # Two query heads share each key head.
  hidden: 352
  context: 128
  vocab: 256
  tied: false
  rope_theta: 500_000
  # Llama 3's stretching of a model that was first trained on a shorter context.
  rope_factor: 8
  rope_original_context: 64
data: {train: builtin:sums}
train:
  steps: 500
  microbatches: 4
  microbatch_size: 4
  precision: bf16
  recompute: false       # true saves memory and changes no bit.
optimizer: {lr: 2e-3, warmup_steps: 50}
checkpoint: {every: 100}
