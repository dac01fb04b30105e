"""Fits the polynomials and splits the constants of the kernels' math library."""
