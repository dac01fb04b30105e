"""The notation for lists of templates."""

import textwrap


def words(text: str) -> list[str]:
    return text.split()


def lines(text: str) -> list[str]:
    """Templates of one line, separated by a line break or by two spaces and a bar."""
    return [template.strip() for line in text.strip().splitlines() for template in line.split("  | ")]


def blocks(text: str) -> list[str]:
    """Templates of several lines, separated by an empty line."""
    return textwrap.dedent(text).strip().split("\n\n")
