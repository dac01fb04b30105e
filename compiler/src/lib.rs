//! Compiles a Python kernel to PTX, CUDA C++ and Rust.
