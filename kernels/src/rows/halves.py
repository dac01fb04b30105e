"""Softmax and norms of 16-bit rows, in float32. A program takes 2,048 elements at a time, from one row or several.

Each pass reads the rows again, and finds them in the cache.
"""

import triton
import triton.language as tl

# As in halves.rs.
TILE = tl.constexpr(2048)
LOWEST = tl.constexpr(-3.4028234e38)


@triton.jit
def own_rows(x, strides, shape, COLUMNS: tl.constexpr):
    """What `chunk` needs to reach this program's rows of a matrix."""
    ROWS: tl.constexpr = TILE // COLUMNS
    rows = (tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS))[:, None]
    return x + rows * strides[0], strides[1], rows < shape[0], shape[1]


@triton.jit
def chunk(rows, first, COLUMNS: tl.constexpr):
    """The pointers and the mask of the rows' elements from column `first`."""
    starts, step, exists, width = rows
    columns = first + tl.arange(0, COLUMNS)[None, :]
    return starts + columns * step, exists & (columns < width)


@triton.jit
def read(rows, first, other, COLUMNS: tl.constexpr):
    at, inside = chunk(rows, first, COLUMNS)
    return tl.load(at, mask=inside, other=other).to(tl.float32)


@triton.jit
def softmax_halves(x, x_strides, out, out_strides, shape, COLUMNS: tl.constexpr):
    rows, written = own_rows(x, x_strides, shape, COLUMNS), own_rows(out, out_strides, shape, COLUMNS)
    peak, total = tl.full((TILE // COLUMNS, 1), LOWEST, tl.float32), tl.zeros((TILE // COLUMNS, 1), tl.float32)
    for first in range(0, shape[1], COLUMNS):
        part = read(rows, first, -float("inf"), COLUMNS)
        higher = tl.maximum(peak, tl.max(part, 1, keep_dims=True))
        total = total * tl.exp(peak - higher) + tl.sum(tl.exp(part - higher), 1, keep_dims=True)
        peak = higher
    for first in range(0, shape[1], COLUMNS):
        at, inside = chunk(written, first, COLUMNS)
        tl.store(at, tl.exp(read(rows, first, 0.0, COLUMNS) - peak) * (1 / total), mask=inside)


@triton.jit
def offsets(rows, first, scale, origin, mean, COLUMNS: tl.constexpr):
    """The mean is kept as its distance from the origin, an element. So one that dwarfs the deviation loses nothing."""
    at, inside = chunk(rows, first, COLUMNS)
    return tl.where(inside, tl.load(at, mask=inside).to(tl.float32) * scale - origin * scale - mean, 0.0)


@triton.jit
def moments(rows, width, scale, origin, is_centred, COLUMNS: tl.constexpr):
    mean, variance = tl.zeros_like(origin), tl.zeros_like(origin)
    for first in range(0, width if is_centred else 0, COLUMNS):
        mean += tl.sum(offsets(rows, first, scale, origin, 0.0, COLUMNS), 1, keep_dims=True)
    mean /= width
    for first in range(0, width, COLUMNS):
        part = offsets(rows, first, scale, origin, mean, COLUMNS)
        variance += tl.sum(part * part, 1, keep_dims=True)
    return mean, variance / width


@triton.jit
def for_columns(array, extent, first, other, COLUMNS: tl.constexpr):
    length, step = extent
    columns = first + tl.arange(0, COLUMNS)[None, :]
    return tl.load(array + columns * step, mask=columns < length, other=other).to(tl.float32)


@triton.jit
def normalise_halves(
    x, x_strides, weight, weight_extent, bias, bias_extent, out, out_strides, shape, is_centred, epsilon,
    COLUMNS: tl.constexpr,
):
    """A layer norm if it `is_centred`, else an RMS norm. An extent is a length, which may be 0, and a stride."""
    rows, written = own_rows(x, x_strides, shape, COLUMNS), own_rows(out, out_strides, shape, COLUMNS)
    origin, scale = tl.load(rows[0], mask=rows[2] & is_centred, other=0.0).to(tl.float32), 1.0
    mean, variance = moments(rows, shape[1], scale, origin, is_centred, COLUMNS)
    if x.dtype.element_ty == tl.bfloat16:
        # Its squares can leave the range of float32. Such rows are scaled and summed again.
        is_tiny = (variance + epsilon < 2.0**-100) & (tl.abs(origin) < 1)
        scale = tl.where(is_tiny, 2.0**90, tl.where(variance + epsilon < 2.0**100, 1.0, 2.0**-80))
        if tl.max((scale != 1).to(tl.int32)) != 0:
            mean, variance = moments(rows, shape[1], scale, origin, is_centred, COLUMNS)
    factor = tl.where(variance < float("inf"), 1 / tl.sqrt_rn(variance + epsilon * scale * scale), float("nan"))
    for first in range(0, shape[1], COLUMNS):
        normal = offsets(rows, first, scale, origin, mean, COLUMNS) * factor
        gain = for_columns(weight, weight_extent, first, 1.0, COLUMNS)
        at, inside = chunk(written, first, COLUMNS)
        tl.store(at, normal * gain + for_columns(bias, bias_extent, first, 0.0, COLUMNS), mask=inside)
