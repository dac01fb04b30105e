from numba import cuda, int64


def impl(self, this):
    return self * this


@cuda.jit
def größe(fn, struct):
    threadIdx, static = cuda.threadIdx.x, cuda.shared.array(2, int64)
    static[threadIdx] = 変数 = struct[threadIdx]
    cuda.syncthreads()
    let = 0
    for double in range(fn):
        let += impl(static[1 - threadIdx], 1)
    struct[threadIdx] = let + 変数
