//! `cuda.mma` in bfloat16 and int8, and sums that become a factor.

use chalco::prelude::*;

use crate::harness::also_sanitized;

/// Integers from `-most - 1` to `most`.
fn numbers(count: usize, seed: usize, most: i32) -> Vec<i32> {
    Vec::from_iter(
        (0..count).map(|at| ((at * at * at + seed * at) % 1009) as i32 % (2 * most + 2) - most - 1),
    )
}

fn product(a: &[i32], b: &[i32], [m, k, n]: [usize; 3]) -> Vec<i32> {
    Vec::from_iter((0..m * n).map(|at| (0..k).map(|d| a[at / n * k + d] * b[d * n + at % n]).sum()))
}

fn matrix<T: Element>(
    device: &Device,
    items: &[i32],
    shape: [usize; 2],
    from: fn(i32) -> T,
) -> chalco::Result<DeviceBuffer<T, 2>> {
    device.upload(&Vec::from_iter(items.iter().copied().map(from)))?.reshape(shape)
}

/// Adds `a @ b` to each `c[way]`: from the arguments, and from shared tiles in both orders.
#[gpu_kernel(T = [bf16, i8])]
fn products<T>(a: &Array<T, 2>, b: &Array<T, 2>, c: &mut Array<i32, 3>) {
    py! {
        depth, Sum = 32 // a.itemsize, int32 if T is int8 else float32
        rows, columns = cuda.shared.array((2, 16, depth), T), cuda.shared.array((2, depth, 16), T)
        kept = cuda.local.array(8, Sum)
        for way, (left, right) in enumerate(((a, b), (rows[0], rows[1].T), (columns[0].T, columns[1]))):
            if way > 0:
                cuda.pipeline.copy(left, a, cuda.laneid, 32)
                cuda.pipeline.copy(right, b, cuda.laneid, 32)
                cuda.pipeline.commit()
                cuda.pipeline.wait()
                cuda.syncwarp()
            kept[:] = cuda.mma.multiply(cuda.mma.load_a(left), cuda.mma.load_b(right), cuda.mma.load_c(c[way], Sum), T)
            cuda.mma.store(c[way], kept)
    }
}

fn check_products<T: Element>(from: fn(i32) -> T, start: i32)
where
    products<T>: chalco::Instance,
{
    let depth = 32 / size_of::<T>();
    also_sanitized(|device| {
        for [m, k, n] in [[16, depth, 16], [15, depth - 3, 11], [9, 5, 8], [3, 0, 2]] {
            let (a, b) = (numbers(m * k, 3, 127), numbers(k * n, 40, 127));
            let (left, right) =
                (matrix(device, &a, [m, k], from)?, matrix(device, &b, [k, n], from)?);
            let mut c = device.upload(&vec![start; 3 * m * n])?.reshape([3, m, n])?;
            products::<T>(device.grid(1, 32), &left, &right, &mut c)?;
            let sums = product(&a, &b, [m, k, n]).into_iter().map(|sum| sum.wrapping_add(start));
            assert_eq!(c.to_vec()?, Vec::from_iter(sums).repeat(3), "{m} x {k} x {n}");
        }
        Ok(())
    });
}

#[test]
fn bfloat16_multiplies() {
    assert!(products::<bf16>::PTX.contains("f32.bf16.bf16.f32"));
    check_products(|it| bf16::from_f32(it as f32), 1000);
}

#[test]
fn int8_multiplies_and_its_sums_wrap() {
    assert!(["s32.s8.s8.s32", "ldmatrix"].iter().all(|it| products::<i8>::PTX.contains(it)));
    check_products(|it| it as i8, i32::MAX - 1000);
}

#[test]
fn sums_are_rounded_to_feed_the_next_product() {
    #[gpu_kernel(T = [f16, bf16])]
    fn chain<T>(a: &Array<T, 2>, b: &Array<T, 2>, c: &mut Array<f32, 2>) {
        py! {
            right = cuda.mma.load_b(b)
            sums = cuda.mma.multiply(cuda.mma.load_a(a), right, cuda.mma.zeros(), T)
            cuda.mma.store(c, cuda.mma.multiply(cuda.mma.to_a(sums, T), right, cuda.mma.zeros(), dtype=T))
        }
    }
    fn check<T: Element + Into<f32>>(from: fn(i32) -> T)
    where
        chain<T>: chalco::Instance,
    {
        assert!(!chain::<T>::PTX.contains("shfl") && !chain::<T>::PTX.contains(".shared"));
        let (a, b) = (numbers(256, 5, 127), numbers(256, 11, 15));
        let exact = product(&a, &b, [16; 3]);
        let rounded = Vec::from_iter(exact.iter().map(|&sum| from(sum).into() as i32));
        assert_ne!(rounded, exact);
        let expected =
            Vec::from_iter(product(&rounded, &b, [16; 3]).into_iter().map(|it| it as f32));
        also_sanitized(|device| {
            let (a, b) = (matrix(device, &a, [16; 2], from)?, matrix(device, &b, [16; 2], from)?);
            let mut c = device.zeros([16, 16])?;
            chain::<T>(device.grid(1, 32), &a, &b, &mut c)?;
            assert_eq!(c.to_vec()?, expected);
            Ok(())
        });
    }
    check(|it| f16::from_f32(it as f32));
    check(|it| bf16::from_f32(it as f32));
}
