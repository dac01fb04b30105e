"""Making tensors, and rearranging their elements."""

import numpy as np
import triton
import triton.language as tl

from support import case, digest, matrix, put, scrambled, vector

NUMBERS = scrambled(64, np.int32)


@triton.jit
def shape_of(x):
    """Its extents as the digits of a number."""
    number = 0
    for axis in tl.static_range(len(x.shape)):
        number = 100 * number + x.shape[axis]
    return number


@triton.jit
def with_shapes(out, values):
    return put(put(out, values), [shape_of(value) for value in values])


@case(NUMBERS, out=np.int32)
@triton.jit
def making_and_broadcasting(x, out):
    a, column = vector(x, 4), tl.arange(2, 4)[:, None]
    out = put(out, (tl.arange(5, 13), tl.arange(3, 4), tl.zeros((2, 2), tl.uint8), tl.zeros_like(a), a.numel))
    out = put(out, (tl.full([4], tl.load(x + 1), tl.int16), tl.sum(a, 0, keep_dims=True).item()))
    out = with_shapes(out, (a * column, a[None, :, None] - column[:, None], tl.broadcast_to(column, 2, 4)))
    out = with_shapes(out, (tl.expand_dims(a, (0, -1)), a.expand_dims(1), a[None, :].broadcast_to((2, 4))))
    with_shapes(out, tl.broadcast(a, column))


@case(NUMBERS, out=np.int32)
@triton.jit
def rearranging(x, out):
    cube, table = vector(x, 32).reshape(2, 4, 4), matrix(x, 4, 8, 8)
    out = with_shapes(out, (table.T, tl.permute(cube, 2, 0, 1), tl.trans(cube), cube.trans(1, 0, 2), table.T.ravel()))
    out = put(out, (tl.flip(table, 0), table.flip(1), tl.flip(cube, -2), tl.reshape(table.T, (2, 16)).T))
    out = with_shapes(out, (tl.join(table, -table), tl.interleave(table, table + 1), tl.join(tl.load(x), tl.max(cube))))
    out = with_shapes(out, tl.split(table.reshape(4, 4, 2)) + tl.split(vector(x, 2)))
    # These three may reorder the elements.
    joined = tl.cat(vector(x, 8), vector(x + 8, 8), can_reorder=True)
    put(out, (tl.sort(joined), tl.sum(tl.view(table, (32,))), tl.max(tl.reshape(table, 2, 16, can_reorder=True))))


@case(scrambled(256, np.int32), out=np.int32)
@triton.jit
def rearranging_across_warps(x, out):
    table = matrix(x, 32, 64, 4)
    left, right = table.reshape(32, 2, 32).permute(0, 2, 1).split()
    out = put(out, (digest(table.T), digest(table.flip(0)), digest(table.to(tl.int8).T.reshape(16, 128))))
    put(out, (digest(tl.interleave(right, left)), digest(table.to(tl.int64).flip(1) + tl.max(table, 0))))


@case(NUMBERS, scrambled(64, np.int32, 7) + 3, out=np.int32)
@triton.jit
def gathering(x, indices, out):
    table, index = matrix(x, 8, 8, 8), vector(indices, 16)
    out = put(out, (tl.gather(vector(x, 8), index, 0), vector(x, 64).gather(index.to(tl.int64) * 9, 0)))
    out = put(out, (tl.gather(table, index.reshape(2, 8), 0), tl.gather(table.to(tl.float16), index.reshape(8, 2), -1)))
    put(out, (digest(tl.gather(matrix(x, 32, 32, 1), matrix(indices, 32, 32, 1) * 5, 0)),))
