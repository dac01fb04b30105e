"""Writes what CPython and NumPy 2 give for each line of values.txt after its `#`."""

from pathlib import Path
from typing import Any

import numpy as np

PRELUDE = "import math, cmath, sys, operator, functools, enum, collections, typing\nimport numpy as np\n"


def show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{list(value.shape)} " + ", ".join(map(show, value.ravel().tolist()))
    if isinstance(value, np.generic):
        return f"{value.dtype}({show(value.item())})"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(show, value)) + ")"
    if isinstance(value, list):
        return "[" + ", ".join(map(show, value)) + "]"
    if isinstance(value, complex):
        return f"complex({show(value.real)}, {show(value.imag)})"
    if isinstance(value, float):
        return repr(value).replace("e+", "e").replace("e-0", "e-").replace("nan", "NaN")
    return repr(value)


def result(code: str) -> str:
    names: dict[str, Any] = {}
    try:
        with np.errstate(all="ignore"):
            exec(PRELUDE + code.replace("\\n", "\n"), names)  # noqa: S102
    except (ArithmeticError, LookupError, NameError, TypeError, ValueError):
        return "raises"
    return show(names["X"])


if __name__ == "__main__":
    path = Path(__file__).with_suffix(".txt")
    cases = [line.split("  # ")[0] for line in path.read_text().splitlines()]
    path.write_text("".join(f"{code}  # {result(code)}\n" for code in cases))
