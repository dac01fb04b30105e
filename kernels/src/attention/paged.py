"""Attention of one query for each head to a cache of (page, head, slot, DIM).

Few sequences wouldn't fill a GPU, so each one's tokens are cut into parts, whose states a second kernel merges.
"""

import triton
import triton.language as tl

from online import LOWEST, absorb, empty_state, share

# As in paged.rs.
ROWS = tl.constexpr(16)
MOST_PARTS = tl.constexpr(32)
MERGED = tl.constexpr(64)


@triton.jit
def slots_at(x, strides, pages, head, slots, DIM: tl.constexpr):
    return x + head * strides[1] + (pages * strides[0] + slots * strides[2])[:, None] + tl.arange(0, DIM)[None, :]


@triton.jit
def attend_to_part(
    q, q_strides, k, k_strides, v, v_strides, table, table_strides, lengths, lengths_stride, peaks, totals, sums,
    heads, group, page_count, page_size, capacity, scale, DIM: tl.constexpr,
):
    """A program takes one part, for up to ROWS of the `group` heads of queries that share its keys."""
    COLUMNS: tl.constexpr = 32 if DIM == 256 else 64
    shared_heads, part, parts = heads // group, tl.program_id(1), tl.num_programs(1)
    sequence, shared = tl.program_id(0) // shared_heads, tl.program_id(0) % shared_heads
    members, dims = tl.program_id(2) * ROWS + tl.arange(0, ROWS), tl.arange(0, DIM)
    own, is_member = shared * group + members, members < group
    q += sequence * q_strides[0] + own[:, None] * q_strides[1]
    query = tl.load(q + dims[None, :], mask=is_member[:, None], other=0.0)

    length = tl.load(lengths + sequence * lengths_stride)
    tl.device_assert((length >= 0) & (length <= capacity), "a length is negative, or more than its pages hold")
    span = tl.cdiv(length, parts * COLUMNS) * COLUMNS
    state = empty_state(ROWS, DIM)
    for first in range(part * span, min((part + 1) * span, length), COLUMNS):
        tokens = first + tl.arange(0, COLUMNS)
        inside, slots = tokens < length, tokens % page_size
        entries = table + sequence * table_strides[0] + tokens // page_size * table_strides[1]
        pages = tl.load(entries, mask=inside, other=0)
        is_known = (pages >= 0) & (pages < page_count)
        tl.device_assert(is_known, "the table names a page that the cache doesn't have")
        is_read = (inside & is_known)[:, None]
        key = tl.load(slots_at(k, k_strides, pages, shared, slots, DIM), mask=is_read, other=0.0)
        scores = tl.where(inside[None, :], tl.dot(query, tl.trans(key)), -float("inf"))
        state = absorb(state, scores, scale, slots_at(v, v_strides, pages, shared, slots, DIM), is_read)

    at = (sequence.to(tl.int64) * heads + own) * parts + part
    tl.store(peaks + at, state[0], mask=is_member)
    tl.store(totals + at, state[1], mask=is_member)
    tl.store(sums + at[:, None] * DIM + dims[None, :], state[2], mask=is_member[:, None])


@triton.jit
def merge_parts(peaks, totals, sums, out, out_strides, heads, parts, scale):
    """A program takes MERGED elements of one head."""
    row, dims = tl.program_id(0), tl.program_id(1) * MERGED + tl.arange(0, MERGED)
    at, inside = row.to(tl.int64) * parts + tl.arange(0, MOST_PARTS), tl.arange(0, MOST_PARTS) < parts
    peak = tl.load(peaks + at, mask=inside, other=LOWEST)
    fade = tl.exp2((peak - tl.max(peak)) * scale)
    total = tl.sum(tl.load(totals + at, mask=inside, other=0.0) * fade)
    each = tl.load(sums + at[:, None] * tl.num_programs(1) * MERGED + dims[None, :], mask=inside[:, None], other=0.0)
    out += row // heads * out_strides[0] + row % heads * out_strides[1]
    tl.store(out + dims * out_strides[2], tl.sum(each * fade[:, None], 0) * share(total))
