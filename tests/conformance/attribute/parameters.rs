//! Each kind of parameter reaches the kernel intact.

use bytemuck::{Pod, Zeroable};
use chalco::Result;
use chalco::prelude::*;
use chalco::random::Xoroshiro128p;

use super::run_on;

#[test]
fn integers() -> Result<()> {
    #[gpu_kernel]
    fn copy(a: bool, b: (i8, i16, i32, i64), c: (u8, u16, u32), d: usize, e: isize, x: &mut [i64]) {
        py! {
            for i, value in enumerate((a, b[0], b[1], b[2], b[3], c[0], c[1], c[2], d - 9, e)):
                x[i] = value
        }
    }
    let (signed, unsigned) = ((-1, -2, -3, i64::MIN), (u8::MAX, u16::MAX, u32::MAX));
    let copied = run_on(&[0; 10], |at, x| copy(at, true, signed, unsigned, 7, -5, x))?;
    assert_eq!(copied, [1, -1, -2, -3, i64::MIN, 0xff, 0xffff, 0xffff_ffff, -2, -5]);
    Ok(())
}

#[test]
fn floats_and_complex_numbers() -> Result<()> {
    #[gpu_kernel]
    fn copy(a: f16, b: chalco::bf16, c: f32, z: Complex<f32>, w: Complex<f64>, x: &mut [f64]) {
        py! { x[0], x[1], x[2], x[3], x[4], x[5], x[6] = a, b, c, z.real, z.imag, w.real, w.imag }
    }
    let (a, b) = (f16::from_f32(0.5), bf16::from_f32(-3.0));
    let (z, w) = (Complex::new(1.0, 2.0), Complex::new(0.1, 0.2));
    let copied = run_on(&[0.0; 7], |at, x| copy(at, a, b, 0.25, z, w, x))?;
    assert_eq!(copied, [0.5, -3.0, 0.25, 1.0, 2.0, 0.1, 0.2]);
    Ok(())
}

#[test]
fn strided_arrays_and_arrays_in_tuples() -> Result<()> {
    #[gpu_kernel]
    fn gather(job: (&Array<u8, 2>, (usize, &mut [usize]))) {
        py! {
            table, (row, out) = job
            out[cuda.grid(1)] = table[row, cuda.grid(1)]
        }
    }
    let column = run_on(&[0; 2], |at, out| {
        let table = at.device().upload(&[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
        gather(at, (&table.transpose(), (2, out)))
    })?;
    assert_eq!(column, [3, 6]);
    Ok(())
}

#[test]
fn no_parameters() {
    #[gpu_kernel]
    fn refuse() {
        py! { assert cuda.grid(1) < 3, "too many" }
    }
    let outcome =
        |n| run_on(&vec![0; n], |at, _| refuse(at).and_then(|()| at.device().synchronize()));
    outcome(3).unwrap();
    assert!(outcome(4).unwrap_err().to_string().starts_with("AssertionError: too many"));
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Particle {
    mass: f64,
    at: Point,
    hits: [[u16; 2]; 2],
}

#[test]
fn records_in_arrays_and_by_value() -> Result<()> {
    #[gpu_kernel(records(
        Particle { mass: f64, at: Point, hits: [[u16; 2]; 2] },
        self::Point { x: f32, y: f32 },
    ))]
    fn absorb(other: Particle, particles: &mut [Particle]) {
        py! {
            p = particles[cuda.grid(1)]
            p.mass += other.mass
            p.at.y = other.at.x
            p.hits[1][0] = other.hits[0][1]
        }
    }
    let other = Particle { mass: 2.0, at: Point { x: 3.0, y: 4.0 }, hits: [[5, 6], [7, 8]] };
    let after = Particle { mass: 2.0, at: Point { x: 0.0, y: 3.0 }, hits: [[0, 0], [6, 0]] };
    assert_eq!(run_on(&[Particle::zeroed(); 2], |at, all| absorb(at, other, all))?, [after; 2]);
    Ok(())
}

#[test]
fn generator_states_need_no_listing() -> Result<()> {
    #[gpu_kernel]
    fn swap(states: &mut [Xoroshiro128p]) {
        py! { states[0].s0, states[0].s1 = states[0].s1, states[0].s0 }
    }
    assert_eq!(run_on(&[Xoroshiro128p { s0: 1, s1: 2 }], swap)?, [Xoroshiro128p { s0: 2, s1: 1 }]);
    Ok(())
}

#[test]
fn more_words_than_a_gpu_takes_directly() -> Result<()> {
    #[repr(C)]
    struct Samples {
        values: [u16; 600],
    }
    #[gpu_kernel(records(Samples { values: [u16; 600] }))]
    fn ends(samples: Samples, x: &mut [u16]) {
        py! { x[0], x[1] = samples.values[1], samples.values[599] }
    }
    let samples = || Samples { values: std::array::from_fn(|at| at.try_into().unwrap()) };
    assert_eq!(run_on(&[0; 2], |at, x| ends(at, samples(), x))?, [1, 599]);
    Ok(())
}

#[gpu_kernel(T = [u8, f64, Complex<f32>], TIMES = [2, -1], ON = [true])]
fn multiply_add<T: Copy, const TIMES: i32, const ON: bool>(amount: T, x: &mut [T], last: T) {
    py! {
        if ON:
            x[0] = T(x[0] * TIMES + amount - last)
    }
}

#[test]
fn each_listed_instance_is_its_own_kernel() -> Result<()> {
    assert_eq!(run_on(&[200], |at, x| multiply_add::<u8, 2, true>(at, 3, x, 1))?, [146]);
    assert_eq!(run_on(&[0.5], |at, x| multiply_add::<_, -1, true>(at, 3.0, x, 1.0))?, [1.5]);
    let (z, i) = (Complex::new(1f32, 2.0), Complex::new(0.0, 1.0));
    assert_eq!(run_on(&[z], |at, x| multiply_add::<_, 2, true>(at, i, x, z))?, [z + i]);
    assert_ne!(multiply_add::<u8, 2, true>::PTX, multiply_add::<f64, 2, true>::PTX);
    Ok(())
}

#[test]
fn a_generic_can_be_a_rank_a_part_or_a_record() -> Result<()> {
    #[gpu_kernel(T = [f32], N = [1, 2], R = [Point], records(Point { x: f32, y: f32 }))]
    fn describe<T, const N: usize, R>(array: &Array<Complex<T>, N>, point: R, x: &mut [T]) {
        py! { x[0] = array.ndim + point.y }
    }
    let described = run_on(&[0.0], |at, x| {
        let array = at.device().upload(&[Complex::new(0f32, 0.0); 2])?.reshape([1, 2])?;
        describe(at, &array, Point { x: 0.0, y: 0.5 }, x)
    })?;
    assert_eq!(described, [2.5]);
    Ok(())
}
