//! The block of a tile kernel's version in which one more warpgroup makes the loads.

use crate::Geometry;

/// What the producer keeps at least.
const PRODUCER_REGISTERS: u32 = 64;

/// The program's own threads come first, and are the *consumers*. The *producer* is the last warpgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roles {
    /// The consumers' warpgroups.
    pub consumers: u32,
    /// How many blocks a multiprocessor holds.
    pub blocks: u32,
    /// Whether the real grid is just what the card holds, along x, and each block runs many programs.
    pub is_persistent: bool,
}

impl Roles {
    /// The threads of a warpgroup.
    pub const GROUP: u32 = 128;
    /// A multiprocessor's registers, for each of those.
    pub const REGISTERS: u32 = 512;

    /// Those of a block.
    pub fn threads(self) -> u32 {
        (self.consumers + 1) * Self::GROUP
    }

    /// What each thread starts with. With fewer, the consumers would wait forever for theirs.
    pub fn first_registers(self) -> u32 {
        Self::REGISTERS / ((self.consumers + 1) * self.blocks).max(3) / 8 * 8
    }

    /// What a consumer's thread goes on with, and the producer's.
    pub fn registers(self) -> [u32; 2] {
        let all = self.first_registers() * (self.consumers + 1);
        let consumer = ((all - PRODUCER_REGISTERS) / self.consumers / 8 * 8).min(248);
        [consumer, all - consumer * self.consumers]
    }

    /// The real launch, on a card with so many multiprocessors.
    #[inline]
    pub fn applied(self, launch: Geometry, multiprocessors: usize) -> Geometry {
        let resident = launch.blocks().min(multiprocessors as u64 * u64::from(self.blocks));
        let grid = if self.is_persistent { [resident as u32, 1, 1] } else { launch.grid };
        Geometry { grid, block: [self.threads(), 1, 1], ..launch }
    }
}
