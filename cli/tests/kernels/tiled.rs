use chalco::prelude::*;

// guessed: KIND, BLOCK
#[gpu_kernel(file = "tests/kernels/tiled.py", consts(KIND = "relu", BLOCK = 128))]
pub fn lookup(
    table: &[f32],   // guessed: the elements' type
    rows: &[i32],    // guessed: the elements' type
    out: &mut [f32], // guessed: the elements' type
    n: i32,          // guessed: the number type
    gain: f32,       // guessed: the number type
);

#[gpu_kernel(file = "tests/kernels/tiled.py")]
pub fn row_sums(
    x: &[f32],        // guessed: the elements' type
    sums: &mut [f32], // guessed: the elements' type
    width: i32,       // guessed: the number type
);

#[gpu_kernel(file = "tests/kernels/tiled.py")]
pub fn corner(
    source: &Array<f32, 2>, // guessed: the elements' type
    out: &mut [f32],        // guessed: the elements' type
    starts: (i32, i32),     // guessed: the number type
);
