"""Runs projects in forks of this process, which has imported their libraries once for all."""

import importlib
import io
import os
import pickle
import resource
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import installed
from .generate import LIBRARIES

Result = TypeVar("Result")
CPU_SECONDS = 2
WALL_SECONDS = 10
MEMORY_BYTES = 2 << 30


def warm_up() -> None:
    installed.install()
    for name in (*LIBRARIES, "numpy.random", "numpy.ma"):
        importlib.import_module(name)


def in_fork(folder: Path, work: Callable[[], Result]) -> Result | None:
    """What `work` returns when run in `folder`, or None if it raises or doesn't stop."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            isolate(folder)
            with open(writer, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as answer:
        data = answer.read()
    os.waitpid(child, 0)
    return pickle.loads(data) if data else None


def isolate(folder: Path) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    # A thread that imports a module while its parent does may wait for ever.
    signal.alarm(WALL_SECONDS)
    os.chdir(folder)
    os.environ["SET"] = "1"
    os.environ.pop("UNSET", None)
    sys.path[0] = str(folder)
    sys.dont_write_bytecode = True
    sys.stdout = sys.stderr = io.StringIO()
    sys.setrecursionlimit(200)
    warnings.simplefilter("ignore")


def values(main: Path, folder: Path) -> dict[int, float] | None:
    """The real numbers that the kernel `k` of the file `main` stores, by index."""

    def launch() -> dict[int, float]:
        out: dict[int, Any] = {}
        importlib.import_module(".".join(main.with_suffix("").parts)).k[1, 1](out)
        real = int | float | np.integer | np.floating | np.bool_
        return {at: float(value) for at, value in out.items() if isinstance(value, real)}

    return in_fork(folder, launch)
