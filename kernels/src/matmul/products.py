"""Products of stacks of matrices. Each program makes a tile of BM x BN, over all of the depth or a part of it.

A layout is a matrix's height and width, and the strides between matrices, rows and columns.
"""

import triton
import triton.language as tl

# Programs go down bands of so many tiles, so that those which run together share rows and columns.
BAND = tl.constexpr(8)


@triton.jit
def own_tile(layout, BM: tl.constexpr, BN: tl.constexpr):
    """This program's matrix in the stack, and its rows and columns."""
    down, across = tl.cdiv(layout[0], BM), tl.cdiv(layout[1], BN)
    index, tile = tl.program_id(0) // (down * across), tl.program_id(0) % (down * across)
    band, at = tile // (BAND * across), tile % (BAND * across)
    height = min(BAND, down - band * BAND)
    return index, (band * BAND + at % height) * BM + tl.arange(0, BM), at // height * BN + tl.arange(0, BN)


@triton.jit
def window(stack, layout, index, rows, columns, top, left, STRIDED: tl.constexpr):
    """The pointers and the mask of these rows from `top` and columns from `left`."""
    height, width, step, down, across = layout
    mask = (rows[:, None] < height - top) & (columns[None, :] < width - left)
    if STRIDED:
        columns, left = columns * across, left * across
    return stack + index * step + rows[:, None] * down + columns[None, :] + (top * down + left), mask


@triton.jit
def load(stack, layout, index, rows, columns, top, left, STRIDED: tl.constexpr):
    pointers, mask = window(stack, layout, index, rows, columns, top, left, STRIDED)
    return tl.load(pointers, mask=mask, other=0.0)


@triton.jit
def store_part(parts, layout, index, rows, columns, sums):
    """Programs that share the depth each write a matrix of their own, for `add_parts`."""
    height, width = layout[0], layout[1]
    first = ((index * tl.num_programs(1) + tl.program_id(1)) * height).to(tl.int64)
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    tl.store(parts + (first + rows[:, None]) * width + columns[None, :], sums, mask=inside)


@triton.jit
def own_depth(depth, BK: tl.constexpr):
    """This program's first step of BK, and how many it takes. All take as many, so the last may pass the end."""
    steps = tl.cdiv(depth, BK * tl.num_programs(1))
    return tl.program_id(1) * steps, steps


@triton.jit
def multiply(
    a,
    b,
    c,
    parts,
    of_a,
    of_b,
    of_c,
    TILE: tl.constexpr,
    TRANSPOSED: tl.constexpr,
    STRIDED: tl.constexpr = False,
    PRECISION: tl.constexpr = "ieee",
):
    """c = a @ b, or a @ b.T if TRANSPOSED. What a factor lacks is taken as zero."""
    BM: tl.constexpr = TILE[0]
    BN: tl.constexpr = TILE[1]
    BK: tl.constexpr = TILE[2]
    SUM: tl.constexpr = tl.float32 if c.dtype.element_ty.primitive_bitwidth == 16 else c.dtype.element_ty
    index, rows, columns = own_tile(of_c, BM, BN)
    first, steps = own_depth(of_a[1], BK)
    inner, sums = tl.arange(0, BK), tl.zeros((BM, BN), SUM)
    for step in range(steps):
        done = (first + step) * BK
        x = load(a, of_a, index, rows, inner, 0, done, STRIDED)
        if TRANSPOSED:
            y = tl.trans(load(b, of_b, index, columns, inner, 0, done, STRIDED))
        else:
            y = load(b, of_b, index, inner, columns, done, 0, STRIDED)
        sums = tl.dot(x, y, sums, input_precision=PRECISION, out_dtype=SUM)
    if c.dtype.element_ty.primitive_bitwidth == 16 and tl.num_programs(1) > 1:
        store_part(parts, of_c, index, rows, columns, sums)
    else:
        pointers, mask = window(c, of_c, index, rows, columns, 0, 0, STRIDED)
        tl.store(pointers, sums, mask=mask)


@triton.jit
def widen(x, out, count, RUN: tl.constexpr):
    at = tl.program_id(0) * RUN + tl.arange(0, RUN)
    tl.store(out + at, tl.load(x + at, mask=at < count).to(tl.float16), mask=at < count)


@triton.jit
def multiply_quantized(a, weights, scales, parts, sizes, BITS: tl.constexpr):
    """The parts of a @ w.T, in rows of this `width`. A row of w is `length` bytes, and each `group` has a scale."""
    m, n, k, length, width, group = sizes
    # `Tile::Thin`, as in quantized.rs.
    BM: tl.constexpr = 16
    BN: tl.constexpr = 64
    BK: tl.constexpr = 128
    _, rows, columns = own_tile((m, n), BM, BN)
    first, steps = own_depth(k, BK)
    inner, octets, runs = tl.arange(0, BK), tl.arange(0, BK * BITS // 8), 32 * tl.arange(0, BK // 32)
    # Rows past the end repeat the last, which is cheaper than masking them.
    own_a, own_w = tl.minimum(rows, m - 1).to(tl.int64)[:, None], tl.minimum(columns, n - 1).to(tl.int64)[:, None]
    a += own_a * k + inner[None, :]
    weights += own_w * length + octets[None, :]
    scales += own_w * (k // group)
    sums = tl.zeros((BM, BN), tl.float32)
    for step in range(first, first + steps):
        done, passed = step * BK, step * (BK * BITS // 8)
        x = tl.load(a + done, mask=inner[None, :] < k - done, other=0.0)
        levels = tl.load(weights + passed, mask=octets[None, :] < length - passed)
        if BITS == 4:
            levels = tl.interleave(levels & 15, levels >> 4)
        scale = tl.load(scales + ((done + runs) // group)[None, :], mask=runs[None, :] < k - done, other=0.0)
        # These are the bits of 2**23 + level. A conversion would be slower than the memory.
        raised = (levels.to(tl.int32) | 0x4B00_0000).to(tl.float32, bitcast=True)
        w = (raised - (2**23 + 2 ** (BITS - 1))).reshape(BN, BK // 32, 32) * scale[:, :, None]
        sums = tl.dot(x, tl.trans(w.to(x.dtype).reshape(BN, BK)), sums)
    store_part(parts, (m, width), 0, rows, columns, sums)
