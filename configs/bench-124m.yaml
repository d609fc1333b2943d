# GPT-2 small at context 512. For tools/bench.
seed: 1
model: {family: gpt2, layers: 12, heads: 12, width: 768, context: 512, vocab: 50257}
data: {train: builtin:sums, holdout: 0.0003}
train: {steps: 4, microbatches: 2, microbatch_size: 2}
