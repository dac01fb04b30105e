use chalco::prelude::*;

#[gpu_map]
fn no_return(x: f32) -> f32 {
    py! { x + 1 }
}

#[gpu_map]
fn reads_its_index(x: f32) -> f32 {
    py! { return x + cuda.grid(1) }
}

#[gpu_map]
fn takes_a_slice(x: &[f32]) -> f32 {
    py! { return x[0] }
}

#[gpu_map]
fn has_no_result(x: f32) {
    py! { pass }
}

#[gpu_map(reduce, grid = "1")]
fn not_an_operator(x: f32) -> f32 {
    py! { return x }
}

#[gpu_map(reduce)]
fn reported_once(a: f32, b: f32) -> f32 {
    py! { return a + missing }
}

fn main() {}
