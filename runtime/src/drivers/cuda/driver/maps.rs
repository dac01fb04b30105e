//! Encodes the maps of Hopper's tensor copy engine.

use std::sync::LazyLock;

use super::{Context, check, unbound};
use crate::Result;
use crate::abi::{TensorMap, header};
use crate::drivers::cuda::dynamic::functions;

/// Only an empty array has a lower one.
const FIRST_ADDRESS: u64 = 1 << 16;
const OF_BYTES: u32 = 0;
const PREFETCH_128_BYTES: u32 = 2;

functions! {
    cuTensorMapEncodeTiled(
        *mut Encoded, u32, u32, u64, *const u64, *const u64, *const u32, *const u32, u32, u32, u32, u32
    ) -> u32;
}

/// A driver from before CUDA 12 lacks it.
static FUNCTIONS: LazyLock<Option<Functions>> =
    LazyLock::new(|| Functions::open(unbound::LIBRARY).ok());

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Encoded([u8; TensorMap::BYTES]);

pub fn has_maps() -> bool {
    FUNCTIONS.is_some()
}

/// A kernel's parameter, for a launch with these words.
pub fn encode(
    context: &Context,
    maps: &[TensorMap],
    words: &[u64],
) -> Result<[Encoded; TensorMap::MOST]> {
    context.bind()?;
    let encode = FUNCTIONS.as_ref().expect("no version has maps without it").cuTensorMapEncodeTiled;
    let mut all = [Encoded([0; _]); _];
    for (map, encoded) in maps.iter().zip(&mut all) {
        let (mut address, stride) = (words[map.address], map.stride_for(words));
        // Nothing is read through an empty array's map, but the driver wants a real address.
        if words[map.address] < FIRST_ADDRESS {
            address = words[header::SLOT].next_multiple_of(TensorMap::UNIT.into());
        }
        let extents = [map.line_bytes.into(), map.lines.into(), TensorMap::UNITS];
        let (strides, panel) = ([stride, TensorMap::UNIT.into()], [map.line_bytes, map.lines, 1]);
        let (steps, swizzle) = ([1; 3], (map.line_bytes / TensorMap::UNIT).ilog2());
        // SAFETY: it reads three extents and two strides, and only records the address.
        let status = unsafe {
            let ([extents, strides], [panel, steps]) =
                ([extents.as_ptr(), strides.as_ptr()], [panel.as_ptr(), steps.as_ptr()]);
            encode(
                encoded,
                OF_BYTES,
                3,
                address,
                extents,
                strides,
                panel,
                steps,
                0,
                swizzle,
                PREFETCH_128_BYTES,
                0,
            )
        };
        check("cuTensorMapEncodeTiled", status)?;
    }
    Ok(all)
}
