//! Joins a result to candle's graph of gradients.
//!
//! candle's custom operations take three tensors at most. So a result is the last of a chain of
//! links, each of which takes one input and the link before it. Going back, the last link finds all
//! the gradients, and each link hands over its own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use candle_core::op::BackpropOp;
use candle_core::{
    CpuStorage, CudaStorage, CustomOp2, Layout, Result, Shape, Storage, Tensor, bail,
};

use super::storage;
use crate::lock;

/// Takes the gradient of a result, and gives that of each input.
type Backward = dyn Fn(&Tensor) -> Result<Vec<Tensor>> + Send + Sync;

struct Chain {
    backward: Box<Backward>,
    /// The gradients of each walk through the graph that is under way.
    found: Mutex<HashMap<ThreadId, Vec<Tensor>>>,
}

struct Link {
    chain: Arc<Chain>,
    /// Which input it takes.
    index: usize,
    is_first: bool,
    is_last: bool,
    /// The operation's result for the last link, and one number for the others.
    value: Mutex<Option<(Storage, Shape)>>,
}

/// The result as a tensor, at which a walk towards `tracked` fails. Otherwise its gradient would
/// be wrong in silence.
pub(super) fn refuse(result: (Storage, Shape), tracked: Option<&Tensor>) -> Result<Tensor> {
    attach(result, tracked.as_slice(), |_| {
        bail!("a kernel's result has no gradient: use `run_differentiable`, or `detach` its inputs")
    })
}

pub(super) fn attach(
    (storage, shape): (Storage, Shape),
    inputs: &[&Tensor],
    backward: impl Fn(&Tensor) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Result<Tensor> {
    let tracked = Vec::from_iter((0..inputs.len()).filter(|&index| inputs[index].track_op()));
    let Some((&last, earlier)) = tracked.split_last() else {
        return Ok(Tensor::from_storage(storage, shape, BackpropOp::none(), false));
    };
    let chain = Arc::new(Chain { backward: Box::new(backward), found: Mutex::default() });
    let link = |index: usize, previous: Option<Tensor>, value| {
        let (chain, value, input) = (chain.clone(), Mutex::new(Some(value)), inputs[index]);
        let link =
            Link { chain, index, is_first: previous.is_none(), is_last: index == last, value };
        input.apply_op2(previous.as_ref().unwrap_or(input), link)
    };
    let mut previous = None;
    for &index in earlier {
        let number = storage::allocate::<f32, 0>(inputs[index].device(), [], false)?;
        previous = Some(link(index, previous, (number, Shape::from(())))?);
    }
    link(last, previous, (storage, shape))
}

impl CustomOp2 for Link {
    fn name(&self) -> &'static str {
        "chalco"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        match lock(&self.value).take() {
            Some((Storage::Cpu(storage), shape)) => Ok((storage, shape)),
            _ => bail!("an input is on the CPU, but the result isn't"),
        }
    }

    fn cuda_fwd(
        &self,
        _: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        match lock(&self.value).take() {
            Some((Storage::Cuda(storage), shape)) => Ok((storage, shape)),
            _ => bail!("an input is on a GPU, but the result isn't"),
        }
    }

    fn bwd(
        &self,
        input: &Tensor,
        previous: &Tensor,
        _: &Tensor,
        seed: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (Link { chain, index, .. }, walk) = (self, thread::current().id());
        let gradients = match self.is_last {
            true => (chain.backward)(seed)?,
            false => lock(&chain.found).remove(&walk).expect("the next link has left them"),
        };
        let gradient = gradients[*index].clone();
        let (found, needed) = ((gradient.dtype(), gradient.dims()), (input.dtype(), input.dims()));
        if found != needed {
            bail!("the gradient of input {index} is {found:?}, but that input is {needed:?}");
        }
        if self.is_first {
            return Ok((Some(gradient), None));
        }
        lock(&chain.found).insert(walk, gradients);
        Ok((Some(gradient), Some(previous.zeros_like()?)))
    }
}
