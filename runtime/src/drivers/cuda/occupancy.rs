//! Chooses the registers of a specialised build. The assembler can't, as it doesn't know the launch.

use super::Gpu;
use super::loaded::{Build, registers_for};
use crate::Result;
use crate::abi::{Geometry, WARP_SIZE};

/// No multiprocessor holds more blocks.
const MOST_BLOCKS: u64 = 32;
/// More leave too little for other streams' kernels.
const MOST_REGISTERS: usize = 128;
/// With no more blocks than this, a multiprocessor idles while they wait at barriers.
const FEW_BLOCKS: usize = 2;
/// What a build may spill to fit more blocks.
const MOST_SPILLED_BYTES: usize = 32;
/// A version that rereads has a quarter fewer threads with these. More of their rows then stay in the L1 cache.
const REGISTERS_FOR_REREADING: usize = 40;

/// How many blocks a multiprocessor must hold to run the launch in one wave, or one too many for any.
#[inline]
pub(super) fn blocks_for_one_wave(gpu: &Gpu, real: &Geometry) -> usize {
    real.blocks().div_ceil(gpu.properties.multiprocessors as u64).min(MOST_BLOCKS + 1) as usize
}

/// A launch that is one wave gets all the registers that this leaves. Another gives up a quarter of
/// them at most, if it then is one wave, or has one more of very few blocks.
pub(super) fn register_limit(gpu: &Gpu, plain: &Build, real: &Geometry) -> Result<Option<usize>> {
    let (function, needed) = (&plain.function, blocks_for_one_wave(gpu, real));
    let (held, registers) = (function.blocks_per_multiprocessor(real)?, function.registers()?);
    let threads = real.threads().next_multiple_of(WARP_SIZE as usize);
    if function.local_bytes()? > 0 {
        return Ok(None);
    }
    if needed <= held {
        return Ok(Some(registers_for(needed * threads).min(MOST_REGISTERS.max(registers))));
    }
    if plain.version.rereads && registers <= REGISTERS_FOR_REREADING {
        return Ok(Some(REGISTERS_FOR_REREADING));
    }
    let shared_bytes = plain.static_shared_bytes + real.shared_bytes as usize;
    let fits = |&blocks: &usize| {
        blocks as u64 <= MOST_BLOCKS
            && blocks * threads <= gpu.properties.max_threads_per_multiprocessor
            && blocks * shared_bytes <= gpu.properties.max_shared_bytes
            && 4 * registers_for(blocks * threads) >= 3 * registers
    };
    let wanted = [needed].into_iter().chain((held <= FEW_BLOCKS).then_some(held + 1)).find(fits);
    Ok(wanted.map(|blocks| registers_for(blocks * threads)))
}

/// Fewer blocks at once pay only if the registers replace a local array, or the cache gains.
pub(super) fn is_no_worse(gpu: &Gpu, new: &Build, old: &Build, real: &Geometry) -> Result<bool> {
    let measure = |Build { function, .. }: &Build| -> Result<_> {
        let blocks = function.blocks_per_multiprocessor(real)?;
        Ok((blocks.min(blocks_for_one_wave(gpu, real)), function.local_bytes()?))
    };
    let ((blocks, bytes), (old_blocks, old_bytes)) = (measure(new)?, measure(old)?);
    let has_enough = blocks >= old_blocks
        || old.version.rereads && new.function.registers()? <= REGISTERS_FOR_REREADING;
    Ok(bytes < old_bytes || has_enough && bytes <= old_bytes + MOST_SPILLED_BYTES)
}
