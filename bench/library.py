"""Checks and times the routines of chalco-kernels on GPU 0, beside CUB and PyTorch. README.md has the method."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from built import built, built_by_nvcc

Times = dict[str, float]

# For each job, the peers that it is set beside, and the most that its time should be over theirs.
JOBS: dict[str, dict[str, float | None]] = {
    "sum": {"PyTorch": 1.05, "CUB": None},
    "argmax": {"PyTorch": None, "CUB": None},
    "scan": {"CUB": 1.15, "PyTorch": None},
    "histogram": {"CUB": 1.15, "PyTorch": None},
    "histogram_u32": {"CUB": 1.15},
    "sort": {"CUB": 1.5, "CuPy": None},
    "sort_pairs": {"CUB": 1.05, "PyTorch": None},
    "transpose": {"PyTorch": None},
    "map": {"PyTorch": 1.05},
    "map_new": {"PyTorch": 1.05},
    "map_pair": {"PyTorch": 1.05},
    "map_row": {"PyTorch": 1.05},
    "map_column": {"PyTorch": 1.05},
    "map_transposed": {"PyTorch": None},
    "map_f16": {"PyTorch": 1.05},
    "sum_axis_0": {"PyTorch": 1.1},
    "sum_axis_1": {"PyTorch": 1.1},
    "reduce": {"PyTorch": None},
    "cast": {"PyTorch": None},
    "gather": {"PyTorch": None},
    "softmax": {"PyTorch": 0.75},
    "layer_norm": {"PyTorch": 0.9},
    "top_k": {"PyTorch": 0.33},
    "knn_10": {"PyTorch": 0.12},
    "knn_100": {"PyTorch": 0.12},
    "knn_one": {"PyTorch": None},
    "knn_768": {"PyTorch": None},
    "knn_clustered": {"PyTorch": None},
    "knn_f16": {},
    "knn_far": {},
    "knn_tied": {},
    "matmul_f32": {"cuBLAS": 1.3},
    "matmul_f16": {"cuBLAS": 1.05, "Triton": None},
    "matmul_bf16": {"cuBLAS": 1.05},
    "matmul_ragged": {"cuBLAS": 1.15},
    "matmul_odd": {"cuBLAS": 1.15},
    "matmul_skinny": {"cuBLAS": 1.15},
    "matmul_deep": {"cuBLAS": 1.15},
    "matmul_batched": {"cuBLAS": None},
    "matmul_i8": {"cuBLAS": None},
    "matmul_fp8": {"cuBLAS": None},
    "matmul_f64": {"cuBLAS": None},
    "matmul_tf32": {"cuBLAS": None},
    "matmul_w4": {"cuBLAS": None},
    "matmul_w8": {"cuBLAS": None},
    "attention_64": {"cuDNN": 1.1, "PyTorch": None},
    "attention_128": {"cuDNN": 1.1, "PyTorch": None},
    "attention_256": {"cuDNN": None, "PyTorch": None},
    "attention_all": {"cuDNN": None, "PyTorch": None},
    "decode": {"cuDNN": None, "PyTorch": None},
    "decode_one": {"cuDNN": None, "PyTorch": None},
    "softmax_f16": {"PyTorch": None},
    "layer_norm_f16": {"PyTorch": None},
    "rms_norm": {"PyTorch": None},
    "rotary": {"PyTorch": None},
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help=f"any of: {', '.join(JOBS)}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the times here")
    parser.add_argument("--no-torch", dest="torch", action="store_false", help="of the peers, time only CUB")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in JOBS]:
        parser.error(f"{unknown[0]} is none of: {', '.join(JOBS)}")
    return options


def times_from(program: Path, names: list[str]) -> Times:
    """A job that fails has no time, and the program says why."""
    on_gpu = os.environ | {"CHALCO_DEVICE": "cuda:0"}
    output = subprocess.run([program, *names], env=on_gpu, check=False, stdout=subprocess.PIPE, text=True).stdout
    return {name: float(time) for name, time in map(str.split, output.splitlines())}


def measure(names: list[str], *, torch: bool) -> dict[str, Times]:
    """Each contender's times, and none for a contender that is left out."""
    times = {"chalco": times_from(built("library"), names)}
    if with_cub := [name for name in names if "CUB" in JOBS[name]]:
        times["CUB"] = times_from(built_by_nvcc("library_cub"), with_cub)
    if torch:
        # Importing it takes seconds.
        from library_torch import PEERS

        for name in names:
            for peer, time in PEERS.get(name, dict)().items():
                times.setdefault(peer, {})[name] = time
    return times


def report(names: list[str], times: dict[str, Times]) -> bool:
    """Tells whether no time is missing. To miss a target is no failure."""
    print(f"{'job (us)':14} {'chalco':>9}  {'peer':8} {'':>9} {'ratio':>6} {'target':>6}")
    is_whole = True
    for name in names:
        ours = times["chalco"].get(name)
        peers = {peer: target for peer, target in JOBS[name].items() if peer in times}
        if ours is None or any(name not in times[peer] for peer in peers):
            print(f"{name:14} FAILED")
            is_whole = False
            continue
        if not peers:
            print(f"{name:14} {ours:9.1f}")
        for peer, target in peers.items():
            theirs = times[peer][name]
            verdict = "" if target is None else f" {target:6.2f} {'met' if ours <= target * theirs else 'MISSED'}"
            print(f"{name:14} {ours:9.1f}  {peer:8} {theirs:9.1f} {ours / theirs:6.2f}{verdict}")
    return is_whole


def main() -> int:
    options = parse_options()
    names = options.names or list(JOBS)
    times = measure(names, torch=options.torch)
    if options.json:
        options.json.write_text(json.dumps(times, indent=1))
    return 0 if report(names, times) else 1


if __name__ == "__main__":
    sys.exit(main())
