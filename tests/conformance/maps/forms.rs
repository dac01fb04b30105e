//! The ways to call a map, and their errors.

use chalco::prelude::*;
use chalco::{Error, Result};

use super::{join, refusal, relu};
use crate::harness::{also_sanitized, on_each_device};

#[test]
fn arrays_broadcast_and_a_scalar_will_do_for_any() {
    also_sanitized(|device| {
        let table = device.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?.reshape([2, 3])?;
        let row = device.upload(&[-2.0, 0.0, 10.0])?;
        let column = device.upload(&[-2.5, 1.0])?.reshape([2, 1])?;
        let y = relu(&table, &row)?;
        assert_eq!((y.shape(), y.to_vec()?), ([2, 3], vec![0.0, 2.0, 13.0, 2.0, 5.0, 16.0]));
        assert_eq!(relu(&row, &table)?.to_vec()?, y.to_vec()?);
        assert_eq!(relu(&table, &column)?.to_vec()?, [0.0, 0.0, 0.5, 5.0, 6.0, 7.0]);
        assert_eq!(relu(&row, &column)?.to_vec()?, [0.0, 0.0, 7.5, 0.0, 1.0, 11.0]);
        assert_eq!(relu(&row, 1.0)?.to_vec()?, [0.0, 1.0, 11.0]);
        assert_eq!(relu::call(3.0, &row)?.to_vec()?, [1.0, 3.0, 13.0]);

        let point: View<'_, f32, 0> = row.row(2)?;
        assert_eq!(relu(&point, &point)?.to_vec()?, [20.0]);
        assert_eq!(relu(&point, &row)?.to_vec()?, [8.0, 10.0, 20.0]);
        Ok(())
    });
}

#[test]
fn the_result_can_go_to_an_array_or_over_the_first_argument() {
    also_sanitized(|device| {
        let row = device.upload(&Vec::from_iter(0..11))?;
        let expected = |each: fn(i32) -> i32| Vec::from_iter((0..22).map(|at| each(at % 11)));
        let mut table = device.zeros([2, 11])?;
        join::into(&mut table, 1, 2)?;
        assert_eq!(table.to_vec()?, [1002; 22]);
        join::into(&mut table, &row, 7)?;
        assert_eq!(table.to_vec()?, expected(|at| 1000 * at + 7));
        join::in_place(&mut table, &row)?;
        assert_eq!(table.to_vec()?, expected(|at| 1_000_001 * at + 7000));

        let (mut top, bottom) = table.split_at_mut(1)?;
        join::into(&mut top, 0, &bottom.slice_axis(1, ..1, 1)?)?;
        assert_eq!(table.row(0)?.to_vec()?, [7000; 11]);
        Ok(())
    });
}

#[test]
fn each_form_runs_on_a_stream() {
    on_each_device(|device| {
        let (stream, x) = (device.stream()?, device.upload(&[1, 2])?);
        let (mut y, mut z) = (join::on(&stream, &x, 3)?, device.zeros(2)?);
        join::in_place_on(&stream, &mut y, &x)?;
        join::into_on(device, &mut z, &x, &y)?;
        assert_eq!(z.to_vec()?, [1_004_001, 2_005_002]);

        // A fault shows which stream had the work.
        let calls: [&dyn Fn(&mut DeviceBuffer<i32>) -> _; 3] = [
            &|z| join::on(&stream, &*z, -1).map(drop),
            &|z| join::into_on(&stream, z, 0, -1),
            &|z| join::in_place_on(&stream, z, -1),
        ];
        for call in calls {
            call(&mut z)?;
            device.synchronize()?;
            assert!(refusal(stream.synchronize()).starts_with("AssertionError: negative"));
        }
        Ok(())
    });
}

