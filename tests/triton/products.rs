//! Pipelined products, whose loads on Hopper go through the copy engine where they can.

use chalco::Result;
use chalco::prelude::*;

use crate::fault_of;
use crate::harness::on_each_device;

type Kernel<T, Sum> =
    fn(Launch, &View<T, 2>, &View<T, 2>, &mut DeviceBuffer<Sum>, [i32; 5]) -> Result<()>;

macro_rules! product {
    ($ty:ty, $sum:ty, $($options:tt)*) => {{
        #[gpu_kernel(file = "triton/products.py", $($options)*)]
        fn product(
            a: &Array<$ty, 2>, b: &Array<$ty, 2>, c: &mut [$sum],
            m: i32, n: i32, k: i32, a_stride: i32, b_stride: i32,
        );
        let kernel: Kernel<$ty, $sum> =
            |launch, a, b, c, [m, n, k, left, right]| product(launch, a, b, c, m, n, k, left, right);
        kernel
    }};
}

fn number(row: usize, column: usize) -> i8 {
    ((row * 7 + column * 3 + row * column) % 11) as i8 - 5
}

/// Its rows are followed by gaps of other numbers.
fn matrix<T: Element>(
    device: &Device,
    [rows, width]: [usize; 2],
    make: fn(i8) -> T,
) -> Result<DeviceBuffer<T, 2>> {
    let elements = (0..rows * width).map(|at| make(number(at / width, at % width)));
    device.upload(&Vec::from_iter(elements))?.reshape([rows, width])
}

/// Tries whole and ragged tiles, gaps and reversed rows. Then a matrix lacks its last row or columns.
fn check<T: Element, Sum: Element + Into<f64>>(
    kernel: Kernel<T, Sum>,
    make: fn(i8) -> T,
    [height, width]: [usize; 2],
    is_transposed: bool,
) {
    on_each_device(|device| {
        for (m, n, k, gap, step) in
            [(128, 128, 128, 0, 1), (131, 80, 272, 0, 1), (70, 48, 144, 16, 1), (65, 16, 16, 0, -1)]
        {
            let [rows, length] = if is_transposed { [n, k] } else { [k, n] };
            let (a, b) =
                (matrix(device, [m, k + gap], make)?, matrix(device, [rows, length + gap], make)?);
            let a = a.slice_axis(1, ..k, 1)?.slice_axis(0, .., step)?;
            let b = b.slice_axis(1, ..length, 1)?;
            let sizes =
                [m as i32, n as i32, k as i32, a.strides()[0] as i32, b.strides()[0] as i32];
            let (launch, mut c) =
                (device.programs([m.div_ceil(height), n.div_ceil(width)]), device.zeros(m * n)?);
            kernel(launch, &a, &b, &mut c, sizes)?;
            let expected = (0..m * n).map(|at| {
                let (row, column) = (if step == 1 { at / n } else { m - 1 - at / n }, at % n);
                let right = |inner| {
                    if is_transposed { number(column, inner) } else { number(inner, column) }
                };
                (0..k).map(|inner| f64::from(number(row, inner) * right(inner))).sum::<f64>()
            });
            assert!(c.to_vec()?.into_iter().map(Into::into).eq(expected), "{m} x {n} x {k}");

            for (a, b, name) in
                [(a, b.slice(..rows - 1)?, "'b'"), (a.slice_axis(1, ..k - 8, 1)?, b, "'a'")]
            {
                kernel(launch, &a, &b, &mut c, sizes)?;
                assert!(fault_of(device.synchronize()).to_string().contains(name));
            }
        }
        Ok(())
    });
}

#[test]
fn masked_tiles_of_halves() {
    let kernel = product!(
        f16,
        f32,
        consts(SHAPE = (128, 128, 32), WRAPS = false, TRANSPOSED = false),
        num_warps = 8
    );
    check(kernel, f16::from, [128, 128], false);
}

#[test]
fn tiles_that_wrap_round() {
    let kernel = product!(
        bf16,
        f32,
        consts(SHAPE = (64, 32, 16), WRAPS = true, TRANSPOSED = false),
        num_stages = 4
    );
    check(kernel, bf16::from, [64, 32], false);
}

#[test]
fn bytes_along_the_depth() {
    let kernel = product!(
        i8,
        i32,
        consts(SHAPE = (64, 64, 64), WRAPS = false, TRANSPOSED = true),
        num_stages = 2
    );
    check(kernel, |it| it, [64, 64], true);
}

#[test]
fn singles_in_several_panels() {
    let kernel = product!(f32, f32, consts(SHAPE = (64, 32, 64), WRAPS = false, TRANSPOSED = true));
    check(kernel, f32::from, [64, 32], true);
}

/// Its rings fill over half a multiprocessor, so on Hopper it has a producer and persistent blocks.
#[gpu_kernel(
    file = "triton/products.py", name = "product", num_warps = 8, num_stages = 4,
    consts(SHAPE = (128, 128, 64), WRAPS = false, TRANSPOSED = false)
)]
fn with_producer(
    a: &Array<f16, 2>,
    b: &Array<f16, 2>,
    c: &mut [f32],
    m: i32,
    n: i32,
    k: i32,
    a_stride: i32,
    b_stride: i32,
);

#[test]
fn loads_by_a_producer() {
    let kernel: Kernel<f16, f32> = |launch, a, b, c, [m, n, k, left, right]| {
        with_producer(launch, a, b, c, m, n, k, left, right)
    };
    check(kernel, f16::from, [128, 128], false);
}

#[test]
fn a_persistent_block_names_the_program_that_faults() {
    on_each_device(|device| {
        let programs = 2 * device.properties().multiprocessors + 3;
        let (m, launch) = (128 * programs - 5, device.programs(programs));
        let (a, b) = (matrix(device, [m, 16], f16::from)?, matrix(device, [16, 16], f16::from)?);
        let mut c = device.zeros(m * 16)?;
        // The producer faults, then the consumers, and then neither.
        for (rows, sums, name) in [(m - 1, m * 16, "'a'"), (m, m * 16 - 1, "'c'")] {
            let (a, mut c) = (a.slice(..rows)?, c.slice_mut(..sums)?);
            with_producer(launch, &a, &b, &mut c, m as i32, 16, 16, 16, 16)?;
            let fault = fault_of(device.synchronize());
            assert!(
                fault.message().contains(name) && fault.block() == [programs - 1, 0, 0],
                "{fault}"
            );
        }
        with_producer(launch, &a, &b, &mut c, m as i32, 16, 16, 16, 16)?;
        // The rows of `a` repeat after 11.
        let sum = |at: usize| {
            (0..16).map(|it| f32::from(number(at / 16, it) * number(it, at % 16))).sum::<f32>()
        };
        let expected = Vec::from_iter((0..11 * 16).map(sum));
        assert!(c.to_vec()?.into_iter().eq(expected.into_iter().cycle().take(m * 16)));
        Ok(())
    });
}

#[test]
fn empty_factors_from_a_new_thread() {
    let kernel = product!(f16, f32, consts(SHAPE = (64, 16, 16), WRAPS = false, TRANSPOSED = true));
    on_each_device(|device| {
        let (empty, stream) = (device.zeros([16, 0])?, device.stream()?);
        let mut c = device.upload(&[1.0; 256])?;
        let mut launch = || {
            kernel(stream.programs(1), &empty.view(), &empty.view(), &mut c, [16, 16, 0, 16, 16])
        };
        launch()?;
        std::thread::scope(|scope| scope.spawn(launch).join().unwrap())?;
        assert_eq!(c.to_vec()?, [0.0; 256]);
        Ok(())
    });
}
