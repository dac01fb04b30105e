"""Integers keep their width and wrap."""

import numpy as np
import triton
import triton.language as tl

from support import case, i32, i64, put, vector

LEFT = i64(7, -7, 7, -7, 0, 127, -128, 200, 32767, -32768, 2**31 - 1, -(2**31), 2**32 - 1, 2**63 - 1, -(2**63), -1)
RIGHT = i64(2, 2, -2, -2, 5, 127, 3, 100, 2, 7, 2**31 - 1, 3, 2**31 + 5, 2**40 + 9, -3, -1)
COUNTS = i64(0, 1, 2, 3, 4, 5, 6, 7, 1, 2, 3, 4, 5, 6, 7, 7)


@triton.jit
def operators(a, b, count):
    return a + b, a - b, a * b, a // b, a % b, a << count, a >> count, -a, ~a, a < b, tl.abs(a | 1), tl.maximum(a, b)


@case(LEFT, RIGHT, COUNTS, out=np.int64)
@triton.jit
def signed(x, y, counts, out):
    a, b, count = vector(x, 16), vector(y, 16), vector(counts, 16)
    out = put(out, operators(a.to(tl.int8), b.to(tl.int8), count.to(tl.int8)))
    out = put(out, operators(a.to(tl.int16), b.to(tl.int16), count.to(tl.int16) * 2))
    out = put(out, operators(a.to(tl.int32), b.to(tl.int32), count.to(tl.int32) * 4 + 3))
    put(out, operators(a, b, count * 9))


@case(LEFT, RIGHT, COUNTS, out=np.int64)
@triton.jit
def unsigned(x, y, counts, out):
    a, b, count = vector(x, 16), vector(y, 16), vector(counts, 16)
    out = put(out, operators(a.to(tl.uint8), b.to(tl.uint8), count.to(tl.uint8)))
    out = put(out, operators(a.to(tl.uint16), b.to(tl.uint16), count.to(tl.uint16) * 2))
    out = put(out, operators(a.to(tl.uint32), b.to(tl.uint32), count.to(tl.uint32) * 4 + 3))
    put(out, operators(a.to(tl.uint64), b.to(tl.uint64), count.to(tl.uint64) * 9))


@case(LEFT, RIGHT, out=np.int64)
@triton.jit
def other_operators(x, y, out):
    wide, b = vector(x, 16), vector(y, 16).to(tl.int32)
    a = wide.to(tl.int32)
    out = put(out, (a & b, a | b, a ^ b, a == b, a != b, a <= b, a > b, a >= b, tl.minimum(a, b), min(a, b, 3)))
    out = put(out, (tl.add(a, b), tl.sub(a, b), tl.mul(a, b, sanitize_overflow=False), max(a, 0)))
    out = put(out, (tl.cdiv(a // 4, b // 4 | 1), (a // 4).cdiv(8), tl.umulhi(a, b), tl.umulhi(wide, wide + 12345)))
    out = put(out, (tl.umulhi(a.to(tl.uint32), 0xD2511F53), a // 4, a % 4, a // -3, a % -3, wide // 10, wide % 16))
    out = put(out, (100 // b, -100 % b, 3 - a, 1 << (b & 31), -64 >> (b & 7), a.to(tl.uint32) // 7))
    put(out, tl.swizzle2d(tl.arange(0, 16) // 3, tl.arange(0, 16) % 3, 6, 3, 4))


@case(LEFT, RIGHT, out=np.int64)
@triton.jit
def mixed_signs_and_widths(x, y, out):
    a, b = vector(x, 16), vector(y, 16)
    byte, word, count = a.to(tl.int8), a.to(tl.int32), b & 7
    ubyte, uword = b.to(tl.uint8), b.to(tl.uint32)
    out = put(out, (byte + ubyte, byte * uword, word - ubyte, a + uword, word * b.to(tl.uint64), byte // b))
    out = put(out, (byte < ubyte, word < uword, word < ubyte, a > uword, ubyte > -1, word < 2**31, ubyte == 300))
    out = put(out, (word >> count.to(tl.uint32), uword >> count, byte >> count.to(tl.uint8), ubyte << count))
    out = put(out, (tl.minimum(word, uword), tl.maximum(byte, 200), tl.where(a < b, byte, uword), byte & uword))
    put(out, (byte + 100, ubyte * 3, uword + 0xFFFFFFFF, a + 2**40, tl.where(a < b, byte, 1), 255 - ubyte))


@case(i32(0, 0, 1, 1), i32(0, 5, 0, -2), out=np.int64)
@triton.jit
def bools(x, y, out):
    a, b, number = vector(x, 4) != 0, vector(y, 4) != 0, vector(y, 4)
    out = put(out, (a & b, a | b, a ^ b, ~a, not a, a and b, a or b, a.logical_and(b), a.logical_or(b), a + b, a - b))
    out = put(out, (a * b, -a, a < b, a >= b, a == b, a + 1, a * number, a + True, a & 3, a.to(tl.int8), a << 3))
    put(out, (tl.maximum(a, b), tl.minimum(a, b), tl.where(a, b, True), tl.where(b, 1, -1), tl.sum(a), tl.max(b)))


@case(LEFT, i64(8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 127, 40, 24, 48), out=np.int64)
@triton.jit
def long_shifts(x, y, out):
    a, count = vector(x, 16), vector(y, 16)
    word, uword, byte = a.to(tl.int32), a.to(tl.uint32), a.to(tl.int8)
    out = put(out, (a << count, a >> count, word << count.to(tl.int32), word >> count.to(tl.int32)))
    put(out, (uword >> count.to(tl.uint32), byte << count.to(tl.int8), byte >> count.to(tl.int8)))
