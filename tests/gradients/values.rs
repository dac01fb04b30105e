//! Records, vectors, complex numbers, scalars and maps.

use chalco::prelude::*;
use chalco::{Tape, check_gradients};

use crate::{assert_fails, on_each_device};

#[gpu_module]
mod sim {
    use chalco::prelude::*;

    #[repr(C)]
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Body {
        pub position: [f64; 2],
        pub mass: f32,
        pub kind: i32,
    }

    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct Field {
        pub pull: [f64; 2],
        pub twist: Complex<f64>,
    }

    #[gpu_kernel(differentiable)]
    pub fn energy(field: Field, a: &[Body], b: &[Body], extra: Option<&[f64]>, total: &mut [f64]) {
        py! {
            i = cuda.grid(1)
            height = np.dot(field.pull, a[i].position) + (field.twist * complex(0, b[i].position[0])).real
            cuda.atomic.add(total, 0, a[i].kind * b[i].mass * height + (0 if extra is None else extra[i] ** 2))
        }
    }
}

const FIELD: sim::Field = sim::Field { pull: [1.0, 10.0], twist: Complex::new(0.0, -100.0) };
const BODY: sim::Body = sim::Body { position: [2.0, 3.0], mass: 0.5, kind: 4 };

#[test]
fn records_scalars_and_one_buffer_as_two_arguments() {
    on_each_device(|device| {
        let (bodies, mut total, tape) =
            (device.upload(&[BODY])?, device.zeros(1)?, Tape::new(device));
        let extra = device.upload(&[3.0])?;
        sim::energy(tape.threads(1), FIELD, &bodies, &bodies, Some(&extra), &mut total)?;
        sim::energy(tape.threads(1), FIELD, &bodies, &bodies, None, &mut total)?;

        let gradients = tape.backward(&total)?;
        let expected = sim::Body { position: [404.0, 40.0], mass: 1856.0, kind: 0 };
        assert_eq!(
            (gradients.of(&bodies)?.get(0)?, gradients.of(&extra)?.get(0)?),
            (expected, 6.0)
        );
        assert_eq!(
            tape.forward(&bodies, &bodies)?.of(&bodies)?.get(0)?,
            sim::Body { kind: 0, ..BODY }
        );
        let words = bodies.view().reinterpret_rows::<f64>()?.slice(1..2)?;
        assert_fails(tape.backward(&words), "a view that cuts up a record");
        let of = |name| gradients.of_scalar("energy", name);
        assert_eq!(
            [of("field.pull[1]")?, of("field.twist.real")?, of("field.twist.imag")?],
            [12.0, 0.0, -8.0]
        );
        assert_eq!(tape.forward_scalar("energy", "field.pull[0]")?.of(&total)?.get(0)?, 8.0);
        assert_fails(
            of("pull"),
            r#"no kernel 'energy' with a float 'pull': it has [("energy", "field.pull[0]")"#,
        );
        Ok(())
    });
}

#[test]
fn the_check_passes_what_is_right_and_names_what_is_wrong() {
    #[gpu_kernel(differentiable)]
    fn square(is_wrong: bool, x: &mut [[f32; 2]]) {
        py! {
            i = cuda.grid(1)
            x[i][1] *= cuda.stop_gradient(x[i][1]) if is_wrong and i == 1 else x[i][1]
        }
    }
    let check = |is_wrong| {
        check_gradients(&[[1.0, 2.0], [3.0, 4.0]], |tape, mut x| {
            square(tape.threads(2), is_wrong, &mut x).map(|()| x)
        })
    };
    check(false).unwrap();
    assert_fails(check(true), "the derivative along float 1 of element 1");

    let energy = |tape: &Tape, bodies: DeviceBuffer<sim::Body>| {
        let mut total = tape.device().zeros(1)?;
        sim::energy(tape.threads(1), FIELD, &bodies, &bodies, None, &mut total).map(|()| total)
    };
    check_gradients(&[BODY], energy).unwrap();
}

#[test]
fn a_map_sums_its_gradients_along_broadcast_axes() {
    #[gpu_map(differentiable)]
    fn scaled(x: f32, by: f32) -> f32 {
        py! { return x * x * by }
    }
    on_each_device(|device| {
        let table =
            device.upload(&Vec::from_iter((0..40).map(|it| it as f32)))?.reshape([2, 20])?;
        let (row, column) =
            (device.upload(&[2.0; 20])?, device.upload(&[1.0, 3.0])?.reshape([2, 1])?);
        let (ones, tape) = (device.upload(&[1.0; 40])?.reshape([2, 20])?, Tape::new(device));
        let (by_row, by_column) =
            (scaled::on(&tape, &table, &row)?, scaled::on(&tape, &table, &column)?);

        let gradients = tape.backward_from(&by_row, &ones)?;
        assert_eq!(
            gradients.of(&table)?.to_vec()?,
            Vec::from_iter((0..40).map(|it| 4.0 * it as f32))
        );
        assert_eq!(gradients.of(&row)?.get(3)?, 9.0 + 529.0);
        assert_eq!(
            tape.backward_from(&by_column, &ones)?.of(&column)?.to_vec()?,
            [2470.0, 18070.0]
        );

        let by_number = scaled::on(&tape, &row, 5.0)?;
        assert_eq!(tape.backward_from(&by_number, &ones.row(0)?)?.of_scalar("scaled", "by")?, 80.0);
        Ok(())
    });
}
