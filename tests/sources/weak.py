"""A module that doesn't import Numba, and so has weak promotion."""

import numpy as np


def unsigned_on_one_path(x, y, table, n):
    state = n
    if n > 0:
        state = np.uint64(n)
    y[0] = state


def range_of_a_float(x, y, table, n):
    for k in range(n / 2):
        y[k] = 0
