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
def k0(x0, x1, x2, x3, x4, x5, x6, x7, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11, n12, n13):
    v0 = tl.program_id(0)
    v1 = tl.xor_sum(tl.full((2, 1, 4), 16, tl.int32), 1, keep_dims=True)
    v2 = tl.arange(0, 1)
    v3 = tl.arange(0, 2)
    v4 = (v0 * 4) + tl.arange(0, 4)
    tl.store(x0 + (((v4[None, None, :] * 2) + v3[:, None, None]) + v2[None, :, None]), v1, (tl.arange(0, 1) <= (n0 - 1))[None, :, None])
    v5 = tl.load(tl.make_block_ptr(x1, (n5, n2), (n4, n1), (v0, (n3 - 16) + 0), (1, 128), (1, 0)), boundary_check=(1, 0))
    v6 = v5
    v7 = tl.reduce(v6, 0, add_of, keep_dims=True)
    v8 = tl.arange(0, 1)
    v9 = (v0 * 128) + tl.arange(0, 128)
    tl.store((x2 + v9[None, :]) + v8[:, None], v6 + v7, (~(((v0 * 128) + tl.arange(0, 128)) >= n6))[None, :] & (tl.arange(0, 1) < n0)[:, None])
    v10 = tl.associative_scan(tl.reshape(tl.sum(tl.reshape(v7, (2, 64)), 0), (1, 64)).to(tl.bfloat16), 1, max_of, reverse=True)
    v11 = tl.arange(0, 128)
    v12 = v0 + tl.arange(0, 1)
    tl.store(x3 + ((v12[:, None] * 128) + v11[None, :]), tl.interleave(v10, tl.reshape(tl.reduce(tl.reshape(v6, (2, 64)), 0, min_of), (1, 64)).to(tl.bfloat16)))
    v13 = (v0 * 16) + (15 - tl.arange(0, 16))
    v14 = (v0 * 4) + tl.arange(0, 4)
    v15 = tl.arange(0, 2)
    v16 = tl.load(((x4 + (v15[None, None, :] * (n7 * 8)).to(tl.uint32)) + (v14[:, None, None] * n7).to(tl.uint32)) + v13[None, :, None].to(tl.uint32), (tl.arange(0, 2) < n8)[None, None, :] & ((15 - tl.arange(0, 16)) < (n7 - (v0 * 16)))[None, :, None])
    v17 = tl.permute(v16, (2, 1, 0))
    v18 = (v0 * 4) + tl.arange(0, 4)
    v19 = tl.load(x6 + (v18 // 2))
    v20 = (v0 * 16) + tl.arange(0, 16)
    v21 = tl.arange(0, 2) ^ 0
    v22 = tl.load(x5 + (((v21[:, None, None] * 384) + (v20[None, :, None] * 8)) + ((v19 * 2) + (v18 % 2))[None, None, :]), (tl.arange(0, 16) < (n7 - (v0 * 16)))[None, :, None] & (((v0 * 4) + tl.arange(0, 4)) < n9)[None, None, :], 15)
    v23 = tl.reduce((v17 & 7, v22), 1, best)[1]
    v24 = v23.to(tl.int32)
    tl.store(tl.make_block_ptr(x7, (n13, n11), (n12, n10), (v0 * 2, 0), (2, 4), (1, 0)), v24, boundary_check=(1,))


@triton.jit
def k1(x0, x1, x2, x3, x4, x5, n0, n1, n2, n3):
    v0 = (tl.program_id(1) * 2) + tl.program_id(0)
    v1 = (v0 * 32) + tl.arange(0, 32)
    v2 = (v0 * 32) + tl.arange(0, 32)
    v3 = tl.load(x2 + ((v2[None, :] * n0) + v1[:, None]), (n0 > ((v0 * 32) + tl.arange(0, 32)))[:, None])
    v4 = tl.trans(v3)
    v5 = tl.arange(0, 32)
    v6 = (v0 * 32) + tl.arange(0, 32)
    tl.store((x3 + (v6[:, None] * 32)) + v5[None, :], v4, (~(((v0 * 32) + tl.arange(0, 32)) >= n0))[:, None] & (tl.arange(0, 32) < n1)[None, :])
    v7 = ((x1 + ((v0 * 2048) + 1)) + (0 - tl.arange(0, 1))[:, None]) + tl.arange(0, 32)[None, :]
    tl.store(v7, tl.reshape(tl.reduce(v3, 1, max_of), (1, 32)).to(tl.int32), (tl.broadcast_to(tl.arange(0, 1)[:, None], (1, 32)) & 6) != 2)
    v8 = (v0 * 8) + tl.arange(0, 8)
    v9 = tl.arange(0, 32)
    v10 = tl.arange(0, 1)
    v11 = tl.load(x4 + (((v10[:, None, None] * (32 * n2)) + (v9[None, :, None] * 32)) + v8[None, None, :]), (tl.arange(0, 1) < n3)[:, None, None] & (tl.arange(0, 32) < n2)[None, :, None])
    v12 = tl.reduce(v11 + 0, 0, min_of)
    v13 = tl.arange(0, 8)
    v14 = (v0 * 32) + tl.arange(0, 32)
    tl.store(x5 + ((v14[:, None] * 8) + v13[None, :]), v12)


@triton.jit
def k2(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11):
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
        v15 = tl.trans(tl.broadcast_to((((tl.arange(1, 17)[:, None] == tl.full((), 16, tl.int32)).to(tl.int32) & 8) == n7).to(tl.int32), (16, 16)).to(tl.int1))
        v16 = v0 + tl.full((), 0, tl.int32)
        v17 = tl.load(x5 + v16, tl.full((), 0, tl.int32) < (n8 - v0))
        v18 = tl.where(v17.to(tl.int1), tl.reshape(tl.reduce(tl.reshape(v15, (256, 1)), 0, or_of), ()).to(tl.int32), -16)
        if (v18 & 2) == 0:
            v7 = tl.dot(v13, tl.where(v15, v14, v10.to(tl.float8e5)), v7)
        v19 = tl.load(v12 + v5, (tl.arange(0, 16) < (n6 - (v0 * 16)))[None, :] & (tl.arange(0, 16)[:, None] < (n4 - v5)), -6.0)
        v10 = v10 + tl.dot(v13, v19)
    v20 = tl.arange(0, 16)
    v21 = (v0 * 16) + tl.arange(0, 16)
    tl.store((x6 + (v21[:, None] * n10)) + (v20[None, :] * n9), v7, ((((v0 * 16) + tl.arange(0, 16)) < n6) & ((v21 % 2) != 1))[:, None])
    tl.store(tl.make_block_ptr(x7, (n5, n6), (1, 16), (0, v0 * 16), (16, 16), (1, 0)), v10.to(tl.float16), boundary_check=(1,))
    v22 = tl.max(tl.reshape(tl.reduce(tl.reshape(v3.to(tl.float16), (4, 128)), 0, min_of), (16, 8)).to(tl.int32), 1, keep_dims=True)
    v23 = tl.arange(0, 1)
    v24 = (v0 * 16) + tl.arange(0, 16)
    v25 = tl.load((x8 + (v24[:, None] * 17)) + (v23 % n11)[None, :])
    v26 = tl.associative_scan((v22 | 1, v25), 1, compose)[1]
    v27 = tl.arange(0, 1)
    v28 = (v0 * 16) + (15 - tl.arange(0, 16))
    tl.store((x9 + v28[:, None]) + v27[None, :], v26, ((15 - tl.arange(0, 16)) < (n6 - (v0 * 16)))[:, None])
    v29 = tl.where(n7 <= tl.arange(1, 17), tl.arange(1, 17), tl.broadcast_to(tl.full((), 32, tl.int32) * 3, (16,)))
    v30 = (v29 <= tl.full((), 1, tl.int32)).to(tl.int32)
    v31 = tl.where(v30 <= tl.full((), 1, tl.int32), v30, tl.broadcast_to(tl.full((), 8, tl.int32), (16,)))
    v32 = tl.reshape(tl.reshape((v31 % 8).to(tl.float8e5), (16, 1, 1)), (16, 1))
    v33 = tl.arange(0, 1)
    v34 = (v0 * 16) + tl.arange(0, 16)
    v35 = v0 + tl.arange(0, 1)
    v36 = (v0 * 16) + tl.arange(0, 16)
    v37 = tl.load(x11 + ((v36[:, None] * 4) + v35[None, :]), (~(((v0 * 16) + tl.arange(0, 16)) >= n6))[:, None])
    v38 = v37 < v37
    tl.store((x10 + v34[:, None]) + v33[None, :], v32, (((v0 * 16) + tl.arange(0, 16)) < n6)[:, None] & v38)


@triton.jit
def k3(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11):
    v0 = tl.program_id(0)
    v1 = ((x0 + ((v0 * 1024) + 0)) + tl.arange(0, 64)[:, None]) + (tl.arange(0, 16)[None, :] * 64)
    v2 = tl.load(v1)
    v3 = v2.to(tl.int1)
    v4 = tl.sum((n0 << 4) * tl.broadcast_to(tl.full((), 8, tl.int32) + tl.arange(1, 33)[:, None], (32, 32)), None)
    v5 = v4
    if (v5 & 2) == 0:
        v6 = x0 + ((v0 * 1024) + 1023)
        v7 = tl.load(v6)
        v8 = v7.to(tl.int64)
        v9 = v0
        while v9 < n1:
            v10 = (v0 * 64) + tl.arange(0, 64)
            v11 = (v0 * 16) + tl.arange(0, 16)
            v12 = v11 + n4
            v13 = tl.load((x1 + ((v12.to(tl.int64) - n4.to(tl.int64))[:, None] * 132)) + v10[None, :], ((((v0 * 16) + tl.arange(0, 16)) < n3) & (v12 >= 0))[:, None] & (((v0 * 64) + tl.arange(0, 64)) < n2)[None, :], 0.0)
            v14 = (v0 * 16) + tl.arange(0, 16)
            v15 = tl.arange(0, 16) ^ 8
            v16 = tl.load((x2 + (v15[:, None] * 48)) + v14[None, :], (tl.arange(0, 16) < (n3 - (v0 * 16)))[None, :], 0.0)
            v17 = tl.dot(tl.trans(v13), v16, ((tl.where((tl.arange(16, 80)[:, None] - 1) < (v0 * 64), tl.arange(16, 80)[:, None] - 1, tl.broadcast_to(tl.arange(0, 64)[:, None], (64, 16))) ^ tl.broadcast_to(v9, (64, 16))) % 8).to(tl.float32))
            v18 = tl.arange(0, 16)
            v19 = (v0 * 64) + tl.arange(0, 64)
            tl.store((x3 + (v19[:, None] * 16)) + v18[None, :], v17.to(tl.int64), (((v0 * 64) + tl.arange(0, 64)) < n2)[:, None])
            v20 = tl.reduce(tl.reshape(v9, (1,)).to(tl.int64), None, min_of)
            v8 = v8 + v20
            v9 = v9 + 1
        v21 = v0 + tl.full((), 0, tl.int32)
        tl.store(x4 + v21, v8)
        v22 = ((x0 + ((v0 * 1024) + 0)) + tl.arange(0, 16)[None, :]) + (tl.arange(0, 64)[:, None] * 16)
        v23 = tl.load(v22)
        v3 = tl.flip(v23.to(tl.int1), 1)
    else:
        v24 = tl.full((), 0.0, tl.float16)
        if n5 <= (v0 + 2):
            v25 = (x0 + ((v0 * 1024) + 0)) + tl.arange(0, 1024)
            v26 = tl.load(v25)
            v27 = tl.reshape(v3, (1024,)).to(tl.int32) ^ v26.to(tl.int32)
            v28 = (v0 * 1024) + tl.arange(0, 1024)
            tl.store(x5 + v28, tl.abs(v27), ~(((v0 * 1024) + tl.arange(0, 1024)) >= n6))
            v29 = v0 + tl.full((), 0, tl.int32)
            v30 = tl.load(x6 + v29, (v0 + tl.full((), 0, tl.int32)) <= (n7 - 1), 0)
            v24 = (v30 % 8).to(tl.float16)
            v3 = v3 ^ v24.to(tl.int1)
        v31 = v0 + tl.full((), 0, tl.int32)
        tl.store(x7 + v31, v24, (v0 + tl.full((), 0, tl.int32)) < n7)
        v32 = (x0 + ((v0 * 1024) + 0)) + tl.arange(0, 1024)
        v33 = tl.load(v32)
        v34 = tl.reduce(v33, 0, min_of)
        v24 = v34
        v35 = ((x0 + ((v0 * 1024) + 0)) + tl.arange(0, 16)[None, :]) + (tl.arange(0, 64)[:, None] * 16)
        v36 = tl.load(v35, (tl.broadcast_to(tl.arange(0, 64)[:, None] * 3, (64, 16)) & 6) != 2)
        v3 = v36.to(tl.int32) < tl.broadcast_to((n0 + 2147483646).to(tl.int64) // 16, (64,)).to(tl.int32)[:, None]
        v37 = tl.full((), 0, tl.int32)
        v38 = tl.load(x8 + v37, tl.full((), 0, tl.int32) <= (n8 - 1), 0.0)
        v24 = tl.maximum(v24, v38)
    v39 = tl.arange(0, 16)
    v40 = (v0 * 64) + tl.arange(0, 64)
    tl.store((x9 + (v40[:, None] * 16)) + v39[None, :], v3, (tl.arange(0, 64) < (n2 - (v0 * 64)))[:, None] & (tl.arange(0, 16) < n9)[None, :])
    v41 = (x0 + ((v0 * 1024) + 1008)) + tl.arange(0, 16)
    v42 = tl.load(v41)
    v43 = tl.arange(0, 1024)
    v44 = tl.load(x10 + v43, tl.arange(0, 1024) < n10)
    v45 = tl.gather(v42.to(tl.int64), v44 & 15, 0)
    v46 = (v0 * 1024) + tl.arange(0, 1024)
    tl.atomic_min(x11 + (((v46 * 2) + 1) * n11), v45, ((v0 * 1024) + tl.arange(0, 1024)) < n6, sem="relaxed")
    v47 = ((((x0 + ((v0 * 1024) + 0)) + tl.arange(0, 2)[:, None, None, None]) + (tl.arange(0, 64)[None, :, None, None] * 2)) + (tl.arange(0, 1)[None, None, :, None] * 128)) + (tl.arange(0, 8)[None, None, None, :] * 128)
    v48 = tl.load(v47)
    v49 = tl.sum(v48.to(tl.int64), 2)
    v50 = tl.max(v49, 2)
    v51 = tl.arange(0, 64)
    v52 = (v0 * 2) + tl.arange(0, 2)
    tl.store(x12 + ((((v52 * 2) + 1)[:, None] * 64) + v51[None, :]), v50, (tl.arange(0, 2) < (n1 - (v0 * 2)))[:, None])


@triton.jit
def k4(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16, x17, x18, x19, x20, x21, x22, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11, n12, n13, n14, n15, n16, n17, n18, n19, n20, n21, n22, n23):
    v0 = tl.program_id(0)
    v2 = tl.load(tl.make_block_ptr(x0, (n2, n0), (n1, 1), (v0 * 32, 0), (32, 32), (1, 0)), boundary_check=(1,))
    v3 = tl.full((32, 16), 0.0, tl.float32)
    v4 = tl.full((32, 16), 0.0, tl.float32)
    for v1 in range(0, n0, 32):
        v5 = tl.load(x1 + v1)
        v6 = tl.arange(0, 32)
        v7 = tl.load(x2 + ((((v5 * 32) + tl.arange(0, 32))[:, None] * 32) + ((v6 >> 1) & 31)[None, :]), (tl.arange(0, 32) < n0)[None, :] & (~((v1 + tl.arange(0, 32)[:, None]) >= n0)))
        v8 = tl.dot(v2, tl.trans(v7))
        v9 = tl.min(v8, 1, keep_dims=True)
        v3 = v3 + v9
        v10 = (v8 - v9).to(tl.float8e5)
        v11 = tl.arange(0, 16)
        v12 = tl.load(x3 + ((v11.to(tl.int64)[:, None] * n4) + ((v1 + tl.arange(0, 32))[None, :] * n3)), (tl.arange(0, 16) < n5)[:, None] & (tl.arange(0, 32)[None, :] < (n0 - v1)), -1.0)
        v13 = tl.load(tl.make_block_ptr(x4, (n6, n0), (1, n6), ((n7 - 16) + 0, (n5 - 16) + (v0 * 16)), (32, 16), (1, 0)), boundary_check=(0, 1))
        v14 = tl.reduce(tl.trans(v12).to(tl.int1), 0, or_of)
        v3 = tl.dot(v10, tl.where(v14[None, :], tl.trans(v12), v13), v3)
        v15 = (v0 * 16) + tl.arange(0, 16)
        v16 = tl.load((x5 + ((v1 + tl.arange(0, 32))[:, None] * 48)) + v15[None, :], ~((v1 + tl.arange(0, 32)[:, None]) >= n0))
        v4 = tl.dot(v10, v16, v4)
    v17 = tl.arange(0, 16)
    v18 = (v0 * 32) + tl.arange(0, 32)
    v19 = tl.reduce(tl.broadcast_to(n5 % 3, (2, 32, 16)).to(tl.int1), 0, or_of)
    tl.store(x6 + (((v18 + n5)[:, None] * n9) + (v17[None, :] * n8)), v3, (tl.arange(0, 16) < n5)[None, :] & v19)
    v20 = tl.arange(0, 16)
    v21 = (v0 * 32) + (tl.arange(0, 32) ^ 29)
    tl.store((x7 + (((v21 * 2) + 0)[:, None] * 20)) + v20[None, :], v4.to(tl.float16), (((v0 * 32) + (tl.arange(0, 32) ^ 29)) < n10)[:, None])
    v22 = tl.broadcast_to(tl.arange(0, 32)[:, None] // 2, (32, 16))
    v23 = v0
    while (v23 < n11) & ((tl.reshape(tl.sum(tl.reshape(v22, (512, 1)), 0), ()) & 7) != 5):
        v24 = (tl.broadcast_to(v23, (16, 8, 8)) % 8).to(tl.float8e5)
        v25 = tl.reshape(v24, (1024,)).to(tl.float16)
        v26 = ((tl.arange(0, 1024) * -32) < tl.full((), 4, tl.int32)).to(tl.int32)
        for v27 in range(((n12 + 1023) // 1024) - 1, -1, -1):
            v28 = tl.full((), 0, tl.int32)
            v29 = tl.load(x8 + (v28 + n5), n13 > tl.full((), 0, tl.int32), 8)
            v26 = tl.minimum(v26, v29[None])
            v30 = (v0 * 8) + tl.arange(0, 8)
            v31 = tl.load(x10 + v30)
            v32 = tl.arange(0, 8)
            v33 = tl.arange(0, 16)
            v34 = tl.load(x11 + v33)
            v35 = tl.load(((x9 + (v34[:, None, None] * 180)) + ((v32 + 2)[None, :, None] * 18)) + v31[None, None, :], tl.reshape(v25, (16, 8, 8)).to(tl.int32).to(tl.uint32) < v24.to(tl.int32).to(tl.uint32), 2.0)
            v36 = tl.load(tl.make_block_ptr(x12, (n5, n0), (n16, n14), (v0 * 8, (n15 - 16) + 0), (8, 32), (1, 0)), boundary_check=(1, 0))
            v37 = (v0 * 8) + (tl.arange(0, 8) ^ 5)
            v38 = (v0 * 32) + tl.arange(0, 32)
            v39 = tl.load(tl.broadcast_to(x13 + v37[None, :], (32, 8)), (((v0 * 32) + tl.arange(0, 32)) < n2)[:, None], 2)
            v40 = tl.dot(v36, v39)
            v24 = tl.where(v40.to(tl.int1)[None, :, :], v24, tl.where(v0 != 1, tl.reshape(tl.broadcast_to(tl.reshape(v4, (1, 512)), (2, 512)), (16, 8, 8)).to(tl.float8e5), v35))
        v41 = tl.arange(0, 8)
        v42 = tl.arange(0, 8)
        v43 = (v0 * 16) + (15 - tl.arange(0, 16))
        tl.store(x14 + ((((v43 - 8)[:, None, None] * (n18 * 24)) + ((v42 + n5)[None, :, None] * n18)) + (v41[None, None, :] * n17)), v24, ((((v0 * 16) + (15 - tl.arange(0, 16))) < n0) & (v43 >= 8))[:, None, None] & ((tl.arange(0, 8) < n19)[None, :, None] & ((v41 % 4) != 1)[None, None, :]))
        v44 = (v0 * 1024) + tl.arange(0, 1024)
        tl.store(x15 + ((v44 * 2) + 0).to(tl.uint32), v25)
        v45 = (v0 * 1024) + tl.arange(0, 1024)
        v46 = tl.flip(tl.flip(tl.arange(0, 1024) // 32, 0).to(tl.int1), 0)
        tl.store(x16 + v45, v26, (((v0 * 1024) + tl.arange(0, 1024)) < n12) & v46)
        v26 = v26 + ((v0 * 1) % 16)
        v47 = (v0 * 1024) + tl.arange(0, 1024)
        v48 = v0 + (tl.arange(0, 1) ^ 0)
        v49 = tl.load(x17 + (v47 % n12)[None, :])
        v50 = tl.reduce(v49, 0, max_of)
        v51 = v50
        v25 = v51
        v23 = v23 + 1
    v52 = tl.arange(0, 16)
    v53 = (v0 * 32) + (tl.arange(0, 32) ^ 14)
    tl.store((x18 + (v53[:, None] * 16)) + v52[None, :], v22, ((tl.arange(0, 16) < n5) & ((v52 & 16) != 1))[None, :])
    v54 = tl.arange(0, 1024)
    v55 = tl.load(x20 + v54)
    v56 = tl.load(x19 + (v55 * n22), tl.arange(0, 1024) < n23)
    v57 = tl.arange(0, 1024)
    v58 = tl.load(x21 + tl.minimum(v57, n23), tl.flip(tl.reshape(tl.broadcast_to(tl.reshape(v3, (1, 512)), (2, 512)), (1024,)).to(tl.int1), 0))
    v59 = (v0 * 1024) + tl.arange(0, 1024)
    tl.store(x22 + v59, ((v56 + v58) % 8).to(tl.float16), (((v0 * 1024) + tl.arange(0, 1024)) <= (n12 - 1)) & ((v59 % 2) != 1))


@triton.jit
def k5(x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11, n12, n13, n14, n15):
    v0 = tl.program_id(0)
    v1 = (tl.arange(1, 129) * 3).to(tl.uint64) * 127
    v2 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x0 + (v2 * n0), v1, tl.arange(0, 128) < (n1 - (v0 * 128)))
    v3 = tl.arange(0, 2)
    v4 = (v0 * 64) + tl.arange(0, 64)
    tl.store(x1 + ((v4[None, :] * 18) + (v3 + n3)[:, None]), tl.broadcast_to(tl.arange(16, 18)[:, None], (2, 64)), (tl.arange(0, 64) < (n4 - (v0 * 64)))[None, :] & (tl.arange(0, 2) < n2)[:, None])
    v5 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x2 + v5, ((tl.arange(0, 128) + 120).to(tl.int8) << 5).to(tl.int32), ((v0 * 128) + tl.arange(0, 128)) < n5)
    v6 = tl.arange(0, 4)
    v7 = (v0 * 32) + tl.arange(0, 32)
    tl.store((x3 + (v7[:, None] * n6)) + v6[None, :], tl.broadcast_to((v0 * 16) % 4, (32, 4)), (~(tl.arange(0, 4) >= n6))[None, :])
    v8 = tl.reshape(tl.arange(0, 128), (8, 16)) % 16
    v9 = v8 + tl.broadcast_to(tl.arange(0, 16)[None, :], (8, 16))
    v10 = tl.maximum(tl.reshape(tl.arange(0, 128), (8, 16)), v9) // 3
    v11 = tl.arange(0, 16)
    v12 = (v0 * 8) + tl.arange(0, 8)
    tl.store(x4 + ((v12[:, None] * 16) + v11[None, :]), v10, (((v0 * 8) + tl.arange(0, 8)) < n3)[:, None] & (tl.arange(0, 16) < n3)[None, :])
    v13 = (tl.full((), 2, tl.int32) > n7).to(tl.int32) - 1
    v14 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x5 + (v14 * n8), tl.broadcast_to(v13, (128,)), ~(((v0 * 128) + tl.arange(0, 128)) >= n1))
    v15 = tl.arange(0, 64)
    v16 = (v0 * 2) + tl.arange(0, 2)
    tl.store(x6 + ((v16[:, None] * 64) + v15[None, :]), tl.reshape(tl.arange(0, 128), (2, 64)) + 1)
    v17 = tl.arange(16, 18)[:, None] + tl.broadcast_to(tl.arange(0, 64)[None, :], (2, 64))
    v18 = tl.arange(0, 2)
    v19 = (v0 * 64) + tl.arange(0, 64)
    tl.store((x7 + (v19[None, :] * n10)) + (v18[:, None] * n9), v17)
    v20 = tl.arange(0, 128) + tl.arange(1, 129)
    v21 = (v0 * 128) + (127 - tl.arange(0, 128))
    tl.store(x8 + (v21 * n11), v20)
    v22 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x9 + v22, (tl.arange(16, 144) != n3).to(tl.int32), tl.arange(0, 128) < (n12 - (v0 * 128)))
    v23 = (tl.minimum(tl.full((), 32, tl.int32) * 16, tl.full((), 75, tl.int32)) + tl.arange(0, 16)[None, :]) // 1
    v24 = tl.flip((n3 // 8) - tl.broadcast_to(v23, (8, 16)), 0)
    tl.store(tl.make_block_ptr(x10, (n3, n3), (n14, n13), (v0 * 8, 0), (8, 16), (1, 0)), v24, boundary_check=(1, 0))
    v25 = ((tl.arange(0, 128) + ((tl.arange(0, 128) <= tl.full((), 2, tl.int32)).to(tl.int32) - 64)) // 64) & 3
    v26 = (v0 * 128) + tl.arange(0, 128)
    tl.store(x11 + (v26 * n15), v25 % 48, tl.arange(0, 128) < (n1 - (v0 * 128)))
