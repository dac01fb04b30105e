"""Cuts a failing project down to the statements that make it fail."""

import ast
from collections.abc import Callable, Iterator
from pathlib import Path

from .compare import compare


def shrink(command: Path, folder: Path) -> None:
    def fails() -> bool:
        verdict = compare(command, folder)
        return verdict is not None and bool(verdict.failures)

    while sum(shrink_file(file, fails) for file in sorted(folder.rglob("*.py"))):
        pass


def shrink_file(file: Path, fails: Callable[[], bool]) -> bool:
    """Whether the file became smaller."""
    text = first = file.read_text()
    file.unlink()
    if fails():
        return True
    tree = ast.parse(text)
    for block in blocks(tree):
        for at in reversed(range(len(block))):
            before = block[:]
            for replacement in ([], *own_blocks(block[at])):
                block[at : at + 1] = replacement
                file.write_text(ast.unparse(tree) + "\n")
                if fails():
                    text = file.read_text()
                    break
                block[:] = before
    file.write_text(text)
    return text != first


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Each list of statements. Those inside it are looked for only after the caller has edited it."""
    yield from own_blocks(node)
    for child in list(ast.iter_child_nodes(node)):
        if not isinstance(child, ast.expr):
            yield from blocks(child)


def own_blocks(node: ast.AST) -> list[list[ast.stmt]]:
    return [getattr(node, name) for name in ("body", "orelse", "finalbody") if getattr(node, name, None)]


