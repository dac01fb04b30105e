//! The C function through which `bridge.py` launches a kernel on PyTorch's tensors.

use std::any::type_name;
use std::ffi::{CStr, c_char};
use std::slice;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use chalco::__private::{Specialising, finish_specialising, set_specialising};
use chalco::prelude::*;

#[repr(C)]
struct Request {
    kernel: *const c_char,
    build: Build,
    specialises: bool,
    on_gpu: bool,
    grid: [usize; 3],
    block: [usize; 3],
    launches: usize,
    arguments: *const Argument,
    argument_count: usize,
}

#[derive(Clone, Copy)]
#[repr(u8)]
#[expect(dead_code, reason = "Python makes these")]
pub(crate) enum Build {
    Usual,
    Unchecked,
    /// With every bounds check left in.
    Unproved,
}

/// A contiguous array on the device or, with rank 0, a number on the host.
#[repr(C)]
struct Argument {
    address: *mut u8,
    /// As Rust spells it.
    element: *const c_char,
    rank: usize,
    shape: [usize; 3],
}

/// Gives the seconds that the launches took. On an error, prints it and gives NaN.
///
/// # Safety
/// The request must describe live memory that nothing else is using. An unchecked kernel must not
/// fault on it.
#[unsafe(no_mangle)]
unsafe extern "C" fn chalco_bench_run(request: &Request) -> f64 {
    // SAFETY: the caller's promise.
    unsafe { run(request) }.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        f64::NAN
    })
}

unsafe fn run(request: &Request) -> Result<f64> {
    // SAFETY: all of this rests on the promise made to `chalco_bench_run`.
    unsafe {
        let mut batch = Batch {
            kernel: CStr::from_ptr(request.kernel).to_str()?,
            build: request.build,
            device: if request.on_gpu { Device::cuda(0)? } else { Device::cpu() },
            arguments: slice::from_raw_parts(request.arguments, request.argument_count).iter(),
            request,
        };
        let seconds = crate::SETS.into_iter().find_map(|run| run(&mut batch));
        seconds.with_context(|| format!("no kernel is called '{}'", batch.kernel))?
    }
}

/// Runs the batch if it has its kernel, and gives the seconds.
pub(crate) type Set = unsafe fn(&mut Batch) -> Option<Result<f64>>;

/// A request that is known to describe live memory, and the arguments not yet taken from it.
pub(crate) struct Batch<'a> {
    pub kernel: &'a str,
    pub build: Build,
    device: Device,
    arguments: slice::Iter<'a, Argument>,
    request: &'a Request,
}

impl<'a> Batch<'a> {
    pub fn scalar<T: Element>(&mut self) -> Result<T> {
        let argument = self.next::<T>(0)?;
        // SAFETY: it is a `T` on the host.
        Ok(unsafe { argument.address.cast::<T>().read_unaligned() })
    }

    pub fn array<T: Element, const N: usize>(&mut self) -> Result<ForeignBuffer<T, N>> {
        let argument = self.next::<T>(N)?;
        let shape: [usize; N] = argument.shape[..N].try_into()?;
        // SAFETY: it is such an array on this device, and it outlives the request.
        Ok(unsafe {
            ForeignBuffer::from_raw_parts(&self.device, argument.address.cast(), shape, ())
        }?)
    }

    pub fn time(&self, mut kernel: impl FnMut(Launch) -> chalco::Result<()>) -> Result<f64> {
        ensure!(self.arguments.len() == 0, "'{}' got too many arguments", self.kernel);
        set_specialising(if self.request.specialises {
            Specialising::Recurring
        } else {
            Specialising::Never
        });
        finish_specialising();
        let start = Instant::now();
        for _ in 0..self.request.launches {
            kernel(self.device.grid(self.request.grid, self.request.block))?;
        }
        self.device.synchronize()?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// The seconds between events around the launches, after one more. With none, the host's
    /// seconds for that one.
    pub fn time_programs(
        &self,
        mut kernel: impl FnMut(Launch) -> chalco::Result<()>,
    ) -> Result<f64> {
        ensure!(self.arguments.len() == 0, "'{}' got too many arguments", self.kernel);
        set_specialising(Specialising::Recurring);
        finish_specialising();
        let (stream, now) = (self.device.stream()?, Instant::now());
        let mut launch = || kernel(stream.programs(self.request.grid));
        launch()?;
        let start = stream.event()?;
        (0..self.request.launches).try_for_each(|_| launch())?;
        let between = stream.event()?.duration_since(&start)?;
        stream.synchronize()?;
        Ok(if self.request.launches == 0 { now.elapsed() } else { between }.as_secs_f64())
    }

    fn next<T>(&mut self, rank: usize) -> Result<&'a Argument> {
        let kernel = self.kernel;
        let argument =
            self.arguments.next().with_context(|| format!("'{kernel}' got too few arguments"))?;
        // SAFETY: it is a C string.
        let found = (unsafe { CStr::from_ptr(argument.element) }.to_str()?, argument.rank);
        let expected = (type_name::<T>().rsplit("::").next().unwrap_or_default(), rank);
        ensure!(found == expected, "'{kernel}' needs type and rank {expected:?}, not {found:?}");
        Ok(argument)
    }
}
