"""Times five kernels with their gradients, beside PyTorch's autograd. README.md has the method."""

import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import torch
from built import built
from torch import Tensor

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def size(full: int) -> int:
    """The CPU only tries the jobs out, at small sizes."""
    return full if DEVICE == "cuda" else full // 64


def numbers(first: int, shape: tuple[int, ...]) -> Tensor:
    """As gradients/main.rs makes them."""
    at = first + torch.arange(math.prod(shape), device=DEVICE)
    return ((at * at % 65521 * at % 65521 + at // 65521 * 7919) % 65521 / 65536).float().reshape(shape)


def stencil(u: Tensor) -> Tensor:
    here = u[1:-1, 1:-1]
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return torch.nn.functional.pad(here + 0.2 * (around - 4 * here) + 0.1 * here * (1 - here), (1, 1, 1, 1))


def nbody(positions: Tensor) -> Tensor:
    gaps = positions[None] - positions[:, None]
    return (((gaps * gaps).sum(2, keepdim=True) + 0.01) ** -1.5 * gaps).sum(1)


def particles_to_grid(particles: Tensor) -> Tensor:
    side = size(1024)
    places = particles[:, :2] * (side - 3)
    cells = places.long()
    t = places - cells
    weights = torch.stack([0.5 * (1 - t) ** 2, 0.75 - (t - 0.5) ** 2, 0.5 * t**2], 2)
    shares = particles[:, 2, None, None] * weights[:, 1, :, None] * weights[:, 0, None, :]
    near = cells[:, :, None] + torch.arange(3, device=DEVICE)
    targets = near[:, 1, :, None] * side + near[:, 0, None, :]
    return torch.zeros(side * side, device=DEVICE).index_add(0, targets.flatten(), shares.flatten()).reshape(side, side)


def pendulum(angle: Tensor) -> Tensor:
    speed = torch.zeros_like(angle)
    for _ in range(500):
        speed = speed - 0.01 * (torch.sin(angle) + 0.1 * speed)
        angle = angle + 0.01 * speed
    return angle


def row_norm(x: Tensor) -> Tensor:
    return torch.nn.functional.rms_norm(x, x.shape[1:], eps=1e-6)


JOBS: dict[str, tuple[Callable[[Tensor], Tensor], tuple[int, ...]]] = {
    "stencil": (stencil, (size(8192), size(8192))),
    "nbody": (nbody, (size(16384), 3)),
    "particles_to_grid": (particles_to_grid, (size(1 << 22), 3)),
    "pendulum": (pendulum, (size(1 << 20),)),
    "row_norm": (row_norm, (size(16384), size(4096))),
}


def autograd(function: Callable[[Tensor], Tensor], shape: tuple[int, ...]) -> tuple[float, float]:
    """The microseconds of the function with its gradient, and that gradient's checksum."""
    x = numbers(0, shape).requires_grad_()
    seed = numbers(1000, function(x).shape)
    times = []
    for _ in range(8):
        start = time.perf_counter()
        for _ in range(3):
            (gradient,) = torch.autograd.grad(function(x), x, seed)
        gradient.flatten()[0].item()
        times.append((time.perf_counter() - start) * 1e6 / 3)
    return statistics.median(times[1:]), gradient.double().abs().sum().item()


def main() -> int:
    device = os.environ | {"CHALCO_DEVICE": "cuda:0" if DEVICE == "cuda" else "cpu"}
    output = subprocess.run([built("gradients")], env=device, check=True, stdout=subprocess.PIPE, text=True).stdout
    ours = {name: [float(it) for it in rest] for name, *rest in map(str.split, output.splitlines())}
    print(f"{'job (us)':18} {'forward':>9} {'with grad':>10} {'ratio':>6} {'PyTorch':>10} {'ratio':>6}")
    ratios, is_right = [], True
    for name, job in JOBS.items():
        (forward, both, checksum), (theirs, expected) = ours[name], autograd(*job)
        agrees = math.isclose(checksum, expected, rel_tol=1e-4)
        verdict = "" if agrees else f"  WRONG: {checksum} is not {expected}"
        times = f"{forward:9.1f} {both:10.1f} {both / forward:6.2f} {theirs:10.1f} {both / theirs:6.2f}"
        print(f"{name:18} {times}{verdict}")
        ratios.append(both / forward)
        is_right &= agrees
    print(f"geometric mean over the forward time: {statistics.geometric_mean(ratios):.2f} (target 4)")
    print(f"memory of 1,000 steps: {ours['states'][0]} states (target 100)")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
