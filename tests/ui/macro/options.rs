use chalco::prelude::*;

#[gpu_kernel(fast_math, fma = 0, promotion = "strong", fastmath, fastmath, consts, 5)]
fn every_mistake_is_reported(x: &mut [f32]) {
    py! { x[0] = 1 }
}

#[gpu_kernel(consts(N = SIZE))]
fn rust_constant() {
    py! { pass }
}

#[gpu_kernel(consts(N = 1.5f32))]
fn suffix() {
    py! { pass }
}

#[gpu_kernel(consts(N = 1, N = 2), same(out = y, x = x), unchecked)]
fn contradictions(x: &mut [f32]) {
    py! { x[0] = N }
}

fn main() {}
