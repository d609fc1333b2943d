# The head is one op in a hundred, so it gets trials of its own.
models:
  gpt2-124m: {from: ../../models/gpt2, data: ../../data/shakespeare-00000.bin}
precisions: [fp32]
tokens: 128
ops: [forward/head/logits]
tensor: {trials: 400}
