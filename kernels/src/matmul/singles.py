"""c = a @ b in true float32, or a @ b.T if TRANSPOSED. Each block makes one tile of c, which is HEIGHT rows high.

Tiles of the factors stream through shared memory, ahead of the sums. They are filled with zeros
past the factors' edges, so only the last stores need care.
"""

from numba import cuda, float32

# As `Tile::Square` in plan.rs.
HEIGHT = 128

# Blocks go down bands of so many tiles, so that those which run together share rows and columns.
BAND = 8


def corner(c, width):
    """The first row and column of this block's tile."""
    down, across = (c.shape[0] + HEIGHT - 1) // HEIGHT, (c.shape[1] + width - 1) // width
    band, at = divmod(cuda.blockIdx.x, max(BAND * across, 1))
    column, row = divmod(at, max(min(BAND, down - band * BAND), 1))
    return (band * BAND + row) * HEIGHT, column * width


@cuda.jit(launch_bounds=(256, 2))
def multiply_singles(a, b, c):
    """Each thread sums 2 x 2 patches of 4 x 4 elements, which it loads and stores as vectors."""
    threads, width, depth = 256, 128, 16
    # The padding spreads the columns that are copied over the banks.
    lefts = cuda.shared.array((2, depth, HEIGHT + 4), float32)[:, :, :HEIGHT]
    rights = cuda.shared.array((2, depth, width + 4), float32)[:, :, :width]
    sums = cuda.local.array((8, 8), float32)
    sums[:] = 0

    t, (row, column) = cuda.threadIdx.x, corner(c, width)
    warp, lane = divmod(t, 32)
    top, left = warp // 4 * 64 + lane // 4 * 4, warp % 4 * 32 + lane % 4 * 4

    def fetch(step):
        k = step * depth
        cuda.pipeline.copy(lefts[step % 2].T, a[row:, k:], t, threads)
        if TRANSPOSED:
            cuda.pipeline.copy(rights[step % 2].T, b[column:, k:], t, threads)
        else:
            cuda.pipeline.copy(rights[step % 2], b[k:, column:], t, threads)
        cuda.pipeline.commit()

    def patches(line, gap):
        return cuda.vector.load(line, 4) + cuda.vector.load(line[gap:], 4)

    fetch(0)
    for step in range((a.shape[1] + depth - 1) // depth):
        cuda.pipeline.wait()
        cuda.syncthreads()
        fetch(step + 1)
        for k in range(depth):
            xs = patches(lefts[step % 2, k, top:], 32)
            ys = patches(rights[step % 2, k, left:], 16)
            for i, x in enumerate(xs):
                for j, y in enumerate(ys):
                    sums[i, j] += x * y

    for i in range(8):
        r = row + top + i // 4 * 32 + i % 4
        if r < len(c):
            cuda.vector.store(c[r, column + left :], sums[i, :4])
            cuda.vector.store(c[r, column + left + 16 :], sums[i, 4:])
