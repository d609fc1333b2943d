# Small enough to run hundreds of fault drills on eight ranks. tools/drills/drill.py and the tests use it.
seed: 7
model: {family: gpt2, layers: 2, heads: 2, width: 32, context: 32, vocab: 256}
data: {train: builtin:sums, holdout: 0.002}
train: {steps: 64, microbatches: 8, microbatch_size: 2, precision: fp32}
optimizer: {lr: 1e-3, warmup_steps: 8}
checkpoint: {every: 16, stall: 1}   # None is put off, however slow the disk.
