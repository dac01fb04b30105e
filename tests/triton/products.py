import triton
import triton.language as tl


@triton.jit
def product(a, b, c, m, n, k, a_stride, b_stride, SHAPE: tl.constexpr, WRAPS: tl.constexpr, TRANSPOSED: tl.constexpr):
    """The last tiles either wrap round to the first rows and columns, or are masked."""
    BM, BN, BK = SHAPE
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    down, across = rows[:, None], columns[None, :]
    has_row, has_column = down < m, across < n
    inside = has_row & has_column
    if WRAPS:
        down, across, has_row, has_column = down % m, across % n, True, True
    sums = tl.zeros((BM, BN), c.dtype.element_ty)
    for done in range(0, k, BK):
        inner = done + tl.arange(0, BK)
        left = tl.load(a + down * a_stride + inner[None, :], mask=(inner[None, :] < k) & has_row)
        at = across * b_stride + inner[:, None] if TRANSPOSED else inner[:, None] * b_stride + across
        sums += tl.dot(left, tl.load(b + at, mask=(inner[:, None] < k) & has_column))
    tl.store(c + rows[:, None] * n + columns[None, :], sums, mask=inside)
