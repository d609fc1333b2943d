# Fine-tunes published weights on your own text. Any GPT-2, Llama, Mistral or Qwen will do.
#
#   lockstep train configs/finetune.yaml data.train=my-text.txt
#   lockstep sample runs/finetune --prompt 'Once upon a time'
#   lockstep export runs/finetune --out models/finetuned
seed: 1
model:
  from: openai-community/gpt2   # Or a folder. It gives every size, and only these two may be changed:
  context: 256
  dropout: 0.1
data: {train: ../data/finetune-*.bin, holdout: 0.02}
train: {steps: 100, microbatches: 4, microbatch_size: 1, precision: fp32}
optimizer: {lr: 5e-5, warmup_steps: 5, weight_decay: 0.01}
checkpoint: {every: 50, keep: 2}
