//! Records as values, classes and comprehensions.

use bytemuck::{Pod, Zeroable};
use chalco::prelude::*;

use crate::harness::also_sanitized;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Pose {
    turn: [[f32; 2]; 2],
    at: [f32; 2],
    age: i32,
}

#[gpu_kernel(records(Pose { turn: [[f32; 2]; 2], at: [f32; 2], age: i32 }))]
fn poses(given: Pose, all: &mut [Pose]) {
    py! {
        Pose = all.dtype
        own, old = given.copy(), all[0].copy()
        for k in range(all[0][-1]):
            own.at = own.turn @ own.at
            own.age += 1.75
        own.turn[1, 0] = given.turn[0, :].sum() + given[2]

        # An array in a record in memory is a view, as it is to NumPy.
        view = all[0].at
        view[0] = 9
        view += all[0].turn @ view
        all[0]["turn"] = all[0].turn.T
        all[1:3] = own
        all[2] = Pose(np.eye(2), age=old.age, at=old.at - 1)
        all[3] = Pose()
    }
}

#[test]
fn a_record_is_made_copied_and_changed() {
    let given = Pose { turn: [[0.0, -1.0], [1.0, 0.0]], at: [3.0, 4.0], age: 10 };
    let first = Pose { turn: [[1.0, 2.0], [3.0, 4.0]], at: [5.0, 1.0], age: 3 };
    also_sanitized(|device| {
        let mut all = device.upload(&[first; 4])?;
        poses(device.grid(1, 1), given, &mut all)?;
        let expected = [
            Pose { turn: [[1.0, 3.0], [2.0, 4.0]], at: [20.0, 32.0], age: 3 },
            Pose { turn: [[0.0, -1.0], [9.0, 0.0]], at: [4.0, -3.0], age: 13 },
            Pose { turn: [[1.0, 0.0], [0.0, 1.0]], at: [4.0, 0.0], age: 3 },
            Pose::zeroed(),
        ];
        assert_eq!(all.to_vec()?, expected);
        Ok(())
    });
}

#[gpu_kernel(file = "conformance/language/objects.py")]
fn classes(x: &mut [f64], out: &mut [f64]);

#[gpu_kernel(file = "conformance/language/objects.py")]
fn comprehensions(x: &[f64], out: &mut [f64]);

#[test]
fn methods_and_comprehensions_give_cpythons_values() {
    also_sanitized(|device| {
        let (mut x, mut out) = (device.upload(&[2.0, -1.0, 7.0])?, device.zeros(5)?);
        comprehensions(device.grid(1, 1), &x, &mut out)?;
        assert_eq!(out.to_vec()?, [114.0, 19.0, 11.0, 1.0, 3.0]);
        let mut out = device.zeros(10)?;
        classes(device.grid(1, 1), &mut x, &mut out)?;
        assert_eq!(out.to_vec()?, [8.0, 11.0, 8.0 / 11.0, -1.0, 3.0, -7.0, 7.0, 6.0, 9.0, 12.0]);
        Ok(())
    });
}
