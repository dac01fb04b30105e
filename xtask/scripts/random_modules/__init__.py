"""Random Python projects, whose constants chalco must evaluate as CPython does, or refuse."""
