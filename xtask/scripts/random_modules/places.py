"""Finds what a running module can reach, and an expression for each such object."""

import enum
import itertools
import os
import types
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from typing import Any, NamedTuple

import numpy as np

DEPTH = 3
KINDS: list[tuple[str, Any]] = [
    ("member", enum.Enum),
    ("number", int | float | np.integer | np.floating | np.bool_),
    ("table", np.ndarray),
    ("enum", enum.EnumMeta),
    ("class", type),
    ("module", types.ModuleType),
    ("dict", Mapping),
    ("iterator", Iterator | KeysView | ValuesView),
]


class Place(NamedTuple):
    path: str
    kind: str
    value: Any


def places(namespace: Mapping[str, Any]) -> list[Place]:
    found: list[Place] = []
    # A star import of a library brings hundreds of names, which would crowd out the module's own.
    for name, value in namespace.items():
        if not name.startswith("__") and vars(np).get(name, found) is not value:
            visit(name, value, DEPTH, found)
    return found


def visit(path: str, value: Any, depth: int, found: list[Place]) -> None:
    kind = kind_of(path.rpartition(".")[2], value)
    if kind is None:
        return
    found.append(Place(path, kind, value))
    if depth > 0:
        for suffix, part in itertools.islice(parts(kind, value), 12):
            visit(path + suffix, part, depth - 1, found)


def kind_of(name: str, value: Any) -> str | None:
    """Goes by the type alone, since to ask the value might run the project's code."""
    cls = type(value)
    for prefix, kind in (("helper_", "helper"), ("wrap_", "wrapper")):
        if name.startswith(prefix):
            return kind
    if cls is types.ModuleType and not vars(value).get("__file__", "").startswith(os.getcwd()):
        return None
    if cls in (list, tuple):
        return cls.__name__
    if cls in (str, types.NoneType, types.BuiltinFunctionType) or name == "overload":
        return None
    other = "function" if callable(value) and not issubclass(cls, tuple) else "instance"
    return next((kind for kind, classes in KINDS if issubclass(cls, classes)), other)


def parts(kind: str, value: Any) -> Iterator[tuple[str, Any]]:
    if kind in ("list", "tuple"):
        yield from ((f"[{at}]", item) for at, item in enumerate(value[:3]))
    elif kind == "dict":
        yield from ((f"[{key!r}]", item) for key, item in value.items() if key in ("a", "b", 1))
    elif kind == "table" and value.ndim > 0:
        yield from ((f"[{at}]", value[at]) for at in range(min(len(value), 3)))
    elif kind == "enum":
        yield from ((f".{name}", member) for name, member in value.__members__.items())
    elif kind == "member":
        yield ".value", value._value_
    elif kind == "module":
        yield from ((f".{name}", item) for name, item in vars(value).items() if not name.startswith("__"))
    elif kind in ("class", "instance", "function"):
        yield from attributes(value)


def attributes(value: Any) -> Iterator[tuple[str, Any]]:
    is_class = issubclass(type(value), type)
    found: dict[str, Any] = {}
    for cls in reversed(type.mro(value) if is_class else type(value).__mro__):
        found.update(vars(cls))
    if issubclass(type(value), tuple):
        found.update(zip("ab", tuple.__iter__(value)))
    elif not is_class and type(value).__dictoffset__:
        found.update(object.__getattribute__(value, "__dict__"))
    for name in ("a", "b", "held", "method"):
        if name in found:
            yield f".{name}", found[name]
