"""Integers and bools under Numba's promotion. Results stored as floats show which types are unsigned."""

import operator

import numpy as np
from numba import boolean, cuda, int8, int16, int32, int64, uint8, uint16, uint32, uint64

from support import binary, case, f64, i32, i64, pairs, put, u32, u64, unary

EDGES = i64(0, 1, -1, 7, -7, 8, -8, 255, -129, 2**31 - 1, -(2**31), 2**32 + 5, 2**53 + 1, -(2**62) - 3)
BIG = 2**63


@case(*pairs(i32(0, -3, 2**31 - 1, -(2**31)), i32(1, -46341, 2**31 - 1, -(2**31))), out=np.int64)
@binary
def int32_computes_in_64_bits(a, b):
    return a + b, a - b, a * b, -a, +a, ~a, a & b, a | b, a ^ b, a << 20, a * b // 3, (a + b) // 2, a + b > a, abs(b)


@case(*pairs(u32(0, 5, 2**32 - 1), u32(1, 7, 2**32 - 1)), out=np.float64)
@binary
def uint32_computes_in_64_bits(a, b):
    return a + b, a - b, a * b, -a, ~a, a - 6, (a & 255) - 256, a // b, a % b, a << 31, (a - b) >> 60, a - b < 0


@case(*pairs(u64(0, 9, 2**63 + 1, 2**64 - 1), u64(1, 10, 2**63, 2**64 - 2)), out=np.uint64)
@binary
def uint64_wraps(a, b):
    return a + b, a - b, a * b, a // b, a % b, a >> 3, a << 3, -a, ~a, a < b, min(a, b), max(a, b), a // uint64(10)


@case(*pairs(i64(0, 1, -1, 7, -7, 2**53 + 1, 2**63 - 1, 1 - 2**63), i64(1, -1, 2, -2, 7, -(2**32) - 1)), out=np.int64)
@binary
def floor_division(a, b):
    return (a // b, a % b) + divmod(a, b)


@case(*pairs(i32(0, 7, -7, 2**31 - 1, -(2**31)), i32(-1, 2, -3, 2**31 - 1, -(2**31))), out=np.int64)
@binary
def floor_division_of_int32(a, b):
    return a // b, a % b, abs(int64(a)) // b, a % abs(int64(b)), (a & 255) // (b & 15 | 1), (a & 255) % (b & 15 | 1)


@case(EDGES, out=np.int64)
@unary
def constant_divisors(a):
    return a // 1, a // -1, a // 8, a % 8, a // -8, a % -8, a // 7, a % 7, a // -7, a % -7, a % 1, a % 2**33


@case(*pairs(i64(0, 7, -1, 2**53 + 1), i64(2, -3, 2**40)), out=np.float64)
@binary
def true_division_gives_a_float(a, b):
    return a / b, int32(a) / int16(b | 1), uint8(a) / uint8(b | 1), a / 3


@case(*pairs(i64(1, -5, 2**31 + 9, -(2**62)), i64(0, 1, 31, 32, 63)), out=np.int64)
@binary
def shifts(a, n):
    return a << n, a >> n, uint64(a) >> n, int32(a) << n, int32(a) >> n, uint32(a) >> n, int8(a) >> n, 1 << n


@case(*pairs(i64(1, -1, 2, -3, 10), i64(0, 1, 5, 18, -1, -2)), out=np.int64)
@binary
def integer_powers(a, n):
    return a**n, pow(a, n), a**0, a**2, a**7, int32(a) ** 13, 2 ** abs(n)


@case(*pairs(i64(-1, 0, 5, 2**53 + 1), i64(-1, 5, 2**53)), out=np.bool_)
@binary
def comparisons(a, b):
    signed = a < b, a <= b, a == b, a != b, a >= b, a > b
    return signed + (uint32(a) < int32(b), uint64(a) < uint64(b), int8(a) == uint8(b), uint64(a) > b, a == float(b))


@case(EDGES, out=np.int64)
@unary
def casts_truncate(a):
    return int8(a), uint8(a), int16(a), uint16(a), int32(a), uint32(a), boolean(a), np.int16(a), uint32(int8(a))


@case(EDGES, *(np.zeros(len(EDGES), it) for it in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "bool"]))
@cuda.jit
def stores_truncate(a, byte, ubyte, short, ushort, word, uword, flag):
    i = cuda.grid(1)
    byte[i] = ubyte[i] = short[i] = ushort[i] = word[i] = uword[i] = flag[i] = a[i]
    byte[i] += 100
    ushort[i] -= 2


