#!/usr/bin/env python3
"""The same GPT-2 step in PyTorch, with fused attention and AdamW. gpu-check.sh times it beside Lockstep.

torch_gpu.py fp32|bf16 LAYERS HEADS WIDTH CONTEXT VOCAB MICROBATCH_SIZE MICROBATCHES STEPS [--compile]
"""

import json
import sys
import time

import torch

UNTIMED_STEPS = 2


def main() -> None:
    layers, heads, width, context, vocab, size, microbatches, steps = map(int, sys.argv[2:10])
    device = "cuda" if torch.cuda.is_available() else "cpu"
    nn = torch.nn
    block = nn.TransformerEncoderLayer(width, heads, 4 * width, 0, nn.GELU("tanh"), batch_first=True, norm_first=True)
    trunk = nn.TransformerEncoder(block, layers, nn.LayerNorm(width), enable_nested_tensor=False)
    tokens, positions = nn.Embedding(vocab, width), nn.Embedding(context, width)
    weights = list(nn.ModuleList([trunk, tokens, positions]).to(device).parameters())
    optimizer = torch.optim.AdamW(weights, fused=True)
    mask = nn.Transformer.generate_square_subsequent_mask(context, device)

    def loss_of(ids: torch.Tensor) -> torch.Tensor:
        with torch.autocast(device, torch.bfloat16, enabled=sys.argv[1] == "bf16"):
            logits = trunk(tokens(ids[:, :-1]) + positions.weight, mask, is_causal=True) @ tokens.weight.T
            return nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten()) / microbatches

    forward = torch.compile(loss_of) if "--compile" in sys.argv[10:] else loss_of

    def step() -> float:
        for _ in range(microbatches):
            loss = forward(torch.randint(vocab, (size, context + 1), device=device))
            loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        loss.item()  # Waits for the GPU.
        return time.perf_counter()

    ends = [step() for _ in range(steps)][UNTIMED_STEPS - 1 :]
    speed = (len(ends) - 1) * microbatches * size * context / (ends[-1] - ends[0])
    print(json.dumps({"tokens_per_second": speed}, separators=(",", ":")))


if __name__ == "__main__":
    main()
