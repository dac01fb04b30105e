use chalco::prelude::*;

type Real = f32;
const RANK: usize = 2;

#[gpu_kernel]
struct NoFunction;

#[gpu_kernel]
async fn qualified((a, b): (f32, f32)) -> f32 {
    py! { pass }
}

#[gpu_kernel]
fn unknown_types(a: Real, b: &f32, c: [f32; 3], d: Array<f32, 2>, e: &[Complex<i32>], f: &[(u8, u8)]) {
    py! { pass }
}

#[gpu_kernel]
fn ranks(a: &Array<f32>, b: &Array<f32, RANK>, c: &Array<f32, 33>) {
    py! { pass }
}

fn main() {}
