//! cuBLAS. With feature `gpu`, these tests need that library.

use chalco::prelude::*;
use chalco::{Error, Result};

#[test]
fn only_whoever_asks_for_cublas_misses_it() -> Result<()> {
    let (resources, cpu) = (StandardGpuResources::new(), Device::cpu());
    resources.initialize_for_device(&cpu)?;
    assert!(matches!(resources.blas_handle(&cpu), Err(Error::Unsupported { .. })));
    resources.sync_default_stream(&cpu)
}

#[cfg(feature = "gpu")]
mod on_a_gpu {
    use chalco::Blas;

    use super::*;
    use crate::{assert_fails, in_threads};

    const SIDE: usize = 12;

    /// A matrix within a table: in rows, in columns, stepped, or upside down.
    fn pick(
        table: &mut DeviceBuffer<f32, 2>,
        [rows, columns]: [usize; 2],
        way: usize,
    ) -> Result<ViewMut<'_, f32, 2>> {
        let whole = table.view_mut().slice(1..)?;
        let arranged = match way {
            0 => whole,
            1 => whole.transpose(),
            2 => whole.slice_axis(1, .., 2)?,
            _ => whole.slice_axis(0, .., -1)?,
        };
        arranged.slice(..rows)?.slice_axis(1, ..columns, 1)
    }

    #[test]
    fn a_product_has_the_faults_of_its_factors() -> Result<()> {
        let device = Device::cuda(0)?;
        let (blas, stream) = (Blas::new(&device)?, device.stream()?);
        let (mut a, mut c) = (device.zeros::<u32>(4)?, device.zeros([2, 2])?);
        crate::faults::overrun(device.threads(5), &mut a)?;
        let a = a.view().reinterpret::<f32>()?.reshape([2, 2])?;
        blas.gemm(&stream, 1.0, &a, &a, 0.0, &mut c)?;
        assert_fails(c.to_vec(), "IndexError");
        Ok(())
    }

    #[test]
    fn gemm_takes_any_strides() -> Result<()> {
        let device = Device::cuda(0)?;
        let (blas, stream) = (Blas::new(&device)?, device.stream()?);
        let table = |seed: usize| {
            let values: Vec<_> = (0..SIDE * SIDE).map(|i| (i * seed % 17) as f32 - 8.0).collect();
            device.upload(&values)?.reshape([SIDE, SIDE])
        };
        let (mut left, mut right) = (table(3)?, table(5)?);
        for [m, k, n] in [[3, 4, 5], [1, 4, 1], [3, 1, 2], [2, 0, 3], [0, 2, 3]] {
            for ways in 0..64 {
                let (mut product, mut expected) = (table(7)?, table(7)?);
                let (a, b) =
                    (pick(&mut left, [m, k], ways % 4)?, pick(&mut right, [k, n], ways / 4 % 4)?);
                let mut c = pick(&mut product, [m, n], ways / 16)?;
                let (x, y, mut z) = (a.to_vec()?, b.to_vec()?, c.to_vec()?);
                blas.gemm(&stream, 2.0, &a, &b, -3.0, &mut c)?;
                for (index, value) in z.iter_mut().enumerate() {
                    let dot: f32 =
                        (0..k).map(|i| x[index / n * k + i] * y[i * n + index % n]).sum();
                    *value = 2.0 * dot - 3.0 * *value;
                }
                pick(&mut expected, [m, n], ways / 16)?.copy_from(&z)?;
                assert_eq!(product.to_vec()?, expected.to_vec()?, "{m} {k} {n}, ways {ways}");
            }
        }
        Ok(())
    }

    #[test]
    fn threads_share_it_and_lose_no_precision() -> Result<()> {
        const N: usize = 256;
        let (resources, device) = (StandardGpuResources::new(), Device::cuda(0)?);
        resources.initialize_for_device(&device)?;
        let identity: Vec<_> = (0..N * N).map(|i| f32::from(i / N == i % N)).collect();
        let identity = device.upload(&identity)?.reshape([N, N])?;
        let results = in_threads(1..5, |thread| {
            let (blas, value) =
                (resources.blas_handle(&device)?, 1.0 + thread as f32 * f32::EPSILON);
            let streams = [device.stream()?, resources.default_stream(&device)?];
            let (mut a, mut c) = (device.zeros([N, N])?, device.zeros([N, N])?);
            a.fill(value)?;
            for stream in streams.iter().cycle().take(6) {
                c.fill(f32::NAN)?;
                blas.gemm(stream, 1.0, &a, &identity, 0.0, &mut c)?;
                std::mem::swap(&mut a, &mut c);
            }
            assert!(a.to_vec()? == [value; N * N]);
            Ok(())
        });
        results.into_iter().collect()
    }

    #[test]
    fn each_living_stream_has_a_handle_of_its_own() -> Result<()> {
        let device = Device::cuda(0)?;
        let (blas, first, second) = (Blas::new(&device)?, device.stream()?, device.stream()?);
        // SAFETY: the handles are only compared.
        let handle = |stream: &Stream| unsafe { blas.raw_handle(stream) }.unwrap();
        let handles = [handle(&first), handle(&second)];
        assert!(handles[0] != handles[1] && handles[0] == handle(&first));
        drop(second);
        assert_eq!(handle(&device.stream()?), handles[1]);
        Ok(())
    }

    #[test]
    fn gemm_refuses_what_does_not_fit() -> Result<()> {
        let device = Device::cuda(0)?;
        let (blas, stream) = (Blas::new(&device)?, device.stream()?);
        let (a, mut c) = (device.zeros([2, 3])?, device.zeros([2, 2])?);
        assert_fails(
            blas.gemm(&stream, 1.0, &a, &a, 0.0, &mut c),
            "shapes [2, 3] and [2, 3] into one of [2, 2]",
        );
        let (b, elsewhere) = (a.transpose(), Device::cpu());
        assert_fails(
            blas.gemm(&elsewhere.stream()?, 1.0, &a, &b, 0.0, &mut c),
            "the stream is on cpu",
        );
        assert_fails(
            blas.gemm(&stream, 1.0, &a, &b, 0.0, &mut elsewhere.zeros([2, 2])?),
            "'c' is on cpu",
        );
        Ok(())
    }
}
