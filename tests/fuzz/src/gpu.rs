//! Runs a version's PTX on the GPU, and compares every byte of its buffers with the interpreter's.

use std::cell::Cell;
use std::sync::LazyLock;

use chalco::__private as rt;
use chalco::prelude::*;
use chalco_compiler::PrintedVersion;
use chalco_compiler::interpreter::{Build, Run};

use crate::Program;
use crate::compare::Hardware;
use crate::launches::Setup;
use crate::numbers::agree;

/// Elements on either side of each array that must stay as they are. It keeps them aligned.
const MARGIN: u64 = 16;
const LONGEST_BUFFER: u64 = 1 << 14;

thread_local! {
    /// The version that this thread's next launch takes.
    static VERSION: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct OnGpu {
    device: Device,
    kernel: &'static rt::Kernel,
}

impl OnGpu {
    pub fn new(build: &Build) -> Result<Self, String> {
        static DEVICE: LazyLock<Result<Device, String>> =
            LazyLock::new(|| Device::cuda(0).map_err(|error| error.to_string()));
        let compiled = build.print();
        let kernel = rt::Kernel::new(rt::Code {
            name: "kernel",
            entry: compiled.entry.leak(),
            versions: Vec::from_iter(compiled.versions.into_iter().map(leak)).leak(),
            cuda: "",
            select: |_, _| VERSION.get(),
            cpu: |_, _| unreachable!("the device is a GPU"),
            sites: &[],
            static_shared_bytes: compiled.static_shared_bytes,
            max_threads: compiled.max_threads,
            cooperative: compiled.cooperative,
            has_dynamic_shared: compiled.has_dynamic_shared,
            axes: compiled.axes,
            // The setup's words have a surplus already.
            surplus_words: 0,
        });
        Ok(Self { device: DEVICE.clone()?, kernel: Box::leak(Box::new(kernel)) })
    }

    /// Returns whether the launch faulted, and what became of `bytes`.
    fn run(
        &self,
        version: usize,
        program: &Program,
        setup: &Setup,
        bytes: &[u8],
        buffers: &[u64],
    ) -> chalco::Result<(bool, Vec<u8>)> {
        let mut memory = self.device.upload(bytes)?;
        // SAFETY: the one launch that gets the address is waited for before `memory` is used again.
        let address = unsafe { memory.as_mut_ptr() }? as u64;
        let mut starts = buffers.iter().map(|start| address + start);
        let arguments = setup.words(program, || starts.next().expect("each array has a buffer"));
        let mut words = [&[0; rt::HEADER_WORDS][..], &arguments].concat();
        let [grid, block] = [setup.grid, setup.block].map(|sizes| sizes.map(|size| size as usize));
        VERSION.set(version);
        // SAFETY: the words describe arrays inside `memory` that meet the version's conditions, and
        // the interpreter has seen this version stay within them.
        unsafe { rt::launch(self.device.grid(grid, block), self.kernel, &mut words, &[]) }?;
        let faulted = match self.device.synchronize() {
            Err(chalco::Error::Fault(_)) => true,
            other => other.map(|()| false)?,
        };
        Ok((faulted, memory.to_vec()?))
    }
}

fn leak(PrintedVersion { coarsening, modules }: PrintedVersion) -> rt::Version {
    let modules = modules.into_iter().map(|(target, ptx)| (target, &*ptx.leak()));
    rt::Version { coarsening, modules: Vec::from_iter(modules).leak() }
}

impl Hardware for OnGpu {
    fn check(
        &self,
        version: usize,
        program: &Program,
        setup: &Setup,
        expected: &Run,
    ) -> Result<bool, String> {
        if !setup.is_whole()
            || setup.arrays(program).any(|(_, view)| view.placement().1 > LONGEST_BUFFER)
        {
            return Ok(false);
        }
        // Each element of every buffer: its parameter, its place, and its bytes in one allocation.
        let (mut bytes, mut buffers, mut elements) = (Vec::new(), Vec::new(), Vec::new());
        for (array, (param, view)) in setup.arrays(program).enumerate() {
            let ((start, length), size) = (view.placement(), param.dtype.size() as usize);
            bytes.resize(bytes.len().next_multiple_of(16), 0);
            buffers.push(bytes.len() as u64 + MARGIN * size as u64);
            for position in 0..length + 2 * MARGIN {
                let place = (array, position as i64 - (start + MARGIN) as i64);
                elements.push((param, place, bytes.len()..bytes.len() + size));
                bytes.extend(&setup.initial(param, place).to_le_bytes()[..size]);
            }
        }
        let (faulted, after) = (self.run(version, program, setup, &bytes, &buffers))
            .map_err(|error| format!("on the GPU, {error}"))?;
        if faulted == expected.faults.is_empty() {
            return Err(format!(
                "the GPU's fault is {faulted}, but the faults are {:?}",
                expected.faults
            ));
        }
        for (param, place, range) in elements {
            let got = after[range].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let wanted =
                expected.written.get(&place).copied().unwrap_or(setup.initial(param, place));
            if expected.is_exact() && !agree(param.dtype, got, wanted) {
                return Err(format!(
                    "on the GPU `{}` holds {got:#x} at {}, not {wanted:#x}",
                    param.name, place.1
                ));
            }
        }
        Ok(true)
    }
}
