"""Indices, slices, views and iteration."""

import numpy as np
from numba import cuda, float32, int8, int32, int64, uint8, uint32, uint64

from support import case, i64, pairs, put, scrambled

LINE, TABLE, CUBE = scrambled(7, np.int32), scrambled((4, 5), np.int32), scrambled((2, 3, 4), np.int32)
SIDE = 3


@case(i64(0, 1, -1, -2), LINE, TABLE, CUBE, out=np.int64)
@cuda.jit
def negative_indices(positions, line, table, cube, out):
    k = positions[cuda.grid(1)]
    widths = line[int8(k)], line[int32(k)], line[uint8(k & 3)], line[uint32(k & 3)], line[uint64(k & 3)]
    axes = table[k, 1], table[1, k], table[k, k - 2], cube[k, k, k], cube[-1, k - 1, -4], table[(k, 2)]
    put(out[cuda.grid(1)], widths + axes + (line[k], line[-1], line[-7], line[cuda.threadIdx.x - 2]))


@case(TABLE, CUBE, block=1, out=np.int64)
@cuda.jit
def attributes(table, cube, out):
    sizes = len(table), table.size, table.ndim, cube.size, cube.ndim, cube.shape[-1], len(cube[0]), cube[0, 1].size
    put(out[0], table.shape + cube.shape + sizes + cube[:, 1:, ::3].shape + table.T.shape + (table.T[4, 1],))


@case(TABLE, CUBE, np.zeros((4, 5), np.int32))
@cuda.jit
def rows_are_views(table, cube, out):
    i = cuda.grid(1)
    row, column, plane = out[i], table[:, i], cube[i % 2]
    row[0] = table[i][-1]
    out[i][1] = column[-1] + plane[2][i]
    out[:, 2][i] = cube[1][i % 3, i] + cube[..., i][1, 2]
    row[3] = row[0] + out[i, 1]


@cuda.jit(device=True)
def digest(items):
    """The length, and the items as digits."""
    digits = 0
    for item in items:
        digits = digits * 10 + item
    return digits * 10 + len(items)


@case(*pairs(i64(-99, -3, 0, 2, 7), i64(-99, -1, 0, 5, 99)), np.arange(1, 8), out=np.int64)
@cuda.jit
def slices_clip(starts, stops, line, out):
    i = cuda.grid(1)
    a, b, step = starts[i], stops[i], i % 3 + 1
    plain = digest(line[a:]), digest(line[:b]), digest(line[a:b]), digest(line[1:][a:b][1:])
    forward = digest(line[a:b:2]), digest(line[a:b:step]), digest(line[::step])
    backward = digest(line[a:b:-1]), digest(line[a:b:-step]), digest(line[a::-2]), digest(line[:b:-step])
    put(out[i], plain + forward + backward + (digest(line[::-1][a:b]), line[::-step][-1]))


@case(np.zeros((3, 9), np.float32), np.zeros((3, 3, 4), np.int32))
@cuda.jit
def slices_fill(table, cube):
    i = cuda.grid(1)
    table[i, :] = 1
    table[i, i + 1 :: 2] = 2.5
    table[i, -3:] = (i, i + 1, i + 2)
    table[i, 5:2] = 9
    cube[i] = 7
    cube[i, 1:, : i + 1] = -i
    cube[i, 0][::-3] = 2.9


@case(TABLE, LINE, out=np.int64)
@cuda.jit
def iteration(table, line, out):
    i = cuda.grid(1)
    weighted, products, corners, found = 0, 0, 0, -1
    for k, item in enumerate(table[i], 2):
        weighted += k * item
    for k, (left, right) in enumerate(zip(table[i], line)):
        products += left * right + k
    for row in table:
        corners += row[0] - row[-1]
    for item, k in zip(line, range(i + 2, 99)):
        if item > 70 + k:
            found = k
            break
    else:
        found = -2
    first, second, third = table[i, :3]
    put(out[i], (weighted, products, corners, found, first, second, third, table[i].sum(), table.sum()))


@cuda.jit(device=True)
def swap(items, a, b):
    items[a], items[b] = items[b], items[a]


@case(TABLE)
@cuda.jit
def helpers_write_through_views(table):
    row = table[cuda.grid(1)]
    for end in range(len(row) - 1, 0, -1):
        for k in range(end):
            if row[k] > row[k + 1]:
                swap(row, k, k + 1)


@case(TABLE, TABLE + 1)
@cuda.jit
def variables_hold_either_array(first, second):
    i = cuda.grid(1)
    source, target = first[i], second[i]
    for iteration in range(i + 1):
        for k in range(len(source)):
            target[k] = source[k] + source[k - 1] + iteration
        source, target = target, source
    (first if i % 2 else second)[i, 0] = -1


@case(TABLE, i64(0, 1, 2, -1), out=np.int64)
@cuda.jit
def stores_are_seen_by_later_loads(table, positions, out):
    i = cuda.grid(1)
    k, row, backward = positions[i], table[i], table[i, ::-1]
    before = row[1]
    row[k] = -5
    middle = row[1] + row[4]
    backward[3] += 100
    for _ in range(i):
        row[k] += row[1]
    put(out[i], (before, middle, row[1], row[k]))


@case(TABLE, out=np.float64)
@cuda.jit
def local_arrays(table, out):
    i = cuda.grid(1)
    square = cuda.local.array((SIDE, SIDE), float32)
    counts = cuda.local.array(shape=4, dtype=np.uint8)
    copy = cuda.local.array(5, table.dtype)
    large = cuda.local.array(200, "int64")
    for row in range(SIDE):
        for column in range(SIDE):
            square[row, column] = table[row, column] / (i + 3)
    counts[:] = 250
    for k, item in enumerate(table[i]):
        counts[item % 4] += 4
        copy[-1 - k] = item
    for k in range(len(large)):
        large[k] = k * i
    fixed = square[0, 1], square[-1, -1], square[1][2], copy[0], square.size, square.strides[0]
    put(out[i], fixed + (square[i % 3, i // 2], counts[0], counts[-i], copy[i:].sum(), large[int64(table[i, 1])]))


@case(scrambled((5, 7), np.float32), np.zeros((7, 5), np.float32), grid=(2, 3), block=(4, 2))
@cuda.jit
def guarded_two_dimensions(source, target):
    x, y = cuda.grid(2)
    if y < source.shape[0] and x < source.shape[1]:
        target[x, y] = source[y, x] + source[y - 1, x - 1]


@case(scrambled(150, np.float64), np.ones(150), grid=3, block=16)
@cuda.jit
def grid_stride_loop(x, y):
    for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
        y[i] += 2 * x[i]


@case(np.zeros(0, np.float32), np.zeros((3, 0), np.float32), block=1, out=np.int64)
@cuda.jit
def empty_arrays(line, table, out):
    iterations = 0
    for row in table:
        for _ in row:
            iterations += 100
        iterations += 1
    put(out[0], (iterations, len(line), len(line[1:]), len(line[::-1]), table.size, line.sum()))