#[test]
fn a_graph_replays_the_forms_that_allocate_nothing() {
    on_each_device(|device| {
        let mut x = device.upload(&[1, 2])?;
        let mut graph = device.capture(|| join::in_place(&mut x, 5))?;
        graph.replay(&mut x)?;
        graph.replay(&mut x)?;
        assert_eq!(x.to_vec()?, [1_005_005, 2_005_005]);
        Ok(())
    });
}

#[test]
fn shapes_that_do_not_broadcast_are_both_shown() {
    on_each_device(|device| {
        let (mut table, mut pair) = (device.zeros::<f32>([2, 3])?, device.zeros::<f32>(2)?);
        let start = "the shapes of `relu`'s arguments don't broadcast: ";
        assert_eq!(
            refusal(relu(&table, &pair)),
            format!("{start}`x` has [2, 3] and `bias` has [2]")
        );
        assert_eq!(
            refusal(relu::into(&mut table, 0.0, &pair)),
            format!("{start}`bias` has [2], and the result goes to `out`, which has [2, 3]")
        );
        assert_eq!(
            refusal(relu::in_place(&mut pair, &device.zeros([1, 2])?)),
            format!("{start}`bias` has [1, 2], and the result goes to `x`, which has [2]")
        );
        assert!(refusal(relu::in_place(&mut pair.slice_mut(..1)?, &table.row(0)?)).contains("[3]"));
        assert!(refusal(relu(&pair, &device.zeros(0)?)).contains("has [0]"));
        Ok(())
    });
}

#[test]
fn an_empty_axis_broadcasts_with_one_of_a_single_element() {
    also_sanitized(|device| {
        let y = join(&device.zeros([0, 1])?, &device.upload(&[-1; 3])?)?;
        assert_eq!((y.shape(), y.to_vec()?), ([0, 3], vec![]));
        device.synchronize()
    });
}

#[test]
fn arrays_and_the_stream_are_on_one_device() -> Result<()> {
    let (cpu, other) = (Device::cpu(), Device::sanitizer());
    let (mut here, there) = (cpu.zeros::<f32>(0)?, other.zeros::<f32>(0)?);
    let message = refusal(relu(&here, &there));
    assert!(message.starts_with("argument 'bias' of map 'relu' is on"), "{message}");
    assert!(matches!(relu::on(&other, &here, 1.0), Err(Error::WrongDevice { .. })));
    assert!(matches!(relu::in_place_on(&other, &mut here, 1.0), Err(Error::WrongDevice { .. })));
    Ok(())
}

#[test]
fn code_that_is_generic_over_the_rank_can_call_a_map() {
    fn doubled<const N: usize>(x: &impl Array<f32, N>) -> Result<DeviceBuffer<f32, N>> {
        relu(&relu(x, x)?, 0.0)
    }
    on_each_device(|device| {
        assert_eq!(doubled(&device.upload(&[1.0, -1.0])?)?.to_vec()?, [2.0, 0.0]);
        Ok(())
    });
}

#[test]
fn an_operator_combines_runs_from_left_to_right() {
    also_sanitized(|device| {
        let x = device.upload(&Vec::from_iter(1..=10))?.reshape([2, 5])?;
        let (mut across, mut down) = (device.zeros([2, 2])?, device.zeros([1, 5])?);
        join::OPERATOR.fold_runs(device, &x, 1, 3, &mut across)?;
        assert_eq!(across.to_vec()?, [1_002_003, 4005, 6_007_008, 9010]);
        join::OPERATOR.fold_runs(device, &x, 0, usize::MAX, &mut down)?;
        assert_eq!(down.to_vec()?, [1006, 2007, 3008, 4009, 5010]);

        let mut refused =
            |axis, run| refusal(join::OPERATOR.fold_runs(device, &x, axis, run, &mut down));
        assert_eq!(refused(1, 2), "the result has shape [2, 3], but `out` has [1, 5]");
        assert_eq!(refused(2, 2), "there is no axis 2 in an array of shape [2, 5]");
        assert_eq!(refused(0, 0), "a run needs an element");
        Ok(())
    });
}
