# A small Qwen3: a Llama with norms on its queries and keys, and a head size of its own. It needs no files.
seed: 1
model:
  family: qwen3
  layers: 4
  width: 128
  heads: 4
  key_heads: 2
  head_size: 48          # Need not be width / heads.
  hidden: 384
  context: 128
  vocab: 256
  dropout: 0.05
data: {train: builtin:sums}
train:
  steps: 500
  microbatches: 4
  microbatch_size: 4
  precision: fp16        # The loss scale falls after an overflow and rises again in calm.
optimizer: {lr: 2e-3, warmup_steps: 50}
checkpoint: {every: 100}
