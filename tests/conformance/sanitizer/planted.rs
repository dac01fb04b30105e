//! Each planted bug is found at the lines that its Python marks, and its mended twin is silent.

use std::collections::BTreeSet;

use chalco::prelude::*;
use chalco::{Finding, Result};

use super::findings;
use crate::harness::on_each_device;

type Kernel = fn(Launch<'_>, bool, &mut DeviceBuffer<i32>, &mut DeviceBuffer<i32>) -> Result<()>;

pub struct Bug {
    pub name: &'static str,
    kernel: Kernel,
    blocks: usize,
    source: &'static str,
}

impl Bug {
    /// Runs 64 threads, and returns what they leave in their arguments.
    pub fn run(&self, device: &Device, mended: bool) -> Result<[Vec<i32>; 2]> {
        let (mut out, mut flags) = (device.zeros(64)?, device.zeros(4)?);
        let launch = device.grid(self.blocks, 64 / self.blocks).shared_bytes(1024);
        (self.kernel)(launch, mended, &mut out, &mut flags)?;
        Ok([out.to_vec()?, flags.to_vec()?])
    }

    /// The marked lines since the kernel before it, so those of a helper above it too.
    fn marked_lines(&self) -> BTreeSet<u32> {
        let (mut marked, mut owner) = (BTreeSet::new(), None);
        for (number, line) in (1..).zip(self.source.lines()) {
            if let Some(head) = line.strip_prefix("def ") {
                match std::mem::replace(&mut owner, head.strip_suffix("(mended, out, flags):")) {
                    Some(name) if name == self.name => break,
                    Some(_) => marked.clear(),
                    None => {}
                }
            }
            marked.extend(line.ends_with("# bug").then_some(number));
        }
        marked
    }

    fn check(&self, headline: &str) {
        let found = findings(self.run(&Device::sanitizer(), false));
        let report = Vec::from_iter(found.iter().map(Finding::to_string)).join("\n");
        assert_eq!(report.lines().next(), Some(headline), "{report}");
        assert_eq!(lines_of(&found), self.marked_lines(), "{report}");

        let mended = self.run(&Device::sanitizer(), true).unwrap();
        on_each_device(|device| {
            assert_eq!(self.run(device, true)?, mended);
            Ok(())
        });
    }
}

pub fn lines_of(findings: &[Finding]) -> BTreeSet<u32> {
    findings.iter().flat_map(Finding::places).map(|place| place.line).collect()
}

macro_rules! planted {
    ($module:ident, $file:literal, $blocks:literal: $($name:ident $headline:literal,)*) => {
        pub mod $module {
            use super::*;

            #[allow(dead_code, reason = "only some kinds have a test that runs them all")]
            pub const ALL: &[Bug] = &[$($name::BUG),*];
            const SOURCE: &str = include_str!(concat!(stringify!($module), ".py"));

            $(mod $name {
                use super::*;

                #[gpu_kernel(file = $file)]
                fn $name(mended: bool, out: &mut [i32], flags: &mut [i32]);

                pub const BUG: Bug = Bug {
                    name: stringify!($name),
                    kernel: |launch, mended, out, flags| $name(launch, mended, out, flags),
                    blocks: $blocks,
                    source: SOURCE,
                };

                #[test]
                fn is_found() {
                    BUG.check($headline);
                }
            })*
        }
    };
}

planted! { shared_races, "conformance/sanitizer/shared_races.py", 1:
    read_too_early "RaceError: two threads use cells[32] in no fixed order",
    tile_refilled_too_early "RaceError: two threads use tile[31] in no fixed order",
    two_writers "RaceError: two threads use halves[0] in no fixed order",
    lost_update "RaceError: two threads use counts[0] in no fixed order",
    scan_in_place "RaceError: two threads use sums[0] in no fixed order",
    scan_from_a_register "RaceError: two threads use sums[0] in no fixed order",
    warp_in_step "RaceError: two threads use sums[1] in no fixed order",
    syncwarp_between_warps "RaceError: two threads use cells[32] in no fixed order",
    syncwarp_of_half "RaceError: two threads use cells[16] in no fixed order",
    shuffle_as_barrier "RaceError: two threads use cells[1] in no fixed order",
    fence_as_barrier "RaceError: two threads use cells[32] in no fixed order",
    total_read_too_early "RaceError: two threads use total[0] in no fixed order",
    zeroed_too_late "RaceError: two threads use counts[32] in no fixed order",
    transposed_view "RaceError: two threads use tile[1, 0] in no fixed order",
    dynamic_parts_overlap "RaceError: two threads use narrow[62] in no fixed order",
    helper_called_twice "RaceError: two threads use cells[31] in no fixed order",
    sum_in_the_library "RaceError: two threads use cells[0] in no fixed order",
}

planted! { global_races, "conformance/sanitizer/global_races.py", 4:
    stencil_in_place "RaceError: two threads use out[1] in no fixed order",
    barrier_between_blocks "RaceError: two threads use out[16] in no fixed order",
    forgets_its_block "RaceError: two threads use out[0] in no fixed order",
    no_grid_barrier "RaceError: two threads use out[63] in no fixed order",
    unlock_without_fence "RaceError: two threads use out[0] in no fixed order",
    lock_without_fence "RaceError: two threads use out[0] in no fixed order",
    fence_of_the_block "RaceError: two threads use out[0] in no fixed order",
    wrong_lock "RaceError: two threads use out[0] in no fixed order",
    ticket_taken_too_early "RaceError: two threads use out[1] in no fixed order",
    flag_is_a_plain_store "RaceError: two threads use flags[0] in no fixed order",
    written_after_the_signal "RaceError: two threads use out[3] in no fixed order",
    count_read_by_the_last_thread "RaceError: two threads use flags[0] in no fixed order",
}

planted! { unwritten, "conformance/sanitizer/unwritten.py", 1:
    halo_left_out "UnwrittenError: tile[0, 32] is read before anything has written it",
    counts_not_zeroed "UnwrittenError: counts[7] is read before anything has written it",
    half_a_word "UnwrittenError: words[0] is read before anything has written it",
    assigned_in_one_branch "UnboundLocalError: 'gain' is read before anything is assigned to it",
    loop_that_never_ran "UnboundLocalError: 'last' is read before anything is assigned to it",
    sum_with_no_start "UnboundLocalError: 'total' is read before anything is assigned to it",
    deleted_and_read_by_a_closure "UnboundLocalError: 'row' is read before anything is assigned to it",
}

planted! { divergent, "conformance/sanitizer/divergent.py", 1:
    barrier_in_a_branch "BarrierError: a thread goes around a barrier that others wait at",
    barrier_in_each_branch "BarrierError: threads wait at different barriers",
    barrier_in_an_uneven_loop "BarrierError: a thread goes around a barrier that others wait at",
    grid_barrier_in_a_branch "BarrierError: a thread goes around a barrier that others wait at",
    barriers_of_two_kinds "BarrierError: threads wait at different barriers",
    shuffle_in_a_branch "WarpError: a lane goes around a warp operation whose mask names it",
    lane_outside_its_mask "WarpError: lane 16 is not in its own mask, 0x0000ffff",
    masked_lane_at_a_barrier "WarpError: a mask names a lane that waits for something else",
    masks_disagree "WarpError: a mask names a lane that waits for something else",
    vote_meets_shuffle "WarpError: a mask names a lane that waits for something else",
    shuffle_from_a_returned_lane "WarpError: a shuffle reads lane 24, which takes no part in it",
    returned_lane_wins_a_comparison "WarpError: a shuffle reads lane 20, which takes no part in it",
}

planted! { tiles, "conformance/sanitizer/tiles.py", 1:
    copy_read_before_its_wait "RaceError: tile[0] is used before the wait for its copy",
    waits_for_the_wrong_group "RaceError: stages[1, 0, 3] is used before the wait for its copy",
    copy_without_a_barrier "RaceError: two threads use tile[0, 2] in no fixed order",
    source_changed_during_a_copy "RaceError: out[0] is used before the wait for its copy",
    vectors_overlap "RaceError: two threads use out[3] in no fixed order",
    factor_loaded_too_early "RaceError: two threads use tile[0, 4] in no fixed order",
    product_without_a_lane "WarpError: lane 31 is missing from a matrix operation",
    block_sum_in_a_branch "BarrierError: a thread goes around a barrier that others wait at",
}

planted! { deadlocks, "conformance/sanitizer/deadlocks.py", 4:
    barrier_under_a_lock "DeadlockError: a loop waits for a change that no thread can make",
    signal_after_a_grid_barrier "DeadlockError: a loop waits for a change that no thread can make",
    signal_never_sent "DeadlockError: a loop waits for a change that no thread can make",
    barrier_under_a_lock_that_backs_off "DeadlockError: a loop waits for a change that no thread can make",
    barrier_in_the_loop_of_a_lock "DeadlockError: a loop waits for a change that no thread can make",
    lanes_vote_while_others_are_at_a_barrier "DeadlockError: a loop waits for a change that no thread can make",
}

#[test]
fn a_deadlock_is_a_fault_on_the_plain_cpu() {
    for bug in deadlocks::ALL {
        let error = bug.run(&Device::cpu(), false).unwrap_err().to_string();
        assert!(error.starts_with("DeadlockError"), "{error}");
    }
}

#[test]
fn no_divergence_hangs_the_plain_cpu() {
    for bug in divergent::ALL {
        let outcome = bug.run(&Device::cpu(), false);
        assert!(outcome.is_ok(), "{}: {outcome:?}", bug.name);
    }
}

#[test]
fn every_run_finds_the_same() {
    for bug in global_races::ALL {
        let report = || bug.run(&Device::sanitizer(), false).unwrap_err().to_string();
        assert_eq!(report(), report());
    }
}
