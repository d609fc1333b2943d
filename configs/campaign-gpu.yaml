# Faults in the instructions of Lockstep's GPU kernels. Without a GPU, use build/release/tests/lockstep-emulated.
#   lockstep campaign configs/campaign-gpu.yaml --out studies/gpu
models:
  tiny:
    recipe: drill.yaml
    set: [model.layers=1, train.microbatches=1, train.microbatch_size=1, train.precision=bf16, train.steps=2, data.holdout=0]
tasks: [train]
inputs: 1
gpu:
  trials: 800
  math: hopper   # So that the products run on tensor cores.
