# GPT-2 XL, for planning: lockstep train configs/gpt2-1.5b.yaml --dry-run --ranks 256
model: {family: gpt2, layers: 48, heads: 25, width: 1600, context: 1024, vocab: 50257}
data: {train: ../data/gpt2/train-*.bin}
train: {steps: 100_000, microbatches: 4096, microbatch_size: 1, precision: bf16, math: tensor-core}
optimizer: {lr: 2e-4, warmup_steps: 1000}
