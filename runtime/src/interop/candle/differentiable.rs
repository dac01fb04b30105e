//! Operations whose gradients come from a tape.

use std::sync::Arc;

use candle_core::{Result, Tensor, bail};

use super::{Op, backward, run};
use crate::Gradients;
use crate::interop::taped::{self, Key};
use crate::memory::{Borrowed, BorrowedMut, Numeric};

pub(super) type Taped = taped::Taped<Tensor, Gradient>;
pub(super) type Gradient = dyn Fn(&Op, &Gradients) -> Result<Tensor> + Send + Sync;

/// Like [`run`], for `differentiable` kernels. Each result gets a backward.
///
/// If any of `inputs` tracks a gradient, `op` is a [`Tape`](crate::Tape), which keeps copies of the
/// values that it needs. Otherwise this costs no more than `run`.
pub fn run_differentiable<R, const K: usize>(
    inputs: [&Tensor; K],
    work: impl FnOnce(&Op) -> Result<R>,
) -> Result<R> {
    let Some(first) = inputs.first() else { bail!("a differentiable operation needs an input") };
    let mut op = Op::new(first.device())?;
    if inputs.iter().any(|input| input.track_op()) {
        let taped = op.taped.insert(Taped::on(&op.stream)?);
        op.launcher = taped.tape.stream()?.clone();
    }
    op.call(work)
}

impl Op {
    pub(super) fn read_on<T: Numeric, const N: usize>(
        &self,
        taped: &Taped,
        tensor: &Tensor,
    ) -> Result<Borrowed<'_, T, N>> {
        let array = self.read_plainly(tensor)?;
        if !tensor.track_op() {
            taped.tape.freeze(&array)?;
        } else if taped::is_broadcast(&array) {
            return self.read_on(taped, &tensor.force_contiguous()?);
        } else {
            taped.track(&array, tensor.clone(), |key: Key<T, N>| {
                Arc::new(move |op, gradients| op.to_tensor(&key.gradient(gradients)?))
            })?;
        }
        Ok(array)
    }

    pub(super) fn finish_on<T: Numeric, const N: usize>(
        &self,
        taped: &Taped,
        out: BorrowedMut<'_, T, N>,
    ) -> Result<Tensor> {
        let (key, tape) = (taped.result(&out)?, taped.tape.clone());
        let (inputs, makers): (Vec<_>, Vec<_>) = taped.inputs.borrow().iter().cloned().unzip();
        let (result, inputs) = (self.close(out)?, Vec::from_iter(&inputs));
        // An index, say, has no gradient.
        let inputs = if super::storage::dtype_of::<T>()?.is_float() { &inputs[..] } else { &[] };
        backward::attach(result, inputs, move |seed| {
            run(seed.device(), |op| {
                let seed = seed.detach().contiguous()?;
                let gradients = key.backward(&tape, &op.read(&seed)?)?;
                makers.iter().map(|make| make(op, &gradients)).collect()
            })
        })
    }
}
