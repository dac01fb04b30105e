"""Kernels whose types have to be inferred. `bound.rs` is what `chalco bind` makes of them."""

import cmath

import numpy as np
from numba import cuda, float32
from numba.cuda.random import xoroshiro128p_uniform_float32

body_dtype = np.dtype([("alive", np.bool_), ("mass", np.float64), ("at", np.float32, 3)], align=True)


@cuda.jit(device=True)
def put(row, column, value):
    row[column] = value


@cuda.jit
def pick(table, chosen, out):
    return table[chosen, out]


@cuda.jit
def gather(table, rows, n, out):
    i = cuda.grid(1)
    if i < n:
        for j in range(table.shape[1]):
            put(out[i], j, pick(table, rows[i], j))


@cuda.jit("void(float32[:, ::1], int32, uint8[:])")
def declared(A, Limit, type):
    i = cuda.grid(1)
    type[i] = A[i, 0] > Limit


@cuda.jit
def annotated(x: "float32[:, :]", scale: np.float32, out: np.ndarray):
    out[0] = x[0, 0] * scale


@cuda.jit
def escape(c, corner, limit, smooth, steps):
    x, y = corner
    z, count = c[y, x], 0
    while count < limit and z.real**2 + z.imag**2 < 4:
        z, count = z * z + c[y, x], count + 1
    if smooth:
        count += int(abs(cmath.log(z)))
    steps[y, x] = count


@cuda.jit
def histogram(pixels, mask, bins):
    for i in range(cuda.grid(1), pixels.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, (pixels[i] >> 4) & mask, 1)


@cuda.jit
def fall(bodies, field, total):
    body = bodies[cuda.grid(1)]
    if body.alive:
        body.at[2] -= field.strength * field.axis[2]
        total[0] += bodies["mass"][0]


@cuda.jit
def scatter(states, where, grid):
    grid[where] = xoroshiro128p_uniform_float32(states, 0) * float32(where[1])


@cuda.jit
def main(words, *rest):
    low, high = rest
    high[0] = cuda.libdevice.popc(words[0]) + cuda.match_any_sync(low[0], 1)


def make_fill(value):
    @cuda.jit
    def fill(out):
        out[:, 0] = float32(value)

    return fill


fill_with_two = make_fill(2)


class launcher:
    def __init__(self, function):
        self.kernel = cuda.jit(function)


@launcher
def wrapped(x):
    x[cuda.grid(1)] *= 2.0


@cuda.jit
def bytemuck(x):
    """Its type would hide the crate that the structs above derive from."""
    x[0] = 1.5
