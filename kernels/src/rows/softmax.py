"""Softmax of each row. A thread keeps HELD quads in registers."""

import math

from numba import cuda, float32

from pairs import add_number, tidied
from quads import max_across_row, own_quads, own_row, quad_of, read, sum_across_row


@cuda.jit(launch_bounds=1024)
def softmax_rows(x, out):
    row = own_row()
    if row >= len(x):
        return
    steps, source = own_quads(x[row], -math.inf, HELD)
    top = float32(-math.inf)
    for step in steps:
        top = max(top, *read(source, step)[1])
    top = max_across_row(top)

    def powers(quad):
        return quad_of(lambda i: math.exp(quad[i] - top))

    total = float32(0), float32(0)
    for step in steps:
        more = sum(powers(read(source, step)[1]))
        total = (total[0] + more, total[1]) if HELD else tidied(add_number(total, more))
    scale = 1.0 / sum_across_row(total[0])
    for step in steps:
        column, quad = read(source, step)
        quad = powers(quad)
        cuda.vector.store(out[row, column:], quad_of(lambda i: quad[i] * scale))