@case(*(EDGES.astype(it) for it in ["int8", "uint8", "int16", "uint16", "bool"]), out=np.int64)
@cuda.jit
def loads_extend(byte, ubyte, short, ushort, flag, out):
    i = cuda.grid(1)
    put(out[i], (byte[i], ubyte[i], short[i], ushort[i], flag[i], byte[i] * ubyte[i], short[i] + ushort[i] + flag[i]))


@cuda.jit(device=True)
def differences(a, b):
    return a - int8(b), a - uint8(b), a - uint16(b), a - int32(b), a - uint32(b), a - b, a - uint64(b), a - 9


@case(i64(3), i64(5), out=np.float64)
@binary
def signed_if_either_side_is(a, b):
    narrow = differences(uint8(a), b) + differences(int16(a), b) + differences(uint32(a), b)
    return narrow + differences(uint64(a), b) + (BIG - uint64(a), -uint8(a), ~uint16(a), (uint64(a) << b) - uint8(200))


@case(*pairs(i64(0, 1), i64(0, 1)), out=np.int64)
@binary
def bools(a, b):
    p, q = a > 0, b > 0
    return p & q, p | q, p ^ q, ~p, not p, p + q, p - q, p * 3, p == q, p < q, int(p), bool(a), p and q, p or q


@case(*pairs(i64(-7, 0, 300), i64(-9, 2)), out=np.float64)
@binary
def extremes(a, b):
    mixed = min(int8(a), uint8(b)), max(int32(a), uint32(b)), max(uint64(a), 0), min(uint32(a), uint8(b))
    return mixed + (
        min(a, b),
        max(a, b),
        min(a, b, -8),
        max((a, b, 1)),
        abs(a),
        sum((a, b, 4)),
        int(uint8(a)) - uint8(50),
    )


@case(*pairs(i64(-7, 12), i64(2, 12)), out=np.float64)
@binary
def operator_module(a, b):
    sums = operator.add(a, b), operator.sub(a, b), operator.mul(a, b), operator.neg(a), operator.pow(a, b)
    quotients = operator.truediv(a, b), operator.floordiv(a, b), operator.mod(a, b)
    bits = operator.and_(a, b), operator.or_(a, b), operator.xor(a, b), operator.invert(a)
    order = operator.lt(a, b), operator.le(a, b), operator.eq(a, b), operator.ne(a, b), operator.ge(a, b)
    return sums + quotients + bits + order + (operator.lshift(a, b), operator.rshift(a, b), operator.not_(a))


@case(i64(5, -1234567), out=np.int64)
@unary
def literals_fold_exactly(a):
    return a & (2**64 - 1), a + (1 << 70 >> 68), a * 10**-1 * 10, a - -7 // 2, a + 0x7F + 0o17 + 0b11 + 1_000


@case(i64(13, -13), i64(3, 2), out=np.int64)
@binary
def augmented_assignments(a, b):
    x = y = z = a
    x += b
    x *= 7
    x //= b
    y <<= b
    y |= 5
    y ^= a
    y >>= 1
    z **= b
    z %= 100
    z &= 62
    z -= b
    return x, y, z


@case(f64(0.0, 0.9, -0.9, 2.5, -127.9, 255.9, 2e9), out=np.int64)
@unary
def floats_truncate_to_integers(x):
    return (
        x,
        int(x),
        int32(x),
        int64(x * 1e9),
        uint32(abs(x)),
        uint64(abs(x)),
        int8(x % 100),
        uint8(x % 256),
        boolean(x),
    )


@case(i64(0, 1, -1, 96, 2**31, -(2**63), 0x123456789ABCDEF0), out=np.int64)
@unary
def bit_functions(a):
    word, long = uint32(a), uint64(a)
    counts = cuda.popc(word), cuda.popc(long), cuda.popc(int32(a)), cuda.popc(uint8(a)), long.bit_count()
    zeros = cuda.clz(word), cuda.clz(long), cuda.clz(int32(a)), cuda.ffs(word), cuda.ffs(long), cuda.ffs(a)
    return counts + zeros + (cuda.brev(word), cuda.brev(long), cuda.selp(a > 0, a, 7))


@case(f64(1.0, -0.0, 0.1, -np.inf), out=np.uint64)
@unary
def bit_casts(x):
    bits = np.float64(x).view(np.uint64)
    return bits, np.float32(x).view(np.uint32), np.float32(x).view(np.int32), np.uint64(bits).view(np.float64) == x
