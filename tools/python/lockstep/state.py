"""What a step reads: the state, which snapshots hold, and the settings and generators, which are stored every step."""

import random
from pathlib import Path
from typing import Any

import numpy
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from .digest import Digest, add, digest, digest_text, plain
from .engine import call
from .job import Job
from .trees import Frozen, read_trees, write_trees

# An item of `also` with more than this is state, and any other is a setting.
MOST_SETTING_BYTES = 2**16


def tensors_in(value: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


def state_of(item: Any) -> Any:
    return item.get_state() if isinstance(item, torch.Generator) else item.state_dict()


def give_state(item: Any, state: Any) -> None:
    (item.set_state if isinstance(item, torch.Generator) else item.load_state_dict)(state)


class State:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.large: list[Any] = []
        self.small: list[Any] = []
        for item in job.also:
            size = sum(tensor.nbytes for tensor in plain(tensors_in(state_of(item))))
            is_large = size > MOST_SETTING_BYTES or isinstance(item, nn.Module | torch.optim.Optimizer)
            (self.large if is_large else self.small).append(item)

    def generators(self) -> dict[str, Any]:
        version, words, spare = random.getstate()
        return {
            "torch": torch.get_rng_state(),
            "cuda": torch.cuda.get_rng_state(self.job.device) if self.job.device.type == "cuda" else None,
            "numpy": numpy.random.get_state(legacy=False),
            "python": (version, numpy.array(words, numpy.uint32), spare),
        }

    def set_generators(self, generators: dict[str, Any]) -> None:
        torch.set_rng_state(generators["torch"])
        if generators["cuda"] is not None:
            torch.cuda.set_rng_state(generators["cuda"], self.job.device)
        numpy.random.set_state(generators["numpy"])
        version, words, spare = generators["python"]
        random.setstate((version, tuple(words.tolist()), spare))

    def settings(self) -> dict[str, Any]:
        """Code between two loops may change these, and no replay runs that."""
        job = self.job
        return {
            "groups": [
                group | {"params": numpy.array([job.numbers[id(p)] for p in group["params"]]), "param_names": None}
                for group in job.optimizer.param_groups
            ],
            "training": numpy.array([module.training for _, module in job.modules]),
            "requires_grad": numpy.array([p.requires_grad for p in job.parameters]),
            "also": [state_of(item) for item in self.small],
        }

    def set_settings(self, settings: dict[str, Any]) -> None:
        job, groups = self.job, self.job.optimizer.param_groups
        groups[:] = [*groups, *({} for _ in settings["groups"])][: len(settings["groups"])]
        for group, stored in zip(groups, settings["groups"], strict=True):
            group.update({key: value for key, value in stored.items() if key != "param_names"})
            group["params"] = [job.parameters[number] for number in stored["params"]]
        for (_, module), training in zip(job.modules, settings["training"].tolist(), strict=True):
            module.training = training
        for parameter, requires_grad in zip(job.parameters, settings["requires_grad"].tolist(), strict=True):
            parameter.requires_grad_(requires_grad)
        for item, state in zip(self.small, settings["also"], strict=True):
            give_state(item, state)

    def optimizer_state(self) -> list[Any]:
        held = self.job.optimizer.state
        return [dict(sorted(held[p].items())) if held.get(p) else None for p in self.job.parameters]

    def buffers(self) -> dict[str, Tensor]:
        return {name: b for prefix, m in self.job.modules for name, b in m.named_buffers(prefix, recurse=False)}

    def own_state(self) -> dict[str, Any]:
        """That which ranks need not have alike."""
        extra = [m for _, m in self.job.modules if type(m).get_extra_state is not nn.Module.get_extra_state]
        return {
            "buffers": self.buffers(),
            "extra": [module.get_extra_state() for module in extra],
            "also": [state_of(item) for item in self.large],
        }

    def digest_optimizer(self) -> Digest:
        leaves = tree_leaves(self.optimizer_state())
        numbers = [leaf for leaf in leaves if isinstance(leaf, int | float)]
        return add(digest(tensors_in(leaves), first=2**48), digest_text(repr(numbers)))

    def replica(self) -> list[int]:
        """The digests of the state and of the weights."""
        weights = digest(self.job.parameters)
        return [int(add(weights, self.digest_optimizer())), int(weights)]

    def save(self, folder: Path, extra: Any = None) -> list[Any]:
        """Writes this rank's files of a snapshot, and returns the engine's account of each."""
        job, files = self.job, {}
        own = self.own_state() | {
            "has_gradient": numpy.array([p.grad is not None for p in job.parameters]),
            "settings": self.settings(),
            "generators": self.generators(),
            "extra_of_run": extra,
        }
        files[self.own_file(folder)] = {"own": Frozen.of(own, "the state")}
        if job.mesh is not None or job.rank == 0:
            files[self.model_file(folder)] = {
                "weights": Frozen.of(dict(zip(job.names, plain(job.parameters), strict=True)), "the weights"),
                "optimizer": Frozen.of(self.optimizer_state(), "the optimizer's state"),
            }
        if job.device.type == "cuda":
            torch.cuda.synchronize(job.device)
        for path, trees in files.items():
            write_trees(path, trees)
        return [call("finish_part", path=str(path)) for path in files]

    def load(self, folder: Path) -> Any:
        """Returns the `extra` that it was saved with."""
        job = self.job
        job.reshard()
        trees = read_trees(self.own_file(folder)) | read_trees(self.model_file(folder))
        own, weights, held = (trees[name].thaw(job.device, job.mesh) for name in ("own", "weights", "optimizer"))
        self.set_settings(own["settings"])
        with torch.no_grad():
            for name, tensor in zip(job.names, plain(job.parameters), strict=True):
                tensor.copy_(weights[name])
        self.set_own_state(own)
        # Not by load_state_dict, which casts each tensor to its parameter's type.
        job.optimizer.state.clear()
        job.optimizer.state.update({p: state for p, state in zip(job.parameters, held, strict=True) if state})
        for parameter, has_gradient in zip(job.parameters, own["has_gradient"], strict=True):
            parameter.grad = torch.zeros_like(parameter) if has_gradient else None
        self.set_generators(own["generators"])
        return own["extra_of_run"]

    def set_own_state(self, own: dict[str, Any]) -> None:
        extra = iter(own["extra"])
        for prefix, module in self.job.modules:
            for name, present in module._buffers.items():
                stored = own["buffers"].get(f"{prefix}.{name}".lstrip("."))
                if stored is None or present is None or (stored.shape, stored.dtype) != (present.shape, present.dtype):
                    module._buffers[name] = stored
                else:
                    present.detach().copy_(stored)
            if type(module).get_extra_state is not nn.Module.get_extra_state:
                module.set_extra_state(next(extra))
        for item, state in zip(self.large, own["also"], strict=True):
            give_state(item, state)

    def own_file(self, folder: Path) -> Path:
        return folder / f"rank-{self.job.rank}.safetensors"

    def model_file(self, folder: Path) -> Path:
        return folder / ("model.safetensors" if self.job.mesh is None else f"shard-{self.job.rank}.safetensors")

    def freeze_inputs(self, batch: Any, with_own_state: bool = False) -> dict[str, Frozen]:
        return ({"own": Frozen.of(self.own_state(), "the state")} if with_own_state else {}) | {
            "batch": Frozen.of(batch, "the batch"),
            "settings": Frozen.of(self.settings(), "the settings"),
            "generators": Frozen.of(self.generators(), "the generators"),
        }

    def take_inputs(self, inputs: dict[str, Frozen]) -> Any:
        """Returns the batch."""
        if "own" in inputs:
            self.set_own_state(inputs["own"].thaw(self.job.device, self.job.mesh))
        self.set_settings(inputs["settings"].thaw(self.job.device))
        self.set_generators(inputs["generators"].thaw(self.job.device))
        return inputs["batch"].thaw(self.job.device, self.job.mesh)


def inputs_file(run: Path, step: int, rank: int) -> Path:
    return run / f"inputs/{step:08}/rank-{rank}.safetensors"
