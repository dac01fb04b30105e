//! A tape shares a GPU's buffers with their owners, and nobody can tell but by the copies that it saves.

use super::order::devices;
use crate::drivers::calls::during;
use crate::prelude::*;
use crate::{Result, Tape};

#[gpu_kernel(differentiable)]
fn square(x: &[f32], y: &mut [f32]) {
    py! {
        i = cuda.grid(1)
        y[i] = x[i] * x[i]
    }
}

const X: [f32; 3] = [1.0, 2.0, 3.0];
const SEED: [f32; 3] = [10.0, 20.0, 30.0];
/// The last element of each array has no thread.
const OF_X: [f32; 3] = [20.0, 80.0, 0.0];
const OF_Y: [f32; 3] = [0.0, 0.0, 30.0];

#[test]
fn nothing_is_copied_that_nobody_changes() -> Result<()> {
    let device = super::lazy::device();
    let (x, seed, mut y) = (device.upload(&X)?, device.upload(&SEED)?, device.zeros(3)?);
    let (tape, mut gradient) = (Tape::new(&device), None);
    let calls = during(|| {
        square(tape.grid(1, 2), &x, &mut y).unwrap();
        gradient = tape.backward_from(&y, &seed).and_then(|it| it.of(&x)).ok();
        device.synchronize().unwrap();
    });
    assert!(!calls.contains(&"copy"), "{calls:?}");
    assert_eq!((gradient.unwrap().to_vec()?, seed.to_vec()?), (OF_X.into(), SEED.into()));
    Ok(())
}

#[test]
fn inputs_seeds_and_gradients_may_be_written_at_any_time() -> Result<()> {
    for device in devices() {
        let (mut x, mut seed, mut y) =
            (device.upload(&X)?, device.upload(&SEED)?, device.zeros(3)?);
        let (tape, other) = (Tape::new(&device), device.stream()?);
        square(tape.grid(1, 2), &x, &mut y)?;
        let mut graph = device.capture(|| x.fill(-1.0))?;
        graph.replay_on(&other, &mut x)?;

        let gradients = tape.backward_from(&y, &seed)?;
        other.fill(&mut seed.slice_mut(2..)?, -1.0)?;
        let (mut first, second) = (gradients.of(&x)?, gradients.of(&x)?);
        assert_eq!(first.to_vec()?, OF_X);
        other.fill(&mut first, -1.0)?;
        assert_eq!([second.to_vec()?, gradients.of(&x)?.to_vec()?], [OF_X; 2]);
        drop((tape, seed));
        assert_eq!(gradients.of(&y)?.to_vec()?, OF_Y);
    }
    Ok(())
}

#[test]
fn a_buffer_that_only_a_tape_and_a_graph_have_is_the_graphs() -> Result<()> {
    for device in devices() {
        let (x, seed, mut y) = (device.upload(&X)?, device.upload(&SEED)?, device.zeros(3)?);
        let (tape, mut copy) = (Tape::new(&device), device.zeros(3)?);
        let mut graph = device.capture(|| copy.copy_from(&x))?;
        square(tape.grid(1, 2), &x, &mut y)?;
        drop(x);
        graph.replay(&mut copy)?;
        assert_eq!(copy.to_vec()?, X);
        assert_eq!(tape.backward_from(&y, &seed)?.of(&y)?.to_vec()?, OF_Y);
    }
    Ok(())
}
