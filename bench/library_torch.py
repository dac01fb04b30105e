"""The peers of library_peers.py, one job at a time. Each gives microseconds."""

from collections.abc import Callable
from typing import Any

import cupy
import torch
from library_peers import knn, once, triton_matmul
from peers import microseconds, rand

Times = dict[str, float]
N = 1 << 27
SIDE = 4096


def pytorch(routine: Callable[..., Any], *shapes: tuple[int, ...]) -> Callable[[], Times]:
    def time() -> Times:
        arrays = [rand(*shape) for shape in shapes]
        return {"PyTorch": microseconds(lambda: routine(*arrays))}

    return time


def sort() -> Times:
    keys = cupy.random.randint(0, 1 << 31, N, dtype=cupy.int32)
    return {"CuPy": microseconds(lambda: cupy.sort(keys))}


def search(k: int) -> Times:
    queries, base = rand(10_000, 128), rand(1_000_000, 128)
    return {"PyTorch": 1e3 * once(lambda: knn(queries, base, k))}


def matmul(dtype: Any) -> Times:
    a, b, c = (torch.randn(SIDE, SIDE, device="cuda").to(dtype) for _ in range(3))
    times = {"cuBLAS": microseconds(lambda: torch.mm(a, b, out=c))}
    if dtype == torch.float16:
        tiles = triton_matmul[lambda p: (SIDE * SIDE // p["BM"] // p["BN"],)]
        times["Triton"] = microseconds(lambda: tiles(a, b, c, SIDE))
    return times


PEERS: dict[str, Callable[[], Times]] = {
    "sum": pytorch(lambda x: x.sum(), (N,)),
    "argmax": pytorch(lambda x: x.argmax(), (N,)),
    "scan": pytorch(lambda x, y: torch.cumsum(x, 0, out=y), (N,), (N,)),
    "histogram": pytorch(lambda x: torch.histc(x, 256, 0, 1), (N,)),
    "sort": sort,
    "sort_pairs": pytorch(lambda x: x.sort(), (N,)),
    "transpose": pytorch(lambda x, y: y.copy_(x.T), (8192, 8192), (8192, 8192)),
    "softmax": pytorch(lambda rows: rows.softmax(1), (16384, 4096)),
    "layer_norm": pytorch(lambda rows: torch.layer_norm(rows, [4096]), (16384, 4096)),
    "top_k": pytorch(lambda rows: rows.topk(100), (8192, 32768)),
    "knn_10": lambda: search(10),
    "knn_100": lambda: search(100),
    "matmul_f32": lambda: matmul(torch.float32),
    "matmul_f16": lambda: matmul(torch.float16),
}
