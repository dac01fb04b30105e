"""Written by xtask/scripts/fit_math; do not edit."""

# tanh(x) = x + x**3 P(x**2), |x| <= 0.625
TANH = (  # float32, error 2**-27.7
    -0.005700092,
    0.020634118,
    -0.05373794,
    0.13331416,
    -0.3333328,
)
