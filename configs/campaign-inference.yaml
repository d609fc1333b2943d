# What does a flipped bit do to inference? A few minutes on two cores, with no files.
#   mpirun -np 2 lockstep campaign configs/campaign-inference.yaml --out studies/inference
seed: 1
models:
  # Each is first trained from a recipe. Your own would be such as: mine: {from: runs/a}, or for published weights
  # gpt2: {from: models/gpt2, data: data/text-00000.bin}
  gpt2: {recipe: quick.yaml}
  llama: {recipe: quick.yaml, set: [model.family=llama]}
  qwen3: {recipe: quick.yaml, set: [model.family=qwen3, model.key_heads=2]}
precisions: [fp32, bf16]
tasks: [evaluate, generate]
inputs: 4               # Windows of the validation data, which the trials take in turn.
new_tokens: 4           # Generated greedily, after a prompt that fills the rest of the window.
tolerance: 0.01         # A failure is visible if a token changes, or the perplexity by more than this share.

tensor:
  trials: 12_000        # In activations, weights and the key/value cache; shared among the 12 scenarios.
instruction:            # In a register, under ptrace. x86-64 only.
  trials: 600
  classes: 8            # The cheap estimate measures this many of the commonest classes,
  per_class: 4          # with this many trials each.
