//! Keeps the blocks that temporary buffers have finished with, and lends them again.
//!
//! Each block is an allocation of its own, so blocks come back in any order, and the history that
//! orders any buffer's uses also orders one owner's after another's.

use std::alloc;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

use super::allocation::MAX_ALIGNMENT;
use super::{Allocation, Overflow, TempUsage};
use crate::drivers::Storage;
use crate::scheduling::Queue;
use crate::{Device, Error, MemoryKind, Result, lock};

/// Every pool, so that an allocation which finds no room can have their idle blocks.
static POOLS: Mutex<Vec<(Device, Weak<Pool>)>> = Mutex::new(Vec::new());

pub(super) struct Pool {
    pub device: Device,
    state: Mutex<State>,
}

/// Blocks are idle only while they and the live ones are within the limit.
struct State {
    /// Largest first. Among equals, the last is the latest to come back.
    idle: Vec<Block>,
    usage: TempUsage,
    overflow: Overflow,
}

struct Block {
    allocation: Arc<Allocation>,
    address: u64,
    bytes: usize,
}

/// How much larger than a request a block may be, and still serve it.
fn slack(bytes: usize) -> usize {
    bytes / 4 + MAX_ALIGNMENT
}

impl Pool {
    pub fn new(device: &Device, limit: usize) -> Arc<Pool> {
        let usage = TempUsage { limit, live_bytes: 0, peak_bytes: 0, idle_bytes: 0, overflows: 0 };
        let state = State { idle: Vec::new(), usage, overflow: Overflow::default() };
        let pool = Arc::new(Pool { device: device.clone(), state: Mutex::new(state) });
        let mut pools = lock(&POOLS);
        pools.retain(|(_, pool)| pool.strong_count() > 0);
        pools.push((device.clone(), Arc::downgrade(&pool)));
        pool
    }

    pub fn usage(&self) -> TempUsage {
        lock(&self.state).usage.clone()
    }

    pub fn set_limit(&self, limit: usize) {
        let mut state = lock(&self.state);
        state.usage.limit = limit;
        let evicted = state.evict_down_to(limit);
        drop((state, evicted));
    }

    pub fn set_overflow(&self, overflow: Overflow) {
        lock(&self.state).overflow = overflow;
    }

    /// Frees the idle blocks, and says whether there were any.
    pub fn free_idle(&self) -> bool {
        let evicted = lock(&self.state).evict_down_to(0);
        !evicted.is_empty()
    }

    /// A block of at least `bytes`, chosen so that `queue` rarely has to follow another.
    pub fn lend(self: &Arc<Self>, queue: &Arc<Queue>, bytes: usize) -> Result<Lease> {
        let mut state = lock(&self.state);
        let block = match state.reuse(queue, bytes) {
            Some(block) => block,
            None => {
                let evicted = state.reserve(bytes)?;
                // Other threads need not wait for the driver.
                drop((state, evicted));
                let block = self.allocate(queue, bytes);
                state = lock(&self.state);
                block.inspect_err(|_| state.usage.live_bytes -= bytes)?
            }
        };
        state.usage.peak_bytes = state.usage.peak_bytes.max(state.usage.live_bytes);
        Ok(Lease { block: Some(block), pool: Arc::downgrade(self) })
    }

    fn allocate(&self, queue: &Arc<Queue>, bytes: usize) -> Result<Block> {
        let size = alloc::Layout::from_size_align(bytes, MAX_ALIGNMENT)
            .map_err(|_| Storage::Device.out_of_memory(bytes))?;
        let (allocation, address) =
            Allocation::new(&self.device, queue, MemoryKind::Temporary, size, false)?;
        Ok(Block { allocation: Arc::new(allocation), address, bytes })
    }

    fn take_back(self: &Arc<Self>, mut block: Block) {
        let Some(own) = Arc::get_mut(&mut block.allocation) else {
            // A graph holds the allocation and may use it again, so it keeps it.
            let debt = || Debt { pool: Arc::downgrade(self), bytes: block.bytes };
            block.allocation.debt.get_or_init(debt);
            return;
        };
        own.history().disown();
        let mut state = lock(&self.state);
        let fits = state.held_bytes() <= state.usage.limit;
        state.usage.live_bytes -= block.bytes;
        if fits && block.bytes > 0 {
            state.usage.idle_bytes += block.bytes;
            let place = state.count_of_at_least(block.bytes);
            state.idle.insert(place, block);
        }
    }
}

