# Written by `chalco-fuzz tiles write`.
import triton
import triton.language as tl


@triton.jit
def add_of(a, b):
    return a + b


@triton.jit
def mul_of(a, b):
    return a * b


@triton.jit
def and_of(a, b):
    return a & b


@triton.jit
def or_of(a, b):
    return a | b


@triton.jit
def xor_of(a, b):
    return a ^ b


@triton.jit
def min_of(a, b):
    return tl.minimum(a, b).to(a.dtype)


@triton.jit
def max_of(a, b):
    return tl.maximum(a, b).to(a.dtype)


@triton.jit
def compose(a, b, c, d):
    return a * c, b * c + d


@triton.jit
def best(key, value, other_key, other_value):
    if (other_key > key) | (other_key == key) & (other_value > value):
        key, value = other_key, other_value
    return key, value


@triton.jit
def k0(x0, x1, x2, x3, x4, n0, n1, n2, n3, n4, n5):
    v0 = tl.program_id(0)
    v1 = tl.xor_sum(tl.full((2, 1, 4), 16, tl.int32), 1, keep_dims=True)
    v2 = tl.arange(0, 1)
    v3 = tl.arange(0, 2)
    v4 = (v0 * 4) + tl.arange(0, 4)
    tl.store(x0 + (((v4[None, None, :] * 2) + v3[:, None, None]) + v2[None, :, None]), v1, (tl.arange(0, 1) <= (n0 - 1))[None, :, None])
    v5 = tl.reduce((tl.reshape(tl.broadcast_to(tl.reshape(v1, (1, 8)), (2, 8)), (16,)).to(tl.uint32) & 7, tl.reshape(tl.broadcast_to(tl.reshape(v1, (1, 8)), (2, 8)), (16,)).to(tl.uint64)), 0, best)[0]
    v6 = v5
    v7 = v0 + tl.full((), 0, tl.int32)
    tl.store(x1 + v7, v6, (v0 + tl.full((), 0, tl.int32)) < n1)
    v8 = tl.arange(0, 128)
    v9 = tl.load(x2 + (v8 * n2), ~(tl.arange(0, 128) >= n3))
    v10 = tl.reduce(v9, 0, max_of)
    v11 = v0 + tl.full((), 0, tl.int32)
    tl.store(x3 + v11, v10)
    v12 = tl.xor_sum(tl.broadcast_to(v6, (1, 128)).to(tl.int32), 0, keep_dims=True)
    v13 = tl.max(v12, 0)
    v14 = v13
    v15 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x4 + (v15 * n4), v14, tl.arange(0, 128) < (n5 - (v0 * 128)))


@triton.jit
def k1(x0, x1, x2, x3, x4, x5, n0, n1, n2, n3):
    v0 = (tl.program_id(1) * 2) + tl.program_id(0)
    v1 = (v0 * 32) + tl.arange(0, 32)
    v2 = (v0 * 32) + tl.arange(0, 32)
    v3 = tl.load(x2 + ((v2[None, :] * n0) + v1[:, None]), (n0 > ((v0 * 32) + tl.arange(0, 32)))[:, None], -2)
    v4 = tl.arange(0, 32)
    v5 = (v0 * 32) + tl.arange(0, 32)
    tl.store((x3 + (v5[:, None] * 32)) + v4[None, :], tl.trans(v3), (tl.arange(0, 32) < (n0 - (v0 * 32)))[:, None])
    v6 = n1 + tl.arange(0, 32)[:, None]
    v7 = tl.arange(1, 33)[:, None] + tl.broadcast_to(((v0 * 1) - 120) & 15, (32, 32))
    v8 = tl.arange(0, 32)[:, None]
    v9 = (tl.reshape(tl.arange(0, 1024), (32, 32)) - (tl.reshape(tl.arange(0, 1024), (32, 32)) - 16)) >> 1
    v10 = (tl.arange(0, 32)[:, None] + 120) + tl.broadcast_to(tl.arange(0, 32)[:, None].to(tl.uint16), (32, 32)).to(tl.int32)
    v11 = v10 - (((v0 * -32) + tl.broadcast_to(tl.arange(0, 32)[:, None], (32, 32))) - tl.broadcast_to(tl.arange(0, 32)[:, None], (32, 32)))
    v12 = tl.arange(0, 32)[None, :] * 3
    v13 = n1 % 48
    v14 = tl.arange(0, 32)
    v15 = (v0 * 32) + tl.arange(0, 32)
    tl.store((x4 + (v15[None, :] * 32)) + v14[:, None], v11.to(tl.uint16) & 31, (~(((v0 * 32) + tl.arange(0, 32)) >= n0))[None, :])
    v16 = tl.trans((v3 % 8).to(tl.float16))
    v17 = tl.abs(v16)
    v18 = tl.arange(0, 32)
    v19 = (v0 * 32) + tl.arange(0, 32)
    tl.store((x5 + (v19[None, :] * n3)) + (v18[:, None] * n2), v17, (~(((v0 * 32) + tl.arange(0, 32)) >= n0))[None, :])


