//! Maps over vectors and a module's structs.

use chalco::prelude::*;

use crate::harness::also_sanitized;

#[gpu_module(Whole = [u16, i64])]
mod physics {
    use chalco::prelude::*;

    pub type Real = f32;
    const DRAG: Real = 0.5;

    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Span {
        pub low: Real,
        pub high: Real,
        pub count: u8,
    }

    #[gpu_fn]
    fn slowed(velocity: [Real; 3]) -> [Real; 3] {
        py! { return DRAG * velocity }
    }

    #[gpu_map]
    pub fn drift(position: [Real; 3], velocity: [Real; 3], dt: Real) -> [Real; 3] {
        py! { return position + dt * slowed(velocity) }
    }

    #[gpu_map(reduce)]
    fn times<T: Whole>(a: [[T; 2]; 2], b: [[T; 2]; 2]) -> [[T; 2]; 2] {
        py! { return a @ b }
    }

    /// Its caller needs no bound but the module's trait.
    pub fn fourth_power<T: Whole>(device: &Device, a: [[T; 2]; 2]) -> chalco::Result<[[T; 2]; 2]> {
        let (squares, mut all) = (times(&device.upload(&[a, a])?, a)?, device.zeros(1)?);
        times::OPERATOR.fold_runs(device, &squares, 0, 2, &mut all)?;
        all.get(0)
    }

    #[gpu_map(reduce)]
    pub fn cover(a: Span, b: Span) -> Span {
        py! {
            a.count += b.count
            return Span(min(a.low, b.low), max(a.high, b.high), a.count)
        }
    }
}

#[test]
fn a_map_sees_its_modules_items_and_takes_vectors() {
    also_sanitized(|device| {
        let mut positions = device.upload(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])?;
        physics::drift::in_place(&mut positions, [2.0, 0.0, -2.0], &device.upload(&[1.0, 3.0])?)?;
        assert_eq!(positions.to_vec()?, [[2.0, 2.0, 2.0], [7.0, 5.0, 3.0]]);
        Ok(())
    });
}

#[test]
fn a_struct_is_passed_by_value() {
    use physics::{Span, cover};

    let span = |low, high, count| Span { low, high, count };
    also_sanitized(|device| {
        let given = [span(0.0, 1.0, 1), span(-2.0, 0.5, 2), span(4.0, 5.0, 4)];
        let (spans, mut all) = (device.upload(&given)?, device.zeros(1)?);
        let covered = cover(span(0.0, 2.0, 8), &spans)?.to_vec()?;
        assert_eq!(covered, [span(0.0, 2.0, 9), span(-2.0, 2.0, 10), span(0.0, 5.0, 12)]);
        cover::OPERATOR.fold_runs(device, &spans, 0, 3, &mut all)?;
        assert_eq!(all.to_vec()?, [span(-2.0, 5.0, 7)]);
        assert_eq!(spans.to_vec()?, given);
        Ok(())
    });
}

#[test]
fn a_map_of_matrices_is_generic_over_its_modules_trait() {
    also_sanitized(|device| {
        assert_eq!(physics::fourth_power(device, [[1u16, 1], [1, 0]])?, [[5, 3], [3, 2]]);
        assert_eq!(physics::fourth_power(device, [[1i64, -2], [0, 1]])?, [[1, -8], [0, 1]]);
        Ok(())
    });
}
