//! Every call into cuBLAS. cudarc's loader doesn't know version 13, so the library is opened here.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::{Context, Handle, Stream};
use crate::base::pointer;
use crate::drivers::Gemm;
use crate::drivers::cuda::dynamic::functions;
use crate::{Error, Result};

const VERSIONS: [usize; 3] = [13, 12, 11];

type Raw = *mut c_void;

// These have the same signatures in all of `VERSIONS`.
functions! {
    cublasCreate_v2(*mut Raw) -> u32;
    cublasDestroy_v2(Raw) -> u32;
    cublasSetStream_v2(Raw, Raw) -> u32;
    cublasSgemm_v2(
        Raw, u32, u32, i32, i32, i32, *const f32, *const f32, i32, *const f32, i32, *const f32,
        *mut f32, i32
    ) -> u32;
}

macro_rules! blas_call {
    ($functions:expr, $name:ident($($argument:expr),* $(,)?)) => {
        check(stringify!($name), ($functions.$name)($($argument),*))
    };
}

fn check(call: &'static str, code: u32) -> Result<()> {
    let name = match code {
        0 => return Ok(()),
        1 => "NOT_INITIALIZED",
        3 => "ALLOC_FAILED",
        7 => "INVALID_VALUE",
        8 => "ARCH_MISMATCH",
        11 => "MAPPING_ERROR",
        13 => "EXECUTION_FAILED",
        14 => "INTERNAL_ERROR",
        15 => "NOT_SUPPORTED",
        _ => "UNKNOWN",
    };
    Err(Error::Driver { call, code, message: format!("CUBLAS_STATUS_{name}, code {code}") })
}

/// The newest version that is installed and that a driver of this major version can run.
fn functions(driver: usize) -> Result<&'static Functions> {
    static FUNCTIONS: OnceLock<Result<Functions>> = OnceLock::new();
    let load = || {
        let files = VERSIONS.into_iter().filter(|&version| version <= driver).map(|version| {
            if cfg!(windows) {
                format!("cublas64_{version}.dll")
            } else {
                format!("libcublas.so.{version}")
            }
        });
        let files: Vec<_> = files.collect();
        files.iter().find_map(|file| Functions::open(file).ok()).ok_or_else(|| {
            Error::unsupported(format!("cuBLAS was not found: tried {}", files.join(", ")))
        })
    };
    FUNCTIONS.get_or_init(load).as_ref().map_err(Error::clone)
}

pub(in super::super) struct Blas {
    context: &'static Context,
    functions: &'static Functions,
    handle: Handle<c_void>,
}

impl Context {
    /// A new handle. Its default math mode never rounds `f32` to TF32.
    pub fn blas(&'static self, driver: usize) -> Result<Blas> {
        let (functions, mut handle) = (functions(driver)?, null_mut());
        self.bind()?;
        // SAFETY: it writes only its result.
        unsafe { blas_call!(functions, cublasCreate_v2(&mut handle)) }?;
        Ok(Blas { context: self, functions, handle: Handle(handle) })
    }
}

/// The unsafe methods here need the same promises as those of `RawBlas`.
impl Blas {
    pub fn bind(&self) -> Result<Raw> {
        self.context.bind().map(|()| self.handle.0)
    }

    pub unsafe fn set_stream(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            blas_call!(self.functions, cublasSetStream_v2(self.bind()?, stream.handle.0.cast()))
        }
    }

    pub unsafe fn gemm(&self, Gemm { alpha, a, b, beta, c }: &Gemm) -> Result<()> {
        // SAFETY: the caller's promise. The library reads both scales before it returns.
        unsafe {
            blas_call!(
                self.functions,
                cublasSgemm_v2(
                    self.bind()?,
                    a.transposed.into(),
                    b.transposed.into(),
                    c.rows,
                    c.columns,
                    a.columns,
                    alpha,
                    pointer(a.address),
                    a.leading,
                    pointer(b.address),
                    b.leading,
                    beta,
                    pointer(c.address),
                    c.leading,
                )
            )
        }
    }
}

impl Drop for Blas {
    fn drop(&mut self) {
        // SAFETY: it isn't used again, and the library waits for its work.
        let _ = self
            .bind()
            .and_then(|handle| unsafe { blas_call!(self.functions, cublasDestroy_v2(handle)) });
    }
}
