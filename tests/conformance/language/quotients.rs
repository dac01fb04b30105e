//! Neighbouring f32 divisions and roots, for which a GPU has a way of its own, are correctly rounded.
//!
//! So are those of f64, rounded again to f32. A GPU tries every f32, and the CPU a sample.

use chalco::prelude::*;

use crate::harness::on_each_device;

/// `kernel` counts its threads that find a wrong result, and the others.
fn assert_all_right(kernel: impl Fn(Launch, u32, &mut DeviceBuffer<u64>) -> chalco::Result<()>) {
    on_each_device(|device| {
        let (threads, step) = if device.is_gpu() { (1 << 24, 1) } else { (64, 262_139) };
        let mut counts = device.zeros(2)?;
        kernel(device.threads(threads), step, &mut counts)?;
        assert_eq!(counts.to_vec()?, [0, threads as u64], "threads that are wrong, and right");
        Ok(())
    });
}

#[test]
fn quotients() {
    #[gpu_kernel]
    fn divide(step: u32, counts: &mut [u64]) {
        py! {
            wrong = 0
            for k in range(256):
                bits = uint32((cuda.grid(1) * 256 + k) * step)
                b, a = bits.view(float32), uint32(bits * 2654435761 >> 7).view(float32)
                for top, found in ((a, a / b), (float32(1), float32(1) / b)):
                    right = float32(float64(top) / float64(b))
                    wrong += found.view(int32) != right.view(int32) and (found == found or right == right)
            cuda.atomic.add(counts, 1 if wrong == 0 else 0, 1)
        }
    }
    assert_all_right(divide);
}

#[test]
fn roots() {
    #[gpu_kernel]
    fn take_roots(step: u32, counts: &mut [u64]) {
        py! {
            wrong = 0
            for k in range(256):
                x, y = uint32((cuda.grid(1) * 256 + k) * step).view(float32), float32(k + 1)
                for square, found in ((x, math.sqrt(x)), (y, math.sqrt(y))):
                    right = float32(math.sqrt(float64(square)))
                    wrong += found.view(int32) != right.view(int32) and (found == found or right == right)
            cuda.atomic.add(counts, 1 if wrong == 0 else 0, 1)
        }
    }
    assert_all_right(take_roots);
}
