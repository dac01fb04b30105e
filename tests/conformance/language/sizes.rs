//! Sizes and alignments on both sides of the conditions that choose a kernel's version.

use chalco::prelude::*;

use crate::harness::{Placed, in_each_layout, on_each_device};

/// Enough threads that a GPU runs several blocks as one.
const LARGE: usize = (1 << 21) + 261;

#[test]
fn any_length_at_any_alignment() {
    #[gpu_kernel]
    fn differences(x: &[i32], y: &mut [i32]) {
        py! {
            i = cuda.grid(1)
            if i < len(x):
                y[i] += x[i] - x[i - 1] + cuda.blockIdx.x + cuda.gridDim.x
        }
    }
    on_each_device(|device| {
        for (len, skipped) in [(1, 0), (255, 1), (256, 0), (1025, 3), (LARGE, 0), (LARGE, 1)] {
            let x = Vec::from_iter((0..(skipped + len) as i32).map(|at| at % 1009 * 7));
            let (blocks, mut y) = (len.div_ceil(256), device.zeros(len + 1)?);
            differences(device.grid(blocks, 256), &device.upload(&x)?.slice(skipped..)?, &mut y)?;
            let x = &x[skipped..];
            let expected =
                (0..len).map(|i| x[i] - x[(i + len - 1) % len] + (i / 256 + blocks) as i32);
            assert!(y.to_vec()?.into_iter().eq(expected.chain([0])), "{len} from {skipped}");
        }
        Ok(())
    });
}

#[test]
fn rows_of_any_width() {
    #[gpu_kernel]
    fn row_sums(table: &Array<i32, 2>, sums: &mut Array<i32, 1>) {
        py! {
            i, total = cuda.grid(1), 0
            for k in range(table.shape[1]):
                total += table[i, k] * (k + 1)
            sums[i] = total
        }
    }
    in_each_layout(|device, layout| {
        for width in [1, 3, 4, 7, 8, 9, 16, 35] {
            let items = Vec::from_iter((0..3 * width as i32).map(|at| at * 37 % 101));
            let mut table = Placed::new(device, layout, [3, width], &items)?;
            let mut sums = Placed::new(device, layout, [3], &[0; 3])?;
            row_sums(device.grid(1, 3), &table.view(), &mut sums.view())?;
            let weighted = |row: &[i32]| row.iter().zip(1..).map(|(item, k)| item * k).sum::<i32>();
            assert_eq!(sums.into_vec()?, Vec::from_iter(items.chunks(width).map(weighted)));
        }
        Ok(())
    });
}

#[test]
fn a_block_larger_than_its_shared_array_faults() {
    #[gpu_kernel]
    fn rotate(x: &mut [i32]) {
        py! {
            t, shared = cuda.threadIdx.x, cuda.shared.array(32, int32)
            shared[t] = x[t]
            cuda.syncthreads()
            x[t] = shared[t - 1]
        }
    }
    on_each_device(|device| {
        let mut x = device.upload(&Vec::from_iter(0..33))?;
        rotate(device.grid(1, 32), &mut x)?;
        assert_eq!(x.to_vec()?, Vec::from_iter([31].into_iter().chain(0..31).chain([32])));
        rotate(device.grid(1, 33), &mut x)?;
        let message = "index 32 is out of bounds for axis 0 of 'shared' with size 32";
        assert_eq!(super::exceptions::take_fault(device).message(), message);
        Ok(())
    });
}
