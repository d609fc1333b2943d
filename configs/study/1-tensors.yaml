# The study of docs/study.md, which has the commands. This part trains the small models that the next two use.
models:
  gpt2: {recipe: shakespeare.yaml}
  llama: {recipe: shakespeare.yaml, set: [model.family=llama]}
  qwen3: {recipe: shakespeare.yaml, set: [model.family=qwen3]}
precisions: [fp32, bf16]
tasks: [train, evaluate, generate]
tensor: {trials: 18_000}
coverage: {trials: 120}
protection: {trials: 6000, budget: 0.05}
