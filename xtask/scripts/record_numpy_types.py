"""Records the types that Numba gives NumPy's functions, as the table tests/sources/numpy_types.txt.

    python xtask/scripts/record_numpy_types.py

It needs numba and numba-cuda with its CUDA libraries, but no GPU. A call that numba-cuda can't type
gets the type of Numba's CPU target, and `-` if that has none either.
"""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

TABLE = Path(__file__).resolve().parents[2] / "tests" / "sources" / "numpy_types.txt"

TYPES = "bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"

UNARY = """
    sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh exp exp2 expm1 log log2 log10 log1p
    sqrt cbrt fabs floor ceil trunc rint degrees radians rad2deg deg2rad isnan isinf isfinite abs absolute sign
    real imag conj conjugate invert bitwise_not logical_not negative positive square
"""
BINARY = """
    arctan2 hypot copysign fmod nextafter power fmin fmax minimum maximum equal not_equal less less_equal greater
    greater_equal logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor left_shift right_shift
    add subtract multiply divide floor_divide mod
"""
REDUCTIONS = """
    sum prod min max argmin argmax mean var std any all nansum nanprod nanmin nanmax nanmean nanvar nanstd
"""

# `a` and `b` are numbers, and `array` is a 1-D array of the type of `a`.
CALLS = [
    *(f"np.{name}(a)" for name in UNARY.split()),
    *(f"np.{name}(array)" for name in REDUCTIONS.split()),
    *(f"np.{name}(a, b)" for name in BINARY.split()),
    "np.where(True, a, b)",
]


def result_type(call: str, first: str, second: str) -> str:
    from numba import types

    name, operands = call.removeprefix("np.").removesuffix(")").split("(")
    a, b = getattr(types, first), getattr(types, second)
    given = {"a": a, "b": b, "array": a[::1], "True": types.boolean}
    arguments = tuple(given[operand] for operand in operands.split(", "))
    for context in CONTEXTS:
        # Numba refuses operands with errors of many classes, or with no signature.
        with suppress(Exception):
            signature = context.resolve_function_type(context.resolve_value_type(getattr(np, name)), arguments, {})
            # `np.where` of numbers gives an array with no axes.
            return str(getattr(signature.return_type, "dtype", signature.return_type))
    return "-"


def typing_context(module: str, name: str) -> Any:
    target = getattr(importlib.import_module(module), name)
    target.target_context.refresh()
    target.typing_context.refresh()
    return target.typing_context


CONTEXTS = [typing_context("numba.cuda.descriptor", "cuda_target"), typing_context("numba.core.registry", "cpu_target")]


def main() -> None:
    types = TYPES.split()
    tables: dict[str, list[str]] = {}
    for call in CALLS:
        seconds = types if "b)" in call else types[:1]
        rows = (" ".join(result_type(call, first, second) for first in types) for second in seconds)
        tables.setdefault("\n".join(rows), []).append(call)
    versions = (f"{name} {importlib.import_module(name).__version__}" for name in ["numba_cuda", "numba", "numpy"])
    head = [
        f"Recorded from {', '.join(versions)} by xtask/scripts/record_numpy_types.py.",
        "Under each line of calls is a column for each type of `a`, and a row for each type of `b`, in this order:",
        TYPES,
    ]
    sections = ("; ".join(calls) + "\n" + rows for rows, calls in tables.items())
    TABLE.write_text("\n\n".join(["\n".join(head), *sections]) + "\n")


if __name__ == "__main__":
    main()
