# The least recipe on which every guard and verdict has something to do.
seed: 7
model: {family: gpt2, layers: 1, heads: 2, width: 16, context: 8, vocab: 128}
data: {train: "builtin:sums"}
train: {steps: 24, microbatches: 6, microbatch_size: 1}
optimizer: {lr: 1e-3, warmup_steps: 4}
checkpoint: {every: 6}
guard: {probe: 0}
