from numba import cuda, float32

TILE = 16


@cuda.jit(device=True)
def or_zero(matrix, row, column):
    if row < matrix.shape[0] and column < matrix.shape[1]:
        return matrix[row, column]
    return float32(0)


@cuda.jit
def tiled(a, b, c):
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[y, x] = or_zero(a, row, start + x)
        right[y, x] = or_zero(b, start + y, column)
        cuda.syncthreads()  # The tiles are full.
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()  # No thread still needs them.
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = total
