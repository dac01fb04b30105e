"""Calls the extension with each library's tensors.

usage: tests.py LIBRARY_FILE KIND...    (numpy, torch, torch-cuda, cupy or jax-cuda)
"""

import importlib
import sys
import unittest
import weakref
from importlib.machinery import ExtensionFileLoader
from importlib.util import module_from_spec, spec_from_loader
from typing import Any

import numpy as np

TABLE = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
extension: Any = None


class Bare:
    """A tensor that has nothing but DLPack, and if `is_old`, only its version before 1.0."""

    def __init__(self, tensor: Any, is_old: bool = False) -> None:
        self.tensor, self.is_old = tensor, is_old

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        if self.is_old and options.keys() - {"stream"}:
            raise TypeError("unexpected keyword argument")
        return self.tensor.__dlpack__(**options)


class AnyLibrary(unittest.TestCase):
    def array(self, values: Any, dtype: str = "float32") -> Any:
        raise NotImplementedError

    def ids(self, *values: int) -> Any:
        return self.array(values, "int64")

    def test_a_result_is_of_the_callers_library(self) -> None:
        table = self.array(TABLE)
        rows = extension.embedding(table, self.ids(1, 0, 1))
        self.assertEqual((type(rows), rows.dtype, rows.device), (type(table), table.dtype, table.device))
        self.assertEqual(rows.tolist(), [TABLE[1], TABLE[0], TABLE[1]])
        self.assertEqual(tuple(extension.embedding(table, self.ids()).shape), (0, 3))

    def test_any_strides_are_read(self) -> None:
        rows = extension.embedding(self.array(TABLE).T[1:], self.ids(1, 7, 0)[::2])
        self.assertEqual(rows.tolist(), [[3, 6], [2, 5]])

    def test_a_write_reaches_the_callers_memory(self) -> None:
        both = self.array(TABLE + TABLE)
        extension.advance(both[::2], both[1::2], 0.5)
        self.assertEqual(both.tolist(), [[3, 4.5, 6], TABLE[1]] * 2)

    def test_a_fault_is_pythons_exception_once(self) -> None:
        table = self.array(TABLE)
        with self.assertRaisesRegex(IndexError, "^index 2 is out of bounds for axis 0 of 'table'"):
            extension.embedding(table, self.ids(2))
            extension.synchronize(table)
        extension.synchronize(table)

    def test_a_tensor_that_does_not_suit_is_refused(self) -> None:
        table = self.array(TABLE)
        for error, text, position, velocity in [
            (TypeError, "expected a tensor, but got a 'list'", table, TABLE),
            (TypeError, "holds float64", table, self.array(TABLE, "float64")),
            (ValueError, r"has shape \[3\], but .* needs \[_, 3\]", table[0], table),
            (ValueError, "isn't made of whole", table, self.array([[1, 2]] * 3).T),
            (ValueError, "is written, but overlaps", table, table),
            (ValueError, "is written, but overlaps", table[1:], table),
        ]:
            with self.assertRaisesRegex(error, text):
                extension.advance(position, velocity, 1)
        self.assertEqual(table.tolist(), TABLE)

    def test_dlpack_alone_is_enough_for_an_argument(self) -> None:
        position, velocity = self.array(TABLE), self.array(TABLE)
        extension.advance(Bare(position), Bare(velocity, is_old=True), 1)
        self.assertEqual(position.tolist(), (2 * velocity).tolist())
        with self.assertRaisesRegex(ValueError, "read-only"):
            extension.advance(Bare(position, is_old=True), velocity, 1)
        with self.assertRaisesRegex(TypeError, "no result can be made like a 'Bare'"):
            extension.embedding(Bare(position), self.ids(0))

    def test_nothing_is_kept(self) -> None:
        table = self.array(TABLE)
        rows = extension.embedding(table, self.ids(0))
        with self.assertRaises(TypeError):
            extension.embedding(table, table)
        alive = [weakref.ref(table), weakref.ref(rows)]
        del table, rows
        self.assertEqual([tensor() for tensor in alive], [None, None])


class NumPy(AnyLibrary):
    def array(self, values: Any, dtype: str = "float32") -> Any:
        return np.array(values, dtype)

    def test_a_broadcast_is_only_read(self) -> None:
        position, same = self.array(TABLE), np.broadcast_to(self.array(TABLE[0]), (2, 3))
        extension.advance(position[::-1], same, -1)
        self.assertEqual(position.tolist(), [[0, 0, 0], [3, 3, 3]])
        with self.assertRaisesRegex(ValueError, "read-only"):
            extension.advance(same, position, 1)

    def test_a_misaligned_array_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "isn't aligned"):
            extension.embedding(np.zeros(25, np.uint8)[1:].view(np.float32).reshape(2, 3), self.ids(0))


