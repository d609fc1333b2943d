"""The engine's digest of tensors: a sum of one term for each element's bits and place."""

import ctypes
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

from .engine import library

# A signed 64-bit number. That of a GPU's tensor stays there, so that no step waits for it.
Digest: TypeAlias = int | Tensor

ON_HOST = {"cpu"}
STRIDE = 0x9E3779B97F4A7C15 - 2**64
FACTORS = (0xD2511F52, 0xCD9E8D56, 0xA54FF53A)
LOW = 0xFFFFFFFF
WORDS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
# The solver tries each bit of each element.
MOST_SOLVED = 2**28


def add(a: Digest, b: Digest) -> Digest:
    total = a + b
    return (total + 2**63) % 2**64 - 2**63 if isinstance(total, int) else total


def plain(tensors: Iterable[Tensor]) -> Iterator[Tensor]:
    """The dense tensors that hold their bits. Of a sharded tensor, that is this rank's shard."""
    for tensor in tensors:
        if hasattr(tensor, "trigger_wait"):
            yield tensor.trigger_wait()
        elif hasattr(tensor, "__tensor_flatten__"):
            inner = (getattr(tensor, name) for name in tensor.__tensor_flatten__()[0])
            yield from plain(part for part in inner if isinstance(part, Tensor))
        elif tensor.is_sparse:
            yield from (tensor._indices(), tensor._values())
        else:
            yield tensor


def words_of(tensor: Tensor) -> tuple[int, int]:
    """Their number, and the bytes of each."""
    width = min(tensor.element_size(), 8)
    return tensor.nbytes // width, width


def digest_by_ops(words: Tensor, first: Tensor) -> Tensor:
    x = words.to(torch.int64)
    if words.dtype != torch.int64:
        x = x & (2 ** (8 * words.element_size()) - 1)
    x = x ^ ((torch.arange(words.shape[0], device=words.device) + first + 1) * STRIDE)
    for factor in FACTORS:
        x = x ^ ((x & LOW) * factor)
        x = (x << 32) | ((x >> 32) & LOW)
    return x.sum()


@functools.cache
def fused() -> Any:
    return torch.compile(digest_by_ops, dynamic=True)


def digest(tensors: Iterable[Tensor], first: int = 0) -> Digest:
    """Of the tensors one after another, each row by row, with their elements numbered from `first`."""
    total: Digest = 0
    for tensor in plain(tensors):
        count, width = words_of(tensor)
        if count == 0:
            continue
        dense = tensor if tensor.is_contiguous() else tensor.detach().contiguous()
        if dense.device.type in ON_HOST:
            total = add(total, library().lockstep_digest(dense.data_ptr(), count, width, first))
        else:
            words = dense.detach().reshape(-1).view(WORDS[width]).detach()
            with torch.no_grad(), torch.autocast(dense.device.type, enabled=False):
                total = add(total, fused()(words, torch.full((), first, device=dense.device)))
        first += count
    return total


def digest_text(text: str) -> int:
    data = text.encode()
    return int(library().lockstep_digest(data, len(data), 1, 0))


def solve(tensors: Sequence[Tensor], names: Sequence[str], change: int) -> dict[str, Any] | None:
    """The one element that changes their digest by so much, if one of its bits is flipped or it is zeroed."""
    first = 0
    for name, whole in zip(names, tensors, strict=True):
        for tensor in plain([whole]):
            count, width = words_of(tensor)
            if first + count > MOST_SOLVED:
                return None
            host, found = tensor.detach().cpu().contiguous(), (ctypes.c_int64 * 3)()
            if library().lockstep_solve(host.data_ptr(), count, width, first, change, found):
                is_shard = hasattr(whole, "placements")
                return {
                    "tensor": name,
                    "is_shard": is_shard,
                    "type": str(tensor.dtype),
                    "columns": tensor.shape[-1] if tensor.dim() else 1,
                    **dict(zip(("element", "expected", "observed"), found, strict=True)),
                }
            first += count
    return None


class Readout:
    """Digests on their way to the host, in one copy that nothing waits for until `values` is called."""

    def __init__(self, digests: Sequence[Digest]) -> None:
        self.digests = digests
        waiting = [each for each in digests if isinstance(each, Tensor)]
        self.copy = torch.stack(waiting).to("cpu", non_blocking=True) if waiting else None
        self.done = (
            torch.cuda.current_stream(waiting[0].device).record_event() if waiting and waiting[0].is_cuda else None
        )

    def values(self) -> list[int]:
        if self.done is not None:
            self.done.synchronize()
        copied = iter([] if self.copy is None else self.copy.tolist())
        return [each if isinstance(each, int) else next(copied) for each in self.digests]
