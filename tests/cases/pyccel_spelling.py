"""Kernels in Pyccel's spelling. Each is checked against the recording of its namesake in another module."""

import numpy as np
from pyccel import cuda
from pyccel.decorators import device, kernel


@device
def digits(x: int, y: int, z: int) -> int:
    return x + 10 * y + 100 * z


@kernel
def launch_indices(out: "int[:,:,:,:]"):
    x, y, z = cuda.grid(2)
    threads = cuda.blockDim(0), cuda.blockDim(1), cuda.blockDim(2)
    blocks = cuda.gridDim(0), cuda.gridDim(1), cuda.gridDim(2)
    out[x, y, z, 0] = digits(cuda.threadIdx(0), cuda.threadIdx(1), cuda.threadIdx(2))
    out[x, y, z, 1] = digits(cuda.blockIdx(0), cuda.blockIdx(1), cuda.blockIdx(2))
    out[x, y, z, 2] = digits(*threads)
    out[x, y, z, 3] = digits(*blocks)
    out[x, y, z, 4] = digits(threads[0] * blocks[0], threads[1] * blocks[1], threads[2] * blocks[2])
    out[x, y, z, 5] = cuda.grid(0)
    out[x, y, z, 6], out[x, y, z, 7] = cuda.grid(1)
    out[x, y, z, 8] = cuda.threadIdx(0) + threads[0] * (cuda.threadIdx(1) + threads[1] * cuda.threadIdx(2)) + 32


@kernel
def helpers_take_the_promotion(a: "np.float32[:]", out: "float[:,:]"):
    i = cuda.grid(0)
    out[i, 0] = a[i] / 3.0
    out[i, 1] = np.float64(a[i]) / 3.0
    out[i, 2] = int(a[i]) / 3.0 * a[i]
