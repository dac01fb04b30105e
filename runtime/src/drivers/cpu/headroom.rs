//! Whether the host has room for a launch's threads.
//!
//! They take their memory in many small pieces, and a failure among those would abort the process.
//! Linux may even grant them all, and kill the process as it writes them. So a launch asks first.

use std::fs::read_to_string;
use std::path::Path;

use crate::Error;

/// Less than this is not worth asking about.
const SMALL: usize = 16 << 20;

/// The error of a launch that has no room for so many bytes.
pub(super) fn out_of_memory(bytes: usize) -> Error {
    Error::OutOfMemory { bytes, memory: "host" }
}

/// Whether so many more bytes can be had, with a margin for the allocator's own needs.
pub(super) fn has_room(bytes: usize) -> bool {
    if bytes < SMALL {
        return true;
    }
    let wanted = bytes.saturating_add(bytes / 16 + SMALL);
    let mut untouched = Vec::<u8>::new();
    let is_granted = untouched.try_reserve_exact(wanted).is_ok();
    // Otherwise the optimiser may drop the allocation, and assume that it succeeds.
    std::hint::black_box(&mut untouched);
    is_granted && limits().all(|free| wanted as u64 <= free)
}

/// How many blocks of so many bytes to keep alive at once: `wanted`, or fewer if memory is short.
/// `None` if not even one fits.
pub(super) fn blocks_that_fit(wanted: usize, bytes: usize) -> Option<usize> {
    let mut counts = std::iter::successors(Some(wanted), |&count| (count > 1).then_some(count / 2));
    counts.find(|count| has_room(count.saturating_mul(bytes)))
}

/// The bytes that Linux has free, and that each control group around the process has left.
fn limits() -> impl Iterator<Item = u64> {
    let read = |path: &Path| read_to_string(path).unwrap_or_default();
    let memory = read("/proc/meminfo".as_ref());
    let kibibytes = figure(&memory, "MemAvailable:").zip(figure(&memory, "SwapFree:"));
    let mut limits = Vec::from_iter(kibibytes.map(|(free, swap)| (free + swap) << 10));
    for line in read("/proc/self/cgroup".as_ref()).lines() {
        let (root, limit, used, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", "anon", group),
            [_, "memory", group] => {
                ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss", group)
            }
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let folder = Path::new(root).join(group);
            if let Ok(limit) = read(&folder.join(limit)).trim().parse::<u64>() {
                // The group's cached files don't count, as they give way.
                let used = figure(&read(&folder.join("memory.stat")), used);
                limits.push(limit.saturating_sub(used.unwrap_or(0)));
            }
        }
    }
    limits.into_iter()
}

/// The number that follows the word `name`.
fn figure(text: &str, name: &str) -> Option<u64> {
    text.split_ascii_whitespace().skip_while(|&word| word != name).nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::bytecode::{Array, Bytecode, Module, Space};
    use crate::abi::{Code, Geometry, RawFault};
    use crate::drivers::cpu::{Entry, Grid, Needs, run, sanitize, task};

    const HUGE: usize = 1 << 46;
    const GEOMETRY: Geometry = Geometry::new([8, 1, 1], [32, 1, 1], 0);

    fn code(cooperative: bool, cpu: fn(&[u64], &Geometry) -> Option<RawFault>) -> &'static Code {
        Box::leak(Box::new(Code {
            name: "greedy",
            entry: "",
            versions: &[],
            cuda: "",
            select: |_, _| Default::default(),
            select_for_cpu: |_, _| Default::default(),
            derive: |_, _| {},
            cpu,
            sites: &[],
            static_shared_bytes: 0,
            max_threads: 32,
            cooperative,
            is_tiled: false,
            has_dynamic_shared: false,
            axes: 1..=1,
            surplus_words: 0..0,
        }))
    }

    fn greedy(geometry: &Geometry) -> Grid {
        Grid::new(geometry, Needs { shared_bytes: 0, local_bytes: HUGE, work: 1 })
    }

    #[track_caller]
    fn assert_refused<T>(result: crate::Result<T>, threads: usize) {
        let Err(Error::OutOfMemory { bytes, memory: "host" }) = result else { panic!("it ran") };
        assert!((threads * HUGE..2 * threads * HUGE).contains(&bytes), "{bytes}");
    }

    #[test]
    fn a_launch_whose_threads_do_not_fit_is_refused_before_any_runs() {
        let grid = code(true, |_, it| greedy(it).run_cooperative(&|_, _| task(async { panic!() })));
        let block = code(false, |_, it| greedy(it).run_tasks(&|_, _| task(async { panic!() })));
        let split =
            code(false, |_, it| greedy(it).run_segments(&[Entry::Nothing], 0, |_, _, _| panic!()));
        let array = Array { name: "a", item_bytes: 8, shape: vec![], space: Space::Local(HUGE) };
        let encoded = Module { arrays: vec![array], ..Module::default() }.encode().leak();
        for (code, threads) in [(grid, 8 * 32), (block, 32), (split, 32)] {
            // SAFETY: the kernel has no arguments.
            unsafe {
                assert_refused(run(code, &[], &GEOMETRY), threads);
                let bytecode = Bytecode { encoded, tables: &[] };
                assert_refused(sanitize(code, &bytecode, &[], &GEOMETRY), threads);
            }
        }
    }

    #[test]
    fn fewer_blocks_stay_alive_where_memory_is_short() {
        assert_eq!(blocks_that_fit(100, 1000), Some(100));
        assert!(blocks_that_fit(1 << 30, 1 << 20).is_some_and(|count| count < 1 << 30));
    }
}
