models:
  smol-135m: {from: HuggingFaceTB/SmolLM2-135M-Instruct, data: ../../data/tinyshakespeare.txt}
  smol-360m: {from: HuggingFaceTB/SmolLM2-360M-Instruct, data: ../../data/tinyshakespeare.txt}
  gpt2: {from: openai-community/gpt2, data: ../../data/tinyshakespeare.txt}
precisions: [fp32]
tokens: 32
tensor: {trials: 2400}
