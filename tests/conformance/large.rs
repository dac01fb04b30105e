//! Launches past what 32 bits hold, and ones large enough to have their blocks merged. They take
//! a GPU with 8 GiB free.

use chalco::prelude::*;
use chalco::{Error, Result};

const BLOCK: usize = 256;
/// A prime, so that an index that has lost its upper bits gives another remainder.
const PERIOD: usize = 251;

#[gpu_kernel]
fn number(x: &mut [u8]) {
    py! {
        i = cuda.grid(1)
        if i < len(x):
            x[i] = i % 251
    }
}

#[gpu_kernel]
fn total(x: &[u8], sum: &mut [u64]) {
    py! {
        own = 0
        for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
            own += x[i]
        cuda.atomic.add(sum, 0, own)
    }
}

#[gpu_kernel]
fn gather(table: &Array<u8, 2>, row: i64, out: &mut [u8]) {
    py! {
        i = cuda.grid(1)
        out[i] = table[row, -1 - i]
    }
}

#[gpu_kernel]
fn last_threads(out: &mut [i64]) {
    py! {
        behind = cuda.gridsize(1) - 1 - cuda.grid(1)
        if behind < len(out):
            out[behind] = cuda.grid(1)
    }
}

#[gpu_kernel]
fn add_index(n: i64, x: &[i32], y: &mut [i32]) {
    py! {
        i = cuda.grid(1)
        if i < n:
            y[i] += 2 * x[i] + cuda.blockIdx.x - cuda.gridDim.x
    }
}

fn gpu() -> Device {
    Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU")
}

#[test]
fn an_array_may_have_more_elements_than_32_bits_count() -> Result<()> {
    let (device, shape) = (gpu(), [65_537, 65_539]);
    let length = shape[0] * shape[1];
    let mut x = device.zeros::<u8>(length)?;
    number(device.threads(length), &mut x)?;
    for start in [0, (1 << 31) - 500, (1 << 32) - 500, length - 1000] {
        let expected: Vec<_> = (start..start + 1000).map(|i| (i % PERIOD) as u8).collect();
        assert_eq!(x.slice(start..start + 1000)?.to_vec()?, expected, "from {start}");
    }

    let mut sum = device.upload(&[0u64])?;
    total(device.grid(4096, BLOCK), &x, &mut sum)?;
    let expected =
        length / PERIOD * (0..PERIOD).sum::<usize>() + (0..length % PERIOD).sum::<usize>();
    assert_eq!(sum.to_vec()?, [expected as u64]);

    let (table, mut out) = (x.reshape(shape)?, device.upload(&[0u8; BLOCK])?);
    gather(device.grid(1, BLOCK), &table, -1, &mut out)?;
    let expected: Vec<_> = (0..BLOCK).map(|i| ((length - 1 - i) % PERIOD) as u8).collect();
    assert_eq!(out.to_vec()?, expected);

    gather(device.grid(1, BLOCK), &table, 1 << 32, &mut out)?;
    let Err(Error::Fault(fault)) = device.synchronize() else { panic!("no fault") };
    assert_eq!(
        fault.message(),
        "index 4294967296 is out of bounds for axis 0 of 'table' with size 65537"
    );
    Ok(())
}

#[test]
fn a_grid_may_have_more_threads_than_32_bits_count() -> Result<()> {
    let device = gpu();
    for blocks in [(1 << 23) - 1, 1 << 23, (1 << 23) + 1, (1 << 24) + 1] {
        let (threads, mut out) = ((blocks * BLOCK) as i64, device.upload(&[0i64; 1000])?);
        last_threads(device.grid(blocks, BLOCK), &mut out)?;
        assert_eq!(out.to_vec()?, (threads - 1000..threads).rev().collect::<Vec<_>>());

        // Only the first threads pass the guard, though later ones have the same low bits.
        let (x, mut y) = (device.upload(&[1; 1000])?, device.upload(&[0; 1000])?);
        add_index(device.grid(blocks, BLOCK), 1000, &x, &mut y)?;
        let expected: Vec<_> = (0..1000).map(|i| 2 + (i / BLOCK) as i32 - blocks as i32).collect();
        assert_eq!(y.to_vec()?, expected, "{blocks} blocks");
    }
    Ok(())
}

#[test]
fn merged_blocks_do_each_element_once_with_a_ragged_end() -> Result<()> {
    assert!(add_index::PTX.starts_with("// Merged blocks: "));
    let device = gpu();
    for ragged in [0, 1, BLOCK + 7, 2 * BLOCK, 4 * BLOCK - 1] {
        let n = (1 << 23) + ragged;
        let (blocks, values) = (n.div_ceil(BLOCK), (0..(n + 4 * BLOCK) as i32).collect::<Vec<_>>());
        let (x, mut y) = (device.upload(&values)?, device.upload(&values)?);
        add_index(device.grid(blocks, BLOCK), n as i64, &x, &mut y)?;
        let expected =
            |i: usize| if i < n { 3 * i + i / BLOCK } else { i + blocks } as i32 - blocks as i32;
        let wrong = y.to_vec()?.into_iter().enumerate().find(|&(i, value)| value != expected(i));
        assert_eq!(wrong, None, "{n} elements");
    }
    Ok(())
}

#[gpu_kernel]
fn column_sums(picks: &[i32], table: &Array<i32, 2>, out: &mut Array<i32, 2>) {
    py! {
        x, y = cuda.grid(2)
        if y < len(out) and x < out.shape[1]:
            out[y, x] = table[y, x] + table[y + 1, x] + table[y + 2, x] + picks[table[y, x]]
    }
}

#[test]
fn a_fault_among_merged_rows_names_its_own_thread_and_spares_the_others() -> Result<()> {
    assert!(column_sums::PTX.starts_with("// Merged blocks: 4 along y"));
    let (device, [height, width], (y, x)) = (gpu(), [1077, 1000], (602, 33));
    let mut values = vec![0; (height + 2) * width];
    values[y * width + x] = 7;
    let (table, mut out) =
        (device.upload(&values)?.reshape([height + 2, width])?, device.zeros([height, width])?);
    column_sums(device.grid([32, 135], [32, 8]), &device.upload(&[1])?, &table, &mut out)?;
    let Err(error) = device.synchronize() else { panic!("no fault") };
    assert!(error.to_string().contains("block (1, 75, 0), thread (1, 2, 0)"), "{error}");

    let mut expected = vec![1; height * width];
    [(y - 2, 8), (y - 1, 8), (y, 0)]
        .into_iter()
        .for_each(|(y, value)| expected[y * width + x] = value);
    assert!(out.to_vec()? == expected);
    Ok(())
}
