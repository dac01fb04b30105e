"""Written by xtask/scripts/random_barriers.py."""

from numba import cuda, float32, int32, int64

FUTURES = 0


def k0(n, x, out):
    if FUTURES:
        while cuda.atomic.load(out, (0, 0, 0)) == -1 << 63:
            pass
    size, index, lane = cuda.blockDim, cuda.threadIdx, cuda.laneid
    t, threads = (index.z * size.y + index.y) * size.x + index.x, size.x * size.y * size.z
    mine, tile, own = out[cuda.blockIdx.x, t], cuda.shared.array(1024, int64), cuda.local.array(3, int64)
    a, b, c, u, f, g, p = x[t], t * 1, n * 1, n + cuda.blockIdx.x, float32(t), float32(n), n > 2
    own[:], tile[t] = 0, 0
    if f > g:
        if n > 3 and b % 5 < 2:
            mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
        if b & 4 and c % 5 < 2:
            mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
    else:
        c = u
        a = u + 1
        a += cuda.ballot_sync(0xFFFF << (lane & 16), bool(f > g))
    i17 = int64(a % 4)
    while i17 < n:
        i17 = i17 * 2 + 2
        i20 = int64(t // 32 % 3)
        while i20 < n:
            i20 = i20 * 1 + 2
            for j in range(n):
                f, a = f * float32(0.5) + float32(x[j] & 7), a + j
        a += cuda.shfl_up_sync(-1, int32(x[(c) % 1000] - a), u % 4)
    f = f * float32(0.5) + g
    for j in range(index.x, 70 + n, size.x):
        f, a = f * float32(0.5) + float32(x[j] & 7), a + j
    a += cuda.syncthreads_count(int32(a & 1))
    b = own[a % 3] ^ index.y >> 1
    if u % 3 == 0:
        for j in range(index.x, 70 + n, size.x):
            f, a = f * float32(0.5) + float32(x[j] & 7), a + j
            if t < 32:
                break
    else:
        assert n < 6 or (u * 3 + b) % 9
        b, c = c, b
        for i39 in range(lane // 12, -1, -2):
            i40 = int64(2)
            while i40 < n:
                i40 = i40 * 2 + 2
                f += cuda.shfl_down_sync(cuda.activemask(), f, 9)
                mine[1] = mine[1] * 3 + (u + 1)
    b += cuda.syncthreads_count(int32(a & 1))
    p = bool(cuda.blockIdx.x == 1)
    cuda.syncwarp(-1)
    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5


def k1(n, x, out):
    if FUTURES:
        while cuda.atomic.load(out, (0, 0, 0)) == -1 << 63:
            pass
    size, index, lane = cuda.blockDim, cuda.threadIdx, cuda.laneid
    t, threads = (index.z * size.y + index.y) * size.x + index.x, size.x * size.y * size.z
    mine, tile, own = out[cuda.blockIdx.x, t], cuda.shared.array(1024, int64), cuda.local.array(3, int64)
    a, b, c, u, f, g, p = x[t], t * 1, n * 1, n + cuda.blockIdx.x, float32(t), float32(n), n > 2
    own[:], tile[t] = 0, 0
    for j in range(index.x, 70 + n, size.x):
        f, a = f * float32(0.5) + float32(x[j] & 7), a + j
        if f > g:
            b += 1
    for i12 in range(u % 4):
        mine[1] = mine[1] * 3 + (x[(u) % 1000] - b)
        if u & 2:
            for i15 in range(n % 3, -1, -2):
                u = 3
                c += cuda.syncthreads_count(int32(a & 1))
                if n > 3 and b % 5 < 2:
                    break
            i20 = int64(t % 3)
            while i20 < n:
                i20 = i20 * 2 + 2
                cuda.syncwarp(cuda.activemask())
                if u & 2 and c % 5 < 2:
                    continue
        else:
            if t == 0:
                if a % 3 == 0 and c % 5 < 2:
                    continue
                u = u * 5 % 37 + 1
                b = x[(c) % 1000] - b
            a += cuda.syncthreads_count(int32(a & 1))
            if b & 4:
                cuda.syncwarp(cuda.activemask())
            else:
                own[b % 3] = u + 1
    a += cuda.shfl_sync(-1, int32(c ^ c >> 1), n % 3)
    for j in range(n):
        f, a = f * float32(0.5) + float32(x[j] & 7), a + j
        if a % 3 == 0:
            b += 1
    cuda.syncthreads()
    a += cuda.syncthreads_count(int32(a & 1))
    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5


def k2(n, x, out):
    if FUTURES:
        while cuda.atomic.load(out, (0, 0, 0)) == -1 << 63:
            pass
    size, index, lane = cuda.blockDim, cuda.threadIdx, cuda.laneid
    t, threads = (index.z * size.y + index.y) * size.x + index.x, size.x * size.y * size.z
    mine, tile, own = out[cuda.blockIdx.x, t], cuda.shared.array(1024, int64), cuda.local.array(3, int64)
    a, b, c, u, f, g, p = x[t], t * 1, n * 1, n + cuda.blockIdx.x, float32(t), float32(n), n > 2
    own[:], tile[t] = 0, 0
    u = u * 5 % 37 + 1
    c += cuda.ballot_sync(-1, bool(t > n and c & 1))
    cuda.syncthreads()
    i11 = int64(n % 3)
    while i11 < n:
        i11 = i11 * 2 + 2
        if cuda.blockIdx.x == 1:
            if cuda.blockIdx.x == 1:
                if t == 0 and c % 5 < 2:
                    continue
                if n > 3 and c % 5 < 2:
                    break
                cuda.syncthreads()
            else:
                if t > n and c & 1 and c % 5 < 2:
                    break
                c += cuda.shfl_down_sync(0xFFFF << (lane & 16), int32(b * 3 + index.y), u % 4)
                c += cuda.shfl_up_sync(0xFFFF << (lane & 16), int32(x[(b) % 1000] - c), t % 3)
        else:
            a += cuda.ballot_sync(-1, bool(p))
            c += cuda.shfl_up_sync(0xFF, int32(a * 3 + own[a % 3]), u % 4)
        if u % 3 == 0:
            if t == 0:
                if u % 3 == 0 and c % 5 < 2:
                    break
                if cuda.blockIdx.x == 1 and b % 5 < 2:
                    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
            if u % 3 == 0:
                mine[1] = mine[1] * 3 + (u + 1)
                assert n < 6 or (x[(u) % 1000] - index.y) % 9
            else:
                own[b % 3] = own[a % 3] * 3 + c
    b += cuda.shfl_xor_sync(cuda.activemask(), int32(u + 1), t % 3)
    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5


def k3(n, x, out):
    if FUTURES:
        while cuda.atomic.load(out, (0, 0, 0)) == -1 << 63:
            pass
    size, index, lane = cuda.blockDim, cuda.threadIdx, cuda.laneid
    t, threads = (index.z * size.y + index.y) * size.x + index.x, size.x * size.y * size.z
    mine, tile, own = out[cuda.blockIdx.x, t], cuda.shared.array(1024, int64), cuda.local.array(3, int64)
    a, b, c, u, f, g, p = x[t], t * 1, n * 1, n + cuda.blockIdx.x, float32(t), float32(n), n > 2
    own[:], tile[t] = 0, 0
    for j in range(lane, 9 * n, 32):
        f, a = f * float32(0.5) + float32(x[j] & 7), a + j
    for j in range(n):
        f, a = f * float32(0.5) + float32(x[j] & 7), a + j
    tile[t] = a; cuda.syncthreads(); b += tile[(t + u) % threads]; cuda.syncthreads()
    cuda.syncthreads()
    mine[1] = mine[1] * 3 + (u + 1)
    tile[t] = a; cuda.syncthreads(); b += tile[(t + u) % threads]; cuda.syncthreads()
    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5


def k4(n, x, out):
    if FUTURES:
        while cuda.atomic.load(out, (0, 0, 0)) == -1 << 63:
            pass
    size, index, lane = cuda.blockDim, cuda.threadIdx, cuda.laneid
    t, threads = (index.z * size.y + index.y) * size.x + index.x, size.x * size.y * size.z
    mine, tile, own = out[cuda.blockIdx.x, t], cuda.shared.array(1024, int64), cuda.local.array(3, int64)
    a, b, c, u, f, g, p = x[t], t * 1, n * 1, n + cuda.blockIdx.x, float32(t), float32(n), n > 2
    own[:], tile[t] = 0, 0
    if t > n and c & 1 and c % 5 < 2:
        mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
    b, c = c, b
    f += cuda.shfl_sync(-1, f, 9)
    if t < 32:
        for i13 in range(t // 32 % 3):
            for j in range(40):
                f, a = f * float32(0.5) + float32(x[j] & 7), a + j
            i16 = int64(lane // 12)
            while i16 < n:
                i16 = i16 * 2 + 2
                a += cuda.syncthreads_count(int32(a & 1))
                a = u + 1
    if u & 2 and b % 5 < 2:
        mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
    a += cuda.syncthreads_count(int32(a & 1))
    a ^= cuda.match_any_sync(-1, b % 3 << 40)
    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5


def k5(n, x, out):
    if FUTURES:
        while cuda.atomic.load(out, (0, 0, 0)) == -1 << 63:
            pass
    size, index, lane = cuda.blockDim, cuda.threadIdx, cuda.laneid
    t, threads = (index.z * size.y + index.y) * size.x + index.x, size.x * size.y * size.z
    mine, tile, own = out[cuda.blockIdx.x, t], cuda.shared.array(1024, int64), cuda.local.array(3, int64)
    a, b, c, u, f, g, p = x[t], t * 1, n * 1, n + cuda.blockIdx.x, float32(t), float32(n), n > 2
    own[:], tile[t] = 0, 0
    if u % 3 == 0:
        a += cuda.shfl_sync(0xFF, int32(u + 1), n % 3)
        a += cuda.ballot_sync(cuda.activemask(), bool(t < 32))
    else:
        cuda.syncwarp(-1)
    if p:
        cuda.syncthreads()
        if cuda.blockIdx.x == 1:
            if f > g:
                c = x[(a) % 1000] - index.y
                a = u + 1
                cuda.syncthreads()
            if b & 4 and b % 5 < 2:
                mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
            for i22 in range(a % 4):
                if u % 3 == 0 and b % 5 < 2:
                    continue
                c += cuda.syncthreads_count(int32(a & 1))
                mine[1] = mine[1] * 3 + (own[a % 3] ^ index.y >> 1)
    else:
        if t == 0:
            if u % 3 == 0:
                if cuda.blockIdx.x == 1 and c % 5 < 2:
                    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
                a, b = b, a
            if n > 3 and b % 5 < 2:
                mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
        else:
            if cuda.blockIdx.x == 1:
                if p and c % 5 < 2:
                    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
                cuda.syncwarp(0xFF)
            i40 = int64(a % 4)
            while i40 < n:
                i40 = i40 * 1 + 2
                if cuda.blockIdx.x == 1 and c % 5 < 2:
                    continue
        for i45 in range(2, 5, n % 2 + 1):
            mine[1] = mine[1] * 3 + (u + 1)
            i47 = int64(a % 4)
            while i47 < n:
                i47 = i47 * 1 + 2
                f += cuda.shfl_sync(cuda.activemask(), f, 9)
                if a % 3 == 0 and c % 5 < 2:
                    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
            if p and c % 5 < 2:
                continue
    c ^= cuda.match_any_sync(cuda.activemask(), b % 3 << 40)
    cuda.syncthreads()
    if cuda.blockIdx.x == 1:
        i58 = int64(n % 3)
        while i58 < n:
            i58 = i58 * 1 + 2
            for j in range(40):
                f, a = f * float32(0.5) + float32(x[j] & 7), a + j
        if t > n and c & 1 and b % 5 < 2:
            mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
    if t == 0 and b % 5 < 2:
        mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5; return
    p = bool(cuda.blockIdx.x == 1)
    mine[1] = mine[1] * 3 + (x[(index.y) % 1000] - c)
    c += cuda.syncthreads_count(int32(a & 1))
    mine[0] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5
