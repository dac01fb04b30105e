"""A package for kernels to import from."""

from .shapes import area

__all__ = ["area"]
