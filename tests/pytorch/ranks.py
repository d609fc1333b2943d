"""ranks.py starts jobs as torchrun would, on loopback. Each rank is a fork, so PyTorch is imported once for all jobs.

A line of input is {ranks, words, folder, env, log}, and is answered with the ranks' exit codes.
"""

import atexit
import json
import os
import runpy
import signal
import socket
import sys
import time
import traceback

import torch._dynamo  # noqa: F401

GRACE_SECONDS = 3


def be_a_rank(request, rank, port):
    log = os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.chdir(request["folder"])
    os.environ.update(request["env"], GLOO_SOCKET_IFNAME="lo")
    if request["ranks"] > 1:
        size = str(request["ranks"])
        os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=size, LOCAL_WORLD_SIZE=size)
        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
    sys.argv, code = request["words"], 0
    try:
        if sys.argv[0] == "-m":
            sys.argv.pop(0)
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        code = stop.code or 0
    except BaseException:
        traceback.print_exc()
        code = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(code)


def launch(request):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if "kind=trainer" in request["words"]:
        import transformers.trainer  # noqa: F401
    if "kind=fsdp" in request["words"]:
        import torch.distributed.fsdp  # noqa: F401
    codes = {(os.fork() or be_a_rank(request, rank, port)): None for rank in range(request["ranks"])}
    deadline = time.monotonic() + 600
    while None in codes.values():
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid in codes:
            codes[pid] = os.waitstatus_to_exitcode(status)
            deadline = min(deadline, time.monotonic() + GRACE_SECONDS) if status else deadline
        for pid in [pid for pid, code in codes.items() if code is None and time.monotonic() > deadline]:
            os.kill(pid, signal.SIGKILL)
        time.sleep(0.02)
    return list(codes.values())


for line in sys.stdin:
    print(json.dumps(launch(json.loads(line))), flush=True)
