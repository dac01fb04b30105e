"""The peers of library.py's jobs for attention and the routines that go with it. Each gives microseconds."""

from collections.abc import Callable
from typing import Any

import torch
from peers import microseconds
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Times = dict[str, float]
BACKENDS = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "PyTorch": SDPBackend.FLASH_ATTENTION}


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.half)


def attention(of_q: tuple[int, ...], of_k: tuple[int, ...], *, is_causal: bool = False) -> Times:
    q, k, v = normal(*of_q), normal(*of_k), normal(*of_k)
    options, times = {"is_causal": is_causal, "enable_gqa": of_q[1] != of_k[1]}, {}
    for peer, backend in BACKENDS.items():
        with sdpa_kernel(backend):
            times[peer] = microseconds(lambda: functional.scaled_dot_product_attention(q, k, v, **options))
    return times


def causal(heads: int, dim: int) -> Times:
    return attention((1, heads, 4096, dim), (1, heads, 4096, dim), is_causal=True)


def decode(sequences: int, length: int) -> Times:
    """The peers take no pages, so their cache is contiguous."""
    return attention((sequences, 32, 1, 128), (sequences, 8, length, 128))


def rows(routine: Callable[[torch.Tensor], Any]) -> Times:
    x = normal(32768, 4096)
    return {"PyTorch": microseconds(lambda: routine(x))}


def rotary() -> Times:
    """PyTorch has no routine for it, so this is the formula that models use."""
    x, cos, sin = normal(32768, 32, 128), normal(32768, 1, 128), normal(32768, 1, 128)
    return {"PyTorch": microseconds(lambda: x * cos + torch.cat([-x[..., 64:], x[..., :64]], 2) * sin)}


PEERS: dict[str, Callable[[], Times]] = {
    "attention_64": lambda: causal(128, 64),
    "attention_128": lambda: causal(64, 128),
    "attention_256": lambda: causal(32, 256),
    "attention_all": lambda: attention((1, 64, 3000, 128), (1, 8, 3000, 128)),
    "decode": lambda: decode(64, 4096),
    "decode_one": lambda: decode(1, 65536),
    "softmax_f16": lambda: rows(lambda x: x.softmax(1)),
    "layer_norm_f16": lambda: rows(lambda x: functional.layer_norm(x, [4096], x[0], x[1])),
    "rms_norm": lambda: rows(lambda x: functional.rms_norm(x, [4096], x[0], 1e-5)),
    "rotary": rotary,
}
