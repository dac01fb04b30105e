import triton
import triton.language as tl


@triton.jit
def shapes_that_do_not_broadcast(x, y, table, n):
    tl.store(y + tl.arange(0, 16), tl.arange(0, 32))


@triton.jit
def operands_that_do_not_broadcast(x, y, table, n):
    tl.store(y, tl.sum(tl.arange(0, 16) + tl.arange(0, 32)))


@triton.jit
def range_that_is_no_power_of_two(x, y, table, n):
    tl.store(y + tl.arange(0, 1000), 0)


@triton.jit
def shape_that_is_no_power_of_two(x, y, table, n):
    tl.store(y, tl.sum(tl.zeros((16, 24), tl.float32)))


@triton.jit
def size_that_is_no_constexpr(x, y, table, n):
    tl.store(y + tl.arange(0, n), 0)


@triton.jit
def missing_constexpr(x, y, table, n, BLOCK: tl.constexpr):
    tl.store(y + tl.arange(0, BLOCK), 0)


@triton.jit
def too_many_elements(x, y, table, n):
    tl.store(y, tl.sum(tl.zeros((2048, 1024), tl.float32)))


@triton.jit
def too_many_for_the_threads(x, y, table, n):
    tl.store(y + tl.arange(0, 1 << 19), 0)


@triton.jit
def too_many_operations(x, y, table, n):
    for at in tl.static_range(1000000):
        tl.store(y + at, 0)


@triton.jit
def store_to_an_input(x, y, table, n):
    tl.store(x, 0)


@triton.jit
def integer_as_a_pointer(x, y, table, n):
    tl.store(y, tl.load(n.to(tl.pointer_type(tl.float32))))


@triton.jit
def pointer_as_an_integer(x, y, table, n):
    tl.store(table, x.to(tl.int64))


@triton.jit
def unknown_assembly(x, y, table, n):
    tl.store(y, tl.inline_asm_elementwise("ld.global.f32 $0, [$1];", "=f,l", [n], tl.float32, False, 1))


@triton.jit
def dot_of_two_depths(x, y, table, n):
    tl.store(y, tl.sum(tl.dot(tl.zeros((16, 32), tl.float16), tl.zeros((16, 16), tl.float16))))


@triton.jit
def loop_that_changes_a_type(x, y, table, n):
    total = 0
    for at in range(n):
        total += tl.load(x + at)
    tl.store(y, total)


@triton.jit
def tile_as_a_condition(x, y, table, n):
    if tl.arange(0, 4) < n:
        tl.store(y, 0)


@triton.jit
def failed_static_assertion(x, y, table, n):
    tl.static_assert(x.dtype.element_ty == tl.float16, "halves only")


@triton.jit
def misspelt_function(x, y, table, n):
    tl.store(y, tl.maximun(n, 0))
