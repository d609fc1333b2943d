"""`python -m lockstep.replay` starts the ranks of a replay on this host, and passes triage's requests to them.

Requests come as JSON lines on descriptor 3. Each rank is a fork of this process, so PyTorch is imported once.
"""

import contextlib
import functools
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import torch
import torch.distributed as dist

from .job import SLOW_IMPORTS, device_identity

TAIL_BYTES = 1500


class Child:
    def __init__(self, name: str, log: Path, work: Callable[[socket.socket], None], others: list[Any]) -> None:
        self.name, self.log = name, log
        self.socket, theirs = socket.socketpair()
        self.pid = os.fork()
        if self.pid == 0:
            for each in (self.socket, *others):
                os.close(each.fileno())
            self.run(work, theirs)
        theirs.close()
        self.pipe = self.socket.makefile("rw")

    def run(self, work: Callable[[socket.socket], None], pipe: socket.socket) -> NoReturn:
        try:
            os.setsid()
            log = os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            os.dup2(log, 1)
            os.dup2(log, 2)
            work(pipe)
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(1)

    def failure(self, what: str) -> dict[str, Any]:
        tail = self.log.read_bytes()[-TAIL_BYTES:].decode(errors="replace").strip()
        return {"error": f"{self.name} {what}" + (f". Its output ends:\n{tail}" if tail else "")}

    def stop(self) -> None:
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError):
                kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        with contextlib.suppress(OSError):
            self.pipe.close()
        self.socket.close()


def meet_in_a_file(path: str, rank: int, world: int) -> None:
    """Whatever address the script gives is the recorded job's."""

    def rendezvous(*_: Any, **__: Any) -> Iterator[Any]:
        yield dist.FileStore(path, world), rank, world

    handlers = sys.modules["torch.distributed.rendezvous"]._rendezvous_handlers
    handlers.update(dict.fromkeys(handlers, rendezvous))


def use_gloo() -> None:
    """NCCL refuses two ranks on one GPU. The sums are Lockstep's, so the bits do not depend on what carries them."""
    make = dist.distributed_c10d._new_process_group_helper

    def made(size: int, rank: int, ranks: Any, _: Any, *rest: Any, **options: Any) -> Any:
        return make(
            size, rank, ranks, dist.Backend("gloo"), *rest, **options | {"backend_options": None, "device_id": None}
        )

    dist.distributed_c10d._new_process_group_helper = made


def run_script(request: dict[str, Any], place: dict[str, Any], pipe: socket.socket) -> None:
    job, rank, world = request["job"], place["rank"], request["world"]
    os.environ.update(LOCKSTEP_REPLAY=str(pipe.detach()), WANDB_MODE="disabled")
    if job["has_launcher"]:
        seat = {"RANK": rank, "WORLD_SIZE": world, "LOCAL_RANK": place["local"], "LOCAL_WORLD_SIZE": place["locals"]}
        os.environ.update({name: str(value) for name, value in seat.items()}, MASTER_ADDR="127.0.0.1", MASTER_PORT="1")
    elif job["on_gpu"]:
        os.environ["CUDA_VISIBLE_DEVICES"] = place["hardware"]
    if request["is_one_host"]:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    meet_in_a_file(request["store"], rank, world)
    if request["shares_devices"]:
        use_gloo()
    torch.set_num_threads(job["threads"])
    if job["words"][0] == "-m":
        sys.argv = job["words"][1:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = job["words"], os.path.dirname(os.path.realpath(job["words"][0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


def list_gpus(pipe: socket.socket) -> None:
    gpus = [device_identity(torch.device("cuda", i), i) for i in range(torch.cuda.device_count())]
    pipe.sendall(json.dumps(gpus).encode() + b"\n")


def answers(children: list[Child], control: socket.socket, seconds: float) -> Any:
    given: dict[Child, Any] = {}
    deadline = time.monotonic() + seconds
    while waiting := {child.socket: child for child in children if child not in given}:
        ready, _, _ = select.select([control, *waiting], [], [], max(deadline - time.monotonic(), 0))
        if control in ready:
            raise SystemExit(0)
        if not ready:
            return next(iter(waiting.values())).failure(f"did not answer within the --timeout of {seconds:g} s")
        for child in (waiting[each] for each in ready):
            try:
                given[child] = json.loads(child.pipe.readline())
            except (OSError, ValueError):
                # The first to end is the cause, and its peers fail after it.
                return child.failure("ended before it had answered")
            if isinstance(given[child], dict) and "error" in given[child]:
                return given[child]
    return {"answers": [given[child] for child in children]}


def serve(control: socket.socket, children: list[Child]) -> None:
    pipe = control.makefile("rw")
    for line in pipe:
        request = json.loads(line)
        if request["do"] in ("start", "gpus"):
            while children:
                children.pop().stop()
        if request["do"] == "gpus":
            children.append(Child("the search for GPUs", Path(request["log"]), list_gpus, [control]))
        elif request["do"] == "start":
            for name in filter(request["job"]["preload"].__contains__, SLOW_IMPORTS):
                with contextlib.suppress(ImportError):
                    importlib.import_module(name)
            for place in request["places"]:
                work = functools.partial(run_script, request, place)
                others = [control, *(child.socket for child in children)]
                children.append(Child(f"rank {place['rank']}", Path(f"{request['log']}.{place['rank']}"), work, others))
        else:
            for child in children:
                with contextlib.suppress(OSError):
                    print(line, end="", file=child.pipe, flush=True)
        print(json.dumps(answers(children, control, request["timeout"])), file=pipe, flush=True)


def main() -> None:
    children: list[Child] = []
    try:
        serve(socket.socket(fileno=3), children)
    finally:
        for child in children:
            child.stop()
    os._exit(0)


if __name__ == "__main__":
    main()
