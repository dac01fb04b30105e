import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK": size}, num_warps=size // 128) for size in (256, 1024)], key=["n"])
@triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})
@triton.jit
def scale(x, bias, factor, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = None if EVEN else at < n
    value = tl.load(x + at, mask=inside) * factor
    if bias is not None:
        value += tl.load(bias + at, mask=inside)
    tl.store(x + at, value, mask=inside)
