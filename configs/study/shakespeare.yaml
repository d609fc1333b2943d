# nanoGPT's CPU recipe for Tiny Shakespeare, on bytes, stopped halfway so that the learning rate is still high.
seed: 1337
model: {family: gpt2, layers: 4, heads: 4, width: 128, context: 64, vocab: 256}
data: {train: ../../data/tinyshakespeare.txt, holdout: 0.1}
train: {steps: 1000, microbatches: 4, microbatch_size: 3}
optimizer: {lr: 1e-3, min_lr: 1e-4, warmup_steps: 100, decay_steps: 2000, beta2: 0.99}
