"""Records what the kernels in tests/cases compute, as the conformance suite's expected values.

    python xtask/scripts/record_cases.py [MODULE ...]

Writes MODULE.txt beside each MODULE.py, or beside all of them. It needs numba-cuda, and a GPU for all
but the modules in IN_CPYTHON, which run in the interpreter through Numba's simulator.
"""

import importlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).resolve().parents[2] / "tests" / "cases"
IN_CPYTHON = {"weak", "beyond_numba"}

# numba-cuda 0.30 still uses this name, which NumPy 2.5 removed.
vars(np).setdefault("row_stack", np.vstack)


def numbers(array: np.ndarray) -> np.ndarray:
    """The real numbers that the array is made of. A record is recorded as its 32-bit words."""
    return array.view(np.uint32 if array.dtype.names else array.real.dtype)


def spell(number: Any) -> str:
    """The shortest text that reads back as the same number."""
    return str(int(number)) if isinstance(number, np.bool_) else str(number).removesuffix(".0")


def lines(array: np.ndarray) -> list[str]:
    """A line for each row, on which `7*3` stands for three sevens."""
    result = []
    for row in numbers(array).reshape(len(array) if array.ndim > 1 and array.size else 1, -1):
        runs = [(text, len(list(run))) for text, run in groupby(map(spell, row))]
        result.append(" " + " ".join(text if count == 1 else f"{text}*{count}" for text, count in runs))
    return result


def describe(before: np.ndarray, after: np.ndarray) -> list[str]:
    header = f"array {numbers(before).dtype} {' '.join(map(str, before.shape))}"
    if before.tobytes() == after.tobytes():
        return [header, *lines(before)]
    return [header, *lines(before.ravel()), "becomes", *lines(after)]


def on_gpu(launch: Any, arguments: list[Any]) -> list[Any]:
    from numba import cuda

    copies = [cuda.to_device(it) if isinstance(it, np.ndarray) else it for it in arguments]
    launch(*copies)
    return [it.copy_to_host() if hasattr(it, "copy_to_host") else it for it in copies]


def in_cpython(launch: Any, arguments: list[Any]) -> list[Any]:
    """Integer arrays hold Python's own integers during the run, and wrap afterwards."""
    copies = [it.astype(object if it.dtype.kind in "iu" else it.dtype) for it in arguments]
    launch(*copies)
    wrap = np.vectorize(lambda number: int(number) % 2**64, otypes=[np.uint64])
    return [wrap(copy).astype(it.dtype) if copy.dtype == object else copy for copy, it in zip(copies, arguments)]


def record(name: str) -> None:
    os.environ["NUMBA_ENABLE_CUDASIM"] = str(int(name in IN_CPYTHON))
    os.environ["NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS"] = "0"
    sys.path.insert(0, str(FOLDER))
    module, cases = importlib.import_module(name), importlib.import_module("support").CASES
    if name in IN_CPYTHON:
        run, source = in_cpython, f"CPython {sys.version.split()[0]} with NumPy {np.__version__}"
    else:
        gpu = importlib.import_module("numba.cuda").get_current_device().name
        version = importlib.import_module("numba_cuda").__version__
        run, source = on_gpu, f"numba-cuda {version} on an {gpu.decode() if isinstance(gpu, bytes) else gpu}"
    text = [f"Recorded from {source} by xtask/scripts/record_cases.py."]
    for title, kernel in list(vars(module).items()):
        if case := cases.get(id(kernel)):
            results = run(kernel[case.grid, case.block, 0, case.shared_bytes], case.arguments)
            text += ["", f"case {title}", f"tolerance {case.tolerance}"]
            text.append(" ".join(map(str, ["launch", *case.grid, *case.block, case.shared_bytes])))
            for before, after in zip(case.arguments, results):
                text += describe(before, after) if isinstance(before, np.ndarray) else []
    (FOLDER / f"{name}.txt").write_text("\n".join(text) + "\n")


def main() -> None:
    names = sys.argv[1:] or [path.stem for path in FOLDER.glob("*.py") if "@case(" in path.read_text()]
    # Numba chooses between the GPU and its simulator once in a process.
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        for done in [pool.submit(record, name) for name in names]:
            done.result()


if __name__ == "__main__":
    main()
