"""Arrays of records."""

import numpy as np
from numba import cuda

from support import case, put

PARTICLE = np.dtype(
    [("mass", np.float64), ("position", np.float32, (3,)), ("id", np.int16), ("level", np.uint8), ("age", np.int8)],
    align=True,
)
PARTICLES = np.array([(1.5 * k, (k, 0.1, -k), 300 - k, 250 + k, -k) for k in range(4)], PARTICLE)


@cuda.jit(device=True)
def push(particle, distance):
    for axis in range(len(particle.position)):
        particle.position[axis] += distance
    particle.level += 4


@case(PARTICLES, out=np.float64)
@cuda.jit
def fields(particles, out):
    i = cuda.grid(1)
    particle = particles[i]
    push(particle, particle.mass)
    particles[i].id = particles[i]["id"] * particle.age
    particle["mass"] /= 7
    put(out[i], (particle.mass, particle.position[-1], particles["age"][i], particles.level[i], particles[i].id))


@case(PARTICLES, np.zeros(4, PARTICLE), np.zeros(1, PARTICLE))
@cuda.jit
def copies_and_atomics(particles, mirrored, total):
    i = cuda.grid(1)
    shared = cuda.shared.array(4, PARTICLE)
    shared[i] = particles[i]
    cuda.syncthreads()
    mirrored[i] = shared[-1 - i]
    cuda.atomic.add(total["mass"], 0, particles[i].mass)
    cuda.atomic.max(total[0].position, 0, particles[i].position[0])
