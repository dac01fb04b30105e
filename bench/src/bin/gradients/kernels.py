import math

import numpy as np
from numba import cuda


def stencil(u, out):
    x, y = cuda.grid(2)
    if 0 < y < u.shape[0] - 1 and 0 < x < u.shape[1] - 1:
        here = u[y, x]
        around = u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1]
        out[y, x] = here + 0.2 * (around - 4 * here) + 0.1 * here * (1 - here)


def nbody(positions, pulls):
    i = cuda.grid(1)
    own, total = positions[i], np.zeros(3, np.float32)
    for j in range(len(positions)):
        gap = positions[j] - own
        inverse = 1 / math.sqrt(gap @ gap + 0.01)
        total += inverse * inverse * inverse * gap
    pulls[i] = total


def particles_to_grid(particles, grid):
    x, y, mass = particles[cuda.grid(1)]
    x, y = x * (grid.shape[1] - 3), y * (grid.shape[0] - 3)
    column, row = int(x), int(y)

    def weights(t):
        return 0.5 * (1 - t) ** 2, 0.75 - (t - 0.5) ** 2, 0.5 * t**2

    for down, first in enumerate(weights(y - row)):
        for across, second in enumerate(weights(x - column)):
            cuda.atomic.add(grid, (row + down, column + across), mass * first * second)


def pendulum(steps, start, end):
    i = cuda.grid(1)
    angle, speed = start[i], np.float32(0)
    for _ in range(steps):
        speed -= 0.01 * (math.sin(angle) + 0.1 * speed)
        angle += 0.01 * speed
    end[i] = angle


def row_norm(x, out):
    row, total = cuda.blockIdx.x, np.float32(0)
    for column in range(cuda.threadIdx.x, x.shape[1], cuda.blockDim.x):
        total += x[row, column] ** 2
    scale = 1 / math.sqrt(cuda.block.sum(total) / x.shape[1] + 1e-6)
    for column in range(cuda.threadIdx.x, x.shape[1], cuda.blockDim.x):
        out[row, column] = x[row, column] * scale
