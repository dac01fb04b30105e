//! Vectors and matrices. The expected values are NumPy's.

use chalco::prelude::*;

use super::exceptions::outcome;
use crate::harness::also_sanitized;

#[gpu_kernel]
fn advance(dt: f32, gravity: [f32; 3], pos: &mut [[f32; 3]], vel: &mut [[f32; 3]]) {
    py! {
        i = cuda.grid(1)
        before = pos[i]
        vel[i] += dt * gravity * np.linalg.norm(pos[i])
        pos[i] += dt * vel[i]
        pos[i][0] = before[0]
        vel[i, -1] *= 2
    }
}

#[test]
fn an_element_is_read_as_a_value_and_written_through_its_array() {
    also_sanitized(|device| {
        let mut pos = device.upload(&[[3.0, 4.0, 0.0], [1.0, 2.0, 2.0]])?;
        let mut vel = device.upload(&[[1.0, 0.0, 1.0], [0.0, 2.0, 0.0]])?;
        advance(device.threads(2), 0.5, [0.0, -2.0, 4.0], &mut pos, &mut vel)?;
        assert_eq!(vel.to_vec()?, [[1.0, -5.0, 22.0], [0.0, -1.0, 12.0]]);
        assert_eq!(pos.to_vec()?, [[3.0, 1.5, 5.5], [1.0, 1.5, 5.0]]);
        advance(device.threads(3), 0.5, [0.0; 3], &mut pos, &mut vel)?;
        assert!(outcome(device).starts_with("IndexError"));
        Ok(())
    });
}

#[gpu_kernel]
fn algebra(v: [f32; 3], w: [f32; 3], m: [[f32; 3]; 3], n: [i32; 3], out: &mut [[f64; 3]]) {
    py! {
        halves = n // 2
        results = (
            v * w - 1,
            -v / 2 + (1, 2, 3),
            m @ v,
            v @ m,
            (m @ m.T)[1],
            np.cross(v, w),
            np.outer(v, w)[:, 2],
            (v.dot(w), np.trace(m), np.linalg.det(m)),
            (m.sum(), m.min(), np.max(m)),
            m.sum(axis=0) + m.max(axis=-1),
            (v.argmax(), np.prod(w), m[:2, :2].mean()),
            np.where(v > w, v, -1),
            ((v > 0).all(), np.any(v == w), (v > 1).sum()),
            np.clip(np.sqrt(abs(w) ** 2), 1, 4),
            (halves + n % 2) << 1,
            int32(v / 0.4) * n.astype(float32),
            (np.eye(3) + np.diag(v))[-1] + np.ones(3) + np.zeros_like(v) + np.full(3, n[0]),
            np.concatenate((v[::-1][:2], [7])),
            (v[:, None] * w + m).reshape(-1)[::4],
            np.stack((v, w), axis=1)[2, 1] * np.linalg.norm(m, 1, axis=1),
            (len(m), m.shape[1] + m.size, np.linalg.norm(w, np.inf)),
            np.array([x * y for x, y in zip(v, n)]),
            np.round(w / 2) + (v + 0.5).round() + np.around(n),
            w.clip(0, 1) + np.clip(w, None, 1) + w.clip(1),
        )
        for i, result in enumerate(results):
            out[i] = result
    }
}

