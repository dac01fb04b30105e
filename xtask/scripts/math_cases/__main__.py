"""Writes the math tests' cases.

Run `python -m xtask.scripts.math_cases`. It needs mpmath, NumPy and the GNU C library.
"""

import argparse
from pathlib import Path

import mpmath as mp
import numpy as np

from . import complex_plane, real
from .table import F32, F64, encode

COMMITTED = Path(__file__).resolve().parents[3] / "tests/conformance/library/cases.bin"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=250, help="seeded cases for each real function and width")
    parser.add_argument("--output", type=Path, default=COMMITTED, help="the file to write (default: the tests' own)")
    options = parser.parse_args()
    mp.mp.prec = 160
    np.seterr(all="ignore")
    plan = [(subject, options.samples) for subject in real.SUBJECTS]
    plan += [(subject, options.samples // 3) for subject in complex_plane.SUBJECTS]
    tables = [encode(subject, width, samples) for subject, samples in plan for width in (F32, F64)]
    options.output.write_bytes(b"".join(tables))


main()
