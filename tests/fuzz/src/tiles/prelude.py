import triton
import triton.language as tl


@triton.jit
def add_of(a, b):
    return a + b


@triton.jit
def mul_of(a, b):
    return a * b


@triton.jit
def and_of(a, b):
    return a & b


@triton.jit
def or_of(a, b):
    return a | b


@triton.jit
def xor_of(a, b):
    return a ^ b


@triton.jit
def min_of(a, b):
    return tl.minimum(a, b).to(a.dtype)


@triton.jit
def max_of(a, b):
    return tl.maximum(a, b).to(a.dtype)


@triton.jit
def compose(a, b, c, d):
    return a * c, b * c + d


@triton.jit
def best(key, value, other_key, other_value):
    if (other_key > key) | (other_key == key) & (other_value > value):
        key, value = other_key, other_value
    return key, value
