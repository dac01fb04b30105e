//! The elements of a NumPy array. Those of a large one are computed when they are first read, since
//! most large arrays in a module are the host's data, which no kernel reads.

use std::cell::LazyCell;
use std::rc::Rc;

use super::{Object, Result};
use crate::diagnostic::Diagnostic;

/// An array with fewer elements is computed at once.
const DEFERRED_FROM: usize = 1024;

type Computation = Box<dyn FnOnce() -> Result<Vec<Object>>>;

/// In C order, each as in [`Object::Typed`]. A clone is cheap, and later stores don't reach it.
#[derive(Clone, Debug)]
pub(super) enum Elements {
    Known(Rc<Vec<Object>>),
    Deferred(Rc<LazyCell<Result<Vec<Object>>, Computation>>),
    /// Code that can't be run may have changed them.
    Invalidated(Rc<Diagnostic>),
}

impl From<Vec<Object>> for Elements {
    fn from(elements: Vec<Object>) -> Self {
        Self::Known(Rc::new(elements))
    }
}

impl Elements {
    /// An error may wait until they are read, as any operation on arrays counts as one that may raise.
    pub fn computed(
        count: usize,
        compute: impl FnOnce() -> Result<Vec<Object>> + 'static,
    ) -> Result<Self> {
        if count < DEFERRED_FROM {
            return compute().map(Self::from);
        }
        Ok(Self::Deferred(Rc::new(LazyCell::new(Box::new(compute)))))
    }

    /// The elements that `element` gives for each offset.
    pub fn from_fn(
        count: usize,
        element: impl Fn(usize) -> Result<Object> + 'static,
    ) -> Result<Self> {
        let element: Box<dyn Fn(usize) -> Result<Object>> = Box::new(element);
        Self::computed(count, move || (0..count).map(element).collect())
    }

    /// Fails if they are invalidated, and computes nothing.
    pub fn check_intact(&self) -> Result<&Self> {
        if let Self::Invalidated(why) = self { Err((**why).clone()) } else { Ok(self) }
    }

    pub fn get(&self) -> Result<&[Object]> {
        match self {
            Self::Known(elements) => Ok(elements),
            Self::Deferred(elements) => elements.as_deref().map_err(Diagnostic::clone),
            Self::Invalidated(why) => Err((**why).clone()),
        }
    }

    pub fn get_mut(&mut self) -> Result<&mut [Object]> {
        if let Self::Known(elements) = self {
            return Ok(Rc::make_mut(elements).as_mut_slice());
        }
        *self = self.get()?.to_vec().into();
        self.get_mut()
    }
}
