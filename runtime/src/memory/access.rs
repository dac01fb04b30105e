//! An array's use, with the allocation that it is of.

use std::ops::Deref;
use std::sync::Arc;

use super::Allocation;
use super::array::Parts;
use crate::base::require;
use crate::drivers::Region;
use crate::scheduling::{Mode, Use};
use crate::{Error, Result};

/// A [`Use`] that can also be checked against its allocation, or captured with it.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub allocation: &'a Arc<Allocation>,
    used: Use<'a>,
}

impl<'a> Access<'a> {
    pub fn new<T, const N: usize>(array: &'a (impl Parts<T, N> + ?Sized), mode: Mode) -> Self {
        let (allocation, layout) = array.parts();
        Access::of(allocation, layout.region(), mode)
    }

    /// The region must be within the allocation.
    #[inline]
    pub fn of(allocation: &'a Arc<Allocation>, region: Region<'a>, mode: Mode) -> Self {
        Access { allocation, used: allocation.use_of(region, mode) }
    }

    /// Whether it may have two elements at one address.
    pub fn overlaps_itself(&self) -> bool {
        self.allocation.terms().overlaps_itself
            || self.region.distinct().region().len() < self.region.len()
    }

    pub fn overwriting(self) -> Self {
        Access { used: self.used.overwriting(), ..self }
    }

    /// Refuses to write any part of a foreign buffer that is read-only, or that has two elements at
    /// one address.
    pub fn require_writable(&self, describe: impl FnOnce() -> String) -> Result<()> {
        let (writes, terms) = (self.mode == Mode::Write, self.allocation.terms());
        require!(!(writes && terms.read_only), "{} is read-only", describe());
        if writes && terms.overlaps_itself {
            let other = "itself: its strides give two elements one address".to_owned();
            return Err(Error::Overlap { written: describe(), other });
        }
        Ok(())
    }
}

impl<'a> Deref for Access<'a> {
    type Target = Use<'a>;

    #[inline]
    fn deref(&self) -> &Use<'a> {
        &self.used
    }
}
