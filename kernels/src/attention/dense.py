"""Fused attention over arrays of (sequence, head, token, DIM). A program takes ROWS queries of one head."""

import triton
import triton.language as tl

from online import absorb, empty_state, share

# As in dense.rs.
BAND = tl.constexpr(4)


@triton.jit
def own_tile():
    """A sequence, a head and a tile. In each band of heads the last tiles go first, as they may see most."""
    tile = (tl.num_programs(0) - 1 - tl.program_id(0)) // BAND
    return tl.program_id(2), tl.program_id(1) * BAND + tl.program_id(0) % BAND, tile


@triton.jit
def tile_at(x, strides, sequence, head, tokens, DIM: tl.constexpr):
    return x + (sequence * strides[0] + head * strides[1]) + tokens[:, None] * strides[2] + tl.arange(0, DIM)[None, :]


@triton.jit
def sweep(state, query, cache, start, stop, seen, scale, DIM: tl.constexpr, COLUMNS: tl.constexpr):
    """Absorbs the tiles of keys from `start` to `stop`. Each query sees the first `seen` keys, if that is given."""
    k, k_strides, v, v_strides, sequence, head, keys = cache
    for first in range(start, stop, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        inside = True if seen is None else columns[:, None] < keys
        key = tl.load(tile_at(k, k_strides, sequence, head, columns, DIM), mask=inside, other=0.0)
        scores = tl.dot(query, tl.trans(key))
        if seen is not None:
            scores = tl.where(columns[None, :] < seen[:, None], scores, -float("inf"))
        state = absorb(state, scores, scale, tile_at(v, v_strides, sequence, head, columns, DIM), inside)
    return state


@triton.jit
def attend(
    q, q_strides, k, k_strides, v, v_strides, out, out_strides, heads, group, queries, keys, lead, scale,
    DIM: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):
    """Query `i` sees the first `i + lead` keys. `group` heads of queries share one of keys and values."""
    sequence, head, tile = own_tile()
    if head >= heads:
        return
    top = tile * ROWS
    rows = top + tl.arange(0, ROWS)
    query = tl.load(tile_at(q, q_strides, sequence, head, rows, DIM), mask=rows[:, None] < queries, other=0.0)
    seen, cache = tl.minimum(rows + lead, keys), (k, k_strides, v, v_strides, sequence, head // group, keys)
    # All of the queries see the tiles before the edge, which so need no masks.
    edge, stop = max(min(top + lead, keys), 0) // COLUMNS * COLUMNS, min(top + ROWS - 1 + lead, keys)
    state = sweep(empty_state(ROWS, DIM), query, cache, 0, edge, None, scale, DIM, COLUMNS)
    _, total, sums = sweep(state, query, cache, edge, stop, seen, scale, DIM, COLUMNS)
    means = sums * share(total)[:, None]
    tl.store(tile_at(out, out_strides, sequence, head, rows, DIM), means, mask=rows[:, None] < queries)
