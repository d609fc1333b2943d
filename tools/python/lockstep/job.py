"""What a job consists of, whether it can be recorded, and what a replay must have in common with it."""

import multiprocessing
import os
import platform
import re
import socket
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from .digest import digest_text, plain
from .engine import Refused

# The variables that can change a bit. No other is stored, since they may hold secrets.
MATH_VARIABLES = [
    *("OMP_NUM_THREADS", "MKL_NUM_THREADS", "MKL_DYNAMIC", "MKL_CBWR", "MKL_ENABLE_INSTRUCTIONS"),
    *("OPENBLAS_NUM_THREADS", "OPENBLAS_CORETYPE", "ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA"),
    *("ONEDNN_DEFAULT_FPMATH_MODE", "CUBLAS_WORKSPACE_CONFIG", "CUBLASLT_WORKSPACE_SIZE", "NVIDIA_TF32_OVERRIDE"),
    *("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "ACCELERATE_MIXED_PRECISION", "ACCELERATE_USE_CPU", "PYTHONHASHSEED"),
]
# A replay imports these once for all its ranks, if the job has used them.
SLOW_IMPORTS = ("torch._dynamo", "torch.distributed.fsdp", "transformers.trainer", "transformers.modeling_utils")
WRAPPERS = {"_orig_mod", "_checkpoint_wrapped_module"}


def is_a(value: object, name: str) -> bool:
    """Spares importing the class."""
    return any(kind.__name__ == name for kind in type(value).__mro__)


def named_modules(module: nn.Module, name: str = "") -> Iterator[tuple[str, nn.Module]]:
    """With the names that they have without DDP, compiling and checkpointing."""
    yield name, module
    for part, child in module.named_children():
        is_wrapped = part in WRAPPERS or isinstance(module, DistributedDataParallel)
        yield from named_modules(child, name if is_wrapped else f"{name}.{part}".lstrip("."))


class Job:
    def __init__(self, model: Any, optimizer: Any, also: list[Any], is_alone: bool = False) -> None:
        if not isinstance(model, nn.Module):
            raise Refused(f"the model is a {type(model).__qualname__}, and must be a torch.nn.Module")
        optimizer = optimizer.optimizer if is_a(optimizer, "AcceleratedOptimizer") else optimizer
        if not isinstance(optimizer, torch.optim.Optimizer):
            raise Refused(f"the optimizer is a {type(optimizer).__qualname__}, and must be a torch.optim.Optimizer")
        self.model, self.optimizer, self.also = model, optimizer, also
        has_ranks = dist.is_initialized() and not is_alone
        self.rank: int = dist.get_rank() if has_ranks else 0
        self.world: int = dist.get_world_size() if has_ranks else 1
        self.modules = list({id(module): (name, module) for name, module in named_modules(model)}.values())
        self.replicated = [module for _, module in self.modules if isinstance(module, DistributedDataParallel)]
        self.gathering = [(name, module) for name, module in self.modules if is_a(module, "FSDPModule")]
        self.reshard()
        named: dict[int, tuple[str, nn.Parameter]] = {}
        for prefix, module in self.modules:
            for name, parameter in module.named_parameters(prefix, recurse=False):
                named.setdefault(id(parameter), (name, parameter))
        self.names = [name for name, _ in named.values()]
        self.parameters = [parameter for _, parameter in named.values()]
        self.numbers = {key: number for number, key in enumerate(named)}
        meshes = {p.device_mesh for p in self.parameters if hasattr(p, "device_mesh")}
        self.mesh = next(iter(meshes), None)
        devices = {tensor.device for tensor in plain(self.parameters)}
        self.device = next(iter(devices), torch.device("cpu"))
        if reason := next(self.obstacles(devices, meshes), None):
            raise Refused(f"this job cannot be recorded: {reason}")

    def obstacles(self, devices: set[torch.device], meshes: set[Any]) -> Iterator[str]:
        if not self.parameters or any(nn.parameter.is_lazy(p) or p.is_meta for p in self.parameters):
            yield "the model has no parameters yet; make them before attach"
        if len(devices) > 1 or self.device.type not in ("cpu", "cuda"):
            yield f"its parameters are on {', '.join(sorted(map(str, devices)))}; a rank must have one CPU or one GPU"
        if len(meshes) > 1:
            yield "its parameters are on several device meshes"
        for kind, instead in [("DataParallel", "DistributedDataParallel"), ("FullyShardedDataParallel", "fully_shard")]:
            if any(is_a(module, kind) for _, module in self.modules):
                yield f"it uses {kind}; use {instead}"
        if is_a(self.optimizer, "ZeroRedundancyOptimizer") or is_a(self.optimizer, "PostLocalSGDOptimizer"):
            yield f"the replicas of a {type(self.optimizer).__name__} cannot be compared; use fully_shard"
        if any(id(p) not in self.numbers for group in self.optimizer.param_groups for p in group["params"]):
            yield "the optimizer has parameters that the model lacks; attach an nn.ModuleList of all that it trains"
        if not dist.is_initialized() and int(os.environ.get("WORLD_SIZE", "1")) > 1:
            yield "it has several ranks and no process group; call attach after init_process_group"
        if self.world > 1 and not self.replicated and self.mesh is None:
            yield "it has several ranks; attach the model after DistributedDataParallel or fully_shard has wrapped it"
        if self.world > 1 and ("LOCAL_RANK" not in os.environ or os.environ.get("RANK") != str(self.rank)):
            yield "RANK and LOCAL_RANK do not give its rank; launch it with torchrun"
        for module in self.replicated:
            if module._get_ddp_logging_data().get("comm_hook"):
                yield "DDP takes one communication hook, and the job has its own"
            if module.process_group.size() != self.world:
                yield "its DDP spans only some of the ranks"
        if self.replicated and any(getattr(module, "sparse", False) is True for _, module in self.modules):
            yield "sparse gradients cannot be summed in order; make the embedding dense"
        for number, item in enumerate(self.also):
            if not isinstance(item, torch.Generator) and not hasattr(item, "load_state_dict"):
                yield f"also[{number}], a {type(item).__qualname__}, lacks state_dict and load_state_dict"

    def reshard(self) -> None:
        """A forward pass with no backward pass leaves FSDP's weights gathered."""
        for _, module in self.gathering:
            module.reshard()

    def replay_class(self) -> str:
        if self.device.type == "cuda":
            products, convolutions = torch.backends.cuda.matmul, torch.backends.cudnn
            hardware = (
                f"{torch.cuda.get_device_name(self.device)}, CUDA {torch.version.cuda}, "
                f"cuDNN {convolutions.version()}, products {products.fp32_precision}, "
                f"convolutions {convolutions.conv.fp32_precision}"
            )
        else:
            model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
            hardware = (
                f"{model[1] if model else platform.machine()}, {torch.backends.cpu.get_cpu_capability()}, "
                f"threads {torch.get_num_threads()}, products {torch.backends.mkldnn.matmul.fp32_precision}"
            )
        return f"PyTorch {torch.__version__}, {hardware}"

    def seat(self) -> dict[str, str]:
        return device_identity(self.device, int(os.environ.get("LOCAL_RANK", self.device.index or 0)))


def device_identity(device: torch.device, local_rank: int) -> dict[str, str]:
    if device.type == "cpu":
        return {"name": f"{socket.gethostname()}/cpu{local_rank}", "hardware": ""}
    uuid = torch.cuda.get_device_properties(device).uuid
    return {"name": f"{socket.gethostname()}/gpu{local_rank}", "hardware": f"GPU-{uuid}"}


def make_repeatable() -> None:
    torch.use_deterministic_algorithms(True)
    # It costs a pass over each new tensor, and matters only to code that reads what it never wrote.
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.backends.cudnn.benchmark = False
    # Until it is told a number, MKL may use fewer threads.
    torch.set_num_threads(torch.get_num_threads())


def script_digest() -> int:
    return digest_text(Path(sys.modules["__main__"].__file__ or "").read_text(errors="replace"))


def command() -> dict[str, Any]:
    """How to start one rank again."""
    main = sys.modules["__main__"]
    if not Path(getattr(main, "__file__", "")).is_file() or "ipykernel" in sys.argv[0]:
        raise Refused("this job cannot be recorded: a replay starts it again, so it must be a script or a module")
    if multiprocessing.parent_process() is not None:
        raise Refused("this job cannot be recorded: its ranks cannot be started one by one; launch it with torchrun")
    environment = {name: os.environ.get(name) for name in MATH_VARIABLES}
    paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    if (home := str(Path(__file__).parent.parent)) not in (*paths, *sysconfig.get_paths().values()):
        paths.append(home)
    script = main.__file__ or ""
    # Python has made the script's path absolute, which tells where it was started even after a chdir.
    started_in = script.removesuffix(sys.argv[0]) if main.__spec__ is None else ""
    return {
        "python": sys.executable,
        "words": [*(["-m", main.__spec__.name] if main.__spec__ else [script]), *sys.argv[1:]],
        "folder": started_in if os.path.isdir(started_in) else os.getcwd(),
        "environment": environment | ({"PYTHONPATH": os.pathsep.join(paths)} if paths else {}),
        "has_launcher": "LOCAL_RANK" in os.environ,
        "script": script_digest(),
    }
