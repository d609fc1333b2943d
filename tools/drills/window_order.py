"""Which windows of a text a step trains on, as trainer/data/dataset.cpp draws them, so a drill can spoil a batch."""

from typing import Any

WORD = 0xFFFFFFFF
SHUFFLE = 2


def philox(key: int, low: int, high: int) -> int:
    """The first 64 bits of Philox4x32-10."""
    x = [low & WORD, low >> 32, high & WORD, high >> 32]
    key0, key1 = key & WORD, key >> 32
    for _ in range(10):
        a, b = 0xD2511F53 * x[0], 0xCD9E8D57 * x[2]
        x = [b >> 32 ^ x[1] ^ key0, b & WORD, a >> 32 ^ x[3] ^ key1, a & WORD]
        key0, key1 = (key0 + 0x9E3779B9) & WORD, (key1 + 0xBB67AE85) & WORD
    return x[1] << 32 | x[0]


def shuffled(value: int, count: int, seed: int, epoch: int) -> int:
    half = max(1, ((count - 1).bit_length() + 1) // 2)
    mask = (1 << half) - 1
    while True:
        left, right = value >> half, value & mask
        for turn in range(6):
            left, right = right, left ^ philox(seed, turn << 32 | right, SHUFFLE << 56 | epoch) & mask
        value = left << half | right
        if value < count:
            return value


def windows_of_step(recipe: dict[str, Any], tokens: int, step: int) -> list[int]:
    windows = (tokens - int(tokens * float(recipe["data.holdout"])) - 1) // int(recipe["model.context"])
    batch = int(recipe["train.microbatches"]) * int(recipe["train.microbatch_size"])
    sequences = range((step - 1) * batch, step * batch)
    return [shuffled(i % windows, windows, int(recipe["seed"]), i // windows) for i in sequences]
