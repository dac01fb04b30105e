"""Triton kernels, with the host code that usually surrounds them."""

import torch
import triton
import triton.language as tl
from packaging import version

if version.parse(triton.__version__) >= version.parse("3.0"):
    FLOOR = tl.constexpr(0.0)
else:
    FLOOR = tl.constexpr(-1.0)


@triton.jit
def activate(x, KIND: tl.constexpr):
    if KIND == "relu":
        x = tl.maximum(x, FLOOR)
    return x


@triton.jit
def put(to, values, mask):
    tl.store(to, values.to(to.dtype.element_ty), mask=mask)


@triton.heuristics({"WHOLE": lambda args: args["n"] % args["BLOCK"] == 0})
@triton.jit
def lookup(table, rows, out, n, gain, KIND: tl.constexpr, BLOCK: tl.constexpr, WHOLE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    row = tl.load(rows + at) if WHOLE else tl.load(rows + at, mask=at < n)
    put(out + at, activate(gain * tl.load(table + row), KIND), at < n)


class Lookup(torch.autograd.Function):
    @staticmethod
    def forward(ctx, table, rows, gain=1.0):
        out = torch.empty_like(table)
        lookup[(1,)](table, rows, out, rows.numel(), gain, KIND="relu", BLOCK=128)
        return out


@triton.autotune([triton.Config({"BLOCK": 128}, num_warps=warps) for warps in (1, 2)], key=["width"])
@triton.jit
def row_sums(x, sums, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    values = tl.load(x + tl.program_id(0) * width + columns, mask=columns < width)
    tl.store(sums + tl.program_id(0), tl.sum(values))


def choose_blocks(args):
    args["source"].block_shape = [2, 4]


@triton.autotune([triton.Config({}, pre_hook=choose_blocks)], key=[])
@triton.jit
def corner(source, out, starts):
    at = 4 * tl.arange(0, 2)[:, None] + tl.arange(0, 4)
    tl.store(out + at, source.load([starts[0], starts[1]]))
