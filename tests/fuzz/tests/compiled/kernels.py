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
def k0(x0, x1, x2, x3, x4, n0, n1, n2):
    v0 = tl.program_id(0)
    v1 = ((x0 + ((v0 * 16) + 0)) + tl.arange(0, 4)[None, :]) + ((3 - tl.arange(0, 4))[:, None] * 4)
    v2 = tl.load(v1)
    v3 = tl.reduce(v2.to(tl.float16).to(tl.int32).to(tl.uint8), 1, add_of)
    v4 = v3
    v5 = (x0 + ((v0 * 16) + 1)) + tl.arange(0, 4)
    v6 = tl.load(v5)
    v7 = tl.associative_scan((v4 | 1, v6.to(tl.int32).to(tl.uint8)), 0, compose, reverse=True)[1]
    v8 = (v0 * 4) + tl.arange(0, 4)
    tl.store(x1 + ((v8 + 1) * n0), v7, tl.arange(0, 4) < (n1 - (v0 * 4)))
    v9 = (v0 * 4) + (3 - tl.arange(0, 4))
    v10 = tl.load(x2 + ((v9 >> 1) & 7))
    v11 = tl.arange(0, 4)
    v12 = ((x0 + ((v0 * 16) + 0)) + (3 - tl.arange(0, 4))[None, :]) + (tl.arange(0, 4)[:, None] * 4)
    v13 = tl.load(v12)
    v14 = tl.reduce(v13.to(tl.int1), 0, xor_of)
    v15 = v14
    v16 = tl.load(x3 + (v11 % n2), v15, (tl.broadcast_to(n2, (4,)) % 8).to(tl.float32))
    v17 = tl.argmin((tl.broadcast_to(v7[:, None], (4, 4)) % 8).to(tl.float32), 1)
    v18 = (v17 % 8).to(tl.float32) * (v16 - v10)
    v19 = (v0 * 4) + tl.arange(0, 4)
    tl.store(x4 + v19, v18, ((v0 * 4) + tl.arange(0, 4)) < n1)


@triton.jit
def k1(x0, x1, x2, x3, x4, x5, x6, n0, n1, n2, n3, n4, n5, n6, n7, n8):
    v0 = tl.program_id(0)
    v1 = (tl.arange(16, 144) + tl.arange(0, 128)) * 8
    v2 = n0 % 1
    v3 = n0 - tl.broadcast_to(n0, (128,))
    v4 = (v0 * -32) << 1
    v5 = tl.arange(0, 128).to(tl.uint8)
    v6 = n0 % 32
    v7 = ((v1 - 8) + 2147483632) + 1
    tl.store(tl.make_block_ptr(x0, (n3,), (n2,), (v0 * 128,), (128,), (0,)), v7, boundary_check=())
    v8 = tl.arange(0, 64)
    v9 = tl.arange(0, 1)
    v10 = tl.arange(0, 2)
    v11 = tl.load(x1 + (((v10[:, None, None] * 64) + (v9[None, :, None] * 64)) + v8[None, None, :]))
    v12 = tl.load(tl.make_block_ptr(x2, (n5, n4), (n4, 1), (v0 * 2, 0), (2, 64), (1, 0)), boundary_check=(1,))
    v13 = tl.sum(v11 + v12[:, None, :], 0, keep_dims=True)
    v14 = tl.arange(0, 1)
    v15 = tl.arange(0, 1)
    v16 = (v0 * 64) + tl.arange(0, 64)
    tl.store(x3 + (((v16[None, None, :] * (n6 * n6)) + (v15[None, :, None] * n6)) + v14[:, None, None]), v13, (tl.arange(0, 1) < n6)[None, :, None] & (tl.arange(0, 1) < n6)[:, None, None])
    v17 = tl.full((32, 2), 7, tl.int32) // tl.reshape(tl.reduce(v11, 0, xor_of), (32, 2))
    v18 = tl.arange(0, 2)
    v19 = (v0 * 32) + tl.arange(0, 32)
    tl.store((x4 + (v19[:, None] * n8)) + v18[None, :], v17, (((v0 * 32) + tl.arange(0, 32)) <= (n4 - 1))[:, None] & (tl.arange(0, 2) < n7)[None, :])
    v20 = (v0 * 32) + tl.arange(0, 32)
    v21 = (v0 * 2) + tl.arange(0, 2)
    v22 = tl.load(x5 + ((v21[None, :] * n4) + v20[:, None]), (((v0 * 2) + tl.arange(0, 2)) < n5)[None, :] & (n4 > ((v0 * 32) + tl.arange(0, 32)))[:, None])
    v23 = tl.argmax(tl.interleave(v22, tl.reshape(v13, (32, 2)).to(tl.int16)), 1)
    v24 = (v0 * 32) + tl.arange(0, 32)
    tl.store(x6 + v24, v23.to(tl.int16), ~(((v0 * 32) + tl.arange(0, 32)) >= n4))


