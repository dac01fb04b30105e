"""`dot` and `dot_scaled`. Where the factors are small whole numbers, any order of the sums gives one result."""

import numpy as np
import triton
import triton.language as tl

from support import bfloat16_bits, case, digest, i32, matrix, put, scrambled

SMALL = scrambled(384, np.float32, 9)
FRACTIONS = scrambled(48, np.float32, 1009) / np.float32(333)
BYTES = scrambled(192, np.int32, 256).astype(np.uint8)


@case(SMALL, out=np.int32)
@triton.jit
def each_type(x, out):
    a, b = matrix(x, 16, 32, 8), matrix(x + 3, 32, 16, 8)
    out = put(out, [digest(tl.dot(a.to(it), b.to(it))) for it in (tl.float16, tl.bfloat16, tl.float32, tl.float64)])
    out = put(out, [tl.dot(a.to(it), b.to(it)).sum(0) for it in (tl.float8e4nv, tl.float8e5)])
    out = put(out, (tl.dot((a * 31).to(tl.int8), (b * 31).to(tl.int8)), digest(tl.dot(a, b, input_precision="ieee"))))
    out = put(
        out,
        (tl.dot(a.to(tl.float16), b.to(tl.float16), tl.full((16, 16), 3, tl.float16), out_dtype=tl.float16).max(1),),
    )
    put(out, (tl.dot(a.to(tl.float8e4nv), b.to(tl.float8e5), out_dtype=tl.float16).max(1),))


@case(FRACTIONS, out=np.float32)
@triton.jit
def tf32_drops_bits(x, out):
    a = matrix(x, 16, 16, 2)
    unit = (tl.arange(0, 16)[:, None] == tl.arange(0, 16)).to(tl.float32)
    out = put(out, (tl.dot(a, unit).max(1), tl.dot(unit, a, allow_tf32=True).min(1)))
    put(out, (tl.dot(a, unit, allow_tf32=False).max(1), tl.dot(unit, a, input_precision="ieee").min(1)))


@case(FRACTIONS, out=np.float32, tolerance=2e-5)
@triton.jit
def precisions(x, out):
    a, b = matrix(x, 16, 16, 2), matrix(x + 1, 16, 16, 1)
    out = put(out, (tl.dot(a, b, input_precision="tf32").max(1), tl.dot(a, b, input_precision="tf32x3").max(1)))
    out = put(out, (tl.dot(a, b, input_precision="bf16x3").max(1), tl.dot(a, b, input_precision="bf16x6").max(1)))
    put(out, (tl.dot(a.to(tl.float16), b.to(tl.float16)).max(1), tl.dot(a.to(tl.bfloat16), b.to(tl.bfloat16)).max(1)))


@case(SMALL.astype(np.float16), out=np.int32)
@triton.jit
def shapes(x, out):
    a, b = matrix(x, 32, 16, 8), matrix(x + 8, 32, 16, 8)
    out = put(out, (digest(tl.dot(a, b.T)), digest(tl.dot(a.T, b, matrix(x, 16, 16, 1).to(tl.float32)))))
    out = put(out, (tl.dot(matrix(x, 1, 16, 8), b.T), tl.dot(matrix(x, 4, 16, 8), matrix(x, 16, 2, 3))))
    batch, others = a.reshape(2, 16, 16), b.reshape(2, 16, 16)
    out = put(
        out, (digest(tl.dot(batch, others)), digest(tl.dot(batch.to(tl.float32), tl.trans(others).to(tl.float32))))
    )
    put(out, (digest(tl.dot(batch[None, :], others[None, :])),))


@case(bfloat16_bits(SMALL), i32(3, 40), out=np.int32, elements={0: tl.bfloat16})
@triton.jit
def chained_in_a_loop(x, sizes, out):
    rows, columns = tl.arange(0, 32), tl.arange(0, 16)
    query, total = matrix(x, 64, 16, 0) + matrix(x, 64, 1, 1), tl.zeros((64, 16), tl.float32)
    keys, best = x + columns[:, None] + rows * 8, tl.full((64,), -1000, tl.float32)
    for step in range(tl.load(sizes)):
        scores = tl.dot(query, tl.load(keys))
        best = tl.maximum(best, tl.max(scores, 1))
        weights = tl.where(scores > best[:, None] - 20, scores % 8, 0).to(tl.bfloat16)
        values = tl.load(
            x + step * 16 + rows[:, None] * 8 + columns, (step * 16 + rows < tl.load(sizes + 1))[:, None], 0
        )
        total = tl.dot(weights, values, total)
        keys += 16
    put(out, (digest(total), best))


@case(scrambled(640, np.float16, 9), scrambled(640, np.int8, 255), i32(80), np.zeros((4, 64), np.int32), grid=(2, 1, 1))
@triton.jit
def pipelined(halves, bytes, sizes, out):
    rows, inner, depth = tl.arange(0, 32), tl.arange(0, 32), tl.load(sizes)
    sums, counts = tl.zeros((32, 32), tl.float32), tl.zeros((32, 32), tl.int32)
    for start in tl.range(0, depth, 32, num_stages=3):
        left = tl.program_id(0) * 16 + rows[:, None] * 16 + start + inner
        right = start + inner[:, None] * 16 + rows
        in_left, in_right = inner < depth - start, inner[:, None] < depth - start
        sums += tl.dot(tl.load(halves + left, in_left, 0), tl.load(halves + right, in_right, 0))
        counts = tl.dot(
            tl.load(bytes + left, in_left, 1), tl.load(bytes + right, in_right, 2), counts, out_dtype=tl.int32
        )
    at = out + tl.program_id(0) * 128 + rows
    tl.store(at, digest(sums))
    tl.store(at + 32, digest(sums.T))
    tl.store(at + 64, digest(counts))
    tl.store(at + 96, digest(counts.T))


@case(BYTES, SMALL[:192], out=np.float32)
@triton.jit
def scaled(bytes, x, out):
    left_scale, right_scale = 126 + matrix(bytes, 32, 2, 2) % 3, 126 + matrix(bytes + 5, 32, 2, 2) % 3
    a, b = matrix(x, 32, 64, 4), matrix(x, 64, 32, 2)
    packed_a, packed_b = matrix(bytes, 32, 32, 4), matrix(bytes + 1, 32, 32, 4)
    both = tl.dot_scaled(packed_a, left_scale, "e2m1", packed_b, right_scale, "e2m1")
    eights = tl.dot_scaled(a.to(tl.float8e4nv), left_scale, "e4m3", b.to(tl.float8e5), right_scale, "e5m2", both)
    left = tl.dot_scaled(packed_a, left_scale, "e2m1", b.to(tl.bfloat16), None, "bf16", fast_math=True)
    right = tl.dot_scaled(a.to(tl.float16), None, "fp16", packed_b, right_scale, "e2m1")
    put(out, [digest(it * 16) for it in (both, eights, left, right)])
