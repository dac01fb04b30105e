//! Vectors, asynchronous copies and tensor cores, on shapes that are aligned and that aren't.

use chalco::prelude::*;

use super::exceptions::outcome;
use crate::harness::{Placed, in_each_layout, on_each_device};

/// Small integers, whose products and sums are exact in any order.
fn numbers(count: usize, seed: usize) -> Vec<f32> {
    (0..count).map(|at| ((at * at + seed * at + seed) % 23) as f32 - 11.0).collect()
}

fn halves(numbers: &[f32]) -> Vec<f16> {
    numbers.iter().copied().map(f16::from_f32).collect()
}

/// Each thread reverses its 16 bytes.
#[gpu_kernel(T = [i8, f16, f64])]
fn reverse_vectors<T>(x: &Array<T, 1>, y: &mut Array<T, 1>) {
    py! {
        width = 16 // x.itemsize
        for i in range(cuda.grid(1) * width, len(y), cuda.gridsize(1) * width):
            items = cuda.vector.load(x[i:], width, -7)
            cuda.vector.store(y[i:], items[::-1])
    }
}

fn vectors_stop_at_the_edge<T>(from: fn(i8) -> T)
where
    T: Element + bytemuck::NoUninit + PartialEq + std::fmt::Debug,
    reverse_vectors<T>: chalco::Instance,
{
    let width = 16 / size_of::<T>();
    in_each_layout(|device, layout| {
        for (given, wanted) in [(0, 5), (1, 1), (48, 96), (96, 48), (45, 67), (48, 47)] {
            let items = Vec::from_iter((0..given).map(|at| from(at as i8 - 100)));
            let mut x = Placed::new(device, layout, [given], &items)?;
            let mut y = Placed::new(device, layout, [wanted], &vec![from(1); wanted])?;
            reverse_vectors::<T>(device.grid(2, 2), &x.view(), &mut y.view())?;
            let mirrored = |at: usize| items.get(at ^ (width - 1)).copied().unwrap_or(from(-7));
            assert_eq!(y.into_vec()?, Vec::from_iter((0..wanted).map(mirrored)));
        }
        Ok(())
    });
    let ptx = reverse_vectors::<T>::PTX;
    assert_eq!(
        [ptx.matches("ld.global.v").count(), ptx.matches("st.global.v").count()].map(|n| n > 0),
        [true; 2]
    );
}

#[test]
fn vectors_of_each_size_stop_at_the_edge() {
    vectors_stop_at_the_edge(|n| n);
    vectors_stop_at_the_edge(|n| f16::from_f32(n.into()));
    vectors_stop_at_the_edge(f64::from);
}

#[test]
fn a_vector_may_start_anywhere() {
    #[gpu_kernel]
    fn negate(start: i64, x: &mut [f32], seen: &mut [f32]) {
        py! {
            a, b, c, d = cuda.vector.load(x[start:], 4, 9)
            seen[:] = a, b, c, d
            cuda.vector.store(x[start:], (-a, -b, -c, -d))
        }
    }
    on_each_device(|device| {
        let items = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
        for start in [i64::MIN, -(1 << 32), -9, -4, -3, 4, 6, 8, 12, 1 << 32, 1 << 62, i64::MAX] {
            let (mut x, mut seen) = (device.upload(&items)?, device.zeros(4)?);
            negate(device.grid(1, 1), start, &mut x, &mut seen)?;
            let first = if start < 0 { start + 8 } else { start }.clamp(0, 8) as usize;
            let (mut expected, mut wanted) = (items, [9.0; 4]);
            for (item, place) in expected[first..].iter_mut().zip(&mut wanted) {
                (*place, *item) = (*item, -*item);
            }
            assert_eq!([x.to_vec()?, seen.to_vec()?], [&expected[..], &wanted], "from {start}");
        }
        Ok(())
    });
}

#[test]
fn a_slice_is_unpacked_and_assigned_as_a_vector() {
    #[gpu_kernel]
    fn rotate(x: &[f32], y: &mut [f32]) {
        py! {
            i = cuda.grid(1) * 4
            if i + 4 <= len(x):
                a, b, c, d = x[i:i + 4]
                y[i:i + 4] = b, c, d, a
        }
    }
    assert!(
        rotate::PTX.contains("ld.global.nc.v4.f32") && rotate::PTX.contains("st.global.v4.f32")
    );
    on_each_device(|device| {
        let items = numbers(14, 1);
        for skipped in [0, 1] {
            let (x, mut y) = (device.upload(&items)?, device.zeros(14)?);
            rotate(device.grid(1, 32), &x.slice(skipped..)?, &mut y)?;
            let rotated = (0..12).map(|at| items[skipped + at / 4 * 4 + (at + 1) % 4]);
            assert_eq!(y.to_vec()?, Vec::from_iter(rotated.chain([0.0; 2])));
        }
        rotate(device.grid(1, 32), &device.upload(&items)?, &mut device.zeros(11)?)?;
        assert_eq!(outcome(device), "ValueError: 4 values don't fit this slice");
        Ok(())
    });
}

