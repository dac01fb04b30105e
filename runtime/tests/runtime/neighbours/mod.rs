//! Other libraries' memory, streams and kernels.

#[cfg(feature = "candle")]
mod candle;
#[cfg(feature = "gpu")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;
mod dlpack;
#[cfg(feature = "nccl")]
mod nccl;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "gpu")]
mod ptx;
