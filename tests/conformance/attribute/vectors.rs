//! Vectors and matrices as Rust passes them: arrays, and the types of glam and nalgebra.

#![allow(clippy::float_cmp, reason = "the values are exact")]

use chalco::prelude::*;

use crate::harness::also_sanitized;

#[test]
fn arrays_are_values_and_elements() {
    #[gpu_kernel(N = [2, 3])]
    fn transform<const N: usize>(m: [[f32; N]; 2], x: &Array<[f32; N], 2>, y: &mut [[f32; 2]]) {
        py! { y[cuda.grid(1)] = m @ x[cuda.grid(1), 0] }
    }
    also_sanitized(|device| {
        let x = device.upload(&[[1.0, 0.0, 2.0], [0.0, 1.0, 0.0]])?.reshape([1, 2])?;
        let mut y = device.zeros(2)?;
        transform(device.threads(2), [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], &x.transpose(), &mut y)?;
        assert_eq!(y.to_vec()?, [[7.0, 16.0], [2.0, 5.0]]);
        Ok(())
    });
}

#[gpu_module]
mod scene {
    use chalco::prelude::*;
    use glam::{DMat2, IVec2, Mat3, Mat3A, Vec3, Vec3A, Vec4};

    const UP: Vec3 = Vec3::new(0.0, 0.5, 0.0);

    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Node {
        pub cell: IVec2,
        pub colour: Vec4,
        pub frame: Mat3A,
        pub strain: DMat2,
    }

    #[gpu_kernel]
    pub fn place(turn: Mat3, root: Node, at: &mut [Vec3A], nodes: &mut [Node]) {
        py! {
            i = cuda.grid(1)
            at[i] = turn @ at[i] + UP
            nodes[i].frame = nodes[i].frame @ root.frame
            nodes[i].cell = root.cell + i
            nodes[i].colour = 2 * root.colour
            nodes[i].strain[0, 1] = root.strain[1, 0]
        }
    }
}

#[test]
fn glam_agrees_with_itself() {
    use glam::{DMat2, IVec2, Mat3, Mat3A, Vec3A, Vec4};
    let turn = Mat3::from_cols_array(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 10.0]);
    let root = scene::Node {
        cell: IVec2::new(3, -4),
        colour: Vec4::new(1.0, 2.0, 3.0, 4.0),
        frame: Mat3A::from(turn.transpose() + Mat3::IDENTITY),
        strain: DMat2::from_cols_array(&[1.0, 2.0, 3.0, 4.0]),
    };
    let points = [Vec3A::new(1.0, 0.0, -1.0), Vec3A::new(2.0, 3.0, 5.0)];
    also_sanitized(|device| {
        let mut at = device.upload(&points)?;
        let mut nodes = device.upload(&[scene::Node { frame: turn.into(), ..root }; 2])?;
        scene::place(device.threads(2), turn, root, &mut at, &mut nodes)?;
        assert_eq!(at.to_vec()?, points.map(|point| turn * point + 0.5 * Vec3A::Y));
        let expected = scene::Node {
            cell: root.cell + 1,
            colour: 2.0 * root.colour,
            frame: Mat3A::from(turn) * root.frame,
            strain: DMat2::from_cols_array(&[1.0, 2.0, 2.0, 4.0]),
        };
        assert_eq!(nodes.get(1)?, expected);
        Ok(())
    });
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_agrees_with_itself() {
    use nalgebra::{Matrix2x3, Point3, SMatrix, Vector2};

    #[gpu_kernel(T = [f64])]
    fn project<T>(
        m: Matrix2x3<T>,
        at: Point3<T>,
        y: &mut [Vector2<T>],
        all: &mut [SMatrix<T, 3, 2>],
    ) where
        T: nalgebra::Scalar,
    {
        py! { y[0], all[0] = m @ at, all[0] + m.T }
    }
    let (m, at) = (Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0), Point3::new(1.0, 10.0, 100.0));
    also_sanitized(|device| {
        let (mut y, mut all) = (device.zeros(1)?, device.upload(&[m.transpose()])?);
        project(device.threads(1), m, at, &mut y, &mut all)?;
        assert_eq!((y.get(0)?, all.get(0)?), (m * at.coords, 2.0 * m.transpose()));
        Ok(())
    });
}