#[test]
fn a_copy_fills_its_tile() {
    #[gpu_kernel]
    fn stage(x: &Array<f32, 2>, threads: usize, y: &mut Array<f32, 3>) {
        py! {
            tiles, t = cuda.shared.array((4, 12, 12), float32), cuda.threadIdx.x
            if t == 0:
                tiles[:] = 99
            cuda.syncthreads()
            cuda.pipeline.copy(tiles[0, :, :8], x, t, 16)
            cuda.pipeline.copy(tiles[1, :8].T, x, t, 16)
            cuda.pipeline.commit()
            cuda.pipeline.copy(tiles[2, :, :threads - 8], x, t, threads)
            if t < min(12, len(x)):
                cuda.pipeline.copy(tiles[3, t], x[t, 4:])
            cuda.pipeline.commit()
            for part in range(4):
                if part == 0:
                    cuda.pipeline.wait(1)
                elif part == 2:
                    cuda.pipeline.wait()
                cuda.syncthreads()
                for at in range(t, 144, 16):
                    row, column = divmod(at, 12)
                    y[part, row, column] = tiles[part, row, column]
        }
    }
    assert!(stage::PTX.contains("cp.async.cg") && stage::PTX.contains("cp.async.ca"));
    in_each_layout(|device, layout| {
        for [rows, columns] in [[0, 0], [1, 1], [5, 4], [12, 8], [13, 20], [7, 7]] {
            let items = numbers(rows * columns, 2);
            let mut x = Placed::new(device, layout, [rows, columns], &items)?;
            let mut y = device.zeros([4, 12, 12])?;
            stage(device.grid(1, 16), &x.view(), 16, &mut y)?;
            let x = |i, j| if i < rows && j < columns { items[i * columns + j] } else { 0.0 };
            let expected = (0..4 * 144).map(|at| match (at / 144, at / 12 % 12, at % 12) {
                (0 | 2, i, j @ 0..8) | (1, j @ 0..8, i) => x(i, j),
                (3, i, j) if i < rows => x(i, j + 4),
                _ => 99.0,
            });
            assert_eq!(y.to_vec()?, Vec::from_iter(expected), "{rows} x {columns}");
        }
        let (x, mut y) = (device.zeros([4, 4])?, device.zeros([4, 12, 12])?);
        stage(device.grid(1, 17), &x, 16, &mut y)?;
        assert_eq!(outcome(device), "ValueError: `thread` must be from 0 to `threads - 1`");
        Ok(())
    });
}

#[test]
fn a_store_stays_before_a_copy_to_its_element() {
    #[gpu_kernel]
    fn replace(iterations: usize, x: &mut [i32]) {
        py! {
            source, tile = cuda.shared.array(1, int32), cuda.shared.array(1, int32)
            source[0] = x[0]
            for iteration in range(iterations):
                tile[0] = iteration
                cuda.pipeline.copy(tile, source)
            cuda.pipeline.commit()
            cuda.pipeline.wait()
            x[1] = tile[0]
        }
    }
    on_each_device(|device| {
        let mut x = device.upload(&[7, -1])?;
        replace(device.grid(1, 1), 1, &mut x)?;
        assert_eq!(x.to_vec()?, [7, 7]);
        Ok(())
    });
}

/// Multiplies the corners of shared tiles, whose other elements must not count.
#[gpu_kernel]
fn corners(a: &Array<f16, 2>, b: &Array<f16, 2>, c: &mut Array<f32, 2>) {
    py! {
        tiles = cuda.shared.array((2, 16, 16), float16)
        tiles[:, cuda.laneid >> 1, cuda.laneid % 2 :: 2] = math.inf
        cuda.syncwarp()
        left, right = tiles[0, :len(a), :a.shape[1]], tiles[1, :len(b), :b.shape[1]]
        cuda.pipeline.copy(left, a, cuda.laneid, 32)
        cuda.pipeline.copy(right, b, cuda.laneid, 32)
        cuda.pipeline.commit()
        cuda.pipeline.wait()
        cuda.syncwarp()
        cuda.mma.store(c, cuda.mma.multiply(cuda.mma.load_a(left), cuda.mma.load_b(right), cuda.mma.zeros()))
    }
}