@triton.jit
def k2(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16, x17, x18, x19, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11, n12, n13, n14, n15, n16, n17, n18, n19):
    v0 = (tl.program_id(1) * 2) + tl.program_id(0)
    v1 = tl.arange(0, 2)
    v2 = tl.arange(0, 1024)
    v3 = tl.load((x0 + ((v2 + 16)[:, None] * n1)) + v1[None, :], (tl.arange(0, 2) < n0)[None, :])
    v4 = (v0 * 2048) + tl.arange(0, 2048)
    tl.store(x1 + (v4 * n2), tl.reshape(v3, (2048,)).to(tl.int32), (((v0 * 2048) + tl.arange(0, 2048)) <= (n3 - 1)) & ((v4 & 2) != 1))
    v6 = tl.full((64, 32), 0.0, tl.float32)
    v7 = (v0 * 8) + tl.arange(0, 8)
    v8 = (v0 * 64) + tl.arange(0, 64)
    v9 = tl.load(x2 + ((v8[:, None] * n5) + v7[None, :]))
    v10 = 7 - tl.arange(0, 8)
    v11 = x3 + ((tl.arange(0, 16)[:, None] * n8) + (v10[None, :] * n6))
    for v5 in range(((n4 + 15) // 16) - 1, -1, -1):
        v12 = tl.load(v11, ((7 - tl.arange(0, 8)) < n7)[None, :], 2.0)
        v11 = v11 + (16 * n8)
        v13 = tl.reduce(tl.reduce(v12.to(tl.float16), 1, max_of).to(tl.int1), 0, and_of)
        v14 = v13
        v15 = (v0 * 32) + tl.arange(0, 32)
        v16 = tl.load((x4 + (v15[None, :] * n10)) + (((v5 * 16) + tl.arange(0, 16))[:, None] * n9), (((v0 * 32) + tl.arange(0, 32)) < n11)[None, :], 0.0)
        v17 = tl.arange(0, 32)
        v18 = tl.arange(0, 16)
        v19 = tl.load(x5 + (((v18 + 2)[:, None] * 32) + v17[None, :]))
        v20 = tl.arange(0, 16)
        v21 = (v0 * 16) + tl.arange(0, 16)
        v22 = tl.load(tl.broadcast_to(x6 + (v21[:, None] * n12), (16, 16)), (((v0 * 16) + tl.arange(0, 16)) < n13)[:, None] & (tl.arange(0, 16) < n12)[None, :], 4)
        v23 = tl.reduce(v22, None, max_of)
        v24 = tl.dot(v9, tl.where(v14, tl.trans(v12), tl.trans(v12)))
        v6 = tl.dot(v24.to(tl.float8e4nv), tl.where((v23 & 2) == 0, v16, v19), v6)
        v25 = tl.full((), 0, tl.int32)
        v26 = tl.load(x7 + v25)
        v27 = v26
        v28 = n13.to(tl.int8)
        v29 = tl.full((), 100, tl.int32) * v28.to(tl.int32)
        v30 = v19.to(tl.float8e5)
        v31 = tl.reduce(tl.broadcast_to(v26, (16,)).to(tl.int32), 0, xor_of)
        v32 = v31
        if (v32 & 3) == 0:
            v33 = tl.arange(0, 32)
            v34 = (v0 * 32) + tl.arange(0, 32)
            v35 = tl.load((x8 + (v34[:, None] * n14)) + v33[None, :])
            v36 = tl.arange(0, 64)
            v37 = (v0 * 32) + tl.arange(0, 32)
            tl.store((x9 + (v37[:, None] * 64)) + v36[None, :], tl.interleave(v35, tl.broadcast_to(v13, (32, 32)).to(tl.int32)), (((v0 * 32) + tl.arange(0, 32)) < n11)[:, None])
            v29 = v29 ^ 7
            v38 = (n13 <= (tl.arange(0, 8)[None, None, :] + 32)).to(tl.int32)
            v39 = tl.reduce((tl.broadcast_to(v38, (16, 16, 8)) % 8).to(tl.float16), None, min_of)
            v27 = v39.to(tl.float8e4nv)
        else:
            v40 = v0 + tl.full((), 0, tl.int32)
            v41 = tl.load(x10 + v40)
            v42 = v0 + tl.full((), 0, tl.int32)
            v43 = tl.load(x11 + v42, (v0 + tl.full((), 0, tl.int32)) <= (n15 - 1), 0.0)
            v44 = v0 + tl.full((), 0, tl.int32)
            v45 = tl.load(x12 + (v44 % n15))
            v46 = tl.arange(0, 16)
            v47 = (v0 * 64) + tl.arange(0, 64)
            v48 = tl.load((x13 + (v47[:, None] * 16)) + v46[None, :], (tl.arange(0, 16) < n12)[None, :])
            v49 = tl.reduce(v48, None, and_of)
            v50 = tl.where(v49, tl.where(n15 <= (v0 + 2), (v32 % 8).to(tl.float8e5), v41), tl.where(v27.to(tl.int1) & v45, tl.reshape(tl.reduce(tl.reshape(v9.to(tl.float16), (512, 1)), 0, max_of), ()).to(tl.float8e5), v43))
            v51 = v0 + tl.full((), 0, tl.int32)
            tl.store(x14 + v51, v50, (v0 + tl.full((), 0, tl.int32)) < n15)
            v29 = v29 // (tl.maximum(v0 * -32, n16) & 7)
        v52 = v0 + tl.full((), 0, tl.int32)
        tl.store(x15 + v52, v27)
        v53 = v0 + tl.full((), 0, tl.int32)
        tl.store(x16 + v53, v29)
        tl.store(tl.make_block_ptr(x17, (n18, n17), (n17, 1), (v0 * 16, 0), (16, 32), (1, 0)), v30, boundary_check=(1,))
    v54 = tl.arange(0, 32)
    v55 = (v0 * 64) + tl.arange(0, 64)
    tl.store((x18 + (v55[:, None] * n4).to(tl.uint32)) + v54[None, :].to(tl.uint32), v6.to(tl.float8e4nv), (((v0 * 64) + tl.arange(0, 64)) < n19)[:, None] & (tl.arange(0, 32) < n4)[None, :])
    v56 = tl.associative_scan(tl.trans(tl.where(tl.reshape(tl.arange(0, 256), (16, 16)) < n13, tl.reshape(tl.arange(0, 256), (16, 16)), tl.arange(16, 32)[:, None] + tl.broadcast_to(tl.arange(0, 16)[:, None], (16, 16)))), 0, max_of)
    v57 = v56
    v58 = tl.arange(0, 16)
    v59 = (v0 * 16) + tl.arange(0, 16)
    tl.store(x19 + ((v59[:, None] * n12) + v58[None, :]), v57, (tl.arange(0, 16) < n12)[None, :])


@triton.jit
def k3(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11):
    v0 = (tl.program_id(1) * 2) + tl.program_id(0)
    v1 = tl.broadcast_to(tl.arange(0, 16)[None, :], (8, 16))
    v2 = (((tl.arange(1, 129) % 4) & 8) >> 31).to(tl.uint16)
    v3 = tl.full((128,), 0, tl.int64)
    v5 = x0 + tl.arange(0, 128)
    for v4 in range(((tl.full((), 768, tl.int32) + 127) // 128) - 1, -1, -1):
        v6 = tl.load(v5)
        v5 = v5 + 128
        v3 = v3 | v6
        v7 = tl.broadcast_to(v0 * 16, (128,))
        for v8 in range(v0, (n1 + 127) // 128, 1):
            v9 = tl.load(x1 + ((v8 * 128) + tl.arange(0, 128)), tl.arange(0, 128) < (n1 - (v8 * 128)))
            v7 = v9 + v7
            v10 = ((v8 > n0).to(tl.int32) * -32) - tl.arange(0, 128)
            v11 = tl.arange(0, 128) + 2147483640
            v12 = (v0 * 128) + tl.arange(0, 128)
            tl.store(x2 + ((v12 * 2) + 0), tl.where(n2 == tl.arange(0, 128), tl.arange(0, 128), v10) + (v11 * 1))
            v13 = v2
            v2 = v2
            v2 = v13
        v14 = (v0 * 128) + tl.arange(0, 128)
        tl.store(x3 + v14, v7, tl.arange(0, 128) < (n3 - (v0 * 128)))
        v2 = v2 + 1
        v7 = v7 * -2
        v15 = (v0 * 128) + tl.arange(0, 128)
        v16 = tl.load(x4 + (v15 * n4))
        v2 = v2 * v16
    v17 = tl.arange(0, 16)
    v18 = (v0 * 8) + (7 - tl.arange(0, 8))
    tl.store(x5 + ((v18[:, None] * 32) + (v17 + n5)[None, :]), v1, (((v0 * 8) + (7 - tl.arange(0, 8))) < n6)[:, None] & (tl.arange(0, 16) < n5)[None, :])
    v19 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x6 + v19, v2, ~(((v0 * 128) + tl.arange(0, 128)) >= n3))
    v20 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x7 + (v20 * n7), v3, tl.arange(0, 128) < (n3 - (v0 * 128)))
    v21 = tl.full((), -16, tl.int32) >> 4
    v22 = tl.arange(16, 32).to(tl.uint32)
    v23 = v22.to(tl.int8)
    v24 = (tl.arange(0, 16) * -16).to(tl.uint32)
    v25 = (tl.arange(1, 17) - v23.to(tl.int32)).to(tl.int8)
    v26 = tl.arange(0, 16) - 1
    v27 = tl.arange(1, 17) % 1
    v28 = tl.arange(0, 16) - 1
    v29 = v28.to(tl.int8)
    v30 = (v27 & 16) & 1
    v31 = v25 & 1
    tl.store(tl.make_block_ptr(x8, (n8,), (1,), ((n5 - 16) + (v0 * 16),), (16,), (0,)), v31, boundary_check=(0,))
    v32 = (v0 * 8) + tl.arange(0, 8)
    v33 = tl.arange(0, 16)
    v34 = tl.load((x9 + (v33[:, None] * n9)) + v32[None, :], (tl.arange(0, 16) <= (n5 - 1))[:, None] & (((v0 * 8) + tl.arange(0, 8)) < n9)[None, :])
    v35 = tl.full((), 0, tl.int32)
    v36 = tl.arange(0, 128)
    v37 = tl.load(x11 + v36)
    v38 = tl.reduce(v37, 0, xor_of)
    v39 = tl.load(x10, (tl.full((), 0, tl.int32) < n10) & v38, 0)
    v40 = tl.cumsum(tl.reduce(tl.reshape(v2, (16, 8)), 0, xor_of).to(tl.int32), 0)
    v41 = v40
    v42 = tl.arange(0, 16)
    v43 = (v0 * 8) + (tl.arange(0, 8) ^ 0)
    tl.store(x12 + ((v43[None, :] * n11) + v42[:, None]), v41 * (v34 + v39), (((v0 * 8) + (tl.arange(0, 8) ^ 0)) < n6)[None, :] & (~(tl.arange(0, 16) >= n11))[:, None])


@triton.jit
def k4(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11):
    v0 = tl.program_id(0)
    v1 = tl.arange(0, 32)
    v2 = (v0 * 16) + tl.arange(0, 16)
    v3 = tl.arange(0, 2)
    v4 = tl.load(x2 + (((v3[:, None, None] * 1024) + (v2[None, :, None] * 32)) + v1[None, None, :]), (tl.arange(0, 2) < n0)[:, None, None])
    v5 = tl.reshape(tl.abs(v4), (16, 8, 8))
    v6 = tl.sum(v5, None)
    v7 = v0 + tl.full((), 0, tl.int32)
    tl.store(x3 + v7, v6, tl.full((), 0, tl.int32) < (n0 - v0))
    v9 = tl.full((64, 8), 0.0, tl.float32)
    v10 = tl.arange(0, 16)
    v11 = (v0 * 64) + tl.arange(0, 64)
    v12 = tl.load((x4 + (v11[:, None] * n3)) + (v10[None, :] * n2), (n4 > ((v0 * 64) + tl.arange(0, 64)))[:, None])
    v13 = tl.make_block_ptr(x5, (n7, n1), (n6, n5), (v0 * 16, 0), (16, 16), (1, 0))
    for v8 in range(((n1 + 15) // 16) - 1, -1, -1):
        v14 = tl.load(v13, boundary_check=(0,))
        v13 = tl.advance(v13, (0, 16))
        v15 = tl.arange(0, 8)
        v16 = tl.load((x6 + (v15[None, :] * n8)) + ((v8 * 16) + tl.arange(0, 16))[:, None], ~(((v8 * 16) + tl.arange(0, 16)[:, None]) >= n1))
        v17 = tl.dot(v12, v14)
        v18 = tl.reduce(v17, 1, add_of, keep_dims=True)
        v9 = v9 + v18
        v9 = v9 + tl.dot((v17 - v18).to(tl.float8e5), v16)
    v19 = tl.arange(0, 8)
    v20 = (v0 * 64) + tl.arange(0, 64)
    tl.store(x7 + ((v20[:, None] * 8) + v19[None, :]), v9)
    v21 = ((x1 + ((v0 * 1024) + 0)) + tl.arange(0, 1)[None, :]) + tl.arange(0, 1024)[:, None]
    v22 = tl.load(v21)
    v23 = tl.argmin((v22 % 8).to(tl.float32), 1)
    v24 = tl.arange(0, 1024)
    tl.atomic_max(x8 + (v24 * n9), (v23 % 8).to(tl.float32), sem="release")
    v25 = ((x0 + ((v0 * 1024) + 512)) + tl.arange(0, 8)[None, :]) + (tl.arange(0, 64)[:, None] * 8)
    v26 = tl.load(v25)
    v27 = v26.to(tl.float16) + tl.sum(v9, 0).to(tl.float16)[None, :]
    v28 = tl.arange(0, 64)
    v29 = (v0 * 8) + tl.arange(0, 8)
    tl.store((x9 + (v29[:, None] * n11)) + (v28[None, :] * n10), tl.trans(v27), (tl.arange(0, 8) < (n1 - (v0 * 8)))[:, None])


@triton.jit
def k5(x0, x1, x2, x3, x4, x5, n0, n1, n2, n3, n4, n5, n6, n7, n8):
    v0 = tl.program_id(0)
    v1 = tl.arange(0, 8)
    v2 = (v0 * 16) + tl.arange(0, 16)
    v3 = v2 + n2
    v4 = tl.load((x0 + ((v3.to(tl.int64) - n2.to(tl.int64))[:, None] * n1)) + (v1[None, :] * n0))
    v5 = 3 - tl.arange(0, 4)
    v6 = tl.arange(0, 8)
    v7 = tl.load(tl.broadcast_to(x1 + (v6[:, None] * n3), (8, 4)), (~((3 - tl.arange(0, 4)) >= n3))[None, :], 0)
    v8 = tl.dot(v4, v7)
    v9 = (v8 % 8).to(tl.float32).to(tl.int32)
    v10 = tl.arange(0, 4)
    v11 = (v0 * 16) + tl.arange(0, 16)
    tl.store(x2 + ((v11[:, None] * 6) + v10[None, :]), v9, ((v10 & 4) != 1)[None, :])
    v12 = tl.arange(0, 8)
    v13 = (v0 * 16) + tl.arange(0, 16)
    v14 = tl.load(x3 + ((v13[:, None] * n5) + (v12[None, :] * n4)), (tl.arange(0, 16) < (n6 - (v0 * 16)))[:, None])
    v15 = (v14 % 8).to(tl.float32)
    v16 = tl.arange(0, 8)
    v17 = (v0 * 16) + tl.arange(0, 16)
    v18 = v17 + 2147483632
    tl.store((x4 + ((v18.to(tl.int64) - 2147483632)[:, None] * 8)) + v16[None, :], v15, (v18 >= 0)[:, None] & (~(tl.arange(0, 8) >= n7))[None, :])
    v19 = tl.trans(tl.reshape(tl.broadcast_to(tl.reshape(v9, (64, 1)), (64, 2)), (32, 4)))
    v20 = tl.reshape(tl.reshape(v19, (128,)), (4, 32))
    v21 = tl.arange(0, 32)
    v22 = (v0 * 4) + tl.arange(0, 4)
    tl.store((x5 + (v22[:, None] * n8)) + v21.to(tl.int64)[None, :], v19 + v20, (tl.arange(0, 4) < (n7 - (v0 * 4)))[:, None])
