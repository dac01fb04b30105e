"""Loads, stores, pointers, block pointers and tensor descriptors."""

import numpy as np
import triton
import triton.language as tl

from support import bfloat16_bits, case, f32, i32, put, scrambled, vector

NUMBERS = scrambled(96, np.float32)
VALUES = f32(0, 1.7, 2.5, 100.3, 0.3, 19, 127, 64)


@case(NUMBERS, i32(5, 3, -2, 90), out=np.float32)
@triton.jit
def loads(x, numbers, out):
    at, n = tl.arange(0, 8), tl.load(numbers)
    out = put(out, (tl.load(x + at, at < n), tl.load(x + at, at < n, -1.5), tl.load(x + at, at < n, other=at)))
    out = put(out, (tl.load(x + at * 1000, at < 1, 7), tl.load(x + n, n > 9, 2), tl.load(numbers + at, at < 4, 2.9)))
    out = put(out, (tl.load(x + at, mask=at < tl.arange(2, 4)[:, None], other=9), tl.load(x + at, False, 3)))
    out = put(out, (tl.load(x + 50 - at), tl.load(x + 2 + vector(numbers, 4)), tl.load(at.to(tl.uint8) * 37 % 96 + x)))
    out = put(
        out, (tl.load(x + 9 + (-at).to(tl.int8)), tl.load(x + at.to(tl.int64) * n), tl.load((x + at)[:, None] + n))
    )
    out = put(out, (tl.load(x.to(tl.pointer_type(tl.int32)) + at) >> 20, tl.load(tl.where(at < n, x + at, x + 40))))
    grid = x + at[:, None] * 2 + tl.arange(0, 2)
    out = put(out, (tl.load(grid.T), tl.load(tl.split(grid)[1]), tl.load(tl.join(x + at, x + 9 - at).ravel())))
    hinted = tl.max_constancy(tl.max_contiguous(tl.multiple_of(at + 8, 8), 8), 1)
    tl.assume(n > 0)
    out = put(out, (tl.load(x + hinted, cache_modifier=".cg"), tl.load(x + at, eviction_policy="evict_last")))
    put(out, (tl.load(x + at, volatile=True), tl.load(tl.broadcast_to(x + n, (4,)))))


@case(i32(5), np.full(40, -1, np.int32), np.full(8, -1, np.int32))
@triton.jit
def stores(numbers, first, second):
    at, n = tl.arange(0, 8), tl.load(numbers)
    tl.store(first + at, at * 1.5, mask=at < n, cache_modifier=".cs")
    tl.store(first + 8 + at * 100, 7, mask=at == 0, eviction_policy="evict_first")
    (first + 9).store(n, n > 0)
    tl.store(first + 10, n, n < 0)
    tl.store(first + 16 + at[None, :] + tl.arange(0, 2)[:, None] * 8, at[None, :], at[None, :] % 3 != 0)
    tl.debug_barrier()
    tl.store(first + 32 + at, tl.load(first + 7 - at))
    tl.store((first + 11 if n < 0 else second + 7), 99)
    tl.store(tl.where(at < 2, first + 12 + at, second + at), at + 50, at < 6)


@case(
    VALUES,
    *[np.zeros(16, dtype) for dtype in "? i1 u2 i8 f2 u2 f8 u1 u1".split()],
    elements={6: tl.bfloat16, 8: tl.float8e4nv, 9: tl.float8e5},
)
@triton.jit
def elements(x, flag, byte, short, long, half, brain, double, e4m3, e5m2):
    at, arrays = tl.arange(0, 8), (flag, byte, short, long, half, brain, double, e4m3, e5m2)
    for number in tl.static_range(len(arrays)):
        tl.store(arrays[number] + at, vector(x, 8))
        tl.debug_barrier()
        tl.store(arrays[number] + 8 + at, tl.load(arrays[number] + 7 - at, at != 2, 3.0))


