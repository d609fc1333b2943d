"""Digests what each op of a step puts out. Compiled code keeps its bits, and its insides are not seen."""

import functools
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .digest import Digest, Readout, digest
from .job import Job
from .state import tensors_in
from .taps import Taps

# These put out no values, or only move them.
UNTRACED = ("empty", "new_empty", "resize", "set_", "detach", "record_stream", "_local_scalar", "_unsafe_view")


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, job: Job, taps: Taps) -> None:
        super().__init__()
        self.job, self.taps = job, taps
        self.modules = ["model"]
        self.addresses: list[str] = []
        self.digests: list[Digest] = []
        self.hooks: list[Any] = []

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def start(self) -> None:
        for name, module in self.job.modules:
            self.hooks.append(module.register_forward_pre_hook(functools.partial(self.enter, name or "model")))
            self.hooks.append(module.register_forward_hook(self.leave, always_call=True))
        # Some ops leave a part of an output unwritten.
        torch.utils.deterministic.fill_uninitialized_memory = True
        self.__enter__()

    def stop(self) -> dict[str, Any]:
        self.__exit__(None, None, None)
        torch.utils.deterministic.fill_uninitialized_memory = False
        for hook in self.hooks:
            hook.remove()
        return {"addresses": self.addresses, "digests": Readout(self.digests).values()}

    def enter(self, name: str, *_: Any) -> None:
        if not torch.compiler.is_compiling():
            self.modules.append(name)

    def leave(self, *_: Any) -> None:
        if not torch.compiler.is_compiling() and len(self.modules) > 1:
            self.modules.pop()

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        if any(hasattr(kind, "__tensor_flatten__") for kind in types):
            return NotImplemented
        output = op(*arguments, **(options or {}))
        step, name = self.taps.open_step, op.overloadpacket.__name__
        if step and op.namespace not in ("c10d", "_c10d_functional", "fsdp", "profiler") and not op.is_view:
            tensors = [tensor for tensor in tensors_in(output) if type(tensor) is torch.Tensor and not tensor.is_meta]
            if tensors and not name.startswith(UNTRACED) and not self.taps.is_busy:
                node = torch._C._current_autograd_node()
                place = f"backward/{node.name()}" if node else f"forward/{self.modules[-1]}"
                self.addresses.append(f"{'update/all' if self.taps.updating else place}/{op.namespace}.{name}")
                self.digests.append(digest(tensors))
        return output
