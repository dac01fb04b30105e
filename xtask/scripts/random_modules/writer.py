"""Expands the grammar's templates, filling their holes with what the module can reach."""

import ast
import dis
import random
import re

from .grammar import RULES
from .grammar.table import words
from .places import Place

HOLE = re.compile(r"\$(?:([A-Z])|([a-z_]+)(?:\{(.*?)\})?)")
KINDS = words("list tuple dict table iterator function instance class enum member module wrapper helper")
CHANGEABLE = [kind for kind in KINDS if f"change_{kind}" in RULES]
# Holes that may be filled before a rule falls back on its first template.
FUEL = (4, 8, 8, 16, 30)


class Writer:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.places: list[Place] = []
        self.names = 0
        self.fuel = 0
        # How often an object is reached by a detour. Many projects have none, so that chalco can follow them.
        self.detours = chance.choice((0.0, 0.0, 0.15, 0.4))

    def write(self, template: str, subject: str = "", kind: str = "") -> str:
        self.fuel = self.chance.choice(FUEL)
        return "\n".join(line for line in self.fill(template, subject, kind).splitlines() if line.strip())

    def fill(self, template: str, subject: str = "", kind: str = "") -> str:
        """`subject` is the text for `$o`, an object of that `kind`."""
        fresh: dict[str, str] = {}

        def replace(hole: re.Match[str]) -> str:
            letter, name, argument = hole.groups()
            if letter:
                return fresh.get(letter) or fresh.setdefault(letter, self.fresh_name())
            if name == "o":
                text = subject
            elif name == "use":
                text = self.change(HOLE.sub(replace, argument), kind)
            elif argument:
                text = self.rule(name, HOLE.sub(replace, argument), kind)
            else:
                text = self.expand(name)
            line = hole.string[: hole.start()].rpartition("\n")[2]
            return text.replace("\n", "\n" + " " * (len(line) - len(line.lstrip())))

        return HOLE.sub(replace, template)

    def fresh_name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def expand(self, name: str) -> str:
        if name in KINDS:
            return self.object_of(name)
        return self.rule(name) if name in RULES else str(getattr(self, f"hole_{name}")())

    def rule(self, name: str, subject: str = "", kind: str = "") -> str:
        template = self.chance.choice(RULES[name])
        if "$" in template:
            self.fuel -= 1
            if self.fuel < 0 and not subject:
                template = "$number" if name == "n" and self.chance.random() < 0.5 else RULES[name][0]
        return self.fill(template, subject, kind)

    def pick(self, *kinds: str) -> Place | None:
        """Prefers what was defined lately, and gives each of the kinds the same chance."""
        present = [kind for kind in kinds if any(place.kind == kind for place in self.places)]
        if not present:
            return None
        kind = self.chance.choice(present)
        found = [place for place in self.places if place.kind == kind]
        return found[max(self.chance.randrange(len(found)) for _ in range(2))]

    def object_of(self, kind: str) -> str:
        place = self.pick(kind)
        if place is None or self.fuel > 0 and self.chance.random() < 0.15:
            return self.rule(f"new_{kind}")
        return place.path if kind == "helper" else self.detour(place.path, kind)

    def detour(self, path: str, kind: str) -> str:
        while self.chance.random() < self.detours:
            path = self.rule("route_to_table" if kind == "table" and self.chance.random() < 0.6 else "route", path)
        return path

    def change(self, path: str, kind: str) -> str:
        if self.fuel > 0 and self.chance.random() < 0.15 + self.detours:
            return self.rule("alias", self.detour(path, kind), kind)
        return self.rule(f"change_{kind}", self.detour(path, kind))

    def hole_change(self) -> str:
        place = self.pick(*CHANGEABLE, "list", "table", "table")
        return self.change(place.path, place.kind) if place else self.rule("assignment")

    def hole_k(self) -> int:
        return self.chance.randrange(2, 60)

    def hole_number(self) -> str:
        place = self.pick("number")
        return place.path if place else self.rule("literal")

    def hole_read(self) -> str:
        """A number as a kernel can read it."""
        found = [place.path for place in self.places if place.kind == "number"]
        return f"np.float64({self.chance.choice(found or ['1'])})"

    def hole_quoted(self) -> str:
        return repr(self.rule("body"))

    def hole_scope(self) -> str:
        """The start of a function, which most often declares global what it assigns."""
        body = self.rule("body")
        try:
            code = dis.get_instructions(compile(ast.parse(body), "<body>", "exec"))
        except SyntaxError:
            return "pass"
        names = sorted({step.argval for step in code if step.opname == "STORE_NAME"})
        return f"global {', '.join(names)}\n{body}" if names and self.chance.random() < 0.85 else body
