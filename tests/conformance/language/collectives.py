from numba import cuda, float32, int32, uint8


def then(f, g):
    """Composes maps `x -> a * x + b`, which is associative but not commutative."""
    return f[0] * g[0], f[1] * g[0] + g[1]


def compose(group, present, out):
    size = cuda.blockDim
    t = (cuda.threadIdx.z * size.y + cuda.threadIdx.y) * size.x + cuda.threadIdx.x
    if not present[t]:
        return
    own = (2 * t + 3, t)
    out[t, 0, :] = group.reduce(own, then)
    out[t, 1, :] = group.inclusive_scan(own, then)
    out[t, 2, :], out[t, 3, :] = group.exclusive_scan(own, (5, 7), then)


def compose_in_warps(present, out):
    compose(cuda.warp, present, out)


def compose_in_block(present, out):
    compose(cuda.block, present, out)


def typed(x, whole, real, plane):
    t = cuda.threadIdx.x
    whole[t, 0] = cuda.block.sum(int32(2**31 - 1))
    whole[t, 1] = cuda.block.sum(uint8(200), dtype=uint8)
    whole[t, 2] = cuda.block.inclusive_scan(t % 2 == 0)
    real[t, 0] = cuda.block.min(x[t])
    real[t, 1] = cuda.warp.max(x[t])
    plane[t] = cuda.block.sum(complex(t, 1))


def repeated(out):
    t = cuda.threadIdx.x
    for iteration in range(len(out)):
        out[iteration, t] = cuda.block.sum(t * iteration, dtype=int32)


def third_of_sum(a, b):
    return (a + b) / 3


def promoted(out):
    out[cuda.threadIdx.x] = cuda.warp.reduce(float32(0.5), third_of_sum)


def relay(tickets, flags, values):
    """Each block waits for the value of the one before, and passes on one and a half times that."""
    turn = cuda.atomic.add(tickets, 0, 1)
    while cuda.atomic.load(flags, turn) == 0:
        pass
    cuda.threadfence()
    cuda.atomic.store(values, turn + 1, 1.5 * cuda.atomic.load(values, turn))
    cuda.threadfence()
    cuda.atomic.store(flags, turn + 1, -1)
