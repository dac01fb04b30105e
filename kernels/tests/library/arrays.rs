//! Making arrays, converting them and picking from them.

use std::convert::identity;
use std::fmt::Debug;

use chalco::prelude::*;
use chalco::{Error, Result};
use chalco_kernels::*;
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device, sizes};
use crate::numbers::{Sample, draw, for_each_type};

#[test]
fn full_and_arange() {
    on_each_device(|device, resources| {
        let x = full(resources, device, [2, 3], Complex::new(1.0f32, -2.0))?;
        assert_eq!((x.shape(), x.to_vec()?), ([2, 3], vec![Complex::new(1.0, -2.0); 6]));

        assert!(arange(resources, device, 0u32, 1000, 1)?.to_vec()?.into_iter().eq(0..1000));
        assert_eq!(arange(resources, device, 5, -5, -3)?.to_vec()?, [5, 2, -1, -4]);
        assert_eq!(arange(resources, device, 0, 6, 3)?.to_vec()?, [0, 3]);
        let wide = arange(resources, device, i64::MIN, i64::MAX, i64::MAX)?;
        assert_eq!(wide.to_vec()?, [i64::MIN, -1, i64::MAX - 1]);
        assert_eq!(
            arange(resources, device, 1.0f32, 0.2, -0.25)?.to_vec()?,
            [1.0, 0.75, 0.5, 0.25]
        );
        let tenths = Vec::from_iter((0..10).map(|i| 0.3 + f64::from(i) * 0.1));
        assert_eq!(arange(resources, device, 0.3, 1.25, 0.1)?.to_vec()?, tenths);
        assert_eq!(arange(resources, device, 0f32, 1.0, 0.01)?.len(), 100);
        assert_eq!(arange(resources, device, 0f32, 0.3, 0.1)?.to_vec()?, [0.0, 0.1, 0.2]);
        assert_eq!(arange(resources, device, 0.0, 1e-300, 1e300)?.to_vec()?, [0.0]);
        assert_eq!(arange(resources, device, -1e308, 1e308, 1e308)?.to_vec()?, [-1e308, 0.0]);
        for (start, stop, step) in [(3, 3, 1), (3, 2, 5), (2, 3, -5), (9, 0, 1)] {
            assert!(arange(resources, device, start, stop, step)?.is_empty());
            assert!(
                arange::<f64>(resources, device, start.into(), stop.into(), step.into())?
                    .is_empty()
            );
        }
        assert_refused(arange(resources, device, 0, 1, 0), "cannot be zero");
        assert_refused(arange(resources, device, 0.0, f32::NAN, 1.0), "finite");
        assert_refused(arange(resources, device, 0.0, 1e300, 1.0), "overflows");
        Ok(())
    });
}

/// Compares as text, so that NaNs are equal and zeros have signs.
#[track_caller]
fn assert_cast<T: Primitive + Debug, U: Primitive + Debug>(
    resources: &dyn GpuResources,
    x: &DeviceBuffer<T>,
    convert: fn(T) -> U,
) -> Result<()> {
    for (from, to) in x.to_vec()?.into_iter().zip(cast::<U, _, _>(resources, x)?.to_vec()?) {
        assert_eq!(format!("{to:?}"), format!("{:?}", convert(from)), "from {from:?}");
    }
    Ok(())
}

