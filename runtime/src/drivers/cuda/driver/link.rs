//! Assembles PTX and loads the result, in two steps. Done in one, that holds up every launch of the
//! context until it has finished.

use std::ptr::{self, null_mut};
use std::slice;

use super::{Context, Handle, JitOption, Module, check, relaxed, sys};
use crate::Result;

/// Machine code for one GPU, which only the driver has written.
pub(in crate::drivers::cuda) struct Cubin(Vec<u8>);

impl Context {
    pub fn assemble(&self, ptx: &str, max_registers: Option<usize>) -> Result<Cubin> {
        let (mut text, kind) = (format!("{ptx}\0"), sys::CUjitInputType::CU_JIT_INPUT_PTX);
        let mut options = [JitOption::CU_JIT_GENERATE_LINE_INFO, JitOption::CU_JIT_MAX_REGISTERS];
        let mut values = [1, max_registers.unwrap_or_default()].map(ptr::without_provenance_mut);
        let count = 1 + u32::from(max_registers.is_some());
        let (mut state, mut start, mut bytes) = (null_mut(), null_mut(), 0);
        self.bind()?;
        // SAFETY: the options outlive the state, the text ends in a zero, and the result is copied
        // before the state that owns it is destroyed.
        relaxed(|| unsafe {
            call!(cuLinkCreate_v2(count, options.as_mut_ptr(), values.as_mut_ptr(), &mut state))?;
            let (data, name) = (text.as_mut_ptr().cast(), c"kernel".as_ptr());
            let cubin = call!(cuLinkAddData_v2(
                state,
                kind,
                data,
                text.len(),
                name,
                0,
                null_mut(),
                null_mut()
            ))
            .and_then(|()| call!(cuLinkComplete(state, &mut start, &mut bytes)))
            .map(|()| Cubin(slice::from_raw_parts(start.cast(), bytes).to_vec()));
            call!(cuLinkDestroy(state)).and(cubin)
        })
    }

    /// It waits for all the work of the context, and so do launches meanwhile.
    pub fn load_cubin(&'static self, cubin: &Cubin) -> Result<Module> {
        self.bind()?;
        // SAFETY: it is a whole image.
        let module = relaxed(|| unsafe { get!(cuModuleLoadData(cubin.0.as_ptr().cast())) })?;
        Ok(Module { context: self, handle: Handle(module) })
    }
}
