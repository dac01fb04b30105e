//! Runs a tile kernel. It has no plain body to be held against, so the caller judges its values.

use chalco_contract::{ELEMENT_SHIFT, Geometry, Roles};

use super::block::Machine;
use super::bytes::Bytes;
use super::{Build, Launch, Stop};
use crate::ir::{Cause, Op, any_inst};

/// So few that persistent blocks get several programs each.
const MULTIPROCESSORS: usize = 2;

/// A thread's fault in a tile kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TileFault {
    /// The number of the element in its tile.
    pub element: u64,
    /// At an access: the argument's name, and the offset that missed its elements.
    pub access: Option<(String, i64)>,
}

impl Build {
    /// The instructions of note in a tile kernel's versions.
    pub fn instructions(&self) -> Vec<&'static str> {
        type Test = fn(Op) -> bool;
        let kinds: [(_, Test); 11] = [
            ("a producer", |op| matches!(op, Op::Side(_))),
            ("persistent blocks", |op| op == Op::Program),
            ("mma.sync", |op| matches!(op, Op::TileProduct(_))),
            ("wgmma", |op| matches!(op, Op::GroupProduct(_))),
            ("an outbox", |op| matches!(op, Op::Send(_))),
            ("cp.async.bulk", |op| matches!(op, Op::Transfer(_))),
            ("ldmatrix", |op| matches!(op, Op::Distribute(_))),
            ("cp.async", |op| matches!(op, Op::StoreAsync(_))),
            ("shfl.sync", |op| matches!(op, Op::Shuffle(_))),
            ("bar.sync", |op| op == Op::Barrier),
            ("atom", |op| matches!(op, Op::Atomic(_) | Op::CompareSwap(_))),
        ];
        let has = |test: fn(Op) -> bool| {
            self.kernel
                .versions
                .iter()
                .any(|it| any_inst(&it.body.statements, |inst| test(inst.op)))
        };
        kinds.into_iter().filter(|it| has(it.1)).map(|it| it.0).collect()
    }

    /// How many of the fastest version's conditions `launch` doesn't meet.
    pub fn unmet(&self, launch: &Launch) -> usize {
        let launch = launch.of(&self.kernel.interface);
        self.kernel.versions[0].conditions.iter().filter(|it| !launch.meets(it)).count()
    }

    /// Runs a version of a tile kernel, with the threads and shared memory that it asks for. The
    /// launch's addresses are places in `memory`, and its `contents` are not used.
    ///
    /// # Errors
    /// If it takes over `steps` or breaks a rule, or if its threads race and none faults.
    pub fn run_programs(
        &self,
        version: usize,
        launch: &Launch,
        memory: &mut [u8],
        steps: u64,
    ) -> Result<Vec<TileFault>, Stop> {
        let (interface, (code, own)) = (&self.kernel.interface, &self.versions[version]);
        let threads = interface.max_threads.filter(|_| self.is_for_gpu(version)).unwrap_or(1);
        let (block, shared_bytes) =
            ([own.roles.map_or(threads, Roles::threads), 1, 1], own.shared_bytes);
        let launch = Launch {
            geometry: Geometry { block, shared_bytes, ..launch.geometry },
            blocks: launch.blocks.clone(),
            words: launch.words.clone(),
            contents: launch.contents,
        };
        let mut machine = Machine::new(interface, code, &launch, steps);
        machine.bytes = Some(Bytes::new(launch.of(interface), &own.maps, threads as usize, memory));
        let mut blocks = launch.blocks.clone();
        if let Some(roles) = own.roles.filter(|it| it.is_persistent) {
            machine.grid =
                Roles { blocks: 1, ..roles }.applied(launch.geometry, MULTIPROCESSORS).grid;
            blocks = (0..machine.grid[0]).map(|x| [x, 0, 0]).collect();
        }
        let run = machine.run(blocks.into_iter().collect())?;
        let fault = |[site, offset, details]: [i128; 3]| TileFault {
            element: details as u64 >> ELEMENT_SHIFT,
            access: match &interface.sites[site as usize].cause {
                Cause::Offset { array } => Some((array.clone(), offset as i64)),
                _ => None,
            },
        };
        Ok(run.faults.into_values().map(fault).collect())
    }
}
