//! What the runtime is told of a kernel.

use std::ops::{Range, RangeInclusive};

use crate::{Edit, RawFault, Roles, Site, TensorMap};

/// One instance of a kernel, as the macro describes it.
pub struct Code {
    /// The Rust name, for messages.
    pub name: &'static str,
    /// The entry point's name in each PTX module and in the CUDA C++.
    pub entry: &'static str,
    /// What a GPU can run, fastest first.
    pub versions: &'static [Version],
    /// The kernel as CUDA C++, which takes the same words.
    pub cuda: &'static str,
    /// The fastest of those whose launch conditions hold.
    pub select: fn(&[u64], &Geometry) -> Choice,
    /// The same among the versions that `cpu` has.
    pub select_for_cpu: fn(&[u64], &Geometry) -> Choice,
    /// Fills in the last words from the others.
    pub derive: fn(&mut [u64], &Geometry),
    /// Runs every block on the CPU. The words must describe live host memory.
    pub cpu: unsafe fn(&[u64], &Geometry) -> Option<RawFault>,
    /// The places that can fault.
    pub sites: &'static [Site],
    /// The bytes of statically sized shared arrays, padding included.
    pub static_shared_bytes: u32,
    /// The largest block that the kernel accepts.
    pub max_threads: u32,
    /// Whether the kernel synchronises the whole grid, and so needs a cooperative launch.
    pub cooperative: bool,
    /// Whether a launch must give the size of the dynamic shared memory.
    pub has_dynamic_shared: bool,
    /// How many axes a launch of `threads` may have.
    pub axes: RangeInclusive<usize>,
    /// The words that follow the arguments. With none, all threads of each block run.
    pub surplus_words: Range<usize>,
    /// Whether it is a tile kernel. A program is then a block of `max_threads` threads on a GPU, and
    /// one thread on the CPU.
    pub is_tiled: bool,
}

/// The version that a launch runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Choice {
    /// Its index.
    pub version: usize,
    /// Its name.
    pub name: &'static str,
    /// A condition of the version before it that the launch doesn't meet. Empty for the first.
    pub missed: &'static str,
}

/// One way for a GPU to run a kernel, which is right for the launches that select it.
#[derive(Clone, Copy, Debug)]
pub struct Version {
    /// How many of the launch's blocks each real block does the work of, along each axis.
    pub coarsening: [u32; 3],
    /// Its PTX modules, newest target first. The last is for [`Target::OLDEST`], unless the version's
    /// conditions ask for another.
    pub modules: &'static [(Target, &'static str)],
    /// What specialises the first of those, in the order of its text. With none, nothing does.
    pub edits: &'static [Edit],
    /// Whether its warps pass over an argument several times, each on its own.
    pub rereads: bool,
    /// The dynamic shared memory that a tile kernel's program needs.
    pub shared_bytes: u32,
    /// The maps that its second parameter holds, if it has one.
    pub maps: &'static [TensorMap],
    /// If its block has a producer.
    pub roles: Option<Roles>,
}

/// One of the ways in which a kernel's constants were chosen, and what the wrapper works out for it.
/// Each function takes the words of the arguments, and gives `None` where Python would raise.
pub struct Configuration {
    /// Its constants, such as `BLOCK=256 num_warps=4`.
    pub name: &'static str,
    /// Whether the kernel's heuristics give these constants, and nothing prunes them.
    pub applies: fn(&[u64]) -> Option<bool>,
    /// The programs or threads along each axis, if the attribute has a `grid`.
    pub grid: fn(&[u64]) -> Option<[i128; 3]>,
    /// The first word of each array that is filled with zeros before a launch.
    pub zeroed: &'static [usize],
    /// The words whose values each get a choice of their own. With `None`, the arrays' sizes decide.
    pub key: Option<&'static [usize]>,
    /// How many words a launch has in all.
    pub words: usize,
}

impl Version {
    /// One that runs every block as it is, and is never specialised.
    pub const fn plain(modules: &'static [(Target, &'static str)]) -> Self {
        Self {
            coarsening: [1; 3],
            modules,
            edits: &[],
            rereads: false,
            shared_bytes: 0,
            maps: &[],
            roles: None,
        }
    }

    /// What the driver is asked for, on a card with so many multiprocessors.
    #[inline]
    pub fn real(&self, launch: &Geometry, multiprocessors: usize) -> Geometry {
        let real = launch.coarsened(self.coarsening);
        self.roles.map_or(real, |roles| roles.applied(real, multiprocessors))
    }

    /// The best module for a GPU of this compute capability. One older than every target gets the
    /// last, for its driver to refuse.
    pub fn ptx(&self, compute_capability: (usize, usize)) -> &'static str {
        let best = self.modules.iter().find(|it| it.0 <= Target::of(compute_capability));
        best.unwrap_or(&self.modules[self.modules.len() - 1]).1
    }
}

/// A generation of GPU that PTX is printed for. A card runs that of its own target, and earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// The oldest that CUDA 13 still assembles for.
    Turing,
    /// The first with asynchronous copies.
    Ampere,
    /// The only one with products by warpgroups and a copy engine. Later cards count as [`Target::Ampere`].
    Hopper,
}

impl Target {
    /// Oldest first, each at its own number.
    pub const ALL: [Self; 3] = [Self::Turing, Self::Ampere, Self::Hopper];
    /// The first of [`Target::ALL`].
    pub const OLDEST: Self = Self::ALL[0];

    /// That of a card with this compute capability.
    #[inline]
    pub fn of(compute_capability: (usize, usize)) -> Self {
        match compute_capability {
            (9, 0) => Self::Hopper,
            (8.., _) => Self::Ampere,
            _ => Self::Turing,
        }
    }
}

/// A launch shape that a GPU accepts, with no zero in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// Dynamic shared memory of a block.
    pub shared_bytes: u32,
    /// The card's, for a tile kernel's conditions.
    pub target: Target,
}

impl Geometry {
    /// For any card.
    #[inline]
    pub const fn new(grid: [u32; 3], block: [u32; 3], shared_bytes: u32) -> Self {
        Self { grid, block, shared_bytes, target: Target::OLDEST }
    }

    /// The blocks of the grid.
    #[inline]
    pub fn blocks(&self) -> u64 {
        self.grid.map(u64::from).iter().product()
    }

    /// The real grid of a version with this [`Version::coarsening`]: a block for each whole group, and
    /// one for each block that is left over.
    #[inline]
    pub fn coarsened(mut self, factors: [u32; 3]) -> Self {
        for (blocks, factor) in self.grid.iter_mut().zip(factors).filter(|(_, factor)| *factor > 1)
        {
            *blocks = *blocks / factor + *blocks % factor;
        }
        self
    }

    /// The threads of a block.
    #[inline]
    pub fn threads(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_gets_the_newest_module_that_it_can_run() {
        let modules = &[(Target::Ampere, "newer"), (Target::Turing, "older")];
        let version = Version::plain(modules);
        let chosen = [(7, 0), (7, 5), (8, 0), (12, 0)].map(|card| version.ptx(card));
        assert_eq!(chosen, ["older", "older", "newer", "newer"]);
        assert_eq!([(9, 0), (10, 0)].map(Target::of), [Target::Hopper, Target::Ampere]);
    }
}
