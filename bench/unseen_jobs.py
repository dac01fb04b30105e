"""Sizes, launch shapes and inputs for unseen.py. The last argument is the output; the twin gives its right value."""

import math
from typing import Any

import numpy as np
import torch
from everyday_jobs import B, D, I, i32, ints, line, plane, rand, zeros

L, f64 = torch.int64, np.float64
Setup = tuple[Any, ...]  # The grid, the block and the arguments.


def backproject(side: int, angles: int, detectors: int) -> Setup:
    theta = torch.arange(angles, device="cuda", dtype=torch.float32) * (math.pi / angles)
    return *plane(side, side, (16, 16)), [rand(angles, detectors), theta.cos(), theta.sin(), zeros(side, side)]


def lattice_boltzmann(ny: int, nx: int) -> Setup:
    weights = torch.tensor([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4, device="cuda", dtype=D)
    src = (0.9 + 0.2 * rand(9, ny, nx, dtype=D)) * weights.reshape(9, 1, 1)
    return *plane(ny, nx), [f64(1.7), (rand(ny, nx) < 0.02).to(B), src, zeros(9, ny, nx, dtype=D)]


def american_put(n: int, steps: int) -> Setup:
    spot, strike, years = 80 + 40 * rand(n, dtype=D), 80 + 40 * rand(n, dtype=D), 0.25 + 2 * rand(n, dtype=D)
    return (n,), (128,), [f64(0.03), f64(0.25), i32(steps), spot, strike, years, zeros(n, dtype=D)]


def count_triangles(n: int, draws: int, reach: int) -> Setup:
    """Each edge leads to one of the next `reach` vertices, so that triangles are common."""
    u = ints(n, draws, dtype=L)
    v = u + 1 + ints(reach, draws, dtype=L)
    edges = torch.unique((u * n + v)[v < n], sorted=True)
    starts = torch.searchsorted(edges, torch.arange(n + 1, device="cuda", dtype=L) * n)
    return *line(len(edges)), [starts.to(I), (edges // n).to(I), (edges % n).to(I), zeros(n, dtype=I)]


def count_kmers(n: int, length: int, k: int) -> Setup:
    letters = torch.tensor(list(b"ACGT" * 50 + b"N"), device="cuda", dtype=B)
    return *line(n), [i32(k), letters[ints(len(letters), n, length, dtype=L)], zeros(4**k, dtype=I)]


def score_pairs(n: int, users: int, items: int, width: int) -> Setup:
    tables = [rand(users, width) - 0.5, rand(items, width) - 0.5, rand(items) - 0.5]
    return *line(32 * n), [ints(users, n), ints(items, n), *tables, zeros(n)]


def nearest_station(n: int, stations: int, blocks: int) -> Setup:
    return (blocks,), (256,), [rand(n, 2, dtype=D), rand(stations, 2, dtype=D), zeros(n, dtype=D)]


def fir_filter(channels: int, n: int, taps: int) -> Setup:
    return *plane(channels, n, (256, 1)), [rand(taps) - 0.5, rand(channels, n) - 0.5, zeros(channels, n)]


def rolling_zscore(n: int, columns: int, window: int) -> Setup:
    return *plane(n, columns), [i32(window), rand(n, columns), zeros(n, columns)]


def bloom_contains(n: int, size: int, hashes: int) -> Setup:
    """Three quarters of the filter's bits are set."""
    bits = (ints(256, size) | ints(256, size)).to(B)
    return *line(n), [i32(hashes), bits, ints(1 << 62, n, dtype=L), zeros(n, dtype=B)]


JOBS = {
    "backproject": lambda: backproject(1024, 720, 1500),
    "lattice_boltzmann": lambda: lattice_boltzmann(2000, 4000),
    "american_put": lambda: american_put(5000, 500),
    "count_triangles": lambda: count_triangles(500000, 10**7, 200),
    "count_kmers": lambda: count_kmers(500000, 150, 11),
    "score_pairs": lambda: score_pairs(2 * 10**6, 10**6, 200000, 128),
    "nearest_station": lambda: nearest_station(500000, 200, 1024),
    "fir_filter": lambda: fir_filter(32, 10**6, 101),
    "rolling_zscore": lambda: rolling_zscore(10000, 5000, 20),
    "bloom_contains": lambda: bloom_contains(3 * 10**7, 12 * 10**6, 7),
}