/// Frees the idle blocks of all the device's pools, and says whether there were any.
pub(super) fn free_all_idle(device: &Device) -> bool {
    // To hold another device's pool, even briefly, would put off freeing its memory.
    let upgrade =
        |(owner, pool): &(Device, Weak<Pool>)| (owner == device).then(|| pool.upgrade())?;
    let pools: Vec<_> = lock(&POOLS).iter().filter_map(upgrade).collect();
    pools.iter().filter(|pool| pool.free_idle()).count() > 0
}

impl State {
    fn held_bytes(&self) -> usize {
        self.usage.live_bytes + self.usage.idle_bytes
    }

    fn count_of_at_least(&self, bytes: usize) -> usize {
        self.idle.partition_point(|block| block.bytes >= bytes)
    }

    fn remove(&mut self, index: usize) -> Block {
        self.usage.idle_bytes -= self.idle[index].bytes;
        self.idle.remove(index)
    }

    /// Makes an idle block live. One that another stream is still using is taken only at the limit,
    /// since following that stream would keep the two from overlapping.
    fn reuse(&mut self, queue: &Arc<Queue>, bytes: usize) -> Option<Block> {
        let most = if bytes == 0 { 0 } else { bytes + slack(bytes) };
        let mut fitting = (self.count_of_at_least(most + 1)..self.count_of_at_least(bytes)).rev();
        let first_free = |is_done: fn(&Queue, u64) -> bool| {
            let history = |index: usize| self.idle[index].allocation.history();
            fitting.clone().find(|&index| history(index).is_free_for(queue, is_done))
        };
        let can_grow = bytes <= self.usage.limit.saturating_sub(self.held_bytes());
        let index = first_free(Queue::has_finished)
            .or_else(|| first_free(Queue::poll))
            .or_else(|| fitting.next().filter(|_| !can_grow))?;
        let block = self.remove(index);
        self.usage.live_bytes += block.bytes;
        Some(block)
    }

    /// Counts a new block as live, and returns the idle ones that must go to make room for it.
    fn reserve(&mut self, bytes: usize) -> Result<Vec<Block>> {
        let TempUsage { limit, live_bytes, .. } = self.usage;
        let refusal = || Error::OutOfMemory { bytes, memory: "temporary" };
        let needed = live_bytes.checked_add(bytes).filter(|&sum| sum <= isize::MAX as usize);
        let needed = needed.ok_or_else(refusal)?;
        if needed > limit && bytes > 0 {
            self.usage.overflows += 1;
            if self.overflow == Overflow::Refuse {
                return Err(refusal());
            }
        }
        // The new block can serve for one that is a little smaller. Were that kept, a request that
        // grows step by step would leave a block of every size behind.
        let next = self.count_of_at_least(bytes);
        let is_outgrown = |block: &Block| bytes - block.bytes <= slack(block.bytes);
        let outgrown = self.idle.get(next).is_some_and(is_outgrown).then(|| self.remove(next));
        self.usage.live_bytes = needed;
        let mut evicted = self.evict_down_to(limit);
        evicted.extend(outgrown);
        Ok(evicted)
    }

    /// Removes idle blocks, largest first, until no more than `bytes` are held or none is left.
    fn evict_down_to(&mut self, bytes: usize) -> Vec<Block> {
        let mut count = 0;
        while count < self.idle.len() && self.held_bytes() > bytes {
            self.usage.idle_bytes -= self.idle[count].bytes;
            count += 1;
        }
        self.idle.drain(..count).collect()
    }
}

/// Keeps a block that will never come back among its pool's live bytes, until it is freed.
pub(super) struct Debt {
    pool: Weak<Pool>,
    bytes: usize,
}

impl Drop for Debt {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            lock(&pool.state).usage.live_bytes -= self.bytes;
        }
    }
}

/// A block on loan. It doesn't keep its pool alive, so forgetting it leaks only itself.
pub(super) struct Lease {
    /// `None` only while it is dropped.
    block: Option<Block>,
    pool: Weak<Pool>,
}

impl Lease {
    fn block(&self) -> &Block {
        self.block.as_ref().expect("a lease has its block until it is dropped")
    }

    pub fn address(&self) -> u64 {
        self.block().address
    }
}

impl Deref for Lease {
    type Target = Arc<Allocation>;

    fn deref(&self) -> &Arc<Allocation> {
        &self.block().allocation
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let (Some(pool), Some(block)) = (self.pool.upgrade(), self.block.take()) {
            pool.take_back(block);
        }
    }
}
