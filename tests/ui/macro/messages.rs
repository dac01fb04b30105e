use chalco::prelude::*;

#[gpu_kernel]
fn at_tokens(x: &[f32], y: &mut [f32]) {
    py! {
        x[0] = 1
        y[0] = 4 // missing
    }
}

#[gpu_kernel]
fn in_a_string(x: &mut [f32]) {
    r"
    x[0] = missing
    "
}

// The kernels are declared despite their errors.
fn main() -> chalco::Result<()> {
    let device = Device::cpu();
    println!("{}", at_tokens::PTX);
    in_a_string(device.threads(1), &mut device.upload(&[0.0])?)
}
