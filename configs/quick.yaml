# A small GPT-2 that learns the shape of sums in seconds. It needs no files, and tools/demo.sh uses it.
seed: 1
model: {family: gpt2, layers: 2, heads: 4, width: 64, context: 48, vocab: 256}
data: {train: builtin:sums, holdout: 0.01}   # Lines such as 47+385=432.
train:
  steps: 300
  microbatches: 4        # Part of the recipe, whatever the number of ranks.
  microbatch_size: 4
  precision: fp32
optimizer: {lr: 3e-3, warmup_steps: 20}
checkpoint: {every: 50}
