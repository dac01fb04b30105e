"""Enough of Numba for CPython to import a module and run one thread of its kernels."""

from collections.abc import Callable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

Function = Callable[..., Any]
overloads: list[tuple[FunctionType, Function]] = []
running: list["Dispatcher"] = []


class Dispatcher:
    def __init__(self, function: Function) -> None:
        self.py_func = function

    def __call__(self, *arguments: Any) -> Any:
        if not running:
            raise TypeError("the host can't call a device function")
        return self.py_func(*arguments)

    def __getitem__(self, _shape: object) -> Function:
        return self.launch

    def forall(self, _threads: int) -> Function:
        return self.launch

    def launch(self, *arguments: Any) -> None:
        """While the kernel runs, each overloaded function has the body of its overload."""
        saved = [(function, function.__code__, function.__kwdefaults__) for function, _ in overloads]
        running.append(self)
        try:
            for function, choose in overloads:
                function.__code__ = (lambda *given, choose: choose(*given)(*given)).__code__
                function.__kwdefaults__ = {"choose": choose}
            self.py_func(*arguments)
        finally:
            running.pop()
            for function, code, defaults in saved:
                function.__code__, function.__kwdefaults__ = code, defaults


def jit(function: Function | None = None, **_options: object) -> Any:
    return Dispatcher if function is None else Dispatcher(function)


def overload(function: FunctionType, **_options: object) -> Function:
    def register(choose: Function) -> Function:
        overloads.append((function, choose))
        return choose

    return register


def atomic_add(array: Any, index: int, value: float) -> None:
    array[index] += value


def module(name: str, **members: object) -> ModuleType:
    made = ModuleType(name)
    vars(made).update(members)
    return made


def modules() -> dict[str, ModuleType]:
    intrinsics = {"grid": lambda _: 0, "syncthreads": lambda: None, "atomic": SimpleNamespace(add=atomic_add)}
    cuda = module("numba.cuda", jit=jit, is_available=lambda: True, **intrinsics)
    extending = module("numba.extending", overload=overload)
    numba = module("numba", cuda=cuda, extending=extending, float64=np.float64)
    return {made.__name__: made for made in (numba, cuda, extending)}
