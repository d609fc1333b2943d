"""Records a PyTorch job, so that `lockstep triage` can find a device that miscomputed in it. See docs/pytorch.md."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .engine import Refused

if TYPE_CHECKING:
    from .run import Run

__all__ = ["Refused", "attach"]

# cuBLAS reads this when it starts, and repeats itself only with it.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")


def attach(
    model: Any,
    optimizer: Any = None,
    folder: str | os.PathLike[str] | None = None,
    *,
    also: Iterable[Any] = (),
    checkpoint_every: int = 1000,
    keep: int = 8,
    inputs_gib: float = 16,
) -> Run:
    """`attach(model, optimizer, folder)`, or `attach(trainer, folder)` for a transformers Trainer.

    `also` lists whatever else a step reads or changes, such as a scheduler. A snapshot is taken every
    `checkpoint_every` steps. The newest `keep` stay, and older ones thin out. The folder holds copies of the batches,
    which are training data, up to `inputs_gib`. Raises `Refused` if the job cannot be recorded faithfully.
    """
    from .run import Options, start
    from .trainer import attach_to_trainer, is_trainer

    if is_trainer(model):
        return attach_to_trainer(model, Options(folder or optimizer, checkpoint_every, keep, inputs_gib), list(also))
    run = start(Options(folder, checkpoint_every, keep, inputs_gib))
    run.bind(model, optimizer, list(also))
    return run
