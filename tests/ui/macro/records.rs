use chalco::prelude::*;

#[repr(C)]
struct Pair {
    a: u32,
    b: u32,
}

#[repr(C, packed)]
struct Packed {
    a: [u8; 2],
    b: u16,
}

#[gpu_kernel(records(Pair { a: f32, b: u32 }))]
fn wrong_type(pair: Pair) {
    py! { pass }
}

#[gpu_kernel(records(Pair { b: u32, a: u32 }))]
fn wrong_order(pair: Pair) {
    py! { pass }
}

#[gpu_kernel(records(Pair { a: u32 }))]
fn field_left_out(pair: Pair) {
    py! { pass }
}

#[gpu_kernel(records(Packed { a: [u8; 2], b: u16 }))]
fn packed(packed: Packed) {
    py! { pass }
}

#[gpu_kernel(records(Pair { a: Pair }))]
fn endless(pair: Pair) {
    py! { pass }
}

#[repr(C)]
struct Tight {
    a: u16,
    b: u8,
    c: u8,
}

#[gpu_kernel(records(Tight { a: u16, b: u8 }))]
fn field_in_the_padding(tight: Tight) {
    py! { pass }
}

fn main() {}
