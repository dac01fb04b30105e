"""Writes a project by running it: each statement is chosen for the objects that the earlier ones made.

A module is written when it is first imported, so imports nest, repeat and form cycles as CPython has them.
"""

import importlib
import random
import re
import sys
import textwrap
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from .grammar.table import words
from .places import Place, places
from .writer import Writer

PROBES = 6
MODULES = ["cfg", "cfg", "cfg", "util", "util", "pkg", "pkg.cfg", "pkg.sub.util"]
PACKAGES = ["pkg", "pkg.sub"]
LIBRARIES = words("""
    argparse bisect builtins collections contextlib copy ctypes dataclasses enum functools heapq importlib
    inspect io itertools json math operator os pathlib random re runpy struct sys threading toolbox types typing
    weakref
""")
IMPORTS = {name: f"import {name}" for name in LIBRARIES} | {
    "np": "import numpy as np",
    "cuda": "from numba import cuda",
    "overload": "from numba.extending import overload",
}
QUALIFIER = re.compile(r"\b\w+(?=[.(])")
# Each project draws on a few of these, so that they meet often.
THEMES = [
    ["$assignment", "$A = $n"],
    ["$new_object", "$change"],
    ["$new_object", "$change", "$change"],
    ["$context"],
    ["$new_object", "$unfollowed"],
    ["$define_function", "$define_wrapper", "$A = $function($n)", "$A = $function($k)"],
    ["$define_helper", "$define_helper", "$assignment"],
    ["$define_class", "$define_class", "$A = $new_instance", "$change", "$A = $of_instance"],
    ["$define_enum", "$A = $new_member", "$A = $of_member", "$A = $of_member"],
    ["$new_object", "$A = $of_table"],
    ["$import", "$import", "$change"],
    ["$import", "$import", "$import", "$search_path"],
    ["$reflection", "$assignment"],
]


def generate(seed: int) -> None:
    """Fills the current folder. The kernel is `k`, in the file m.py."""
    project = Project(seed)
    sys.meta_path.insert(0, project)
    importlib.import_module(project.main)
    project.save()


class Draft:
    """A module's text so far, all of which has been run in `namespace`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.imports: list[str] = []
        self.statements: list[str] = []

    def add(self, statement: str, keep_failure: bool = False) -> bool:
        for name in QUALIFIER.findall(statement):
            if name in IMPORTS and IMPORTS[name] not in self.imports:
                self.imports.append(IMPORTS[name])
                run(IMPORTS[name], self.namespace)
        before = dict(self.namespace)
        try:
            run(statement, self.namespace)
        except Exception as error:  # noqa: BLE001 - random code may raise anything
            if not keep_failure or isinstance(error, SyntaxError | RecursionError):
                self.namespace.clear()
                self.namespace.update(before)
                return False
            statement = f"try:\n{textwrap.indent(statement, '    ')}\nexcept Exception:\n    pass"
        self.statements.append(statement)
        return True

    def text(self) -> str:
        return "\n".join(self.imports + self.statements) + "\n"


class Project(MetaPathFinder, Loader):
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.writer = Writer(self.chance)
        self.main = self.chance.choice(["m"] * 7 + ["pkg.m"])
        self.templates = list(chain(*self.chance.sample(THEMES, self.chance.randint(1, 3))))
        self.drafts: dict[Path, Draft] = {}
        self.shadowed: list[Path] = []

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in (*MODULES, *PACKAGES, self.main):
            return None
        root, stem = Path.cwd(), name.rpartition(".")[2]
        folders = [folder for folder in map(root.joinpath, path or sys.path) if folder.is_relative_to(root)]
        files = [folder / file for folder in folders for file in (f"{stem}/__init__.py", f"{stem}.py")]
        file = next((file for file in files if file in self.drafts), None)
        if file is None:
            at = 0 if name in PACKAGES else 1 if name == self.main else self.chance.randrange(len(files)) | 1
            file = files[at]
            self.shadowed += [later for later in files[at + 2 :: 2] if self.chance.random() < 0.7]
        search = [str(file.parent)] if file.stem == "__init__" else None
        return spec_from_file_location(name, file, loader=self, submodule_search_locations=search)

    def get_code(self, name: str) -> None:
        """For `runpy`, which is given nothing to run until the files are there."""

    def exec_module(self, module: ModuleType) -> None:
        file = Path(vars(module)["__file__"])
        if file in self.drafts:
            run(self.drafts[file].text(), vars(module))
            return
        draft = self.drafts[file] = Draft(vars(module))
        self.writer.places = []
        draft.add(self.writer.write("N = $k\nM = $literal\nT = " + self.chance.choice(("[$k, $k]", "np.arange(4.0)"))))
        is_main = module.__name__ == self.main
        seen: dict[str, str] = {}
        changed: list[str] = []
        for _ in range(self.chance.randint(2, 9) if is_main else self.chance.randint(0, 3)):
            found = places(draft.namespace)
            changed += changes(found, seen)
            for _attempt in range(6):
                if draft.add(self.statement(found), keep_failure=self.chance.random() < 0.06):
                    break
        if is_main:
            found = places(draft.namespace)
            self.add_kernel(draft, found, changed + changes(found, seen))

    def statement(self, found: list[Place]) -> str:
        self.writer.places = found
        template = self.chance.choice(self.templates)
        if template == "$import":
            return self.writer.write("$import{$o}", self.chance.choice([*MODULES, self.main]), "module")
        return self.writer.write(template)

    def add_kernel(self, draft: Draft, found: list[Place], changed: list[str]) -> None:
        """The kernel stores the numbers that are likeliest to be wrong: those that changed, and those computed."""
        numbers = [place.path for place in found if place.kind == "number"]
        numbers += [f"len({place.path})" for place in found if has_length(place)]
        ranked = [f"{place.path}(1.0)" for place in found if place.kind == "helper"][-3:]
        ranked += [path for path in self.chance.sample(changed, min(len(changed), 4)) if path in numbers]
        ranked += sorted(numbers, key=lambda path: self.chance.random() - path[1:].isdigit())
        # With a barrier, the compiler makes fewer versions of the kernel, and so takes less time.
        stores = ["cuda.syncthreads()"]
        for at, probe in enumerate(list(dict.fromkeys(ranked))[:PROBES]):
            if "helper_" in probe:
                stores.append(f"out[{at}] = {probe}")
            elif draft.add(f"X{at} = {probe}"):
                # A kernel can read less than a module can, so most values reach it through a name.
                stores.append(f"out[{at}] = " + (f"X{at}" if self.chance.random() < 0.7 else probe))
        draft.add(self.writer.write("$kernel{$o}", "\n".join(stores)))

    def save(self) -> None:
        texts = {file: "N = M = -1\nT = [-1, -1]\n" for file in self.shadowed if file.name != "m.py"}
        for file, text in (texts | {file: draft.text() for file, draft in self.drafts.items()}).items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)


def run(code: str, namespace: dict[str, Any]) -> None:
    exec(code, namespace)  # noqa: S102 - the code is the grammar's


def has_length(place: Place) -> bool:
    return place.kind in ("list", "dict") or place.kind == "table" and place.value.ndim > 0


def changes(found: list[Place], seen: dict[str, str]) -> list[str]:
    """The numbers and lengths that differ from those in `seen`, which is brought up to date."""
    now = {place.path: repr(place.value) for place in found if place.kind == "number"}
    now |= {f"len({place.path})": str(len(place.value)) for place in found if has_length(place)}
    changed = [path for path, value in now.items() if seen.get(path, value) != value]
    seen.update(now)
    return changed
