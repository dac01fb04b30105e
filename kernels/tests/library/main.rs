//! Each routine against a plain reference, on each device.

mod harness;
mod histogram;
mod matmul;
mod numbers;
mod reduce;
mod scan;
mod sort;
mod transpose;
