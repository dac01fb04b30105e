"""The sizes, launch shapes, inputs and expected results for varied.py and varied.cu."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import torch
from peers import Job, rand, zeros
from varied import CLUSTERS, FEATURES, GAP, MATCH, MISMATCH, QUERY, RADIUS, SCAN_THREADS, TAPS, TILE_HEIGHT, TILE_WIDTH


def integers(end: int, *shape: int, dtype: torch.dtype = torch.int32) -> torch.Tensor:
    return torch.randint(end, shape, device="cuda", dtype=dtype)


def shifted(image: torch.Tensor, down: int, across: int) -> torch.Tensor:
    """Each pixel's neighbour at this offset. The border pixels repeat outwards."""
    for axis, offset in enumerate((down, across)):
        extent = image.shape[axis]
        image = image.index_select(axis, (torch.arange(extent, device="cuda") + offset).clamp(0, extent - 1))
    return image


def convolve(side: int) -> Job:
    image, weights = rand(side, side), rand(TAPS, TAPS) - 0.5
    taps = itertools.product(range(TAPS), repeat=2)
    want = sum(weights[i, j] * shifted(image, i - RADIUS, j - RADIUS).double() for i, j in taps)
    grid = (side // TILE_WIDTH, side // TILE_HEIGHT)
    return Job("convolve", grid, (TILE_WIDTH, TILE_HEIGHT), [image, weights, zeros(side, side)], want)


def heat(depth: int, side: int) -> Job:
    src, want = rand(depth, side, side), zeros(depth, side, side)
    around = sum(src.roll(step, axis) for step in (-1, 1) for axis in range(3))
    want[1:-1, 1:-1, 1:-1] = (src + 0.1 * (around - 6 * src))[1:-1, 1:-1, 1:-1]
    return Job("heat", (side // 32, side // 8), (32, 8), [np.float32(0.1), src, torch.zeros_like(src)], want)


def scan(rows: int, width: int) -> Job:
    x = integers(1000, rows, width)
    return Job("scan", (rows,), (SCAN_THREADS,), [x, torch.zeros_like(x)], x.cumsum(1), tolerance=0)


def uniforms(state: torch.Tensor) -> Iterator[torch.Tensor]:
    while True:
        state = (state * 747796405 + 2891336453) & 0xFFFFFFFF
        word = (((state >> ((state >> 28) + 4)) ^ state) * 277803737) & 0xFFFFFFFF
        yield ((((word >> 22) ^ word) >> 8) + 1).double() / 2**24


def monte_carlo(paths: int) -> Job:
    spot, strike, drift, spread, pairs = 100, 95, 0.0002, 0.03, 32
    seeds = integers(2**31 - 1, paths)
    draws, growth, total = uniforms(seeds.long()), zeros(paths).double(), zeros(paths).double()
    for _ in range(pairs):
        radius, angle = spread * (-2 * next(draws).log()).sqrt(), 2 * math.pi * next(draws)
        for wave in (angle.cos(), angle.sin()):
            growth += drift + radius * wave
            total += spot * growth.exp()
    args = [*map(np.float32, (spot, strike, drift, spread)), np.int32(pairs), seeds, zeros(paths)]
    return Job("monte_carlo", (paths // 256,), (256,), args, (total / (2 * pairs) - strike).clamp(min=0))


def kmeans(count: int) -> Job:
    # Small whole numbers make every distance exact, so that rounding can't change a label.
    points, centres = integers(256, FEATURES, count).float(), integers(256, CLUSTERS, FEATURES).float()
    want = torch.stack([(points - centre[:, None]).square().sum(0) for centre in centres]).argmin(0)
    args = [points, centres, zeros(count, dtype=torch.int32)]
    return Job("kmeans", (count // 256,), (256,), args, want, tolerance=0)


def lennard_jones(side: int) -> Job:
    """A shaken cubic lattice. Each atom lists the 80 nearest sites, of which about 60 are in range."""
    spacing, cutoff, count = 1.05, 2.5, side**3
    box, line = side * spacing, torch.arange(side, device="cuda")
    atoms = spacing * (torch.cartesian_prod(line, line, line) + 0.2 * rand(count, 3).double())
    sites = torch.arange(count, device="cuda", dtype=torch.int32).view(side, side, side)
    steps = [step for step in itertools.product(range(-2, 3), repeat=3) if 0 < sum(n * n for n in step) <= 6]
    neighbours = torch.stack([sites.roll(step, (0, 1, 2)).flatten() for step in steps])
    want = torch.zeros_like(atoms)
    for others in neighbours:
        offset = atoms - atoms[others]
        offset -= box * (offset / box).round()
        r2 = offset.square().sum(1, keepdim=True)
        want += (r2 < cutoff**2) * (48 * r2**-7 - 24 * r2**-4) * offset
    args = [np.float64(box), np.float64(cutoff), atoms, neighbours, torch.zeros_like(atoms)]
    return Job("lennard_jones", (count // 256,), (256,), args, want, tolerance=1e-10)


def smith_waterman(pairs: int, length: int) -> Job:
    queries, targets = integers(4, pairs, QUERY, dtype=torch.uint8), integers(4, pairs, length, dtype=torch.uint8)
    row, want = zeros(pairs, length + 1, dtype=torch.int64), zeros(pairs, dtype=torch.int64)
    # With this added, the best run of gaps along a row is a running maximum.
    ramp = GAP * torch.arange(length, device="cuda")
    for letters in queries.T:
        paired = row[:, :-1] + torch.where(letters[:, None] == targets, MATCH, MISMATCH)
        row[:, 1:] = (paired.maximum(row[:, 1:] - GAP).clamp(min=0) + ramp).cummax(1).values - ramp
        want = want.maximum(row.amax(1))
    args = [queries, targets, zeros(pairs, dtype=torch.int32)]
    return Job("smith_waterman", (pairs,), (QUERY,), args, want, tolerance=0)


def sharpen(height: int, width: int) -> Job:
    amount, image = 24, integers(256, height, width, 3, dtype=torch.uint8)
    offsets = itertools.product((-1, 0, 1), repeat=2)
    blurred = sum((2 - abs(i)) * (2 - abs(j)) * shifted(image, i, j).int() for i, j in offsets)
    want = (image + ((amount * (16 * image.int() - blurred) + 128) >> 8)).clamp(0, 255)
    args = [np.int32(amount), image, torch.zeros_like(image)]
    return Job("sharpen", (width // 32, height // 8), (32, 8), args, want, tolerance=0)


def jobs() -> Iterator[Job]:
    yield convolve(side=8192)
    yield heat(depth=128, side=1024)
    yield scan(rows=16384, width=8192)
    yield monte_carlo(paths=1 << 22)
    yield kmeans(count=1 << 23)
    yield lennard_jones(side=128)
    yield smith_waterman(pairs=8192, length=512)
    yield sharpen(height=8192, width=8192)
