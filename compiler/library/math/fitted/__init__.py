"""Polynomials, highest power first, and constants. A pair holds the value for float32, then that for float64."""
