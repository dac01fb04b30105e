//! `#[gpu_fn]`, on the host and in kernels.

#![allow(clippy::float_cmp, reason = "the values are exact")]

use chalco::prelude::*;
use chalco::{Error, Result};

use super::run_on;
use crate::harness::on_each_device;

#[gpu_module]
mod helpers {
    use chalco::prelude::*;

    #[gpu_fn]
    pub fn low_byte(low_byte: u8) -> i64 {
        py! { return low_byte }
    }

    #[gpu_fn]
    pub fn tenth(x: f32) -> f64 {
        py! { return x * 0.1 }
    }

    #[gpu_fn]
    pub fn factorial(n: i32) -> i64 {
        py! { return 1 if n < 2 else n * factorial(n - 1) }
    }

    #[gpu_fn]
    pub fn find(x: &[f64], wanted: f64) -> (Option<usize>, bool) {
        py! {
            for at in range(len(x)):
                if x[at] == wanted:
                    return at, at == 0
            return None, False
        }
    }

    #[gpu_fn(file = "conformance/attribute/kernels.py", promotion = "numba")]
    pub fn damp(x: f32) -> f64;

    #[gpu_fn(N = [2, 3])]
    pub fn last<const N: usize>(v: [f32; N]) -> f32 {
        py! { return v[N - 1] }
    }

    #[gpu_kernel(promotion = "numba")]
    pub fn call_all(x: &mut [f64]) {
        py! {
            if cuda.grid(1) == 0:
                at, _ = find(x, wanted=8)
                x[0], x[1], x[2], x[3] = low_byte(len(x) + 256), tenth(x[1]), factorial(x[2]), damp(x[3])
                x[4] = -1 if at is None else at
                x[5] = last((1, 2)) + last((10, 20, 30))
        }
    }
}

#[test]
fn a_kernel_gets_what_the_host_gets() -> Result<()> {
    let (tenth, damped) = (f64::from(3f32 * 0.1), 3.0 * 0.1);
    assert_eq!((helpers::low_byte(6)?, helpers::tenth(3.0)?), (6, tenth));
    assert_eq!((helpers::factorial(20)?, helpers::damp(3.0)?), ((1..=20).product(), damped));
    assert_eq!(helpers::find(&[7.0, 8.0], 8.0)?, (Some(1), false));
    assert_eq!(helpers::find(&[], 8.0)?, (None, false));
    assert_eq!(helpers::last([1.0, 2.0, 3.0])?, 3.0);
    let found = run_on(&[0.0, 3.0, 5.5, 3.0, 0.0, 8.0], helpers::call_all)?;
    assert_eq!(found, [6.0, tenth, 120.0, damped, 5.0, 32.0]);
    Ok(())
}

#[test]
fn outside_a_module_it_takes_arrays_and_returns_exceptions() {
    #[gpu_fn]
    fn add_row(table: &mut Array<i32, 2>, at: usize, row: &[i32], counts: Option<&mut [u8]>) {
        py! {
            for k in range(len(row)):
                table[at, k] += row[k]
            if counts is not None:
                counts[at] += 1
        }
    }
    on_each_device(|device| {
        let (mut table, mut counts) = (device.zeros([2, 2])?, [0; 2]);
        add_row(&mut table.transpose_mut(), 1, &[5, 6], Some(&mut counts))?;
        add_row(&mut table, 0, &[1], None)?;
        let Err(Error::Fault(fault)) = add_row(&mut table, 0, &[1, 1, 1], None) else {
            panic!("the row is too long")
        };
        assert!(fault.to_string().starts_with("IndexError: index 2"), "{fault}");
        assert!(fault.to_string().contains("functions.rs:"), "{fault}");
        assert_eq!((table.to_vec()?, counts), (vec![1, 5, 0, 6], [0, 1]));
        Ok(())
    });
}

#[gpu_module]
mod conversions {
    use chalco::prelude::*;

    #[gpu_fn(T = [i32, i64, f32])]
    fn product<T>(a: T, b: T) -> T {
        py! { return a * b }
    }

    #[gpu_fn(T = [f32, f64])]
    fn first_plus<T>(a: [T; 3], b: T) -> T {
        py! { return a[0] + b }
    }

    #[gpu_fn]
    pub fn mixed(n: i32, v: [f32; 3], y: f64) -> (f64, i64, f64) {
        py! { return product(n, 0.5), product(n, 2 ** 40), first_plus(v, y) }
    }

    #[repr(u8)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Side {
        Left,
        Right,
    }

    #[gpu_fn]
    pub fn spoil(x: &mut [i32], sides: &mut [Side], side: u8, result: u8) -> Side {
        py! {
            x[0], sides[0] = 1, side
            return result
        }
    }
}

#[test]
fn an_instance_that_loses_nothing_is_preferred() -> Result<()> {
    assert_eq!(conversions::mixed(3, [1.0; 3], 1e-10)?, (1.5, 3 << 40, 1.0 + 1e-10));
    Ok(())
}

#[test]
fn an_invalid_enum_leaves_every_array_unchanged() {
    use conversions::{Side, spoil};

    let (mut x, mut sides) = ([0], [Side::Right]);
    for (side, result) in [(7, 0), (0, 7)] {
        assert!(spoil(&mut x, &mut sides, side, result).is_err());
        assert_eq!((x, sides), ([0], [Side::Right]));
    }
}
