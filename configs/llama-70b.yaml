# The sizes of Llama 3 70B, for planning: lockstep train configs/llama-70b.yaml --dry-run --ranks 4096
model: {family: llama, layers: 80, heads: 64, key_heads: 8, width: 8192, hidden: 28672, context: 8192, vocab: 128256,
        tied: false}
data: {train: builtin:sums, holdout: 0}
train: {steps: 100_000, microbatches: 4096, microbatch_size: 1, precision: bf16, math: hopper, recompute: true,
        shard_ranks: 64}
