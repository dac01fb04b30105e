//! Runs a version's PTX on the GPU, and compares every byte of its buffers with the interpreter's.

use std::cell::Cell;
use std::sync::LazyLock;

use chalco::__private as rt;
use chalco::prelude::*;
use chalco_compiler::interpreter::{Build, Launch, Run};
use chalco_compiler::{PrintedVersion, Target};

use crate::Program;
use crate::compare::Hardware;
use crate::launches::Setup;
use crate::numbers::agree;
use crate::tiles::{Case, Kernel};

/// Elements on either side of each array that must stay as they are. It keeps them aligned.
const MARGIN: u64 = 16;
const LONGEST_BUFFER: u64 = 1 << 14;

thread_local! {
    /// The version that this thread's next launch takes.
    static VERSION: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct OnGpu {
    pub device: Device,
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
            select: |_, _| rt::Choice { version: VERSION.get(), ..Default::default() },
            select_for_cpu: |_, _| unreachable!("the device is a GPU"),
            cpu: |_, _| unreachable!("the device is a GPU"),
            sites: &[],
            static_shared_bytes: compiled.static_shared_bytes,
            max_threads: compiled.max_threads,
            cooperative: compiled.cooperative,
            has_dynamic_shared: compiled.has_dynamic_shared,
            is_tiled: compiled.is_tiled,
            axes: compiled.axes,
            // The words are whole already.
            surplus_words: 0..0,
            derive: |_, _| {},
        });
        Ok(Self { device: DEVICE.clone()?, kernel: Box::leak(Box::new(kernel)) })
    }

    /// Returns whether the launch faulted, and what became of `bytes`. `arguments` gives the words
    /// for their address.
    pub fn run(
        &self,
        launch: chalco::Launch,
        version: usize,
        bytes: &[u8],
        arguments: impl FnOnce(u64) -> Vec<u64>,
    ) -> chalco::Result<(bool, Vec<u8>)> {
        let mut memory = self.device.upload(bytes)?;
        // SAFETY: the one launch that gets the address is waited for before `memory` is used again.
        let address = unsafe { memory.as_mut_ptr() }? as u64;
        let mut words = [&[0; rt::HEADER_WORDS][..], &arguments(address)].concat();
        VERSION.set(version);
        // SAFETY: the words describe arrays inside `memory` that meet the version's conditions, and
        // the kernel checks its accesses.
        unsafe { rt::launch(launch, self.kernel, &mut words, &[]) }?;
        let faulted = match self.device.synchronize() {
            Err(chalco::Error::Fault(_)) => true,
            other => other.map(|()| false)?,
        };
        Ok((faulted, memory.to_vec()?))
    }

    /// A tile kernel's launch, with what this card offers.
    pub fn fitted<'a>(&self, mut launch: Launch<'a>) -> Launch<'a> {
        let properties = self.device.properties();
        launch.geometry.target = Target::of(properties.compute_capability.unwrap_or_default());
        launch.geometry.shared_bytes = properties.max_shared_bytes as u32;
        launch
    }

    /// `version` must admit the launch.
    pub fn check_tiles(
        &self,
        build: &Build,
        version: usize,
        kernel: &Kernel,
        case: &Case,
    ) -> Result<(), String> {
        let arguments = |address| build.words(&case.launch(kernel, address));
        let (faulted, memory) =
            (self.run(self.device.programs(case.grid), version, &case.memory, arguments))
                .map_err(|error| format!("on the GPU, {error}"))?;
        case.check(faulted, &memory).map_err(|problem| format!("on the GPU {problem}"))
    }
}

fn leak(
    PrintedVersion { coarsening, modules, edits, rereads, shared_bytes, maps, roles, .. }: PrintedVersion,
) -> rt::Version {
    let modules = modules.into_iter().map(|(target, ptx)| (target, &*ptx.leak()));
    rt::Version {
        coarsening,
        modules: Vec::from_iter(modules).leak(),
        edits: edits.leak(),
        rereads,
        maps: maps.leak(),
        roles,
        shared_bytes,
    }
}

impl Hardware for OnGpu {
    fn check(
        &self,
        build: &Build,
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
        // Each number of every buffer: its parameter, its place, and its bytes in one allocation.
        let (mut bytes, mut buffers, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for (array, (param, view)) in setup.arrays(program).enumerate() {
            let ((start, length), size) = (view.placement(), param.element.size());
            let (first, parts) = (bytes.len().next_multiple_of(16), param.parts());
            buffers.push(first as u64 + MARGIN * size);
            bytes.resize(first + ((length + 2 * MARGIN) * size) as usize, 0);
            for element in 0..length + 2 * MARGIN {
                for &(offset, dtype) in &parts {
                    let (byte, width) = (element * size + offset, dtype.size() as usize);
                    let place = (array, byte as i64 - ((start + MARGIN) * size) as i64);
                    let range = first + byte as usize..first + byte as usize + width;
                    bytes[range.clone()]
                        .copy_from_slice(&setup.initial(param, place).to_le_bytes()[..width]);
                    numbers.push((param, place, range));
                }
            }
        }
        let arguments = |address| {
            let mut starts = buffers.iter().map(|start| address + start);
            let buffer = || starts.next().expect("each array has a buffer");
            setup.launch_at(program, buffer, |launch| build.words(launch))
        };
        let [grid, block] = [setup.grid, setup.block].map(|sizes| sizes.map(|size| size as usize));
        let launch = self.device.grid(grid, block).shared_bytes(setup.shared_bytes as usize);
        let (faulted, after) = (self.run(launch, version, &bytes, arguments))
            .map_err(|error| format!("on the GPU, {error}"))?;
        if faulted == expected.faults.is_empty() {
            return Err(format!(
                "the GPU's fault is {faulted}, but the faults are {:?}",
                expected.faults
            ));
        }
        for (param, place, range) in numbers {
            let got = after[range].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let wanted =
                expected.written.get(&place).copied().unwrap_or(setup.initial(param, place));
            if expected.is_exact() && !agree(param.dtype_at(place.1), got, wanted) {
                return Err(format!(
                    "on the GPU `{}` holds {got:#x} at {}, not {wanted:#x}",
                    param.name, place.1
                ));
            }
        }
        Ok(true)
    }
}
