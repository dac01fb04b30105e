//! Runs a launch on one OS thread, in one fixed order, and watches it for bugs.
//!
//! It interprets the kernel's [`Bytecode`], which no pass has touched, on the CPU's own block
//! scheduler. `order` works out which accesses are sure to come before which, `history` holds each
//! access against the earlier ones of its element, and `sync` looks at who comes to a barrier
//! or a warp operation. `docs/sanitizer.md` has the rules.

mod access;
mod arithmetic;
mod findings;
mod history;
mod memory;
mod order;
mod program;
mod strays;
mod sync;
mod thread;

use std::cell::RefCell;
use std::rc::Rc;

use self::findings::Findings;
use self::memory::{Memory, PageBudget};
use self::order::{Releases, Who};
use self::program::Program;
use self::sync::{Member, Spot};
use self::thread::Thread;
use super::block::{Block, Progress, SCHEDULER_BYTES};
use super::grid::RESIDENT_THREADS;
use super::headroom::{blocks_that_fit, has_room, out_of_memory};
use super::memory::Bytes;
use crate::abi::bytecode::{Array, Bytecode, Space};
use crate::abi::{Code, Geometry, RawFault};
use crate::{Error, Fault, Result};

/// What stays the same throughout a launch.
struct Setting<'a> {
    code: &'static Code,
    program: Program,
    words: &'a [u64],
    geometry: Geometry,
}

/// What all threads of a launch share.
struct Launch<'a> {
    setting: &'a Setting<'a>,
    /// The arguments and the tables.
    arrays: Vec<Memory>,
    pages: PageBudget,
    releases: Releases,
    /// It goes up at each barrier and fence.
    time: u64,
    last_barrier: u64,
    /// Of the threads that have ended, the one whose last access is latest in the program.
    furthest: Option<Spot>,
    fault: Option<RawFault>,
    findings: Findings<'a>,
}

/// What the threads of a block share. The last three fields are as in [`Launch`], for the block.
#[derive(Default)]
struct Team {
    members: Vec<Member>,
    /// The thread that paused last.
    spinning: Option<Spot>,
    /// The shared arrays.
    arrays: Vec<Memory>,
    releases: Releases,
    last_barrier: u64,
    furthest: Option<Spot>,
}

/// Runs the kernel, and returns its own fault or else the findings. Warnings are logged.
///
/// # Safety
/// The words must describe live host memory, as for [`Code::cpu`].
pub(crate) unsafe fn sanitize(
    code: &'static Code,
    bytecode: &Bytecode,
    words: &[u64],
    geometry: &Geometry,
) -> Result<Option<Fault>> {
    let program = Program::load(bytecode).ok_or_else(|| Error::Unsupported {
        reason: format!("the sanitizer can't read the bytecode of kernel '{}'", code.name),
    })?;
    let setting = Setting { code, program, words, geometry: *geometry };
    let room = setting.resident_blocks()?;
    let launch = RefCell::new(Launch {
        setting: &setting,
        arrays: setting.arrays(|space| matches!(space, Space::Argument { .. } | Space::Table(_))),
        pages: PageBudget::default(),
        releases: Releases::default(),
        time: 0,
        last_barrier: 0,
        furthest: None,
        fault: None,
        findings: Findings::new(&setting),
    });
    run_blocks(&setting, &launch, room);
    let Launch { fault, findings, pages, .. } = launch.into_inner();
    Ok(match fault {
        Some(raw) => Some(Fault::new(Some(code), raw)),
        None if let Some(bytes) = pages.shortage() => return Err(out_of_memory(bytes)),
        None => Fault::of_findings(findings.finish()),
    })
}

/// Starts the blocks in order, each when those before it have ended or are waiting, and keeps at
/// most `room` alive.
fn run_blocks(setting: &Setting<'_>, launch: &RefCell<Launch<'_>>, room: usize) {
    let threads = setting.geometry.threads();
    let mut numbers = 0..setting.geometry.blocks();
    let start = |number| {
        let members = (0..threads).map(|thread| Member::new(Who::new(number, thread))).collect();
        let arrays = setting.arrays(Space::is_shared);
        let team = Rc::new(RefCell::new(Team { members, arrays, ..Team::default() }));
        let mut block = Block::new(threads, Bytes::zeroed(0));
        block.start(|thread, seat| {
            let thread = Thread::new(launch.borrow().setting, Who::new(number, thread as usize));
            Box::pin(thread.run(seat, Rc::clone(&team), launch))
        });
        (block, team, Progress::Stalled)
    };

    let mut live: Vec<(Block, Rc<RefCell<Team>>, Progress)> = Vec::new();
    while !(numbers.is_empty() && live.is_empty()) {
        let batch = Block::next_batch(live.iter().map(|block| &block.0), room);
        live.extend(numbers.by_ref().take(batch).map(start));
        live.iter_mut().for_each(|(block, _, progress)| *progress = block.advance());
        if live.iter().all(|block| block.0.was_idle) && launch.borrow().fault.is_none() {
            return launch.borrow_mut().report_deadlock(live.iter().map(|block| block.1.borrow()));
        }
        live.retain(|block| block.2 != Progress::Ended);
        if numbers.is_empty() && live.iter().all(|block| block.2 == Progress::AtGridBarrier) {
            launch.borrow_mut().pass_grid_barrier(live.iter().map(|block| block.1.borrow_mut()));
            live.iter().for_each(|block| block.0.pass_grid_barrier());
        }
    }
}

impl Setting<'_> {
    /// How many blocks may be alive at once.
    fn resident_blocks(&self) -> Result<usize> {
        let (threads, blocks) = (self.geometry.threads(), self.geometry.blocks());
        let bytes = |is_wanted: fn(Space) -> bool| -> usize {
            let arrays = self.program.arrays.iter().enumerate();
            let wanted = arrays.filter(|(_, array)| is_wanted(array.space));
            let table = self.program.arrays.len() * size_of::<Memory>();
            wanted.map(|(array, _)| Memory::footprint(self, array)).sum::<usize>() + table
        };
        // Its future holds the thread twice: as an argument, and as a variable.
        let fixed = 2 * size_of::<Thread<'_>>() + size_of::<Member>() + SCHEDULER_BYTES;
        let locals = bytes(|space| matches!(space, Space::Local(_)));
        let thread = fixed + size_of_val(&*self.program.registers) + locals;
        let block = bytes(Space::is_shared) + threads * thread;
        if self.code.cooperative {
            let all = block.saturating_mul(blocks as usize);
            return if has_room(all) { Ok(blocks as usize) } else { Err(out_of_memory(all)) };
        }
        let wanted = blocks.min((RESIDENT_THREADS / threads) as u64) as usize;
        blocks_that_fit(wanted, block).ok_or(out_of_memory(block))
    }

    /// Memory for each array of these spaces, and none for the others.
    fn arrays(&self, is_wanted: impl Fn(Space) -> bool) -> Vec<Memory> {
        let memory = |(array, declared): (usize, &Array<'_>)| {
            if is_wanted(declared.space) { Memory::new(self, array) } else { Memory::none() }
        };
        self.program.arrays.iter().enumerate().map(memory).collect()
    }
}

impl Launch<'_> {
    /// A time after that of every access so far, and not after that of any to come.
    fn tick(&mut self) -> u64 {
        self.time += 1;
        self.time
    }
}
