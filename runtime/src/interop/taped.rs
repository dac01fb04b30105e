//! The tape of an operation on another library's tensors, which outlives their loans.

use std::cell::RefCell;
use std::sync::Arc;

use crate::base::require;
use crate::memory::{Access, Borrowed};
use crate::scheduling::Mode;
use crate::{Array, DeviceBuffer, Element, Gradients, Result, Stream, Tape};

/// An array whose loan may have closed. A tape needs only to know which it was.
pub(super) struct Key<T: 'static, const N: usize>(Borrowed<'static, T, N>);

impl<T: Element, const N: usize> Key<T, N> {
    fn of(array: &impl Array<T, N>) -> Self {
        // SAFETY: it is given only to the two calls below, which don't touch its elements.
        Key(unsafe { Borrowed::alias(array) })
    }

    pub fn gradient(&self, gradients: &Gradients) -> Result<DeviceBuffer<T, N>> {
        gradients.of(&self.0)
    }

    pub fn backward(&self, tape: &Tape, seed: &impl Array<T, N>) -> Result<Gradients> {
        tape.backward_from(&self.0, seed)
    }
}

/// `X` is the library's tensor, and `G` makes its gradient.
pub(super) struct Taped<X, G: ?Sized> {
    pub tape: Arc<Tape>,
    /// Those that need a gradient.
    pub inputs: RefCell<Vec<(X, Arc<G>)>>,
    /// Whether each of those has been used on the tape's stream alone.
    checks: RefCell<Vec<Box<dyn Fn() -> bool>>>,
}

impl<X, G: ?Sized> Taped<X, G> {
    pub fn on(stream: &Stream) -> Result<Self> {
        let tape = Tape::on(stream);
        tape.freeze_scalars()?;
        // Loans that overlap are only read, and each has a gradient of its own.
        tape.record()?.allows_overlaps = true;
        Ok(Taped { tape: Arc::new(tape), inputs: RefCell::default(), checks: RefCell::default() })
    }

    /// Notes an input that needs a gradient.
    pub fn track<T: Element, const N: usize>(
        &self,
        array: &Borrowed<'_, T, N>,
        tensor: X,
        gradient: impl FnOnce(Key<T, N>) -> Arc<G>,
    ) -> Result<()> {
        let allocation = Access::new(array, Mode::Read).allocation.clone();
        let queue = self.tape.stream()?.queue().clone();
        let check = move || allocation.history().is_free_for(&queue, |_, _| false);
        self.checks.borrow_mut().push(Box::new(check));
        self.inputs.borrow_mut().push((tensor, gradient(Key::of(array))));
        Ok(())
    }

    /// The key of a result, unless part of its gradient would be missing.
    pub fn result<T: Element, const N: usize>(
        &self,
        array: &impl Array<T, N>,
    ) -> Result<Key<T, N>> {
        require!(
            self.checks.borrow().iter().all(|check| check()),
            "an input that needs a gradient was used off the operation's tape: give all its work \
             to `op`, as in `op.threads(n)` and a map's `on(op, ..)`"
        );
        Ok(Key::of(array))
    }
}

/// A tape would give each of the elements at one address the gradient of them all.
pub(super) fn is_broadcast<T: Element, const N: usize>(array: &Borrowed<'_, T, N>) -> bool {
    Access::new(array, Mode::Read).allocation.terms().overlaps_itself
}
