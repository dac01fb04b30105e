//! What a map's function may be.

use chalco::prelude::*;
use chalco::{Error, Fault, Instance, Result};

use super::join;
use crate::harness::{also_sanitized, on_each_device};

#[gpu_map(file = "conformance/maps/ufuncs.py", consts(FLOOR = 4), promotion = "numba")]
fn root(x: f32, degree: i64) -> f32;

#[gpu_map(T = [f16, f64], POWER = [3], reduce)]
fn lift<T, const POWER: usize>(out: T, r#by: T) -> T {
    py! { return out**POWER + by }
}

#[gpu_map]
fn divides(divisor: u8, number: u8) -> bool {
    r#"
    return number // divisor * divisor == number
    "#
}

#[gpu_map]
fn turn(z: Complex<f64>, is_left: bool) -> Complex<f32> {
    py! { return z * (1j if is_left else -1j) }
}

fn fault<T>(outcome: Result<T>) -> Fault {
    match outcome {
        Err(Error::Fault(fault)) => fault,
        _ => panic!("there should be a fault"),
    }
}

#[test]
fn a_numba_ufunc_comes_from_a_file() {
    also_sanitized(|device| {
        assert_eq!(root(&device.upload(&[1.0, 9.0, 16.0])?, 2)?.to_vec()?, [2.0, 3.0, 4.0]);
        Ok(())
    });
}

#[test]
fn a_fault_has_the_users_lines_and_no_others() {
    also_sanitized(|device| {
        let inline = fault(join(1, &device.upload(&[1, -1])?)?.to_vec());
        let line = include_str!("mod.rs").lines().position(|it| it.contains("assert low")).unwrap();
        assert!(inline.file().ends_with("maps/mod.rs"), "{inline}");
        assert_eq!((inline.kernel(), inline.line() as usize), ("join", line + 1));
        assert_eq!(inline.calls(), []);

        let in_file = fault(root(&device.upload(&[-1.0; 9])?, 2)?.to_vec());
        assert_eq!((in_file.message(), in_file.line()), ("below zero", 10));
        assert_eq!(in_file.calls(), [(in_file.file(), 16)]);
        Ok(())
    });
}

#[test]
fn a_fault_leaves_nothing_of_an_earlier_buffer_in_a_new_result() {
    on_each_device(|device| {
        let low = device.upload(&[-1; 1 << 12])?;
        drop(device.upload(&[7; 1 << 12])?);
        let result = join(0, &low)?;
        assert_eq!(fault(result.to_vec()).message(), "negative");
        assert_eq!(result.to_vec()?, [0; 1 << 12]);
        Ok(())
    });
}

#[test]
fn the_function_sees_only_the_elements() {
    also_sanitized(|device| {
        // Any padding of a run would be a division by zero.
        for len in [1, 15, 16, 17, 47] {
            let divisors = Vec::from_iter(1..=len);
            let expected = Vec::from_iter(divisors.iter().map(|divisor| 240 % divisor == 0));
            assert_eq!(divides(&device.upload(&divisors)?, 240)?.to_vec()?, expected);
        }
        assert_eq!(
            fault(divides(0, &device.upload(&[1])?)?.to_vec()).exception(),
            "ZeroDivisionError"
        );
        Ok(())
    });
    assert!(divides::PTX.contains("ld.global.nc.v4.") && divides::PTX.contains("st.global.v4."));
}

#[test]
fn a_map_is_generic_as_a_kernel_is() {
    fn cubed_plus_itself<T: Element>(device: &Device, values: &[T]) -> Result<Vec<T>>
    where
        lift<T, 3>: Instance,
    {
        let x = device.upload(values)?;
        lift::<T, 3>::call(&x, &x)?.to_vec()
    }
    on_each_device(|device| {
        let halves = |each: fn(f32) -> f32| {
            Vec::from_iter((0..11u8).map(|it| f16::from_f32(each(it.into()))))
        };
        assert_eq!(cubed_plus_itself(device, &halves(|it| it))?, halves(|it| it * it * it + it));
        let (x, mut out) = (device.upload(&[2.0f64, 0.5])?, device.zeros(1)?);
        assert_eq!(lift::<_, 3, _, _, _>(&x, 1.0)?.to_vec()?, [9.0, 1.125]);
        lift::<_, 3>::OPERATOR.fold_runs(device, &x, 0, 2, &mut out)?;
        assert_eq!(out.to_vec()?, [8.5]);
        // Each step of a reduction is the map's own, with its roundings.
        let (x, mut out) =
            (device.upload(&[1.1, 0.003, 0.004].map(f16::from_f32))?, device.zeros(1)?);
        lift::<_, 3>::OPERATOR.fold_runs(device, &x, 0, 3, &mut out)?;
        let first = lift::<_, 3>::call(&x.slice(..1)?, x.get(1)?)?;
        assert_eq!(out.to_vec()?, lift::<_, 3>::call(&first, x.get(2)?)?.to_vec()?);
        Ok(())
    });
    assert!(lift::<f16, 3>::PTX.contains("st.global.v4."));
}

#[test]
fn the_types_may_all_differ() {
    also_sanitized(|device| {
        let turned = turn(Complex::new(1.0, 2.0), &device.upload(&[true, false])?)?;
        assert_eq!(turned.to_vec()?, [Complex::new(-2.0, 1.0), Complex::new(2.0, -1.0)]);
        Ok(())
    });
}