@case(NUMBERS, i32(6, 10, 3), np.zeros(60, np.float32), out=np.float32)
@triton.jit
def block_pointers(x, sizes, target, out):
    height, width, start = tl.load(sizes), tl.load(sizes + 1), tl.load(sizes + 2)
    block = tl.make_block_ptr(x, (height, width), (width, 1), (0, start), (4, 4), (1, 0))
    corner, before = tl.advance(block, (4, 4)), block.advance((-1, -5))
    out = put(out, (tl.load(block), tl.load(corner, boundary_check=(0, 1), padding_option="zero")))
    out = put(out, (tl.load(corner, boundary_check=(1,), padding_option="nan"),))
    out = put(out, (tl.load(before, boundary_check=(1, 0), padding_option="zero"),))
    turned = tl.make_block_ptr(
        x, shape=(width, height), strides=(1, width), offsets=(2, 1), block_shape=(8, 2), order=(0, 1)
    )
    line, total = tl.make_block_ptr(x + 1, (30,), (3,), (0,), (8,), (0,)), tl.zeros((8,), tl.float32)
    for _ in range(start + 1):
        total += tl.load(line, boundary_check=(0,), padding_option="zero")
        line = tl.advance(line, (8,))
    cube = tl.make_block_ptr(x, (3, 4, 8), (32, 8, 1), (2, 1, 6), (2, 2, 4), (2, 1, 0))
    put(out, (tl.load(turned), total, tl.load(cube, boundary_check=(0, 2), padding_option="zero")))
    written = tl.make_block_ptr(target, (height, width), (width, 1), (start, 7), (4, 4), (1, 0))
    tl.store(written, tl.load(block).to(written.dtype.element_ty.element_ty), boundary_check=(0, 1))
    tl.store(written.advance((-3, -7)), tl.full((), 5, written.type.element_ty.element_ty))


@case(NUMBERS, i32(7, 12, 4), np.zeros(96, np.float32), out=np.float32)
@triton.jit
def descriptors(x, sizes, target, out):
    height, width, start = tl.load(sizes), tl.load(sizes + 1), tl.load(sizes + 2)
    source = tl.make_tensor_descriptor(x, [height, width], [width, 1], [4, 8])
    padded = tl.make_tensor_descriptor(x, [height, 10], [12, 1], [2, 8], padding_option="nan")
    cube = tl.make_tensor_descriptor(x, [3, 4, 8], [32, 8, 1], [2, 2, 4])
    out = put(out, (source.load([0, start]), source.load([5, 8]), tl.load_tensor_descriptor(source, [-1, -4])))
    put(
        out,
        (
            padded.load([6, start]),
            cube.load([2, 1, 4]),
            tl.full(source.block_shape, 2, source.dtype),
            source.shape[0],
            source.strides[0],
        ),
    )
    written = tl.make_tensor_descriptor(target, shape=[height, width], strides=[width, 1], block_shape=[4, 8])
    written.store([start, 8], source.load([0, 0]).to(written.dtype))
    tl.store_tensor_descriptor(written, [0, 0], tl.full((4, 8), 3, tl.int32))


@case(
    scrambled(64, np.int32),
    scrambled(48, np.int32, 61),
    scrambled(24, np.float16),
    bfloat16_bits(NUMBERS[:8]),
    elements={3: tl.bfloat16},
)
@triton.jit
def descriptor_atomics(x, words, halves, brains):
    value = vector(x, 8)[None, :]
    table = tl.make_tensor_descriptor(words, [6, 8], [8, 1], [1, 8])
    table.atomic_add([0, 4], value)
    table.atomic_min([1, 0], value)
    table.atomic_max([2, 0], value)
    table.atomic_and([3, 0], value)
    table.atomic_or([4, 0], value)
    table.atomic_xor([5, 0], value)
    short, other = tl.make_tensor_descriptor(halves, [3, 8], [8, 1], [1, 8]), -value.to(tl.float16) + 3
    short.atomic_add([0, 0], other)
    short.atomic_min([1, 0], other)
    short.atomic_max([2, 0], other)
    tl.make_tensor_descriptor(brains, [1, 8], [8, 1], [1, 8]).atomic_max([0, 0], other.to(tl.bfloat16))
