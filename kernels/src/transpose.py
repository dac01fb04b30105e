"""Turns square tiles in shared memory, so that both reads and writes run along rows."""

from numba import cuda

SIDE = 64
ROWS = 4


@cuda.jit(launch_bounds=SIDE * ROWS)
def transpose_tiles(x, out):
    # The spare column spreads each column over the banks.
    tile = cuda.shared.array((SIDE, SIDE + 1), x.dtype)
    height, width = x.shape
    across, down = divmod(cuda.blockIdx.x, (height + SIDE - 1) // SIDE)
    top, left, t = down * SIDE, across * SIDE, cuda.threadIdx.x

    for k in range(SIDE // ROWS):
        row = k * ROWS + cuda.threadIdx.y
        if top + row < height and left + t < width:
            tile[row, t] = x[top + row, left + t]
    cuda.syncthreads()
    for k in range(SIDE // ROWS):
        column = k * ROWS + cuda.threadIdx.y
        if left + column < width and top + t < height:
            out[left + column, top + t] = tile[t, column]
