"""A library that chalco knows nothing of. It changes, keeps and calls only what it is given."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from types import ModuleType
from typing import Any

import numpy as np

Function = Callable[[Any], Any]
__all__ = ["N", "same"]
N = 77
kept: list[Any] = []
settings: dict[str, Any] = {}


def same(value: Any) -> Any:
    return value


def change(value: Any) -> None:
    """Adds to each number that `value` holds, at any depth, and calls each function."""
    if isinstance(value, np.ndarray):
        value += 1
    elif isinstance(value, tuple):
        for item in value:
            change(item)
    elif isinstance(value, list | dict):
        for key in list(value if isinstance(value, dict) else range(len(value))):
            if type(value[key]) in (int, float):
                value[key] += 100
            else:
                change(value[key])
    elif callable(value) and not isinstance(value, type):
        value(1)
    elif not isinstance(value, Enum):
        for name, item in list(getattr(value, "__dict__", {}).items()):
            if type(item) in (int, float):
                setattr(value, name, item + 100)
            elif not isinstance(value, ModuleType) and isinstance(item, list | dict | np.ndarray):
                change(item)


def keep(value: Any) -> Any:
    kept.append(value)
    return value


def change_kept() -> None:
    while kept:
        change(kept.pop())


def fail() -> None:
    raise ValueError


def doubled(function: Function) -> Function:
    return functools.wraps(function)(lambda x: 2 * function(x))


@contextmanager
def patched(owner: Any, name: str, value: Any) -> Iterator[None]:
    old = getattr(owner, name)
    setattr(owner, name, value)
    yield
    setattr(owner, name, old)


class Box:
    def __init__(self, value: Any) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value

    def visit(self, function: Function) -> None:
        function(self.value)


class Rounded:
    def __init__(self, function: Function) -> None:
        self.function = function

    def __call__(self, x: Any) -> Any:
        return self.function(x) // 8 * 8 + 8


class Base:
    """Changes the numbers in the body of each subclass."""

    def __init_subclass__(cls) -> None:
        change(cls)


class Meta(type):
    def __init__(cls, *arguments: Any) -> None:
        change(cls)
