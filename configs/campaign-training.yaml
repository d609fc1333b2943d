# What does a flipped bit do to training, and what do the guards catch? A few minutes on two cores, with no files.
#   mpirun -np 2 lockstep campaign configs/campaign-training.yaml --out studies/training
seed: 1
models:
  # Each is first trained from a recipe. Your own would be such as: mine: {from: runs/a}
  gpt2: {recipe: quick.yaml}
  llama: {recipe: quick.yaml, set: [model.family=llama]}
  qwen3: {recipe: quick.yaml, set: [model.family=qwen3, model.key_heads=2]}
precisions: [fp32, bf16]
tasks: [train]
inputs: 4               # Batches, which the trials take in turn.
tolerance: 0.01         # A failure is visible if the update or the perplexity is wrong by more than this share.

tensor:
  trials: 12_000        # In activations, gradients, weights and optimizer state; shared among the 6 scenarios.
instruction:            # In a register, under ptrace. x86-64 only.
  trials: 180
  classes: 6
  per_class: 2
long_term:              # Each fault is followed with clipping and without.
  trials: 48
  steps: 50
  bits: exponent
coverage:               # Short real runs with the recipe's guards, each followed by a triage.
  trials: 120
  steps: 4              # From the fault on.
  recurrence: 0         # The chance that it strikes again at each later execution.
protection:             # Proposes guard.abft.ops from the tensor trials, and tries that on fresh ones.
  trials: 12_000
  budget: 0.05          # Of a microbatch's time.
