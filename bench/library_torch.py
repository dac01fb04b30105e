"""The peers of library_peers.py, one job at a time. Each gives microseconds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import torch
import transformer_torch
from library_peers import knn, once, triton_matmul
from peers import microseconds, rand

Times = dict[str, float]
# The matrices of a stack, if any, and the rows, depth and columns of each product.
Sizes = tuple[int, ...]
N = 1 << 27
SIDE = 4096
CUBE = SIDE, SIDE, SIDE
TABLE = ROWS, COLUMNS = 16384, 8192


def pytorch(routine: Callable[..., Any], *shapes: tuple[int, ...]) -> Callable[[], Times]:
    def time() -> Times:
        arrays = [rand(*shape) for shape in shapes]
        return {"PyTorch": microseconds(lambda: routine(*arrays))}

    return time


def sort() -> Times:
    keys = cupy.random.randint(0, 1 << 31, N, dtype=cupy.int32)
    return {"CuPy": microseconds(lambda: cupy.sort(keys))}


def map_f16() -> Times:
    x, out = rand(*TABLE).half(), rand(*TABLE).half()
    return {"PyTorch": microseconds(lambda: torch.add(x, 1, out=out))}


def cast() -> Times:
    x, out = rand(*TABLE), rand(*TABLE).half()
    return {"PyTorch": microseconds(lambda: out.copy_(x))}


def gather() -> Times:
    x, out, indices = rand(*TABLE), rand(*TABLE), torch.arange(ROWS - 1, -1, -1, device="cuda")
    return {"PyTorch": microseconds(lambda: torch.index_select(x, 0, indices, out=out))}


def search(k: int, count: int = 10_000, dimension: int = 128, clusters: int = 0) -> Times:
    queries, base = rand(count, dimension), rand(1_000_000, dimension)
    if clusters:
        centres = rand(clusters, dimension)
        queries, base = (0.1 * x + centres.repeat_interleave(len(x) // clusters, 0) for x in (queries, base))
    job = partial(knn, queries, base, k)
    return {"PyTorch": microseconds(job) if count == 1 else 1e3 * once(job)}


def factors(dtype: Any, sizes: Sizes, *, by_columns: bool) -> tuple[torch.Tensor, torch.Tensor]:
    *stack, m, k, n = sizes
    deviation = 20 if dtype == torch.int8 else 1
    shapes = (*stack, m, k), (*stack, n, k) if by_columns else (*stack, k, n)
    a, b = ((deviation * torch.randn(shape, device="cuda")).to(dtype) for shape in shapes)
    return a, b.mT if by_columns else b


def matmul(dtype: Any, sizes: Sizes = CUBE, *, by_columns: bool = False) -> Times:
    a, b = factors(dtype, sizes, by_columns=by_columns)
    c = a @ b
    times = {"cuBLAS": microseconds(lambda: torch.matmul(a, b, out=c))}
    if (dtype, sizes) == (torch.float16, CUBE):
        tiles = triton_matmul[lambda p: (SIDE * SIDE // p["BM"] // p["BN"],)]
        times["Triton"] = microseconds(lambda: tiles(a, b, c, SIDE))
    return times


def matmul_i8() -> Times:
    a, b = factors(torch.int8, CUBE, by_columns=True)
    return {"cuBLAS": microseconds(lambda: torch._int_mm(a, b))}


def matmul_fp8() -> Times:
    (a, b), one = factors(torch.float8_e4m3fn, CUBE, by_columns=True), torch.ones((), device="cuda")
    return {"cuBLAS": microseconds(lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.float32))}


def matmul_tf32() -> Times:
    torch.set_float32_matmul_precision("high")
    try:
        return matmul(torch.float32, by_columns=True)
    finally:
        torch.set_float32_matmul_precision("highest")


def skinny() -> Times:
    return matmul(torch.float16, (16, 8192, 28_672), by_columns=True)


PEERS: dict[str, Callable[[], Times]] = {
    "sum": pytorch(lambda x: x.sum(), (N,)),
    "argmax": pytorch(lambda x: x.argmax(), (N,)),
    "scan": pytorch(lambda x, y: torch.cumsum(x, 0, out=y), (N,), (N,)),
    "histogram": pytorch(lambda x: torch.histc(x, 256, 0, 1), (N,)),
    "sort": sort,
    "sort_pairs": pytorch(lambda x: x.sort(), (N,)),
    "transpose": pytorch(lambda x, y: y.copy_(x.T), (8192, 8192), (8192, 8192)),
    "map": pytorch(lambda x, out: torch.add(x, 0.5, out=out), TABLE, TABLE),
    "map_new": pytorch(lambda x: x + 0.5, TABLE),
    "map_pair": pytorch(lambda x, y, out: torch.add(x, y, out=out), TABLE, TABLE, TABLE),
    "map_row": pytorch(lambda x, y, out: torch.add(x, y, out=out), TABLE, (1, COLUMNS), TABLE),
    "map_column": pytorch(lambda x, y, out: torch.add(x, y, out=out), TABLE, (ROWS, 1), TABLE),
    "map_transposed": pytorch(lambda x, y, out: torch.add(x, y.T, out=out), TABLE, (COLUMNS, ROWS), TABLE),
    "map_f16": map_f16,
    "sum_axis_0": pytorch(lambda x: x.sum(0), TABLE),
    "sum_axis_1": pytorch(lambda x: x.sum(1), TABLE),
    "reduce": pytorch(lambda x: x.amax(), (N,)),
    "cast": cast,
    "gather": gather,
    "softmax": pytorch(lambda rows: rows.softmax(1), (16384, 4096)),
    "layer_norm": pytorch(lambda rows: torch.layer_norm(rows, [4096]), (16384, 4096)),
    "top_k": pytorch(lambda rows: rows.topk(100), (8192, 32768)),
    "knn_10": lambda: search(10),
    "knn_100": lambda: search(100),
    "knn_one": lambda: search(10, count=1),
    "knn_768": lambda: search(10, dimension=768),
    "knn_clustered": lambda: search(10, clusters=1000),
    "matmul_f32": lambda: matmul(torch.float32),
    "matmul_f16": lambda: matmul(torch.float16),
    "matmul_bf16": lambda: matmul(torch.bfloat16),
    "matmul_ragged": lambda: matmul(torch.bfloat16, (3000, 4112, 11_008)),
    "matmul_odd": lambda: matmul(torch.float16, (4095, 4097, 4099)),
    "matmul_skinny": skinny,
    "matmul_deep": lambda: matmul(torch.bfloat16, (256, 65_536, 256)),
    "matmul_batched": lambda: matmul(torch.float16, (64, 1024, 1024, 1024)),
    "matmul_i8": matmul_i8,
    "matmul_fp8": matmul_fp8,
    "matmul_f64": lambda: matmul(torch.float64),
    "matmul_tf32": matmul_tf32,
    # The weights are unpacked beforehand.
    "matmul_w4": skinny,
    "matmul_w8": skinny,
    **transformer_torch.PEERS,
}
