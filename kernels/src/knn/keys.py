"""Multiplies rounded queries by rounded vectors, and keeps only the two lowest keys of each group of vectors.

A key orders one query's lower bounds, and its last bits are the vector's place in the group. filter.rs has the proof.
Queries and vectors are padded to whole tiles.
"""

import triton
import triton.language as tl
from rounding import BEYOND, LENGTH

GROUP = tl.constexpr(64)


@triton.jit
def factors_of(query_sizes, rows, is_l2):
    return tl.where(is_l2, 2 * tl.load(query_sizes + rows), 1.0) * (-1 / LENGTH**2)


@triton.jit
def keep_lowest(products, factors, sizes, offsets, first, starts):
    """The products are with the vectors from `first`, and the queries' keys go to `starts`."""
    BM: tl.constexpr = products.shape[0]
    BN: tl.constexpr = products.shape[1]
    columns = tl.arange(0, BN)
    scores = products * tl.load(sizes + first + columns)[None, :] * factors[:, None]
    scores += tl.load(offsets + first + columns)[None, :]
    keys = scores.to(tl.int32, bitcast=True) & -GROUP | (columns & GROUP - 1)[None, :]
    keys = keys.to(tl.float32, bitcast=True).reshape(BM, BN // GROUP, GROUP)
    lowest = tl.min(keys, 2)
    second = tl.min(tl.where(keys == lowest[:, :, None], 2 * BEYOND, keys), 2)
    places = starts[:, None] + first // GROUP * 2 + 2 * tl.arange(0, BN // GROUP)[None, :]
    tl.store(places[:, :, None] + tl.arange(0, 2)[None, None, :], tl.join(lowest, second))


@triton.jit
def lowest_keys(queries, query_sizes, vectors, sizes, offsets, depth, count, is_l2, keys, TILE: tl.constexpr):
    """A program takes one tile of the products."""
    BM: tl.constexpr = TILE[0]
    BN: tl.constexpr = TILE[1]
    BK: tl.constexpr = TILE[2]
    rows, first, inner = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN, tl.arange(0, BK)
    left = queries + rows[:, None] * depth + inner[None, :]
    right = vectors + (first + tl.arange(0, BN))[:, None] * depth + inner[None, :]
    products = tl.zeros((BM, BN), tl.float32)
    for done in range(0, depth, BK):
        inside = inner[None, :] < depth - done
        x, y = tl.load(left + done, mask=inside, other=0.0), tl.load(right + done, mask=inside, other=0.0)
        products = tl.dot(x, tl.trans(y), products)
    starts = keys + rows * (count // GROUP) * 2
    keep_lowest(products, factors_of(query_sizes, rows, is_l2), sizes, offsets, first, starts)


@triton.jit
def lowest_keys_shallow(queries, query_sizes, vectors, sizes, offsets, depth, count, is_l2, keys, TILE: tl.constexpr):
    """A program holds whole queries, and takes a run of vectors a group at a time."""
    BM: tl.constexpr = TILE[0]
    RUN: tl.constexpr = TILE[1]
    rows, start, inner = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * RUN, tl.arange(0, TILE[2])
    inside = inner[None, :] < depth
    x = tl.load(queries + rows[:, None] * depth + inner[None, :], mask=inside, other=0.0)
    right = vectors + tl.arange(0, GROUP)[:, None] * depth + inner[None, :]
    factors, starts = factors_of(query_sizes, rows, is_l2), keys + rows * (count // GROUP) * 2
    for first in range(start, min(start + RUN, count), GROUP):
        y = tl.load(right + first * depth, mask=inside, other=0.0)
        keep_lowest(tl.dot(x, tl.trans(y)), factors, sizes, offsets, first, starts)
