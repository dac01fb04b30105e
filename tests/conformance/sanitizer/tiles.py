"""Misused copies, vectors and collectives, in a block of 64. `mended` cures each, and its lines say `bug`."""

from numba import cuda, float16, int32, uint32


def copy_read_before_its_wait(mended, out, flags):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cuda.pipeline.copy(tile, flags, t, 64)  # bug
    cuda.pipeline.commit()
    if mended:
        cuda.pipeline.wait()
    cuda.syncthreads()
    out[t] = tile[t] + 1  # bug


def waits_for_the_wrong_group(mended, out, flags):
    stages, t = cuda.shared.array((2, 64, 4), int32), cuda.threadIdx.x
    for stage in range(2):
        cuda.pipeline.copy(stages[stage, t], flags)  # bug
        cuda.pipeline.commit()
    cuda.pipeline.wait(1)
    out[t] = stages[0 if mended else 1, t, 3] + 1  # bug


def copy_without_a_barrier(mended, out, flags):
    tile, t = cuda.shared.array((64, 4), int32), cuda.threadIdx.x
    cuda.pipeline.copy(tile[t], flags)  # bug
    cuda.pipeline.commit()
    cuda.pipeline.wait()
    if mended:
        cuda.syncthreads()
    out[t] = tile[0, 2] + 1  # bug


def source_changed_during_a_copy(mended, out, flags):
    tile, t = cuda.shared.array((64, 1), int32), cuda.threadIdx.x
    cuda.pipeline.copy(tile[t], out[t:])  # bug
    cuda.pipeline.commit()
    if mended:
        cuda.pipeline.wait()
    out[t] = t  # bug
    cuda.pipeline.wait()


def vectors_overlap(mended, out, flags):
    t = cuda.threadIdx.x
    if t < 16:
        cuda.vector.store(out[(4 if mended else 3) * t :], (t, t, t, t))  # bug


def factor_loaded_too_early(mended, out, flags):
    tile, t = cuda.shared.array((16, 16), float16), cuda.threadIdx.x
    tile[t // 4, t % 4 * 4 : t % 4 * 4 + 4] = t % 7  # bug
    if mended:
        cuda.syncthreads()
    factor = cuda.mma.load_a(tile)  # bug
    out[t] = cuda.mma.multiply(factor, factor, cuda.mma.zeros())[5]


def product_without_a_lane(mended, out, flags):
    t = cuda.threadIdx.x
    if t >= (32 if mended else 31):
        return
    one = uint32(0x3C003C00)
    ones = one, one, one, one
    out[t] = cuda.mma.multiply(ones, ones, cuda.mma.zeros())[0]  # bug


def block_sum_in_a_branch(mended, out, flags):
    total = t = cuda.threadIdx.x
    if t < 32 or mended:
        total = cuda.block.sum(t)  # bug
    out[t] = total  # bug
