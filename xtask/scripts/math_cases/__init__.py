"""Makes the arguments and expected values that the math library is tested against."""
