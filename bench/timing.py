"""Checks and times one job under chalco and under its peers."""

import statistics
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import cupy
import peers
import torch
from bridge import Batch, Chalco
from numba import cuda
from peers import Job, Launch

Row = dict[str, float]

# Enough for a launch to be specialised. The next one loads the result.
WARM_UP = 20


def microseconds(batch: Batch) -> float:
    """peers.py's events span 10 launches that follow a first. So does 11 and a wait, less 1 and a wait."""
    return statistics.median((batch(11) - batch(1)) * 1e5 for _ in range(7))


def checked_time(job: Job, batch: Batch) -> float:
    out = job.args[-1]
    before = out.clone()
    try:
        batch(1)
        error = float((out.double() - job.expected).norm() / job.expected.double().norm())
        if not error <= job.tolerance:
            raise AssertionError(f"relative error {error}")
        return microseconds(batch)
    finally:
        out.copy_(before)


def by_host_clock(launch: Launch) -> Batch:
    def batch(count: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            launch()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    return batch


class Peers:
    """The kernels of a Numba module, and their twins in the .cu file beside it."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.twins = cupy.RawModule(code=Path(str(module.__file__)).with_suffix(".cu").read_text())

    def job_by_twin(self, name: str, grid: tuple[int, ...], block: tuple[int, ...], args: list[Any]) -> Job:
        """A job whose right result is its twin's."""
        result = args[-1].clone()
        peers.raw_launch(Job(name, grid, block, [*args[:-1], result], result), self.twins)()
        torch.cuda.synchronize()
        return Job(name, grid, block, args, result, tolerance=1e-4 if result.is_floating_point() else 0)

    def numba_launch(self, job: Job) -> Launch:
        args = [cuda.as_cuda_array(a, sync=False) if torch.is_tensor(a) else a for a in job.args]
        kernel = getattr(self.module, job.name)[job.grid, job.block]
        return lambda: kernel(*args)

    def time(self, job: Job, row: Row, *, numba: bool) -> None:
        """Adds the times that the row lacks."""
        if "cuda_cpp" not in row:
            launch = peers.raw_launch(job, self.twins)
            row["cuda_cpp"] = peers.checked_time(job, launch)
            row["cuda_cpp_by_host_clock"] = checked_time(job, by_host_clock(launch))
        if numba and "numba" not in row:
            row["numba"] = peers.checked_time(job, self.numba_launch(job))
        if job.library and "library" not in row:
            # The next job may share this output, and must not find it already right.
            before = job.args[-1].clone()
            row["library"] = peers.microseconds(job.library)
            job.args[-1].copy_(before)


def warmed(job: Job, batch: Batch) -> Batch:
    before = job.args[-1].clone()
    batch(WARM_UP)
    batch(1)
    job.args[-1].copy_(before)
    return batch


def time_chalco(chalco: Chalco, job: Job, row: Row, *, other_builds: bool) -> None:
    row["unspecialised"] = checked_time(job, chalco.batch(job, specialises=False))
    row["chalco"] = checked_time(job, warmed(job, chalco.batch(job)))
    # Only now is it known that the kernel doesn't fault on these inputs.
    for build in ("unchecked", "unproved") if other_builds else ():
        row[build] = checked_time(job, warmed(job, chalco.batch(job, build)))
