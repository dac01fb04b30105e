import torch
import triton
import triton.language as tl


@triton.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    start, columns = tl.program_id(0) * width, tl.arange(0, BLOCK)
    row = tl.load(x + start + columns, mask=columns < width, other=-float("inf"))
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + start + columns, weights / tl.sum(weights, axis=0), mask=columns < width)


def row_softmax(x):
    out, (rows, width) = torch.empty_like(x), x.shape
    softmax[(rows,)](x, out, width, BLOCK=triton.next_power_of_2(width), num_warps=8)
    return out
