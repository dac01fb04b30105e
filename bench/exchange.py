"""Checks DLPack against PyTorch in both directions, through src/exchange.rs.

usage: exchange.py [DEVICE...]    (cpu and cuda, unless named)
"""

import ctypes
import sys
from typing import Any

import torch
from built import built

TYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
# A capsule keeps the pointer to its name, so these must last.
NAMES = {False: b"dltensor_versioned", True: b"dltensor"}
USED_NAMES = {legacy: b"used_" + name for legacy, name in NAMES.items()}


def declare(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(library, name)
    function.restype, function.argtypes = result, parameters
    return function


pointer, text, flag, python = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_bool, ctypes.pythonapi
new_capsule = declare(python, "PyCapsule_New", ctypes.py_object, pointer, text, pointer)
open_capsule = declare(python, "PyCapsule_GetPointer", pointer, ctypes.py_object, text)
rename_capsule = declare(python, "PyCapsule_SetName", ctypes.c_int, ctypes.py_object, text)

chalco = ctypes.CDLL(str(built("libchalco_bench.so")))
transpose = declare(chalco, "chalco_bench_transpose", pointer, pointer, flag, pointer)
clone = declare(chalco, "chalco_bench_clone", pointer, pointer, flag)
live_bytes = declare(chalco, "chalco_bench_live_bytes", ctypes.c_size_t, flag)


def call(function: Any, tensor: Any, legacy: bool, *more: Any) -> Any:
    """Hands a tensor to one of chalco's functions, and gives the tensor that comes back, if any."""
    capsule = tensor.__dlpack__() if legacy else tensor.__dlpack__(max_version=(1, 0))
    managed = open_capsule(capsule, NAMES[legacy])
    rename_capsule(capsule, USED_NAMES[legacy])
    result = function(managed, legacy, *more)
    return result and torch.from_dlpack(new_capsule(result, NAMES[legacy], None))


def check_transpose(device: str, legacy: bool) -> None:
    on_gpu = device == "cuda"
    stream = torch.cuda.Stream().cuda_stream if on_gpu else None
    whole = torch.rand(200, 300, device=device)
    matrix = whole[3:103, 1:201:2].T
    expected = matrix.T.clone()
    if on_gpu:
        # The import must wait for this write, which is still queued.
        torch.cuda._sleep(50_000_000)
    matrix += 1
    turned = call(transpose, matrix, legacy, stream)
    assert turned.device == matrix.device and torch.equal(turned, expected + 1)
    assert not whole[3:103, 1].any() and whole[3:103, 3].all(), "chalco writes PyTorch's own memory"

    assert live_bytes(on_gpu) == 100 * 100 * 4, "PyTorch holds chalco's own buffer"
    del turned
    assert live_bytes(on_gpu) == 0


def check_types(device: str, legacy: bool) -> None:
    for name in TYPES.split():
        for length in (0, 9):
            vector = torch.arange(2 * length, device=device).to(getattr(torch, name))[::2]
            copy = call(clone, vector, legacy)
            assert copy.dtype == vector.dtype and torch.equal(copy, vector), name


def check_release(device: str, legacy: bool) -> None:
    """PyTorch gets its memory back, whether chalco takes the tensor or refuses it."""
    for shape in ((1000,), (10, 100)):
        tensor = torch.ones(shape, device=device)
        storage = torch.multiprocessing.reductions.StorageWeakRef(tensor.untyped_storage())
        assert (call(clone, tensor, legacy) is None) == (len(shape) == 2)
        assert not storage.expired()
        del tensor
        assert storage.expired()


def main() -> None:
    for device in sys.argv[1:] or ["cpu", "cuda"]:
        for legacy in (False, True):
            for check in (check_transpose, check_types, check_release):
                check(device, legacy)
            print(f"PyTorch {torch.__version__} on {device}, {'legacy' if legacy else 'versioned'} tensors: passed")


if __name__ == "__main__":
    main()
