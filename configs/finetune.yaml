# Fine-tunes published weights on your own text. Any GPT-2, Llama or Qwen3 folder will do.
#
#   hf download openai-community/gpt2 --include '*.json' --include model.safetensors --local-dir models/gpt2
#   tools/tokenize_data.py --tokenizer models/gpt2 --out data/finetune my-text.txt
#   lockstep train configs/finetune.yaml
#   lockstep export runs/finetune --out models/finetuned
seed: 1
model:
  from: ../models/gpt2   # Gives every size. Only these two may be changed:
  context: 256
  dropout: 0.1
data: {train: ../data/finetune-*.bin, holdout: 0.02}
train: {steps: 100, microbatches: 4, microbatch_size: 1, precision: fp32}
optimizer: {lr: 5e-5, warmup_steps: 5, weight_decay: 0.01}
checkpoint: {every: 50, keep: 2}
