# A Llama with the sizes of Qwen2.5-1.5B, from scratch, for GPUs with 80 GB: 524,288 tokens a step, 30 billion in all.
# For A100s, add train.math=ampere.
#
#   tools/tokenize_data.py --tokenizer Qwen/Qwen2.5-1.5B --out data/qwen/train corpus.jsonl
#   tools/tokenize_data.py --tokenizer Qwen/Qwen2.5-1.5B --out data/qwen/validation held-out.jsonl
#   mpirun -np 8 lockstep train configs/llama-1.5b-hopper.yaml
seed: 1
model: {family: llama, layers: 28, heads: 12, key_heads: 2, width: 1536, hidden: 8960, context: 1024, vocab: 151936, tied: true}
data:
  train: ../data/qwen/train-*.bin
  validation: ../data/qwen/validation-*.bin
train:
  steps: 57_000
  microbatches: 32
  microbatch_size: 16
  precision: bf16
  math: hopper
  validate_every: 1000
optimizer: {lr: 3e-4, min_lr: 3e-5, warmup_steps: 1000, beta2: 0.95, weight_decay: 0.1, clip: 1.0}
checkpoint: {every: 1000}
