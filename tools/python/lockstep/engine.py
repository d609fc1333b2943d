"""The engine's C library, which has the digest, the ledger and the checks. tools/python/engine/ is its source."""

import ctypes
import functools
import json
from pathlib import Path
from typing import Any


class Refused(RuntimeError):
    """Lockstep cannot do what was asked. The message says why."""


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(Path(__file__).with_name("liblockstep.so")))
    span: list[Any] = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64]
    loaded.lockstep_digest.argtypes, loaded.lockstep_digest.restype = span, ctypes.c_int64
    loaded.lockstep_solve.argtypes = [*span, ctypes.c_int64, ctypes.POINTER(ctypes.c_int64)]
    loaded.lockstep_solve.restype = ctypes.c_bool
    loaded.lockstep_call.argtypes, loaded.lockstep_call.restype = [ctypes.c_char_p], ctypes.c_char_p
    return loaded


def call(function: str, **arguments: Any) -> Any:
    answer = json.loads(library().lockstep_call(json.dumps({"function": function, **arguments}).encode()))
    if "error" in answer:
        raise Refused(answer["error"])
    return answer
