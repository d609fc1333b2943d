models:
  gpt2-124m: {from: ../../models/gpt2, data: ../../data/shakespeare-00000.bin}
precisions: [fp32]
tokens: 128
tensor: {trials: 1000}
