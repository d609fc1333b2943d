"""Takes over a step's sums, so that no bucket layout or placement changes a bit, and notes what other ranks give it.

Every collective passes PyTorch's dispatcher, whether Python, DDP, FSDP or a sharded tensor starts it.
"""

import contextlib
import functools
from collections.abc import Generator, Iterator
from typing import Any, TypeVar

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
# gloo's all-gather copies through a buffer of its own, and so takes nearly twice as long.
GATHERED_BY_PAIRS = {"cpu"}
GATHER_TAG = 0x10C57E9
# Where some elements lie in a flat tensor, how many they are, and the number that digests give the first.
Span = tuple[int, int, int]
T = TypeVar("T")
# Work that pauses whenever it has begun an exchange, so that the backward pass can go on meanwhile.
Staged = Generator[None, None, T]


def digest_spans(piece: Tensor, start: int, spans: list[Span]) -> Digest:
    """What a piece that begins at `start` adds to the digest of the whole."""
    total: Digest = 0
    for offset, count, first in spans:
        if (low := max(offset, start)) < (high := min(offset + count, start + len(piece))):
            total = add(total, digest([piece[low - start : high - start]], first + low - offset))
    return total


def add_in_order(pieces: Tensor, averages: bool, out: Tensor) -> Tensor:
    """`out` may be the first piece. On a CPU, fresh memory would cost three times as much as the adding."""
    first = pieces[0].to(torch.promote_types(pieces.dtype, torch.float32))
    total = out if out.dtype == first.dtype else first
    if len(pieces) == 1:
        return out.copy_(first)
    torch.add(first, pieces[1], out=total)
    for piece in pieces[2:]:
        total += piece
    return out.copy_(total.div_(len(pieces)) if averages else total)


def begin_gather(pieces: list[Tensor], group: Any) -> list[Any]:
    """Each rank has its own piece, and gets the others."""
    own = pieces[group.rank()]
    if own.device.type not in GATHERED_BY_PAIRS:
        return [dist.all_gather(pieces, own, group=group, async_op=True)]
    others = [rank for rank in range(group.size()) if rank != group.rank()]
    return [group.recv([pieces[r]], r, GATHER_TAG) for r in others] + [group.send([own], r, GATHER_TAG) for r in others]


def at_once(work: Staged[Any]) -> None:
    for _ in work:
        pass


class Collectives:
    def __init__(self, taps: Taps) -> None:
        self.taps = taps
        self.buckets_under_way: list[Staged[None]] = []
        self.buckets_sent: Digest = 0
        self.buckets_received: Digest = 0
        self.kernels = torch.library.Library("c10d", "IMPL")
        self.below = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
        for name in OPS:
            self.kernels.impl(name, functools.partial(self.intercept, name), "BackendSelect", with_keyset=True)
        for module in taps.job.replicated:
            module.register_comm_hook(module, self.on_bucket)

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        self.taps.is_busy = True
        try:
            with torch.no_grad():
                yield
        finally:
            self.taps.is_busy = False

    def sum_own_piece(
        self, values: Tensor, out: Tensor, group: Any, averages: bool, spans: list[Span] | None = None
    ) -> Staged[Digest]:
        """Rank r gets the r-th piece of every rank's flat `values`, and adds them into `out` in rank order, twice.

        Gives the digest of what this rank sent.
        """
        step, spans = self.taps.step, spans or [(0, len(values), 0)]
        sent = digest_spans(values, 0, spans) if step else 0
        pieces = torch.empty_like(values)
        exchange = dist.all_to_all_single(pieces, values, group=group, async_op=True)
        yield
        exchange.wait()
        pieces = pieces.view(group.size(), -1)
        add_in_order(pieces, averages, out)
        if step:
            step.count("balance", -sent)
            for piece in pieces:
                step.count("balance", digest_spans(piece, group.rank() * len(piece), spans))
            step.count("added", digest([out]))
            step.count("added_again", digest([add_in_order(pieces, averages, pieces[0])]))
        return sent

    def sum_everywhere(
        self, tensor: Tensor, group: Any, averages: bool, spans: list[Span] | None = None
    ) -> Staged[Digest]:
        padding = -tensor.numel() % group.size()
        is_in_place = padding == 0 and tensor.is_contiguous()
        values = tensor.view(-1) if is_in_place else torch.nn.functional.pad(tensor.reshape(-1), (0, padding))
        pieces = list(values.view(group.size(), -1))
        sent = yield from self.sum_own_piece(values, pieces[group.rank()], group, averages, spans)
        exchanges = begin_gather(pieces, group)
        yield
        for exchange in exchanges:
            exchange.wait()
        if not is_in_place:
            tensor.copy_(values[: tensor.numel()].view(tensor.shape))
        return sent

    def sum_bucket(self, values: Tensor, group: Any, spans: list[Span], future: Any) -> Staged[None]:
        sent = yield from self.sum_everywhere(values, group, True, spans)
        if self.taps.open_step:
            self.buckets_sent = add(self.buckets_sent, sent)
            self.buckets_received = add(self.buckets_received, digest_spans(values, 0, spans))
        future.set_result(values)

    def advance_buckets(self) -> None:
        """By one stage each. No rank goes by what has arrived, so all begin their exchanges in the same order."""
        with self.unwatched():
            self.buckets_under_way = [work for work in self.buckets_under_way if next(work, "ended") != "ended"]

    def on_bucket(self, module: Any, bucket: dist.GradBucket) -> torch.futures.Future[Tensor]:
        """DDP lays its buckets out anew after its first pass, so the events are of the whole sum, by parameter."""
        values, numbers = bucket.buffer(), self.taps.job.numbers
        spans = [
            (gradient.storage_offset() - values.storage_offset(), gradient.numel(), numbers[id(parameter)] << 40)
            for parameter, gradient in zip(bucket.parameters(), bucket.gradients(), strict=True)
        ]
        future: torch.futures.Future[Tensor] = future_on([values])
        self.buckets_under_way.append(self.sum_bucket(values, module.process_group, spans, future))
        self.advance_buckets()
        # A module that leaves out unused buckets may never come to its last.
        while self.buckets_under_way and (bucket.is_last() or getattr(module, "skip_all_reduce_unused_params", False)):
            self.advance_buckets()
        if bucket.is_last() and (step := self.taps.open_step):
            step.note_digest(SENT, "reduce/all/send", self.buckets_sent)
            step.note_digest(RECEIVED, "reduce/all/receive", self.buckets_received)
            step.count("shared", self.buckets_received)
            self.buckets_sent = self.buckets_received = 0
        return future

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
                    own = output.reshape(-1)
                    at_once(self.sum_own_piece(values.reshape(-1), own, group, kind == AVERAGE))
                    output.copy_(own.view(output.shape))
                else:
                    is_kept = name != "reduce_" or arguments[3] == group.rank()
                    at_once(self.sum_everywhere(values if is_kept else values.clone(), group, kind == AVERAGE))
        future = future_on(outputs)
        future.set_result(outputs)
        work = torch._C._distributed_c10d._create_work_from_future(future).boxed()
        return work if name == "reduce_" or "coalesced" in name else (arguments[0], work)


def future_on(tensors: list[Tensor]) -> Any:
    return torch.futures.Future(devices=[tensor.device for tensor in tensors if tensor.is_cuda][:1])
