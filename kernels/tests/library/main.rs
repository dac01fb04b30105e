//! Each routine against a plain reference, on each device.

mod arrays;
mod attention;
mod axis;
mod faults;
mod floats;
mod gradients;
mod graphs;
mod half_rows;
mod harness;
mod histogram;
mod knn;
mod knn_exact;
mod matmul;
mod numbers;
mod paged;
mod quantized;
mod reduce;
mod rotary;
mod rows;
mod sanitizer;
mod scan;
#[cfg(feature = "mpi")]
mod sharded;
mod sort;
mod top_k;
mod transpose;
