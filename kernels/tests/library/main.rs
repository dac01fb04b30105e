//! Each routine against a plain reference, on each device.

mod faults;
mod graphs;
mod harness;
mod histogram;
mod knn;
mod knn_exact;
mod matmul;
mod numbers;
mod quantized;
mod reduce;
mod rows;
mod sanitizer;
mod scan;
#[cfg(feature = "mpi")]
mod sharded;
mod sort;
mod top_k;
mod transpose;
