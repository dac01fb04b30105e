//! Views of an array as a type of another size.

use chalco::prelude::*;

use super::exceptions::outcome;
use crate::harness::also_sanitized;

/// Each thread copies four words of the row's bytes from `start` to `stop`.
#[gpu_kernel]
fn copy_words(x: &Array<u8, 2>, start: usize, stop: usize, y: &mut Array<u32, 2>) {
    py! {
        i, j = cuda.blockIdx.x, 4 * cuda.threadIdx.x
        words = x[:, start:stop].view(uint32)
        cuda.vector.store(y[i, j:], cuda.vector.load(words[i, j:], 4, 7))
    }
}

#[test]
fn bytes_are_viewed_as_words_where_those_are_whole_and_aligned() {
    let bytes = Vec::from_iter(0..=255);
    let (uneven, unaligned) =
        ("ValueError: `view` needs a contiguous", "ValueError: `view` needs an array");
    also_sanitized(|device| {
        let all = device.upload(&bytes)?;
        // The first byte, the rows, their length, and the columns that are viewed.
        let run = |first: usize, rows: usize, width: usize, [start, stop]: [usize; 2]| {
            let x = all.slice(first..first + rows * width)?.reshape([rows, width])?;
            let mut y = device.zeros([rows, 8])?;
            copy_words(device.grid(rows, 2), &x, start, stop, &mut y)?;
            chalco::Result::Ok((outcome(device), y.to_vec()?))
        };
        for (first, rows, width, [start, stop]) in
            [(0, 3, 32, [0, 32]), (4, 3, 28, [4, 24]), (8, 1, 11, [0, 8]), (1, 2, 5, [3, 3])]
        {
            let word = |at: usize| {
                let column = start + at % 8 * 4;
                let bytes = [0, 1, 2, 3].map(|byte| bytes[first + at / 8 * width + column + byte]);
                if column < stop { u32::from_le_bytes(bytes) } else { 7 }
            };
            assert_eq!(
                run(first, rows, width, [start, stop])?.1,
                Vec::from_iter((0..rows * 8).map(word))
            );
        }
        for (first, width, columns, fault) in [
            (0, 32, [0, 30], uneven),
            (0, 32, [2, 30], unaligned),
            (0, 30, [0, 28], unaligned),
            (2, 32, [0, 32], unaligned),
        ] {
            let (outcome, y) = run(first, 2, width, columns)?;
            assert!(outcome.starts_with(fault) && y == [0; 16], "{outcome}: {y:?}");
        }
        let (x, mut y) = (all.reshape([8, 32])?, device.zeros([2, 8])?);
        copy_words(device.grid(2, 2), &x.transpose(), 0, 8, &mut y)?;
        assert!(outcome(device).starts_with(uneven));
        Ok(())
    });
}

#[test]
fn accesses_of_different_sizes_see_each_other() {
    #[gpu_kernel]
    fn mix(x: &mut Array<u64, 2>, last: i64) {
        py! {
            t = cuda.threadIdx.x
            shared, local = cuda.shared.array((2, 8), uint8), cuda.local.array(8, uint8)
            for row in (x[t].view(uint8), shared[t], local):
                row.view(uint64)[0] = 0x0807060504030201
                for at in range(4):
                    row[at] += row.view(uint16)[at] >> 4
                row.view(uint32)[1] += row[0] + t
            x[t, 1:3] = shared.view(uint64)[t, 0], local.view(uint64)[0]
            x.view(complex64)[t, 3] = 1 - 2j
            x.view(int8)[t, last] += 1
        }
    }
    let mixed = |t: u64| {
        [[0x0807_0626_8463_4221 + (t << 32); 3].to_vec(), vec![0xC100_0000_3F80_0000]].concat()
    };
    also_sanitized(|device| {
        let mut x = device.zeros([2, 4])?;
        mix(device.grid(1, 2), &mut x, 31)?;
        assert_eq!(x.to_vec()?, [mixed(0), mixed(1)].concat());
        mix(device.grid(1, 2), &mut x, 32)?;
        assert!(outcome(device).starts_with("IndexError"));
        Ok(())
    });
}

#[test]
fn neighbouring_words_are_loaded_at_once() {
    #[gpu_kernel]
    fn sum_bytes(x: &Array<i8, 2>, y: &mut [i32]) {
        py! {
            for word in cuda.vector.load(x.view(int32)[cuda.blockIdx.x, 4 * cuda.threadIdx.x:], 4):
                cuda.atomic.add(y, 0, cuda.dp4a(word, 0x01010101, 0))
        }
    }
    assert!(sum_bytes::PTX.contains(".v4.s32"));
    also_sanitized(|device| {
        for width in [32, 28] {
            let bytes = Vec::from_iter((0..3 * width).map(|at| (at * 37) as i8));
            let (x, mut y) = (device.upload(&bytes)?.reshape([3, width])?, device.zeros(1)?);
            sum_bytes(device.grid(3, 2), &x, &mut y)?;
            assert_eq!(y.get([0])?, bytes.into_iter().map(i32::from).sum::<i32>());
        }
        Ok(())
    });
}
