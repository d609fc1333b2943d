# The head is one op in hundreds, so it gets trials of its own.
models:
  smol-135m: {from: HuggingFaceTB/SmolLM2-135M-Instruct, data: ../../data/tinyshakespeare.txt}
  smol-360m: {from: HuggingFaceTB/SmolLM2-360M-Instruct, data: ../../data/tinyshakespeare.txt}
  gpt2: {from: openai-community/gpt2, data: ../../data/tinyshakespeare.txt}
precisions: [fp32]
tokens: 32
ops: [forward/head/logits]
tensor: {trials: 900}
