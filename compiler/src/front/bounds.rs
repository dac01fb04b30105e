//! The options `launch_bounds` and `max_registers`, which take the place of a decorator's.

use chalco_contract::{MAX_BLOCK_THREADS, WARP_SIZE};

use crate::diagnostic::Diagnostic;
use crate::ir::Interface;
use crate::request::Options;

/// On every card, a multiprocessor has four schedulers with this many registers for each lane.
const SCHEDULERS: u32 = 4;
const REGISTERS_PER_LANE: u32 = 512;

/// A block that could run out of registers on a GPU is refused on every device.
pub(super) fn apply(options: &Options, interface: &mut Interface) -> Result<(), Diagnostic> {
    if let Some((threads, blocks)) = options.launch_bounds {
        (interface.max_threads, interface.min_blocks) = (Some(threads), blocks);
    }
    let Some(registers) = options.max_registers else { return Ok(()) };
    interface.max_registers = Some(registers);
    // Registers come in eights.
    let room = REGISTERS_PER_LANE / registers.next_multiple_of(8) * SCHEDULERS * WARP_SIZE;
    let Some(threads) = interface.max_threads else {
        interface.max_threads = (room < MAX_BLOCK_THREADS).then_some(room);
        return Ok(());
    };
    let wanted =
        threads.next_multiple_of(WARP_SIZE).saturating_mul(interface.min_blocks.unwrap_or(1));
    if wanted <= room {
        return Ok(());
    }
    Err(Diagnostic::in_declaration(format!(
        "`launch_bounds` asks for {wanted} threads on a multiprocessor, which holds only {room} with {registers} registers each"
    )))
}

pub(super) fn refuse_for_tiles(options: &Options) -> Result<(), Diagnostic> {
    if options.launch_bounds.is_none() {
        return Ok(());
    }
    let error = Diagnostic::in_declaration("a tile kernel has no `launch_bounds`");
    Err(error.help("`num_warps` gives the size of its blocks"))
}