class Torch(AnyLibrary):
    device = "cpu"

    def setUp(self) -> None:
        self.torch = importlib.import_module("torch")

    def array(self, values: Any, dtype: str = "float32") -> Any:
        return self.torch.tensor(values, dtype=getattr(self.torch, dtype), device=self.device)

    def test_a_broadcast_is_only_read(self) -> None:
        position, same = self.array(TABLE), self.array(TABLE[0]).expand(2, 3)
        extension.advance(position, same, -1)
        self.assertEqual(position.tolist(), [[0, 0, 0], [3, 3, 3]])
        with self.assertRaisesRegex(ValueError, "two elements one address"):
            extension.advance(same, position, 1)

    def test_a_negation_that_was_put_off_is_refused(self) -> None:
        table = self.torch.complex(self.array(TABLE), self.array(TABLE)).conj().imag
        with self.assertRaisesRegex(ValueError, "resolve_neg"):
            extension.embedding(table, self.ids(0))

    def test_no_gradient_is_lost_in_silence(self) -> None:
        table = self.torch.nn.Parameter(self.array(TABLE))
        with self.assertRaisesRegex(RuntimeError, "requires a gradient"):
            extension.advance(self.array(TABLE), table, 1)
        loss = (table * table).sum()
        with self.torch.no_grad():
            extension.advance(table, self.array(TABLE), 1)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()

    def test_a_backward_agrees_with_pytorchs(self) -> None:
        x = (self.array(TABLE + TABLE) / 4 - 1).requires_grad_()
        seed, ids = self.array(TABLE), self.ids(3, 3)
        for gate, up in [
            (x[:2], x[2:]),
            (x[::2], x[1::2]),
            (x[:2], x[:2]),
            (x[0].expand(2, 3), x[:3, :2].T),
            (seed, extension.embedding(x, ids)),
        ]:
            ours, theirs = extension.swiglu(gate, up), self.torch.nn.functional.silu(gate) * up
            for weights in (seed, seed[0, 0].expand(2, 3)):
                both = (self.torch.autograd.grad(y, x, weights, retain_graph=True) for y in (ours, theirs))
                self.torch.testing.assert_close(*both)
        extension.embedding(x, self.ids(1, 3, 1)).sum().backward()
        self.assertEqual(x.grad.tolist(), [[0] * 3, [2] * 3, [0] * 3, [1] * 3])

    def test_a_backward_needs_no_tensor_to_last(self) -> None:
        x = self.array(TABLE).requires_grad_()
        gate = self.array([[100] * 3] * 2)
        y = extension.swiglu(gate, x * 1)
        gate.zero_()
        y.mul_(2).sum().backward()
        self.assertEqual(x.grad.tolist(), [[200] * 3] * 2)

    def test_a_second_derivative_is_refused(self) -> None:
        x = self.array(TABLE).requires_grad_()
        with self.assertRaisesRegex(RuntimeError, "no second derivative"):
            self.torch.autograd.grad(extension.swiglu(x, x).sum(), x, create_graph=True)
        with self.torch.no_grad():
            self.assertFalse(extension.swiglu(x, x).requires_grad)

    def test_inference_mode_works(self) -> None:
        with self.torch.inference_mode():
            position = extension.embedding(self.array(TABLE), self.ids(0))
            extension.advance(position, self.array(TABLE[:1]), 1)
        self.assertEqual(position.tolist(), [[2, 4, 6]])


class TorchCuda(Torch):
    device = "cuda"

    def test_work_keeps_the_current_streams_order_and_the_host_does_not_wait(self) -> None:
        for stream in (self.torch.cuda.default_stream(), self.torch.cuda.Stream()):
            with self.torch.cuda.stream(stream):
                table, ids = self.array(TABLE), self.ids(1)
                # The first calls load their kernels, which may wait.
                extension.embedding(table.add_(0), ids).mul(2)
                self.torch.cuda._sleep(2_000_000_000)
                rows = extension.embedding(table.add_(1), ids).mul(2)
                table.add_(100)
                self.assertFalse(stream.query())
                self.assertEqual(rows.tolist(), [[10, 12, 14]])

    def test_another_devices_tensor_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "the tensor is on"):
            extension.embedding(self.array(TABLE), self.ids(0).cpu())

    def test_a_capture_is_refused(self) -> None:
        position, velocity = self.array(TABLE), self.array(TABLE)
        extension.advance(position, velocity, 0)
        stream = self.torch.cuda.Stream()
        with self.torch.cuda.stream(stream):
            extension.advance(position, velocity, 0)
        with self.torch.cuda.graph(self.torch.cuda.CUDAGraph(), stream=stream):
            position.add_(1)
            with self.assertRaisesRegex(ValueError, "capturing a graph"):
                extension.advance(position, velocity, 1)


class CuPy(AnyLibrary):
    def array(self, values: Any, dtype: str = "float32") -> Any:
        return importlib.import_module("cupy").array(values, dtype)

    def test_work_keeps_the_current_streams_order(self) -> None:
        cupy = importlib.import_module("cupy")
        with cupy.cuda.Stream(non_blocking=True):
            position = cupy.zeros((1 << 24, 3), "float32")
            for _ in range(20):
                extension.advance(position, cupy.ones_like(position), 1)
                position += 1
            self.assertTrue((position == 40).all())


class JaxCuda(unittest.TestCase):
    def test_its_arrays_are_read_in_order(self) -> None:
        jax, cupy = importlib.import_module("jax.numpy"), importlib.import_module("cupy")
        position = cupy.zeros((1 << 20, 3), "float32")
        extension.advance(position, jax.ones(position.shape) + 1, 1)
        self.assertTrue((position == 2).all())


def main() -> None:
    global extension
    kinds = {"numpy": NumPy, "torch": Torch, "torch-cuda": TorchCuda, "cupy": CuPy, "jax-cuda": JaxCuda}
    if len(sys.argv) < 3 or not set(sys.argv[2:]) <= kinds.keys():
        sys.exit(__doc__)
    spec = spec_from_loader("extension", ExtensionFileLoader("extension", sys.argv[1]))
    assert spec
    extension = module_from_spec(spec)
    ExtensionFileLoader("extension", sys.argv[1]).exec_module(extension)
    tests = (unittest.defaultTestLoader.loadTestsFromTestCase(kinds[kind]) for kind in sys.argv[2:])
    sys.exit(not unittest.TextTestRunner().run(unittest.TestSuite(tests)).wasSuccessful())


if __name__ == "__main__":
    main()
