models:
  gpt2: {from: ../../runs/1-tensors/models/gpt2}
  llama: {from: ../../runs/1-tensors/models/llama}
  qwen3: {from: ../../runs/1-tensors/models/qwen3}
instruction: {trials: 2100, classes: 10, per_class: 10}
