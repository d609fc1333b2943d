models:
  gpt2: {from: ../../runs/1-tensors/models/gpt2}
precisions: [bf16]
tasks: [train]
long_term: {trials: 64, steps: 50, bits: exponent}
