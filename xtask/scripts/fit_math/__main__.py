"""Rewrites compiler/library/math/fitted. Run `python -m xtask.scripts.fit_math [FAMILY ...]`; it needs mpmath."""

import argparse
from pathlib import Path

import mpmath as mp

from .families import FAMILIES

FOLDER = Path(__file__).resolve().parents[3] / "compiler/library/math/fitted"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"{', '.join(FAMILIES)} (default: all)")
    names = parser.parse_args().families or list(FAMILIES)
    if unknown := set(names) - set(FAMILIES):
        parser.error(f"unknown family: {', '.join(sorted(unknown))}")
    mp.mp.prec = 400
    for name in names:
        header = '"""Written by xtask/scripts/fit_math; do not edit."""'
        (FOLDER / f"{name}.py").write_text("\n\n".join([header, *FAMILIES[name]()]) + "\n")


main()