@triton.jit
def k2(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11, n12, n13, n14, n15):
    v0 = (tl.program_id(1) * 2) + tl.program_id(0)
    v1 = tl.arange(0, 2)
    v2 = (v0 * 256) + tl.arange(0, 256)
    v3 = tl.load((x0 + (v2[:, None] * n1)) + v1[None, :], (n2 > ((v0 * 256) + tl.arange(0, 256)))[:, None] & (tl.arange(0, 2) < n0)[None, :])
    v4 = (v0 * 512) + tl.arange(0, 512)
    tl.store(x1 + v4, tl.reshape(v3, (512,)).to(tl.int32), (((v0 * 512) + tl.arange(0, 512)) <= (n3 - 1)) & ((v4 & 2) != 1))
    v6 = tl.make_block_ptr(x2, (n5, n4), (1, n5), (0, 0), (16, 16), (1, 0))
    v7 = tl.full((16, 16), 0.0, tl.float32)
    v8 = (v0 * 16) + tl.arange(0, 16)
    v9 = x3 + (((v8 % n6)[None, :] * n4) + tl.arange(0, 16)[:, None])
    v10 = tl.full((16, 16), 0.0, tl.float32)
    v11 = (v0 * 16) + tl.arange(0, 16)
    v12 = x4 + ((v11[None, :] * 48) + tl.arange(0, 16)[:, None])
    for v5 in range(0, n4, 16):
        v13 = tl.load(v6, boundary_check=(0, 1))
        v6 = tl.advance(v6, (0, 16))
        v14 = tl.load(v9, (v5 + tl.arange(0, 16)[:, None]) < n4)
        v9 = v9 + 16
        v15 = tl.arange(16, 32)[None, :] * -16
        v7 = v7 + tl.dot(v13, tl.where(tl.trans((((tl.arange(1, 17)[:, None] - tl.broadcast_to(tl.arange(16, 32)[:, None], (16, 16))) // 3) * -8).to(tl.int1)), v14, v10.to(tl.float8e5)))
        v16 = tl.load(v12 + v5, (tl.arange(0, 16) < (n6 - (v0 * 16)))[None, :] & ((v5 + tl.arange(0, 16)[:, None]) <= (n4 - 1)))
        v10 = tl.dot(v13, v16, v10)
    tl.store(tl.make_block_ptr(x5, (n5, n6), (1, 16), (0, v0 * 16), (16, 16), (1, 0)), v7.to(tl.float16), boundary_check=(1,))
    v17 = tl.arange(0, 16)
    v18 = (v0 * 16) + tl.arange(0, 16)
    tl.store(x6 + ((v18[:, None] * 16) + v17[None, :]), v10.to(tl.float8e5), (n5 > tl.arange(0, 16))[None, :])
    v19 = tl.arange(0, 8)
    v20 = tl.arange(0, 8)
    v21 = tl.arange(0, 8)
    v22 = tl.arange(0, 8)
    v23 = tl.load(x9 + (v22 // 4))
    v24 = tl.arange(0, 8)
    v25 = (v0 * 8) + tl.arange(0, 8)
    v26 = tl.load(x8 + (((v25[:, None, None] * (n10 * 8)) + (v24[None, :, None] * n10)) + (((v23 * 4) + (v22 % 4))[None, None, :] * n9)), (n11 > ((v0 * 8) + tl.arange(0, 8)))[:, None, None])
    v27 = tl.load(((x7 + (v21[None, :, None] * (n7 * 8))) + ((v20 - 16)[:, None, None] * n7)) + v19[None, None, :], ((tl.arange(0, 8) < n8)[None, :, None] & (v20 >= 16)[:, None, None]) & tl.permute(v26, (0, 2, 1)))
    v28 = tl.arange(0, 8)
    v29 = tl.load(x11 + v28)
    v30 = (v0 * 8) + tl.arange(0, 8)
    v31 = tl.load(x10 + ((v30[:, None] * n13) + (v29[None, :] * n12)), (((v0 * 8) + tl.arange(0, 8)) < n11)[:, None] & (tl.arange(0, 8) < n8)[None, :])
    v32 = tl.load(tl.make_block_ptr(x12, (n14,), (1,), ((n5 - 16) + (v0 * 16),), (16,), (0,)), boundary_check=(0,))
    v33 = tl.reduce(v32, 0, xor_of)
    v34 = v33
    v35 = tl.arange(0, 8)
    v36 = tl.arange(0, 8)
    v37 = (v0 * 8) + tl.arange(0, 8)
    tl.store(x13 + ((((v37 + n5)[:, None, None] * 80) + (v36[None, :, None] * 8)) + v35[None, None, :]).to(tl.uint32), tl.where(v34, v27, tl.flip(v31, 0)[:, None, :]), (((v0 * 8) + tl.arange(0, 8)) < n15)[:, None, None])


@triton.jit
def k3(x0, x1, x2, x3, x4, x5, n0, n1, n2, n3, n4, n5, n6, n7):
    v0 = tl.program_id(0)
    v1 = ((x0 + ((v0 * 1024) + 0)) + tl.arange(0, 64)[:, None]) + (tl.arange(0, 16)[None, :] * 64)
    v2 = tl.load(v1)
    v3 = v2.to(tl.int1)
    v4 = n1 + tl.arange(0, 32)[None, :]
    v5 = tl.min(tl.broadcast_to(n0 % 16, (32, 32)), None)
    v6 = v5
    if (v6 & 3) == 0:
        v7 = ((x0 + ((v0 * 1024) + 0)) + tl.arange(0, 32)[None, :]) + (tl.arange(0, 32)[:, None] * 32)
        tl.store(v7, tl.flip((tl.broadcast_to(v5, (32, 32)) % 8).to(tl.float16), 0))
        v3 = tl.trans(tl.trans(v3))
    v8 = tl.arange(0, 16)
    v9 = (v0 * 64) + tl.arange(0, 64)
    tl.store(x1 + (((v9 + n3)[:, None] * n2) + v8[None, :]), v3)
    v10 = ((x0 + ((v0 * 1024) + 0)) + tl.arange(0, 16)[None, :]) + ((15 - tl.arange(0, 16))[:, None] * 16)
    v11 = tl.load(v10)
    v12 = tl.sort(v11.to(tl.int32).to(tl.uint8))
    v13 = tl.sort(tl.reduce(v3, 0, or_of).to(tl.uint8), descending=True)
    v14 = v13[:, None] % v12
    v15 = tl.arange(0, 16)
    v16 = (v0 * 16) + tl.arange(0, 16)
    tl.store((x2 + (v16[:, None] * 32)) + ((v15 * 2) + 0)[None, :], (v14 % 8).to(tl.float16), (((v0 * 16) + tl.arange(0, 16)) <= (n4 - 1))[:, None])
    v17 = (v0 * 8) + tl.arange(0, 8)
    v18 = tl.load(x4 + (v17 // 8))
    v19 = (v0 * 8) + tl.arange(0, 8)
    v20 = tl.arange(0, 16)
    v21 = v0 + tl.arange(0, 1)
    v22 = tl.load(x3 + ((((v21[:, None, None, None] * ((32 * n0) * 32)) + ((v20 + n0)[None, :, None, None] * (32 * n0))) + (v19[None, None, :, None] * 32)) + ((v18 * 8) + (v17 % 8))[None, None, None, :]), (tl.arange(0, 1) < (n5 - v0))[:, None, None, None] & ((tl.arange(0, 8) < (n0 - (v0 * 8)))[None, None, :, None] & (tl.arange(0, 8) < (n0 - (v0 * 8)))[None, None, None, :]))
    v23 = tl.reduce(v22, 0, max_of, keep_dims=True)
    v24 = tl.reduce((v23 & 7, tl.broadcast_to(v6, (1, 16, 8, 8)).to(tl.int8)), 0, best)[1]
    v25 = tl.arange(0, 16)
    v26 = tl.arange(0, 8)
    v27 = (v0 * 8) + tl.arange(0, 8)
    tl.store(((x5 + (v27[None, None, :] * (n6 * 8))) + (v26[None, :, None] * n6)) + v25[:, None, None], v24.to(tl.int64), (n0 > ((v0 * 8) + tl.arange(0, 8)))[None, None, :] & ((tl.arange(0, 8) <= (n7 - 1))[None, :, None] & (tl.arange(0, 16) < n0)[:, None, None]))


@triton.jit
def k4(x0, x1, x2, x3, x4, x5, x6, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10):
    v0 = (tl.program_id(1) * 2) + tl.program_id(0)
    v2 = tl.full((32, 8), 0.0, tl.float32)
    v3 = tl.arange(0, 8)
    v4 = (x0 + (tl.arange(0, 32)[:, None] * 8)) + v3[None, :]
    for v1 in tl.range(0, n0, 32, num_stages=3):
        v5 = tl.arange(0, 32)
        v6 = tl.load((x1 + ((v1 + tl.arange(0, 32))[:, None] * n2)) + v5[None, :], (tl.arange(0, 32) < n1)[None, :] & (tl.arange(0, 32)[:, None] < (n0 - v1)), (tl.reshape(tl.arange(0, 1024), (32, 32)) % 8).to(tl.float16))
        v7 = tl.load(v4, (v1 + tl.arange(0, 32)[:, None]) <= (n0 - 1), (((tl.full((), -2, tl.int32) & 31) + tl.broadcast_to(tl.arange(0, 32)[:, None], (32, 8))) % 8).to(tl.float8e5))
        v4 = v4 + 256
        v2 = v2 + tl.dot(tl.trans(v6.to(tl.float8e5)), v7)
        v8 = tl.reshape(tl.broadcast_to(tl.reshape(v7, (256, 1)), (256, 8)), (16, 16, 8)).to(tl.int32).to(tl.uint64)
        for v9 in range(0, (n1 + 15) // 16, 1):
            v8 = v8 + 100
        v10 = tl.arange(0, 8)
        v11 = tl.arange(0, 16)
        v12 = (v0 * 16) + tl.arange(0, 16)
        tl.store(((x2 + (v12[:, None, None] * (8 * n3))) + (v11[None, :, None] * 8)) + v10[None, None, :], v8, (((v0 * 16) + tl.arange(0, 16)) < n4)[:, None, None] & (~(tl.arange(0, 16) >= n3))[None, :, None])
    v13 = tl.arange(0, 8)
    v14 = (v0 * 32) + tl.arange(0, 32)
    tl.store(x3 + ((v14[:, None] * 8) + v13[None, :]), v2, (tl.arange(0, 32) < (n6 - (v0 * 32)))[:, None] & (n5 > tl.arange(0, 8))[None, :])
    v15 = tl.associative_scan(tl.full((1, 2048), 2.0, tl.float64), 1, max_of)
    v16 = tl.max(v15, 0)
    v17 = (v0 * 2048) + tl.arange(0, 2048)
    tl.store(x4 + v17, v16)
    v18 = v0 + tl.arange(0, 1)
    v19 = (v0 * 2048) + tl.arange(0, 2048)
    v20 = tl.arange(0, 2048)[:, None] - 16
    v21 = tl.load((x5 + (v19[:, None] * n9)) + (v18[None, :] * n7), (((v0 * 2048) + tl.arange(0, 2048)) < n10)[:, None] & (tl.arange(0, 1) < (n8 - v0))[None, :], v20.to(tl.int16))
    v22 = tl.reduce((v21 % 8).to(tl.float16), 1, max_of)
    v23 = (v0 * 2048) + tl.arange(0, 2048)
    tl.store(x6 + v23, v22)


@triton.jit
def k5(x0, x1, x2, x3, x4, x5, x6, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9):
    v0 = (tl.program_id(1) * 2) + tl.program_id(0)
    v1 = tl.arange(0, 32) + 1
    v2 = (v0 * 32) + tl.arange(0, 32)
    tl.store(x1 + (v2 * n2), tl.arange(0, 32) // 32)
    v3 = ((x0 + ((v0 * 32) + 0)) + (31 - tl.arange(0, 32))[None, :]) + (tl.arange(0, 1)[:, None] * 32)
    v4 = tl.arange(0, 32)
    v5 = tl.arange(0, 1)
    v6 = tl.load((x2 + (v5[:, None] * n5)) + (v4[None, :] * n3), (tl.arange(0, 1) < n6)[:, None] & (tl.arange(0, 32) < n4)[None, :], 0.0)
    v7 = v6.to(tl.int32)
    v8 = tl.load(v3)
    v9 = (v0 * 32) + tl.arange(0, 32)
    v10 = tl.load(x3 + v9, tl.arange(0, 32) < (n7 - (v0 * 32)))
    v11 = tl.reduce(v10, 0, xor_of)
    v12 = tl.atomic_cas(v3, tl.where(v11, v6.to(tl.int32), v8), v7, sem="relaxed")
    v13 = tl.arange(0, 32)
    v14 = v0 + tl.arange(0, 1)
    tl.store(x4 + ((v14[:, None] * 32) + v13[None, :]), v12, ((v0 + tl.arange(0, 1)) < n8)[:, None] & (~(tl.arange(0, 32) >= n0))[None, :])
    v15 = ((x0 + ((v0 * 32) + 0)) + tl.arange(0, 32)[None, :]) + (tl.arange(0, 1)[:, None] * 32)
    v16 = tl.arange(0, 1)
    v17 = (v0 * 32) + tl.arange(0, 32)
    v18 = tl.load(x5 + ((v17[None, :] * n9) + v16[:, None]), (tl.arange(0, 1) < n6)[:, None], 0)
    tl.store(v15, v18)
    v19 = tl.arange(0, 32)
    v20 = v0 + tl.arange(0, 1)
    tl.store((x6 + (v20[:, None] * 48)) + v19[None, :], tl.where((tl.broadcast_to(tl.full((), -1, tl.int32), (32,)).to(tl.uint8) != tl.full((), 1, tl.uint8))[None, :], v7.to(tl.uint8), ((tl.reshape(tl.arange(0, 32), (1, 32)) % tl.broadcast_to(tl.arange(16, 17)[:, None], (1, 32))) % 3).to(tl.uint8)) << 4, ((v0 + tl.arange(0, 1)) < n8)[:, None])
