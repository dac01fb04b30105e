"""Times the first launch of saxpy under chalco and under Numba. README.md has the method."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
import suite
from built import built
from numba import cuda

RUNS = 3

# numba-cuda still registers this name, which NumPy 2.5 removed.
if not hasattr(np, "row_stack"):
    np.__dict__["row_stack"] = lambda arrays: np.vstack(arrays)


def numba_seconds() -> float:
    warnings.simplefilter("ignore")
    x, y = (cuda.to_device(np.ones(256, np.float32)) for _ in range(2))
    cuda.synchronize()
    start = time.perf_counter()
    suite.saxpy[1, 256](np.float32(2), x, y)
    cuda.synchronize()
    seconds = time.perf_counter() - start
    if (y.copy_to_host() != 3).any():
        raise AssertionError("saxpy's result is wrong")
    return seconds


def cold_milliseconds(command: list[str]) -> float:
    """Runs a program that prints seconds, with nothing in the driver's cache."""
    with tempfile.TemporaryDirectory() as cache:
        return 1e3 * float(subprocess.check_output(command, env={**os.environ, "CUDA_CACHE_PATH": cache}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--numba-child", action="store_true", help=argparse.SUPPRESS)
    if parser.parse_args().numba_child:
        print(numba_seconds())
        return
    commands = [str(built("host")), "first-launch"], [sys.executable, __file__, "--numba-child"]
    ours, theirs = (statistics.median(cold_milliseconds(command) for _ in range(RUNS)) for command in commands)
    print(f"the first launch: chalco {ours:.1f} ms, Numba {theirs:.1f} ms, ratio {ours / theirs:.3f}")


if __name__ == "__main__":
    main()
