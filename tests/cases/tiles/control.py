"""Branches, loops, helpers, tuples and the launch."""

from typing import NamedTuple

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import cuda

from support import case, i32, put, scrambled, vector

LIMIT = tl.constexpr(3)


class Pair(NamedTuple):
    low: object
    high: object


@case(np.zeros((12, 8), np.int32), grid=(3, 2, 2))
@triton.jit
def programs(out):
    x, y, z = tl.program_id(0), tl.program_id(axis=1), tl.program_id(2)
    row = out + ((z * tl.num_programs(1) + y) * tl.num_programs(0) + x) * 8
    cuda.gdc_wait()
    if x == 1 and y == 1:
        return
    numbers = x, y, z, tl.num_programs(2), cuda.num_warps(), cuda.num_threads()
    for at in tl.static_range(len(numbers)):
        tl.store(row + at, numbers[at])
    cuda.gdc_launch_dependents()


@triton.jit
def sign(x):
    if x < 0:
        return -1
    elif x == 0:
        return 0
    return 1


@case(i32(5, -2, 0, 9), out=np.int32)
@triton.jit
def branches(x, out):
    a, b, zero, line = tl.load(x), tl.load(x + 1), tl.load(x + 2), vector(x, 4)
    if a > b:
        tile, pointer = line * 2, x + 1
        if zero:
            tile += 100
    else:
        tile, pointer = line, x
    if a < 0 or not b < 0:
        kind = 1
    elif a > 0 and zero == 0 and LIMIT > 2:
        kind = 2
    else:
        kind = 3
    if LIMIT == 4:
        tl.static_assert(False, "not compiled")
    tl.device_assert(line != 1, "no ones")
    tl.device_assert(line > 0, "positive", mask=line > 3)
    put(out, (tile, tl.load(pointer), kind, sign(a), sign(b), sign(zero), line if b > 0 else -line, 1 if a else 2))


@triton.jit
def visited(start, stop, step):
    trace = 0
    for at in range(start, stop, step):
        trace = trace * 10 + at.to(tl.int32)
    return trace


@case(i32(7, 2, 0, 27), out=np.int64)
@triton.jit
def loops(x, out):
    n, step, zero, line = tl.load(x), tl.load(x + 1), tl.load(x + 2), vector(x, 4)
    out = put(out, (visited(1, n, step), visited(n, 0, -2), visited(n, step, 1), visited(-3, n.to(tl.int64), 4)))
    a, b, wide, last = line, line * 0 + 1, n.to(tl.int64), -1
    for at in tl.range(n, loop_unroll_factor=2):
        a, b, last = b, a + b, at
    for at in range(2**33, 2**33 + wide, 3):
        wide += at
    for at in tl.range(0, zero, flatten=True, disable_licm=True):
        last = 100
    for outer in range(LIMIT):
        for inner in range(outer, n, step):
            if inner % 3 == 0:
                line += inner * outer
    for at in tl.static_range(6, 0, -2):
        line = line * at + (1 << at)
    number, steps = tl.load(x + 3), 0
    while number != 1:
        number = number // 2 if number % 2 == 0 else 3 * number + 1
        steps += 1
    shrinking = vector(x, 4)
    while tl.condition(tl.max(shrinking) > 4, disable_licm=True):
        shrinking = shrinking >> 1
    out = put(out, (a, b, wide, last, line, steps, shrinking))
    for byte in range(n.to(tl.int8) - 6):
        put(out, (byte,))


@triton.constexpr_function
def halved(n):
    return n // 2


@triton.jit
def scaled(x, factor=2, shift: tl.constexpr = None):
    if shift is not None:
        x += shift
    return x * factor


@triton.jit(noinline=True)
def apart(a, b):
    return a - b, a * b


@triton.jit
def apply(function: tl.constexpr, arguments):
    return function(*arguments)


@triton.jit
def ordered(a, b):
    if a < b:
        return a, b
    return b, a


@triton.jit
def swapped(a0, a1, b0, b1):
    return a1 + b0, a0 - b1


@case(scrambled(8, np.int32), out=np.int32)
@triton.jit
def helpers_and_tuples(x, out):
    line, first = vector(x, halved(8)), tl.load(x)
    out = put(out, (scaled(line), scaled(line, shift=1, factor=first), apply(scaled, (line, 3))) + apart(first, 3))
    pair, state = Pair(line, high=line + 1), (line, first)
    for _ in range(LIMIT):
        state = (state[0] + state[1], state[1] + 1)
    out = put(out, (pair.high - pair[0] * 2, len(pair), isinstance(line, tl.tensor), int(2.9), float(LIMIT)) + state)
    out = put(out, tl.tuple([tl.cdiv(LIMIT, 2), tl.random.randint(1, first), tl.core.to_tensor(LIMIT)]))
    out = put(out, tl.map_elementwise(ordered, line, vector(x + 4, 4)))
    # Which elements share a pack is Triton's choice, but a thread's neighbours do.
    wide = tl.arange(0, 512) * 0 + first
    put(out, (tl.sum(tl.map_elementwise(swapped, wide, wide * 3, pack=2)[0]),))


@case(i32(1), out=np.int64)
@triton.jit
def questions_about_types(x, out):
    line = vector(x, 1)
    tl.static_print("the type is", line.dtype)
    kinds = line.dtype.is_int32(), line.type.is_block(), x.dtype.is_ptr(), x.dtype.element_ty == tl.int32
    floats = tl.bfloat16.is_bf16(), tl.float8e5.is_fp8(), tl.float16.is_standard_floating(), tl.float64.is_fp32()
    sizes = tl.int8.get_int_min_value(), tl.uint16.get_int_max_value(), tl.int64.int_bitwidth, tl.float16.itemsize
    others = tl.float16.exponent_bias, tl.TRITON_MAX_TENSOR_NUMEL, line.type.scalar == tl.int32
    made = line.type == tl.block_type(tl.int32, [1]), x.dtype == tl.pi32_t
    put(out, kinds + floats + sizes + others + made)


@case(-7, 2**40 + 3, 0.1, True, out=np.float64)
@triton.jit
def scalar_arguments(word, long, single, flag, out, SHIFT: tl.constexpr = 2):
    byte = tl.arange(0, 2).to(tl.int8)
    put(out, (word // 2, word * 2**30, long >> SHIFT, single, flag, byte + word, byte.to(tl.float16) * single))
