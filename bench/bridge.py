"""Launches chalco's builds of the kernels on PyTorch's tensors, through src/bridge.rs."""

import ctypes
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

Batch = Callable[[int], float]
"""Launches a kernel so many times, waits, and gives the seconds that all this took."""

BUILDS = ["usual", "unchecked", "unproved"]
"""In the order of `Build` in src/bridge.rs."""

Three = ctypes.c_size_t * 3


class Job(Protocol):
    name: str
    args: list[Any]
    grid: tuple[int, ...]
    block: tuple[int, ...]


class Argument(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_void_p),
        ("element", ctypes.c_char_p),
        ("rank", ctypes.c_size_t),
        ("shape", Three),
    )


class Request(ctypes.Structure):
    _fields_ = (
        ("kernel", ctypes.c_char_p),
        ("build", ctypes.c_uint8),
        ("specialises", ctypes.c_bool),
        ("on_gpu", ctypes.c_bool),
        ("grid", Three),
        ("block", Three),
        ("launches", ctypes.c_size_t),
        ("arguments", ctypes.POINTER(Argument)),
        ("argument_count", ctypes.c_size_t),
    )


def three(extents: tuple[int, ...]) -> Any:
    return Three(*(*extents, 1, 1, 1)[:3])


def describe(value: Any) -> Argument:
    """Borrows a tensor, or a NumPy array that holds one number."""
    if torch.is_tensor(value) and not value.is_contiguous():
        raise ValueError("the benchmarks' tensors must be contiguous")
    address = value.data_ptr() if torch.is_tensor(value) else value.ctypes.data
    element = str(value.dtype).removeprefix("torch.").replace("float", "f").replace("uint", "u").replace("int", "i")
    return Argument(address, element.encode(), value.ndim, three(value.shape))


class Chalco:
    def __init__(self, library: Path) -> None:
        self.run = ctypes.CDLL(str(library)).chalco_bench_run
        self.run.argtypes = [ctypes.POINTER(Request)]
        self.run.restype = ctypes.c_double

    def batch(self, job: Job, build: str = "usual", *, specialises: bool = True) -> Batch:
        values = [value if torch.is_tensor(value) else np.array(value) for value in job.args]
        shape = three(job.grid), three(job.block)
        on_gpu = any(getattr(value, "is_cuda", False) for value in values)
        header = job.name.encode(), BUILDS.index(build), specialises, on_gpu, *shape

        def launch(count: int) -> float:
            arguments = (Argument * len(values))(*map(describe, values))
            # chalco's stream is not ordered after PyTorch's.
            torch.cuda.synchronize()
            seconds = float(self.run(Request(*header, count, arguments, len(values))))
            if math.isnan(seconds):
                raise RuntimeError("chalco failed, with the error above")
            return seconds

        return launch
