"""Times tiles.py on GPU 0 under chalco and Triton. README.md has the method."""

import argparse
import json
import os
import statistics
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tile_peers
import tiles
import torch
from bridge import Chalco
from built import built
from tile_peers import Config, Job

Row = dict[str, float]
WITH_A_DOT = ("product", "attention")


@dataclass
class Launch:
    """One configuration of a job, as src/tiles.rs knows it."""

    name: str
    args: list[Any]
    grid: tuple[int, ...]
    block: tuple[int, ...] = ()


def for_chalco(job: Job, config: Config) -> Launch:
    consts = ",".join(f"{name}={value}" for name, value in config.items() if name.isupper())
    options = ",".join(f"{name}={value}" for name, value in config.items() if name.islower())
    scalars: dict[type, Any] = {int: np.int32, float: np.float32}
    args = [arg.view(-1) if torch.is_tensor(arg) else scalars[type(arg)](arg) for arg in job.args]
    return Launch(f"{job.name}:consts({consts}),{options}", args, job.grid(config))


def time_triton(job: Job, config: Config) -> tuple[float, float]:
    """The microseconds of a launch, and the seconds of the first."""
    launch = partial(getattr(tiles, job.kernel)[job.grid(config)], *job.args, **config)
    torch.cuda.synchronize()
    start = time.perf_counter()
    launch()
    torch.cuda.synchronize()
    first = time.perf_counter() - start
    return tile_peers.checked_time(job, launch), first


def time_chalco(chalco: Chalco, job: Job, config: Config) -> tuple[float, float]:
    batch = chalco.batch(for_chalco(job, config))
    first = batch(0)
    # Its events are on another stream, so this only checks the result.
    tile_peers.checked_time(job, partial(batch, 0))
    return statistics.median(batch(10) for _ in range(7)) * 1e5, first


def print_summary(times: dict[str, Row], firsts: list[float]) -> None:
    for title, has_dot in ("without a dot", False), ("with a dot", True):
        rows = (row for name, row in times.items() if name.startswith(WITH_A_DOT) == has_dot)
        if ratios := [row["chalco"] / row["triton"] for row in rows]:
            print(f"{title}: geometric mean {statistics.geometric_mean(ratios):.3f}, at worst {max(ratios):.3f}")
    mean = statistics.geometric_mean(firsts)
    print(f"first launches: {firsts[0]:.3f} for the very first, geometric mean {mean:.3f}, at worst {max(firsts):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the times here")
    options = parser.parse_args()
    torch.manual_seed(0)
    chalco, firsts = Chalco(built("libchalco_bench.so")), []
    times: dict[str, Row] = {}
    print(torch.cuda.get_device_name())
    print(f"{'job':16} {'chalco':>9} {'Triton':>9} {'ratio':>6} {'first launch (ms)':>20}")
    for job in tile_peers.jobs():
        theirs, their_first = min(time_triton(job, config) for config in job.configs)
        ours, our_first = min(time_chalco(chalco, job, config) for config in job.configs)
        row = times[job.name] = {"triton": theirs, "chalco": ours}
        if job.library:
            row["library"] = tile_peers.microseconds(job.library)
        firsts.append(our_first / their_first)
        cold = f"{1e3 * our_first:10.0f}{1e3 * their_first:10.0f}"
        print(f"{job.name:16} {ours:9.1f} {theirs:9.1f} {ours / theirs:6.3f} {cold}", flush=True)
    print_summary(times, firsts)
    if options.json:
        options.json.write_text(json.dumps({"device": torch.cuda.get_device_name(), "us": times}, indent=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(TRITON_CACHE_DIR=empty, CUDA_CACHE_PATH=empty)
        main()
