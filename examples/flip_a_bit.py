"""Runs a script as a faulty device would: on local rank 1, one bit of one layer's output flips once.

torchrun --nproc-per-node 4 examples/flip_a_bit.py examples/finetune.py TEXT RUN
"""

import itertools
import os
import runpy
import sys

import torch

calls = itertools.count(1)


def flip(module: torch.nn.Module, _: object, output: torch.Tensor) -> None:
    # distilgpt2 has 13 such layers, so this is in its fifth step.
    if isinstance(module, torch.nn.LayerNorm) and next(calls) == 4 * 13 + 6:
        output.data.view(-1).view(torch.int32)[1234] ^= 1 << 19


if os.environ["LOCAL_RANK"] == "1":
    torch.nn.modules.module.register_module_forward_hook(flip)
sys.argv.pop(0)
runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
