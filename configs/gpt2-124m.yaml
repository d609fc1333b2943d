# GPT-2 small from scratch, with GPT-3's settings for that size: 524,288 tokens a step, 10 billion in all.
#
#   tools/tokenize_data.py --tokenizer openai-community/gpt2 --out data/gpt2/train corpus.jsonl
#   tools/tokenize_data.py --tokenizer openai-community/gpt2 --out data/gpt2/validation held-out.jsonl
#   mpirun -np 8 lockstep train configs/gpt2-124m.yaml
seed: 1
model: {family: gpt2, layers: 12, heads: 12, width: 768, context: 1024, vocab: 50257}
data:
  train: ../data/gpt2/train-*.bin            # llm.c's own shards work as they are.
  validation: ../data/gpt2/validation-*.bin
train:
  steps: 19_000
  microbatches: 128      # Up to this many devices have work.
  microbatch_size: 4
  precision: bf16
  validate_every: 250
optimizer: {lr: 6e-4, min_lr: 6e-5, warmup_steps: 700, beta2: 0.95, weight_decay: 0.1, clip: 1.0}
checkpoint: {every: 500}
