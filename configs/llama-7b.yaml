# The sizes of Llama 2 7B, for planning: lockstep train configs/llama-7b.yaml --dry-run --ranks 256
model: {family: llama, layers: 32, heads: 32, width: 4096, hidden: 11008, context: 2048, vocab: 32000, tied: false}
data: {train: ../data/llama/train-*.bin}
train: {steps: 100_000, microbatches: 4096, microbatch_size: 1, precision: bf16, math: tensor-core, recompute: true}
optimizer: {lr: 3e-4, warmup_steps: 2000, shard: true}
