"""Batches and states as JSON and tensors, in safetensors files. Reading one runs no code and imports nothing."""

import dataclasses
import json
import re
import sys
from collections import UserDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy
import safetensors.torch
import torch
from torch import Tensor

from .digest import add, digest, digest_text
from .engine import Refused

FORMAT_VERSION = 1
# Some kernels choose their order of sums by an operand's place within so many bytes.
ALIGNMENT = 64
SEQUENCES = {"list": list, "tuple": tuple, "size": torch.Size}


class Damaged(Refused):
    pass


def class_name(value: object, place: str) -> str:
    name = f"{type(value).__module__}:{type(value).__qualname__}"
    if find_class(name) is not type(value):
        raise Refused(f"{place} is a {type(value).__qualname__}, which must be defined at the top of a module")
    return name


def find_class(name: str) -> Any:
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) else None


class Frozen:
    """A copy on the host. Tensors from a GPU are there once its stream has come this far."""

    def __init__(self, tree: Any = None, tensors: list[Tensor] | None = None) -> None:
        self.tree, self.tensors = tree, tensors or []

    @classmethod
    def of(cls, value: Any, place: str) -> "Frozen":
        frozen = cls()
        frozen.tree = frozen.encode(value, place)
        return frozen

    def digest(self) -> int:
        return int(add(digest_text(json.dumps(self.tree)), digest(self.tensors)))

    def content(self) -> int:
        """A digest that does not depend on where in memory the tensors lay."""
        return int(add(digest_text(re.sub(r'"offset": \d+', "", json.dumps(self.tree))), digest(self.tensors)))

    def thaw(self, device: torch.device, mesh: Any = None) -> Any:
        """What was on a GPU goes to `device`, and what was sharded goes on `mesh`."""
        return Thawing(self.tensors, device, mesh).decode(self.tree)

    def encode(self, value: Any, place: str) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, Tensor):
            return self.encode_tensor(value, place)
        if isinstance(value, numpy.ndarray | numpy.generic) and not value.dtype.hasobject and not value.dtype.names:
            kind = "array" if isinstance(value, numpy.ndarray) else "scalar"
            return {kind: self.keep_bytes(value.tobytes()), "type": value.dtype.str, "shape": list(value.shape)}
        if type(value) is bytes:
            return {"bytes": self.keep_bytes(value)}
        if isinstance(value, torch.dtype):
            return {"dtype": str(value).removeprefix("torch.")}
        if isinstance(value, dict | UserDict):
            items = [[self.encode(k, place), self.encode(v, f"{place}[{k!r}]")] for k, v in value.items()]
            return {"map": items, "class": class_name(value, place)}
        if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
            names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
            fields = {name: self.encode(getattr(value, name), f"{place}.{name}") for name in names}
            return {"fields": fields, "class": class_name(value, place)}
        for name, sequence in SEQUENCES.items():
            if type(value) is sequence:
                return {name: [self.encode(item, f"{place}[{i}]") for i, item in enumerate(value)]}
        raise Refused(
            f"{place} is a {type(value).__qualname__}, which cannot be stored without a pickle; use tensors, arrays, "
            "numbers and texts, in lists, tuples, dicts or dataclasses"
        )

    def encode_tensor(self, value: Any, place: str) -> Any:
        if hasattr(value, "placements"):
            if not all(each.is_replicate() or type(each).__name__ == "Shard" for each in value.placements):
                raise Refused(f"{place} is placed as {value.placements}, and only Shard and Replicate can be stored")
            return {
                "sharded": self.encode(value._local_tensor, place),
                "dimensions": [getattr(each, "dim", None) for each in value.placements],
                "shape": list(value.shape),
                "strides": list(value.stride()),
            }
        if hasattr(value, "__tensor_flatten__") or value.layout != torch.strided or value.is_nested:
            raise Refused(f"{place} is a tensor that is not plain and dense, which cannot be stored")
        strides = [stride if size > 1 else 1 for size, stride in zip(value.shape, value.stride(), strict=True)]
        once = value.detach()[tuple(slice(1 if stride == 0 else None) for stride in strides)]
        self.tensors.append(once.to("cpu", non_blocking=True, copy=True, memory_format=torch.contiguous_format))
        return {
            "tensor": len(self.tensors) - 1,
            "shape": list(value.shape),
            "strides": list(value.stride()),
            "offset": value.storage_offset() % (ALIGNMENT // value.element_size()),
            "on_host": value.is_cpu,
            "requires_grad": value.requires_grad,
        }

    def keep_bytes(self, data: bytes) -> int:
        self.tensors.append(torch.from_numpy(numpy.frombuffer(data, numpy.uint8).copy()))
        return len(self.tensors) - 1


@dataclasses.dataclass
class Thawing:
    tensors: list[Tensor]
    device: torch.device
    mesh: Any

    def decode(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        kind, content = next(iter(node.items()))
        if kind in SEQUENCES:
            return SEQUENCES[kind](map(self.decode, content))
        if kind in ("array", "scalar"):
            array = numpy.frombuffer(self.tensors[content].numpy().tobytes(), node["type"]).reshape(node["shape"])
            return array.copy() if kind == "array" else array[()]
        if kind == "bytes":
            return self.tensors[content].numpy().tobytes()
        if kind == "dtype":
            return vars(torch)[content]
        if kind in ("tensor", "sharded"):
            return self.decode_tensor(node) if kind == "tensor" else self.decode_sharded(node)
        made = find_class(node["class"])
        if kind == "map" and made is not None and issubclass(made, dict | UserDict):
            mapping: Any = made()
            for key, value in content:
                mapping[self.decode(key)] = self.decode(value)
            return mapping
        if kind == "fields" and made is not None and issubclass(made, tuple):
            return tuple.__new__(made, map(self.decode, content.values()))
        if kind == "fields" and dataclasses.is_dataclass(made):
            record = object.__new__(made)  # type: ignore[arg-type]
            for name, value in content.items():
                object.__setattr__(record, name, self.decode(value))
            return record
        raise Refused(f"the stored class {node['class']} is no container that the script has imported")

    def decode_tensor(self, node: dict[str, Any]) -> Tensor:
        values, strides, offset = self.tensors[node["tensor"]], node["strides"], node["offset"]
        extent = 1 + sum(max(size - 1, 0) * stride for size, stride in zip(values.shape, strides, strict=True))
        device = "cpu" if node["on_host"] else self.device
        tensor = values.new_empty(offset + extent, device=device).as_strided(values.shape, strides, offset)
        return (
            tensor.copy_(values)
            .as_strided(node["shape"], strides, offset)
            .detach()
            .requires_grad_(node["requires_grad"])
        )

    def decode_sharded(self, node: dict[str, Any]) -> Tensor:
        from torch.distributed.tensor import DTensor, Replicate, Shard

        placements = [Replicate() if dimension is None else Shard(dimension) for dimension in node["dimensions"]]
        local = self.decode(node["sharded"])
        whole = {"shape": torch.Size(node["shape"]), "stride": tuple(node["strides"])}
        return DTensor.from_local(local, self.mesh, placements, **whole)


def write_trees(path: Path, trees: Mapping[str, Frozen]) -> int:
    """Returns the file's size."""
    tensors = {f"{name}/{i}": tensor for name, tree in trees.items() for i, tensor in enumerate(tree.tensors)}
    index = {name: [tree.tree, len(tree.tensors), tree.digest()] for name, tree in trees.items()}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        safetensors.torch.save_file(
            tensors, path, {"lockstep": json.dumps({"version": FORMAT_VERSION, "trees": index})}
        )
        return path.stat().st_size
    except (OSError, safetensors.SafetensorError) as error:
        raise Refused(f"{path}: cannot be written: {error}") from None


def read_trees(path: Path) -> dict[str, Frozen]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["lockstep"])
            if header["version"] > FORMAT_VERSION:
                raise Refused(f"{path}: has format version {header['version']}; use a newer Lockstep")
            trees = {}
            for name, (tree, count, stored) in header["trees"].items():
                trees[name] = Frozen(tree, [file.get_tensor(f"{name}/{i}") for i in range(count)])
                if trees[name].digest() != stored:
                    raise Damaged(f"{path}: fails its hash; it has changed since it was written")
            return trees
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise Damaged(f"{path}: cannot be read: {error}") from None