#[test]
fn operators_and_functions_are_numpys() {
    let (v, w, n) = ([1.0, 2.0, 3.0], [4.0, -5.0, 0.5], [-3, 4, 7]);
    let m = [[0.0, 2.0, 1.0], [4.0, 1.0, -1.0], [3.0, 5.0, 2.0]];
    let expected = [
        [3.0, -11.0, 0.5],
        [0.5, 1.0, 1.5],
        [7.0, 3.0, 19.0],
        [17.0, 19.0, 5.0],
        [1.0, 18.0, 15.0],
        [16.0, 11.5, -13.0],
        [0.5, 1.0, 1.5],
        [-4.5, 3.0, -5.0],
        [17.0, -1.0, 5.0],
        [9.0, 12.0, 7.0],
        [2.0, -10.0, 1.75],
        [-1.0, 2.0, 3.0],
        [1.0, 0.0, 2.0],
        [4.0, 4.0, 1.0],
        [-2.0, 4.0, 8.0],
        [-6.0, 20.0, 49.0],
        [-2.0, -2.0, 2.0],
        [3.0, 2.0, 7.0],
        [4.0, -9.0, 3.5],
        [1.5, 3.0, 5.0],
        [3.0, 12.0, 5.0],
        [-3.0, 8.0, 21.0],
        [1.0, 4.0, 11.0],
        [6.0, -4.0, 2.0],
    ];
    also_sanitized(|device| {
        let mut out = device.zeros(expected.len())?;
        algebra(device.grid(1, 1), v, w, m, n, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[gpu_kernel]
fn invert(m: [[f32; 4]; 4], residue: &mut [f32], determinant: &mut [f64]) {
    py! {
        determinant[0] = np.linalg.det(float64(m))
        residue[0] = abs(m @ np.linalg.inv(m) - np.eye(4)).max()
        residue[1] = abs(np.linalg.solve(m, m[:, 2]) - (0, 0, 1, 0)).max()
    }
}

#[test]
fn an_inverse_pivots_and_a_singular_matrix_is_a_fault() {
    let m =
        [[0.0, 2.0, 1.0, 3.0], [1e-9, 0.0, 4.0, 1.0], [5.0, 1.0, 0.0, 2.0], [2.0, 7.0, 1.0, 0.0]];
    also_sanitized(|device| {
        let (mut residue, mut determinant) = (device.zeros(2)?, device.zeros(1)?);
        // The determinant of the second is far too small for a float32.
        for scale in [1.0, 0.5f32.powi(60)] {
            let m = m.map(|row: [f32; 4]| row.map(|item| item * scale));
            invert(device.grid(1, 1), m, &mut residue, &mut determinant)?;
            assert!(residue.to_vec()?.iter().all(|&it| it < 1e-6), "{:?}", residue.to_vec());
            let found = determinant.get([0])? / f64::from(scale).powi(4);
            assert!((found + 405.0).abs() < 1e-6, "{found}");
        }
        invert(device.grid(1, 1), [m[0], m[1], m[0], m[3]], &mut residue, &mut determinant)?;
        assert_eq!(outcome(device), "LinAlgError: Singular matrix");
        assert_eq!(determinant.get([0])?, 0.0);
        Ok(())
    });
}

#[gpu_kernel]
fn components(i: i64, j: i64, steps: &[f32], out: &mut [[[f32; 2]; 3]]) {
    py! {
        m = np.zeros((3, 2))
        kept = m
        m[i, j] = steps[0]
        m[0][1] += 5
        for k in range(len(steps)):
            m[:, 0] += steps[k]
        out[0] = m + kept

        seeded = np.array([1, 2])
        for k in range(len(steps)):
            if steps[k] > 1:
                seeded[k % 2] *= 10
        seeded[0], seeded[1] = seeded[1], seeded[0]
        out[1] = seeded
        out[1][i] = m[i] + out[1, 0][j]
        out[1].T[0][1] = np.array([steps[0]] * 2).sum()
    }
}

#[test]
fn a_variables_components_are_assigned_and_run_time_indices_are_checked() {
    also_sanitized(|device| {
        let (steps, mut out) = (device.upload(&[0.5, 2.0, 3.0, 4.0])?, device.zeros(2)?);
        components(device.grid(1, 1), -1, 1, &steps, &mut out)?;
        let first = [[9.5, 5.0], [9.5, 0.0], [9.5, 0.5]];
        assert_eq!(out.to_vec()?, [first, [[200.0, 10.0], [1.0, 10.0], [19.5, 10.5]]]);
        for (i, j) in [(3, 0), (0, 2), (-4, 0)] {
            components(device.grid(1, 1), i, j, &steps, &mut out)?;
            assert!(outcome(device).starts_with("IndexError"), "[{i}, {j}]");
        }
        Ok(())
    });
}

#[gpu_kernel]
fn kept_types(small: [i8; 2], single: [f32; 2], double: f64, out: &mut [[f64; 2]]) {
    py! {
        a, b, c = small.copy(), single.copy(), np.zeros(2)
        a += 100
        b += double
        c += single / 3
        out[0], out[1], out[2], out[3], out[4] = a, small + 100, b, single + double, c
        out[5] = np.cross(np.array([*single / 3, 0.7]), np.array([*single / 3, 0.7]))[1:]
    }
}

#[test]
fn an_update_in_place_keeps_the_type() {
    also_sanitized(|device| {
        let mut out = device.zeros(6)?;
        kept_types(device.grid(1, 1), [100, 1], [1.0, 2.0], 0.1, &mut out)?;
        let [single, thirds] = [[1.1f32, 2.1], [1.0 / 3.0, 2.0 / 3.0]].map(|it| it.map(f64::from));
        let expected = [[-56.0, 101.0], [200.0, 101.0], single, [1.1, 2.1], thirds, [0.0; 2]];
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[gpu_kernel]
fn moments(pos: &[[f32; 2]], first: &mut Array<f32, 2>, second: &mut [[[f32; 2]; 2]]) {
    py! {
        tile = cuda.shared.array(32, pos.dtype)
        i = cuda.threadIdx.x
        tile[i] = pos[i]
        cuda.syncthreads()
        p = cuda.shfl_xor_sync(0xFFFFFFFF, tile[31 - i], 1)
        cuda.atomic.add(first, 0, p)
        cuda.atomic.add(second, i % 2, np.outer(p, p))
        total = cuda.block.sum(p)
        if i == 0:
            first[1] += total + pos[:, 1].max()
    }
}

#[test]
fn vectors_are_shared_shuffled_and_added_atomically() {
    also_sanitized(|device| {
        let pos = device.upload(&Vec::from_iter((0..32).map(|i| [1.0, i as f32])))?;
        let (mut first, mut second) = (device.zeros([2, 2])?, device.zeros(2)?);
        moments(device.grid(1, 32), &pos, &mut first, &mut second)?;
        assert_eq!(first.to_vec()?, [32.0, 496.0, 63.0, 527.0]);
        let (even, odd) = ([[16.0, 240.0], [240.0, 4960.0]], [[16.0, 256.0], [256.0, 5456.0]]);
        assert_eq!(second.to_vec()?, [even, odd]);

        moments(device.grid(1, 32), &pos, &mut device.zeros([2, 3])?, &mut second)?;
        assert_eq!(outcome(device), "ValueError: expected an array of shape (2,)");
        Ok(())
    });
}

#[gpu_kernel]
fn weigh(x: &mut [f32], weights: Option<&[f32]>, offset: Option<f32>) {
    py! {
        i = cuda.grid(1)
        if weights is not None:
            x[i] *= weights[i]
        x[i] += offset
    }
}

#[test]
fn an_absent_argument_is_none() {
    also_sanitized(|device| {
        let (mut x, weights) = (device.upload(&[1.0, 2.0])?, device.upload(&[3.0, 4.0])?);
        weigh(device.threads(2), &mut x, Some(&weights), Some(1.0))?;
        weigh(device.threads(2), &mut x, None, Some(1.0))?;
        assert_eq!(x.to_vec()?, [5.0, 10.0]);
        weigh(device.threads(2), &mut x, None, None)?;
        assert_eq!(outcome(device), "TypeError: expected a float32, but this is None");
        Ok(())
    });
}

#[gpu_kernel]
fn as_in_numpy(v: [f32; 2], y: f64, absent: Option<f32>, out: &mut [[f64; 2]]) {
    py! {
        out[:] += v
        out[0] = out.T[1][:2]
        stored, total = np.zeros(2), np.zeros(2)
        stored[0] = v[0]
        stored[1] = y
        for _ in range(len(out)):
            total += v
        total += np.array([0, y])
        out[1], out[2] = stored, total
        table = np.array([[1, 2], [3, 4]])
        out[3] = table.sum(axis=0) + 10 * np.max(table, 1) + bool(absent)
        out.T[0][4:] = v[1:]
    }
}

#[test]
fn transposes_widening_axes_and_broadcasts_are_as_in_numpy() {
    also_sanitized(|device| {
        let mut out = device.upload(&Vec::from_iter((0..6).map(|i| [0.0, f64::from(i)])))?;
        as_in_numpy(device.grid(1, 1), [1.0, 2.0], 1e60, None, &mut out)?;
        let expected = [[2.0, 3.0], [1.0, 1e60], [6.0, 1e60], [24.0, 46.0], [2.0, 6.0], [2.0, 7.0]];
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}
