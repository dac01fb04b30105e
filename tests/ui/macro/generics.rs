use chalco::prelude::*;

#[gpu_kernel(U = f32, V = [f32, f32])]
fn unlisted<'a, T, U, V, const N: usize>(x: &mut [T]) {
    py! { pass }
}

#[gpu_kernel(T = [i32, f32])]
fn wrong_for_one<T>(x: &mut [T]) {
    py! { x[0] = x[0] << 1 }
}

fn main() {}
