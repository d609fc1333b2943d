# The sizes of nanoGPT's CPU recipe for Tiny Shakespeare: 0.8 million parameters. For tools/bench.
seed: 1
model: {family: gpt2, layers: 4, heads: 4, width: 128, context: 64, vocab: 256}
data: {train: builtin:sums, holdout: 0.001}
train: {steps: 302, microbatches: 4, microbatch_size: 3}
checkpoint: {every: 250}