#[test]
fn a_shared_tile_may_be_cut_short() {
    on_each_device(|device| {
        for [m, k, n] in [[16, 16, 16], [9, 8, 8], [15, 13, 11], [3, 0, 2]] {
            let (a, b) = (numbers(m * k, 3), numbers(k * n, 4));
            let left = device.upload(&halves(&a))?.reshape([m, k])?;
            let right = device.upload(&halves(&b))?.reshape([k, n])?;
            let mut c = device.zeros([m, n])?;
            corners(device.grid(1, 32), &left, &right, &mut c)?;
            let dot = |at| (0..k).map(|d| a[at / n * k + d] * b[d * n + at % n]).sum::<f32>();
            assert_eq!(c.to_vec()?, Vec::from_iter((0..m * n).map(dot)), "{m} x {k} x {n}");
        }
        Ok(())
    });
}

/// Adds `a @ b` to `c[way]`, with the factors loaded in each way.
#[gpu_kernel]
fn products(a: &Array<f16, 2>, b: &Array<f16, 2>, c: &mut Array<f32, 3>) {
    py! {
        memory = cuda.shared.array(0, float16)[:2 * 16 * 24].reshape(2, 16, 24)
        rows, shifted = memory[:, :, :16], memory[:, :, 1:17]
        ways = (rows[0], rows[1]), (rows[0].T, rows[1].T), (shifted[0], shifted[1]), None
        for way, tiles in enumerate(ways):
            left, right = a, b
            if tiles is not None:
                left, right = tiles
                cuda.syncwarp()
                cuda.pipeline.copy(left, a, cuda.laneid, 32)
                cuda.pipeline.copy(right, b, cuda.laneid, 32)
                cuda.pipeline.commit()
                cuda.pipeline.wait()
                cuda.syncwarp()
            sums = cuda.mma.load_c(c[way])
            sums = cuda.mma.multiply(cuda.mma.load_a(left), cuda.mma.load_b(right), sums)
            if way == 0:
                for total, (i, j) in zip(sums, cuda.mma.positions()):
                    if i < c.shape[1] and j < c.shape[2]:
                        c[way, i, j] = total
            else:
                cuda.mma.store(c[way], sums)
    }
}

#[test]
fn fragments_multiply_wherever_they_come_from() {
    for instruction in ["x4.shared", "x4.trans.shared", "shfl.sync", "mma.sync.aligned.m16n8k16"] {
        assert!(products::PTX.contains(instruction), "no {instruction}");
    }
    in_each_layout(|device, layout| {
        for [m, k, n] in [[16, 16, 16], [9, 8, 8], [1, 1, 1], [15, 13, 11], [3, 0, 2]] {
            let (a, b, c) = (numbers(m * k, 3), numbers(k * n, 4), numbers(4 * m * n, 5));
            let mut left = Placed::new(device, layout, [m, k], &halves(&a))?;
            let mut right = Placed::new(device, layout, [k, n], &halves(&b))?;
            let mut sums = Placed::new(device, layout, [4, m, n], &c)?;
            let launch = device.grid(1, 32).shared_bytes(1536);
            products(launch, &left.view(), &right.view(), &mut sums.view())?;
            let dot =
                |at: usize| (0..k).map(|d| a[at / n % m * k + d] * b[d * n + at % n]).sum::<f32>();
            let expected = Vec::from_iter((0..c.len()).map(|at| c[at] + dot(at)));
            assert_eq!(sums.into_vec()?, expected, "{m} x {k} x {n}");
        }
        Ok(())
    });
}

#[test]
fn a_launch_that_does_not_suit_the_tiles_faults() {
    on_each_device(|device| {
        let (a, mut c) =
            (device.upload(&[f16::ONE; 256])?.reshape([16, 16])?, device.zeros([4, 16, 16])?);
        products(device.grid(1, 16).shared_bytes(1536), &a, &a, &mut c)?;
        assert_eq!(outcome(device), "ValueError: `cuda.mma` needs a block of whole warps");
        products(device.grid(1, 32).shared_bytes(1534), &a, &a, &mut c)?;
        assert!(outcome(device).starts_with("ValueError: `reshape` needs"));
        assert_eq!(c.to_vec()?, [0.0; 1024]);
        Ok(())
    });
}
