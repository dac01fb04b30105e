"""Records what the kernels in tests/cases compute, as the conformance suite's expected values.

    python xtask/scripts/record_cases.py [MODULE ...]

Writes MODULE.txt beside each MODULE.py, or beside all of them. It needs a GPU for all but the modules in
IN_CPYTHON, which run in the interpreter through Numba's simulator. A module such as `tiles/integers` needs Triton
and PyTorch, and the others need numba-cuda. A case that fails is reported and left out.
"""

import importlib
import os
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).resolve().parents[2] / "tests" / "cases"
IN_CPYTHON = {"weak", "beyond_numba"}
# The most results that a tile kernel can `put`. Only the rows that it fills are recorded.
TABLE_ROWS = 256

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


def with_numba(kernel: Any, case: Any) -> list[str]:
    run = in_cpython if os.environ["NUMBA_ENABLE_CUDASIM"] == "1" else on_gpu
    results = run(kernel[case.grid, case.block, 0, case.shared_bytes], case.arguments)
    text = [" ".join(map(str, ["launch", *case.grid, *case.block, case.shared_bytes]))]
    for before, after in zip(case.arguments, results):
        text += describe(before, after) if isinstance(before, np.ndarray) else []
    return text


def with_triton(kernel: Any, case: Any) -> list[str]:
    import torch

    triton = importlib.import_module("triton")
    table = [np.zeros((TABLE_ROWS, sys.modules["support"].ROW.value), case.out)] if case.out else []
    arguments = [*case.arguments, *table]
    copies = [torch.tensor(it, device="cuda") if isinstance(it, np.ndarray) else it for it in arguments]
    # A kernel makes its tensor descriptors in this memory.
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    typed = [triton.reinterpret(it, case.elements[at]) if at in case.elements else it for at, it in enumerate(copies)]
    kernel[case.grid](*typed)
    arrays = [(it, copy.cpu().numpy()) for it, copy in zip(arguments, copies) if isinstance(it, np.ndarray)]
    if table:
        before, after = arrays.pop()
        filled = np.flatnonzero(after[:, 0])[-1] + 1
        arrays.append((before[:filled], after[:filled]))
    return [" ".join(map(str, ["programs", *case.grid])), *(line for pair in arrays for line in describe(*pair))]


def recorder(name: str) -> tuple[Callable[[Any, Any], list[str]], str]:
    """What records a case of this module, and the name of what then runs it."""
    if name in IN_CPYTHON:
        return with_numba, f"CPython {sys.version.split()[0]} with NumPy {np.__version__}"
    if name.startswith("tiles/"):
        gpu = importlib.import_module("torch").cuda.get_device_name()
        return with_triton, f"Triton {importlib.import_module('triton').__version__} on an {gpu}"
    gpu = importlib.import_module("numba.cuda").get_current_device().name
    version = importlib.import_module("numba_cuda").__version__
    return with_numba, f"numba-cuda {version} on an {gpu.decode() if isinstance(gpu, bytes) else gpu}"


def record(name: str) -> list[str]:
    """Gives the cases that failed."""
    os.environ["NUMBA_ENABLE_CUDASIM"] = str(int(name in IN_CPYTHON))
    os.environ["NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS"] = "0"
    path = FOLDER / f"{name}.txt"
    sys.path.insert(0, str(path.parent))
    module, cases = importlib.import_module(path.stem), importlib.import_module("support").CASES
    run, source = recorder(name)
    text, failed = [f"Recorded from {source} by xtask/scripts/record_cases.py."], []
    for title, kernel in list(vars(module).items()):
        if case := cases.get(id(kernel)):
            try:
                text += ["", f"case {title}", f"tolerance {case.tolerance}", *run(kernel, case)]
            except Exception:  # noqa: BLE001 (the other cases are still worth their time on the GPU)
                traceback.print_exc()
                failed.append(f"{name}.{title}")
    path.write_text("\n".join(text) + "\n")
    return failed


def main() -> None:
    modules = [path for path in FOLDER.rglob("*.py") if "@case(" in path.read_text()]
    names = sys.argv[1:] or [path.relative_to(FOLDER).with_suffix("").as_posix() for path in modules]
    # Numba chooses between the GPU and its simulator once in a process, and each folder has its own `support`.
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        failed = [case for cases in pool.map(record, names) for case in cases]
    if failed:
        sys.exit(f"not recorded: {', '.join(failed)}")


if __name__ == "__main__":
    main()
