"""The third-party packages that a random project may import. CPython finds them, and chalco doesn't."""

import sys

from . import numba, toolbox


def install() -> None:
    sys.modules.update(numba.modules(), toolbox=toolbox)