#[test]
fn every_cast_is_rusts() {
    on_each_device(|device, resources| {
        let rng = &mut Rng::with_seed(1);
        let wholes = draw(rng, 100, i64::wild);
        let mut reals = draw(rng, 50, |rng| (rng.f64() - 0.5) * 2f64.powi(rng.i32(0..70)));
        reals.extend(draw(rng, 50, f64::wild));
        macro_rules! from {
            ($x:expr, $wide:expr) => {
                let x = device.upload(&Vec::from_iter($x))?;
                from!(x, $wide, i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
                assert_cast(resources, &x, |it| $wide(it) as f64 != 0.0)?;
            };
            ($x:ident, $wide:expr, $($U:ty)*) => {
                $(assert_cast(resources, &$x, |it| $wide(it) as $U)?;)*
            };
        }
        macro_rules! from_numbers {
            ($values:ident: $($T:ty)*) => {$(
                from!($values.iter().map(|&it| it as $T), identity::<$T>);
            )*};
        }
        from_numbers!(wholes: i8 i16 i32 i64 u8 u16 u32 u64);
        from_numbers!(reals: f32 f64);
        from!(wholes.iter().map(|it| it % 2 == 0), <u8 as From<bool>>::from);
        from!(reals.iter().map(|&it| f16::from_f64(it / 1e9)), f16::to_f32);
        from!(reals.iter().map(|&it| bf16::from_f64(it)), bf16::to_f32);

        let singles = device.upload(&Vec::from_iter(reals.iter().map(|&it| it as f32 / 1e9)))?;
        let shorts = device.upload(&Vec::from_iter(wholes.iter().map(|&it| it as i16)))?;
        assert_cast(resources, &singles, f16::from_f32)?;
        assert_cast(resources, &singles, bf16::from_f32)?;
        assert_cast(resources, &shorts, |it| f16::from_f32(it.into()))?;
        assert_cast(resources, &shorts, |it| bf16::from_f32(it.into()))?;
        // Just past halfway, which a rounding to `f32` would hide.
        assert_cast(resources, &device.upload(&[2_049.000_000_1])?, |_| f16::from_f32(2050.0))?;
        let past_half = device.upload(&[(257u64 << 55) + 1])?;
        assert_cast(resources, &past_half, |_| bf16::from_f64(258.0 * 2f64.powi(55)))
    });
}

#[test]
fn a_cast_takes_any_length_and_strides() {
    on_each_device(|device, resources| {
        for len in sizes(&mut Rng::with_seed(1), 512, 3, 3000) {
            let x = arange(resources, device, 0, 2 * len as i32, 1)?.reshape([len, 2])?;
            let expected = Vec::from_iter(x.to_vec()?.into_iter().map(f64::from));
            assert_eq!(cast::<f64, _, _>(resources, &x)?.to_vec()?, expected);
            let mut out = device.zeros::<f64>([len, 2])?;
            cast_into(resources, &x.transpose(), &mut out.transpose_mut())?;
            assert_eq!(out.to_vec()?, expected);
        }
        let (x, mut out) = (device.zeros::<u8>([2, 3])?, device.zeros::<u8>([3, 2])?);
        assert_refused(cast_into(resources, &x, &mut out), "shape [2, 3], but `out` has [3, 2]");
        Ok(())
    });
}

for_each_type!(argsorts: i32 f32 f64);
fn argsorts<T: Sample>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()> {
    for len in [0, 1, rng.usize(..100), rng.usize(4000..5000)] {
        let mut keys = draw(rng, len, T::wild);
        // NaNs of different bits have an order of their own.
        let nan = keys.iter().copied().find(|key| key.is_nan());
        keys.iter_mut().filter(|key| key.is_nan()).for_each(|key| *key = nan.unwrap());
        for order in [Order::Ascending, Order::Descending] {
            let mut expected = Vec::from_iter(0..len as i64);
            expected.sort_by(|&a, &b| {
                let (a, b) = (keys[a as usize], keys[b as usize]);
                let by_value =
                    if order == Order::Ascending { a.compare(&b) } else { b.compare(&a) };
                a.is_nan().cmp(&b.is_nan()).then(by_value)
            });
            assert_eq!(argsort(resources, order, &device.upload(&keys)?)?.to_vec()?, expected);
        }
    }
    Ok(())
}

fn gathers<T: Element + Debug + PartialEq>(
    device: &Device,
    resources: &dyn GpuResources,
    one: fn(&mut Rng) -> T,
) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for count in sizes(rng, 64, 4, 300) {
        let shape = [rng.usize(1..40), rng.usize(1..4), rng.usize(1..6)];
        let x = device.upload(&draw(rng, shape.iter().product(), one))?.reshape(shape)?;
        for x in [x.view(), x.slice_axis(0, .., -2)?, x.transpose()] {
            let (values, rows) = (x.to_vec()?, x.shape()[0] as i64);
            let table = Vec::from_iter(values.chunks(values.len() / rows as usize));
            let indices = draw(rng, count, |rng| rng.i64(-rows..rows));
            let expected = indices.iter().map(|at| table[at.rem_euclid(rows) as usize]);
            let (expected, indices) = (Vec::from_iter(expected).concat(), device.upload(&indices)?);
            let mut found = gather(resources, &x, &indices)?;
            assert_eq!(found.to_vec()?, expected);
            let mut backwards = found.slice_axis_mut(2, .., -1)?;
            gather_into(resources, &x, &indices, &mut backwards)?;
            assert_eq!(backwards.to_vec()?, expected);
        }
    }
    Ok(())
}

#[test]
fn rows_of_any_type_are_gathered() {
    on_each_device(|device, resources| {
        gathers(device, resources, Rng::bool)?;
        gathers(device, resources, |rng| rng.u16(..))?;
        gathers(device, resources, Rng::f64)?;
        gathers(device, resources, |rng| [rng.f32(), rng.f32(), rng.f32()])
    });
}

#[test]
fn an_index_out_of_bounds_is_a_fault_of_the_result() {
    on_each_device(|device, resources| {
        for (len, index) in [(3, 3), (3, -4), (0, 0), (3, i64::MIN)] {
            let found = gather(resources, &device.zeros::<f32>(len)?, &device.upload(&[index])?)?;
            let Err(Error::Fault(fault)) = found.to_vec() else { panic!("{index} is refused") };
            let message =
                format!("index {index} is out of bounds for axis 0 of 'x' with size {len}");
            assert_eq!((fault.exception(), fault.message()), ("IndexError", &*message));
        }
        let (x, indices) = (device.zeros::<u8>([2, 3])?, device.zeros(4)?);
        assert_refused(gather_into(resources, &x, &indices, &mut x.try_clone()?), "shape [4, 3]");
        assert_refused(gather(resources, &device.zeros::<u8>([])?, &indices), "no axes");
        Ok(())
    });
}

#[test]
fn a_mask_selects_in_row_major_order() {
    on_each_device(|device, resources| {
        let rng = &mut Rng::with_seed(1);
        for (case, len) in sizes(rng, 32, 5, 70_000).into_iter().enumerate() {
            let share = [0.5, 1.0, 0.0, 0.01][case % 4];
            let mask =
                device.upload(&draw(rng, 2 * len, |rng| rng.f32() < share))?.reshape([len, 2])?;
            let x = device.upload(&draw(rng, 2 * len, |rng| rng.u32(..)))?.reshape([len, 2])?;
            let (x, mask) = if case % 3 == 1 {
                (x.transpose(), mask.transpose())
            } else {
                (x.view(), mask.view())
            };
            let all = (0..).zip(x.to_vec()?).zip(mask.to_vec()?);
            let expected: (Vec<i64>, Vec<_>) = all.filter(|it| it.1).map(|it| it.0).unzip();
            assert_eq!(nonzero(resources, &mask)?.to_vec()?, expected.0);
            assert_eq!(select(resources, &x, &mask)?.to_vec()?, expected.1);
        }
        let (x, mask) = (device.zeros::<u8>([2, 3])?, device.zeros([3, 2])?);
        assert_refused(select(resources, &x, &mask), "`x` has shape [2, 3], but `mask` has [3, 2]");
        Ok(())
    });
}
