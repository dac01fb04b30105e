#![allow(non_camel_case_types)]

use chalco::gpu_kernel;

type f32 = u8;
trait Array<T, const N: usize> {}

#[gpu_kernel]
fn narrow(x: &mut [f32]) {
    py! { x[0] = 1 }
}

#[gpu_kernel(T = [f32])]
fn generic<T>(x: &mut [T]) {
    py! { x[0] = 1 }
}

#[gpu_kernel]
fn foreign(x: &mut Array<u8, 1>) {
    py! { x[0] = 1 }
}

fn main() {}
