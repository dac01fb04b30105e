//! Temporary memory: reuse, its limit, and what one owner of a block may learn of another.

use chalco::prelude::*;
use chalco::{Overflow, Result, TempMemory};

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices};

const KB: usize = 1024;

fn pools() -> impl Iterator<Item = (TempMemory, Stream)> {
    devices().into_iter().map(|device| (TempMemory::new(&device), device.stream().unwrap()))
}

/// The live bytes, the idle bytes and the overflows.
fn counts(temp: &TempMemory) -> (usize, usize, u64) {
    let usage = temp.usage();
    (usage.live_bytes, usage.idle_bytes, usage.overflows)
}

#[test]
fn it_grows_on_demand_and_takes_blocks_back_in_any_order() -> Result<()> {
    for (temp, stream) in pools() {
        assert_eq!(counts(&temp), (0, 0, 0));
        let take = |bytes| temp.unfilled::<u8, 1>(&stream, bytes);
        let (small, middle, large) = (take(KB)?, take(4 * KB)?, take(16 * KB)?);
        let address = middle.as_ptr()?;
        assert_eq!(address.addr() % 256, 0);
        drop((middle, small));
        assert_eq!(counts(&temp), (16 * KB, 5 * KB, 0));
        assert_eq!(take(4 * KB - 100)?.as_ptr()?, address);
        drop(large);
        assert_eq!((counts(&temp), temp.usage().peak_bytes), ((0, 21 * KB, 0), 21 * KB));
        temp.trim()?;
        assert_eq!(counts(&temp), (0, 0, 0));
    }
    Ok(())
}

#[test]
fn a_growing_request_leaves_no_trail_of_blocks() -> Result<()> {
    for (temp, stream) in pools() {
        (1..=500).try_for_each(|len| temp.unfilled::<[u8; 100], 1>(&stream, len).map(drop))?;
        assert_eq!(counts(&temp), (0, 50_000, 0));
    }
    Ok(())
}

#[test]
fn the_limit_is_exact_and_overflows_are_counted() -> Result<()> {
    for (temp, stream) in pools() {
        temp.set_limit(10_001);
        let take = |bytes| temp.zeros::<u8, 1>(&stream, bytes);
        drop(take(7_000)?);
        let within = (take(1)?, take(10_000)?);
        assert_eq!(counts(&temp), (10_001, 0, 0));
        let beyond = take(3)?;
        assert_eq!((beyond.to_vec()?, counts(&temp)), (vec![0; 3], (10_004, 0, 1)));
        drop((beyond, within));
        assert_eq!(counts(&temp), (0, 10_001, 1));
        temp.set_limit(100);
        assert_eq!(counts(&temp), (0, 1, 1));
    }
    Ok(())
}

#[test]
fn a_launch_works_after_a_refusal() -> Result<()> {
    for (temp, stream) in pools() {
        temp.set_limit(KB);
        temp.set_overflow(Overflow::Refuse);
        let mut y = temp.zeros(&stream, 2)?;
        assert_fails(
            temp.zeros::<u8, 1>(&stream, KB),
            "out of memory: cannot allocate 1024 bytes of temporary memory",
        );
        assert_fails(temp.zeros::<u64, 2>(&stream, [1 << 40; 2]), "overflows");
        assert_eq!((counts(&temp), temp.usage().peak_bytes), ((8, 0, 1), 8));
        add(stream.threads(2), &temp.device().upload(&[1, 2])?, &mut y)?;
        assert_eq!(y.to_vec()?, [1, 2]);
    }
    Ok(())
}

#[test]
fn the_blocks_that_a_graph_keeps_count_against_the_limit() -> Result<()> {
    for (temp, stream) in pools() {
        temp.set_limit(3 * KB);
        temp.set_overflow(Overflow::Refuse);
        let take = |_| temp.zeros::<u8, 1>(&stream, KB).map(drop);
        let capture = |blocks| temp.device().capture(|| (0..blocks).try_for_each(take));
        let mut graph = capture(2)?;
        assert_eq!(counts(&temp), (2 * KB, 0, 0));
        assert_fails(capture(2), "cannot allocate 1024 bytes of temporary memory");
        assert_eq!(counts(&temp), (2 * KB, 0, 1));
        graph.replay(())?;
        drop(graph);
        assert_eq!((counts(&temp), temp.usage().peak_bytes), ((0, 0, 1), 3 * KB));
    }
    Ok(())
}

#[test]
fn the_next_owner_follows_the_last() -> Result<()> {
    for (temp, first) in pools() {
        // With room for one block, the second stream has to take the one that the first is using.
        temp.set_limit(8);
        let (second, mut sum) = (temp.device().stream()?, temp.device().zeros(2)?);
        let mut read = temp.unfilled(&first, 2)?;
        first.fill(&mut read, 5)?;
        slow_add(first.threads(2), &read, &mut sum)?;
        drop(read);
        let mut written = temp.zeros(&second, 2)?;
        slow_add(second.threads(2), &sum, &mut written)?;
        drop(written);
        assert_eq!(temp.zeros::<u32, 1>(&first, 2)?.to_vec()?, [0, 0]);
        second.synchronize()?;
        assert_eq!(temp.unfilled::<u32, 1>(&first, 2)?.to_vec()?, [0, 0]);
        assert_eq!((sum.to_vec()?, counts(&temp)), (vec![5, 5], (0, 8, 0)));
    }
    Ok(())
}

#[test]
fn a_fault_stays_with_the_owner_whose_work_caused_it() -> Result<()> {
    for (temp, faulty) in pools() {
        temp.set_limit(8);
        let (next, x) = (temp.device().stream()?, temp.device().upload(&[1, 2, 3])?);
        slow_add(faulty.threads(3), &x, &mut temp.zeros(&faulty, 2)?)?;
        let mut reused = temp.unfilled::<u32, 1>(&next, 2)?;
        assert_eq!(reused.to_vec()?, [1, 2]);
        next.synchronize()?;
        assert_fails(faulty.synchronize(), "IndexError");

        slow_add(faulty.threads(3), &x, &mut reused)?;
        assert_fails(reused.to_vec(), "IndexError");
    }
    Ok(())
}

#[test]
fn stale_bytes_are_valid_values() -> Result<()> {
    #[gpu_kernel]
    fn widen(flags: &[bool], out: &mut [u32]) {
        py! { out[cuda.grid(1)] = int(flags[cuda.grid(1)]) }
    }
    for (temp, stream) in pools() {
        stream.copy(&mut temp.unfilled::<u8, 1>(&stream, 3)?, &[0, 2, 255])?;
        let (flags, mut out) = (temp.unfilled(&stream, 3)?, temp.zeros(&stream, 3)?);
        widen(stream.grid(1, 3), &flags, &mut out)?;
        assert_eq!((flags.to_vec()?, out.to_vec()?), (vec![false, true, true], vec![0, 1, 1]));
    }
    Ok(())
}

#[test]
fn a_buffer_may_be_empty_or_reshaped_and_may_outlive_its_pool() -> Result<()> {
    for (temp, stream) in pools() {
        drop(temp.zeros::<u8, 1>(&stream, 4)?);
        assert_eq!(temp.zeros::<f32, 2>(&stream, [3, 0])?.to_vec()?, [0.0; 0]);
        let mut table = temp.zeros::<u32, 1>(&stream, 600)?.reshape([2, 300])?;
        assert_eq!(counts(&temp), (2400, 4, 0));
        drop(temp);
        stream.fill(&mut table.row_mut(1)?, 7)?;
        assert_eq!([table.get([0, 299])?, table.get([1, 0])?], [0, 7]);
    }
    Ok(())
}
