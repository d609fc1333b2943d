"""Takes over a step's sums, so that no bucket layout or placement changes a bit, and notes what other ranks give it.

Every collective passes PyTorch's dispatcher, whether Python, DDP, FSDP or a sharded tensor starts it.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from .digest import Digest, add, digest
from .engine import Refused
from .state import tensors_in
from .taps import RECEIVED, SENT, Taps

SUM, AVERAGE = 0, 1
# For each op: the places of its output and input among the arguments, and whether every rank gets the same.
OPS = {
    "allreduce_": (0, 0, True),
    "allreduce_coalesced_": (0, 0, True),
    "broadcast_": (0, 0, True),
    "allgather_": (0, 1, True),
    "_allgather_base_": (0, 1, True),
    "allgather_coalesced_": (0, 1, True),
    "allgather_into_tensor_coalesced_": (0, 1, True),
    "_reduce_scatter_base_": (0, 1, False),
    "reduce_scatter_": (0, 1, False),
    "reduce_scatter_tensor_coalesced_": (0, 1, False),
    "alltoall_": (0, 1, False),
    "alltoall_base_": (0, 1, False),
    "scatter_": (0, 1, False),
    "gather_": (0, 1, False),
    "reduce_": (0, 0, False),
    "send": (0, 0, False),
    "recv_": (0, 0, False),
}
# Where some elements lie in a flat tensor, how many they are, and the number that digests give the first.
Span = tuple[int, int, int]


def digest_spans(piece: Tensor, start: int, spans: list[Span]) -> Digest:
    """What a piece that begins at `start` adds to the digest of the whole."""
    total: Digest = 0
    for offset, count, first in spans:
        if (low := max(offset, start)) < (high := min(offset + count, start + len(piece))):
            total = add(total, digest([piece[low - start : high - start]], first + low - offset))
    return total


def add_in_order(pieces: Tensor, averages: bool) -> Tensor:
    total = pieces[0].to(torch.promote_types(pieces.dtype, torch.float32), copy=True)
    for piece in pieces[1:]:
        total += piece
    return (total.div_(len(pieces)) if averages else total).to(pieces.dtype)


class Collectives:
    def __init__(self, taps: Taps) -> None:
        self.taps = taps
        # The digest of what the last sum sent.
        self.left: Digest = 0
        self.buckets_sent: Digest = 0
        self.buckets_received: Digest = 0
        self.kernels = torch.library.Library("c10d", "IMPL")
        self.below = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
        for name in OPS:
            self.kernels.impl(name, functools.partial(self.intercept, name), "BackendSelect", with_keyset=True)
        for module in taps.job.replicated:
            module.register_comm_hook(module.process_group, self.sum_bucket)

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        self.taps.is_busy = True
        try:
            with torch.no_grad():
                yield
        finally:
            self.taps.is_busy = False

    def sum_own_piece(self, values: Tensor, group: Any, averages: bool, spans: list[Span] | None = None) -> Tensor:
        """Rank r gets the r-th piece of every rank's flat `values`, and adds them in rank order, twice."""
        pieces = torch.empty_like(values)
        dist.all_to_all_single(pieces, values, group=group)
        pieces = pieces.view(group.size(), -1)
        total = add_in_order(pieces, averages)
        if step := self.taps.step:
            spans = spans or [(0, len(values), 0)]
            self.left = digest_spans(values, 0, spans)
            step.count("balance", -self.left)
            for piece in pieces:
                step.count("balance", digest_spans(piece, group.rank() * len(piece), spans))
            step.count("added", digest([total]))
            step.count("added_again", digest([add_in_order(pieces, averages)]))
        return total

    def sum_everywhere(self, tensor: Tensor, group: Any, averages: bool, spans: list[Span] | None = None) -> None:
        padding = -tensor.numel() % group.size()
        is_in_place = padding == 0 and tensor.is_contiguous()
        values = tensor.view(-1) if is_in_place else torch.nn.functional.pad(tensor.reshape(-1), (0, padding))
        own = self.sum_own_piece(values, group, averages, spans)
        dist.all_gather(list(values.chunk(group.size())), own, group=group)
        if not is_in_place:
            tensor.copy_(values[: tensor.numel()].view(tensor.shape))

    def sum_bucket(self, group: Any, bucket: dist.GradBucket) -> torch.futures.Future[Tensor]:
        """DDP lays its buckets out anew after its first pass, so the events are of the whole sum, by parameter."""
        values, numbers = bucket.buffer(), self.taps.job.numbers
        spans = [
            (gradient.storage_offset() - values.storage_offset(), gradient.numel(), numbers[id(parameter)] << 40)
            for parameter, gradient in zip(bucket.parameters(), bucket.gradients(), strict=True)
        ]
        with self.unwatched():
            self.sum_everywhere(values, group, True, spans)
        if step := self.taps.open_step:
            self.buckets_sent = add(self.buckets_sent, self.left)
            self.buckets_received = add(self.buckets_received, digest_spans(values, 0, spans))
            if bucket.is_last():
                step.note_digest(SENT, "reduce/all/send", self.buckets_sent)
                step.note_digest(RECEIVED, "reduce/all/receive", self.buckets_received)
                step.count("shared", self.buckets_received)
                self.buckets_sent = self.buckets_received = 0
        return finished(values)

    def intercept(self, name: str, keys: Any, *arguments: Any) -> Any:
        def native() -> Any:
            return getattr(torch.ops.c10d, name).default.redispatch(keys & self.below, *arguments)

        if self.taps.step is None or self.taps.is_busy:
            return native()
        if name in ("send", "recv_"):
            raise Refused("this job cannot be recorded: its ranks send to each other in a step, as a pipeline does")
        output, source, is_shared = OPS[name]
        outputs, inputs = tensors_in(arguments[output]), tensors_in(arguments[source])
        # DDP keeps its books in int32, at times that depend on its age.
        if not inputs + outputs or (self.taps.job.replicated and (inputs + outputs)[0].dtype == torch.int32):
            return native()
        group = dist.ProcessGroup.unbox(arguments[source + 1])
        step, address = self.taps.open_step, f"exchange/{name.strip('_')}"
        if step and (name != "broadcast_" or arguments[2] == group.rank()):
            step.note(SENT, address, inputs)
        result = self.sum_in_order(name, arguments, inputs, outputs, group) or native()
        if step:
            work = result[-1] if isinstance(result, tuple) else result
            if work is not None and (work := dist.Work.unbox(work)) is not None:
                work.wait()
            value = step.note(RECEIVED, address, outputs)
            step.count("shared", value if is_shared and group.size() == self.taps.job.world else 0)
        return result

    def sum_in_order(self, name: str, arguments: Any, inputs: list[Tensor], outputs: list[Tensor], group: Any) -> Any:
        """Returns what the op would, or None if it is no sum of floating-point numbers."""
        if "reduce" not in name or not all(t.is_floating_point() and t.numel() and not t.is_sparse for t in inputs):
            return None
        kind = arguments[OPS[name][1] + 2].op()
        if kind not in (SUM, AVERAGE):
            return None
        with self.unwatched():
            if name == "reduce_scatter_":
                inputs = [torch.cat([part.reshape(-1) for part in inputs])]
            for values, output in zip(inputs, outputs, strict=True):
                if "scatter" in name:
                    output.copy_(self.sum_own_piece(values.reshape(-1), group, kind == AVERAGE).view(output.shape))
                else:
                    is_kept = name != "reduce_" or arguments[3] == group.rank()
                    self.sum_everywhere(values if is_kept else values.clone(), group, kind == AVERAGE)
        work = torch._C._distributed_c10d._create_work_from_future(finished(outputs)).boxed()
        return work if name == "reduce_" or "coalesced" in name else (arguments[0], work)


def finished(value: Any) -> Any:
    devices = [tensor.device for tensor in tensors_in(value) if tensor.is_cuda]
    future: Any = torch.futures.Future(devices=devices[:1])
    future.set_result(value)
    return future
