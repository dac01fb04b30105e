"""Atomics: what each gives and leaves, and what many programs make of one element."""

import numpy as np
import triton
import triton.language as tl

from support import INF, bfloat16_bits, case, f32, i32, i64, put, scrambled, vector

OLD, NEW = i64(5, -5, 2**31 - 1, -(2**40) - 3), i64(-3, -5, 2**33 + 9, 12)
OLD_FLOATS, NEW_FLOATS = f32(1.5, -2, 3, -0.5, 0.0, -INF, 0.1, 2049), f32(2.5, -3, -1, 4, -0.0, 7, 0.2, 1)


@triton.jit
def updates(cells, value):
    at = cells + tl.arange(0, 4)
    ordered = tl.atomic_add(at, value), tl.atomic_max(at + 4, value, sem="relaxed"), (at + 8).atomic_min(value)
    bits = tl.atomic_and(at + 12, value, scope="cta"), tl.atomic_or(at + 16, value), tl.atomic_xor(at + 20, value)
    own = value.to(cells.dtype.element_ty)
    return ordered + bits + (tl.atomic_xchg(at + 24, value, sem="release"), tl.atomic_cas(at + 28, own, own + 1))


@case(
    NEW,
    np.tile(OLD, 8).astype(np.int32),
    np.tile(OLD, 8).astype(np.uint32),
    np.tile(OLD, 8),
    np.tile(OLD, 8).astype(np.uint64),
    out=np.int64,
)
@triton.jit
def on_integers(x, words, unsigned_words, longs, unsigned_longs, out):
    value = vector(x, 4)
    put(
        out,
        updates(words, value) + updates(unsigned_words, value) + updates(longs, value) + updates(unsigned_longs, value),
    )


@triton.jit
def float_updates(cells, value):
    at = cells + tl.arange(0, 8)
    extremes = tl.atomic_max(at + 8, value), tl.atomic_min(at + 16, value, scope="sys")
    return extremes + (tl.atomic_add(at, value, sem="acquire"), tl.atomic_xchg(at + 24, value))


@case(
    NEW_FLOATS,
    np.tile(OLD_FLOATS, 5),
    np.tile(OLD_FLOATS, 4).astype(np.float64),
    OLD_FLOATS.astype(np.float16),
    bfloat16_bits(OLD_FLOATS),
    np.arange(8, dtype=np.int16),
    out=np.float64,
    elements={4: tl.bfloat16},
)
@triton.jit
def on_floats_and_shorts(x, singles, doubles, halves, brains, shorts, out):
    at, value = tl.arange(0, 8), vector(x, 8)
    out = put(out, float_updates(singles, value) + float_updates(doubles, value))
    out = put(out, (tl.atomic_add(halves + at, value), tl.atomic_add(brains + at, value)))
    out = put(out, (tl.atomic_cas(singles + 32 + at, value + 1, value),))
    put(out, (tl.atomic_cas(shorts + at, (at & 5).to(tl.int16), (-at).to(tl.int16)),))


@case(
    scrambled(256, np.int32), np.zeros(24, np.int32), np.zeros(16, np.float32), np.zeros(3, np.float16), grid=(4, 2, 1)
)
@triton.jit
def contended(x, counts, sums, halves):
    program = tl.program_id(0) * 2 + tl.program_id(1)
    value = vector(x + program * 32, 32)
    tl.atomic_add(counts + (value & 7), 1, mask=value > -30)
    tl.atomic_max(counts + 8 + (value & 7), value)
    tl.atomic_add(counts + 16, program)
    tl.atomic_or(counts + 17, 1 << program, program != 2)
    tl.atomic_add(counts + 18 + tl.arange(0, 2)[None, :] + tl.zeros((4, 1), tl.int32), 1)
    tl.atomic_add(sums + (value & 7), value * 0.25, sem="relaxed")
    tl.atomic_min(sums + 8 + (value & 7), value * 0.5, value % 3 != 0)
    tl.atomic_add(halves + tl.abs(value) % 3, 0.5)


@case(scrambled(128, np.int32), i32(0, 0), np.zeros(16, np.int32), np.zeros(9, np.int32), grid=(8, 1, 1))
@triton.jit
def locks_and_tickets(x, state, total, partial):
    at, program = tl.arange(0, 16), tl.program_id(0)
    value = vector(x + program * 16, 16)
    while tl.atomic_cas(state, 0, 1) == 1:
        pass
    tl.store(total + at, tl.load(total + at) + value)
    tl.debug_barrier()
    tl.atomic_xchg(state, 0)

    tl.store(partial + program, tl.sum(value))
    tl.debug_barrier()
    if tl.atomic_add(state + 1, 1) == tl.num_programs(0) - 1:
        tl.store(partial + 8, tl.sum(tl.load(partial + tl.arange(0, 8), volatile=True)))
