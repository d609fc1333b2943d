# 10.8 million parameters. For tools/bench: the 25 timed steps are a whole number of shadow periods.
seed: 1
model: {family: gpt2, layers: 6, heads: 6, width: 384, context: 256, vocab: 256}
data: {train: builtin:sums, holdout: 0.001}
train: {steps: 27, microbatches: 4, microbatch_size: 4}
