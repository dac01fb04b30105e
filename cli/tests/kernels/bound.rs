use chalco::prelude::*;

// Needs `cargo add bytemuck --features derive`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Body {
    pub alive: u8,
    pub padding_1: [u8; 7],
    pub mass: f64,
    pub at: [f32; 3],
    pub padding_28: [u8; 4],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Field {
    pub strength: f64,
    pub axis: [f64; 3],
}

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn gather(
    table: &Array<f64, 2>,   // guessed: the number type, which no use shows
    rows: &[i64],            // guessed: the integer's width
    n: i64,                  // guessed: an integer, as it is measured against integers
    out: &mut Array<f64, 2>, // guessed: the number type, which no use shows
);

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn declared(a: &Array<f32, 2>, limit: i32, type_: &mut [u8]);

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn annotated(
    x: &Array<f32, 2>,
    scale: f32,
    out: &mut [f64],   // guessed: a float, as it meets floats
);

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn escape(
    c: &Array<Complex<f64>, 2>, // guessed: a complex number, as it is used as one
    corner: (i64, i64),         // guessed: that it is a tuple, and its items' types
    limit: i64,                 // guessed: an integer, as it is measured against integers
    smooth: bool,               // guessed: a bool, as it is only used as one
    steps: &mut Array<i64, 2>,  // guessed: an integer, as only integers are copied to or from it
);

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn histogram(
    pixels: &[i64],   // guessed: the integer's width
    mask: i64,        // guessed: the integer's width
    bins: &mut [i64], // guessed: an integer, as only integers are copied to or from it
);

#[gpu_kernel(file = "tests/kernels/untyped.py", records(Field { strength: f64, axis: [f64; 3] }, Body { alive: u8, padding_1: [u8; 7], mass: f64, at: [f32; 3], padding_28: [u8; 4] }))]
pub fn fall(
    bodies: &mut [Body], // guessed: that it is the module's dtype with these fields
    field: Field,        // guessed: a record of only the fields that are used, in that order
    total: &mut [f64],   // guessed: the number type, which no use shows
);

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn scatter(
    states: &mut [chalco::random::Xoroshiro128p],
    where_: (i64, i64),                           // guessed: that it is a tuple, and its items' types
    grid: &mut Array<f64, 2>,                     // guessed: a float, as it meets floats
);

#[gpu_kernel(file = "tests/kernels/untyped.py", name = "main")]
pub fn main_(
    words: &[i64],      // guessed: the integer's width
    rest_0: &[i64],     // guessed: everything, as it is one of many
    rest_1: &mut [f64], // guessed: everything, as it is one of many
);

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn fill_with_two(
    out: &mut Array<f64, 2>, // guessed: a float, as it meets floats
);

#[gpu_kernel(file = "tests/kernels/untyped.py")]
pub fn wrapped(
    x: &mut [f64], // guessed: a float, as it meets floats
);

#[gpu_kernel(file = "tests/kernels/untyped.py", name = "bytemuck")]
pub fn bytemuck_(
    x: &mut [f64], // guessed: a float, as it meets floats
);
