"""What kernels share whose blocks wait for each other."""

from numba import cuda, uint32


def take_ticket(tickets):
    """Numbers the blocks in the order in which they start, so that one may wait for any lower number."""
    ticket = cuda.shared.array(1, uint32)
    if cuda.threadIdx.x == 0:
        ticket[0] = cuda.atomic.add(tickets, 0, 1)
    cuda.syncthreads()
    return ticket[0]


def tile_of(array, tile, size):
    return array[tile * size :][:size]
