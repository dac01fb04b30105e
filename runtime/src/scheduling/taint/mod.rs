//! Taint tracking: which launches some data depends on, so that a wait for it returns their faults.
//!
//! Whether a launch faults is known only later, so its outputs are tainted with its number, and
//! with the taint of all that it reads. A number drops out once its launch has finished with no
//! fault, or the program has been given that fault.

mod parts;

use std::sync::{Arc, LazyLock, Mutex};

use smallvec::SmallVec;

pub(crate) use parts::TaintedParts;

use crate::drivers::{FaultLog, POOLED};
use crate::{Error, Fault, Result, lock};

/// A taint of more streams than this pools the faults of those that have been dropped.
const MAX_STREAMS: usize = 32;

/// A set of launches, as one range of numbers for each stream. So no chain of work makes it grow.
#[derive(Clone, Default)]
pub(crate) struct Taint(SmallVec<[Launches; 2]>);

#[derive(Clone)]
struct Launches {
    log: Arc<FaultLog>,
    first: u64,
    last: u64,
}

impl Launches {
    /// The range without the launches at its start that are known to be harmless.
    #[inline]
    fn suspects(&self) -> Option<(u64, u64)> {
        self.log.first_suspect(self.first, self.last).map(|first| (first, self.last))
    }
}

/// All that this process has put into collective operations. One rank may queue its call before
/// another does, so a result can't copy its sources' taint. It names [`COLLECTIVES`] instead.
static SENT: Mutex<Option<Taint>> = Mutex::new(None);
/// Stands for [`SENT`] in a taint. Its work never counts as finished.
static COLLECTIVES: LazyLock<Arc<FaultLog>> = LazyLock::new(Arc::default);

impl Taint {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a range of a stream's launches, and says whether any is new.
    pub fn add(&mut self, log: &Arc<FaultLog>, (first, last): (u64, u64)) -> bool {
        let Some(known) = self.0.iter_mut().find(|known| Arc::ptr_eq(&known.log, log)) else {
            self.0.push(Launches { log: log.clone(), first, last });
            if self.0.len() > MAX_STREAMS {
                self.pool();
            }
            return true;
        };
        let grows = first < known.first || known.last < last;
        (known.first, known.last) = (known.first.min(first), known.last.max(last));
        grows
    }

    #[cold]
    fn pool(&mut self) {
        let is_pool = |launches: &Launches| Arc::ptr_eq(&launches.log, &POOLED);
        let before = self.0.len();
        self.0.retain(|launches| !is_pool(launches) && !launches.log.pool());
        if self.0.len() < before {
            self.0.insert(0, Launches { log: POOLED.clone(), first: 1, last: 1 });
        }
    }

    /// Adds what is still suspect of another taint.
    pub fn merge(&mut self, other: &Taint) {
        for launches in &other.0 {
            launches.suspects().map(|range| self.add(&launches.log, range));
        }
    }

    /// Forgets the launches that are known to be harmless.
    pub fn prune(&mut self) {
        self.0.retain(|launches| {
            launches.suspects().map(|(first, _)| launches.first = first).is_some()
        });
    }

    /// Adds this to what the process has sent, and gives the taint of all that it receives.
    #[cfg(any(test, feature = "nccl"))]
    pub fn exchange(mut self) -> Taint {
        self.0.retain(|launches| !Arc::ptr_eq(&launches.log, &COLLECTIVES));
        let mut sent = lock(&SENT);
        let sent = sent.get_or_insert_default();
        sent.prune();
        sent.merge(&self);
        self.clear();
        self.add(&COLLECTIVES, (1, 1));
        self
    }

    /// Takes the faults that these launches have had so far. The first is returned, and counts the
    /// others.
    pub fn claim(&self) -> Result<()> {
        let mut taken = None;
        self.take(&mut taken);
        taken.map_or(Ok(()), |fault| Err(Error::Fault(fault)))
    }

    /// A copy of the first of those faults, which stays to be claimed.
    pub fn peek(&self) -> Option<Fault> {
        self.0.iter().find_map(|Launches { log, first, last }| {
            match Arc::ptr_eq(log, &COLLECTIVES) {
                true => lock(&SENT).as_ref()?.peek(),
                false => log.peek(*first..=*last),
            }
        })
    }

    fn take(&self, taken: &mut Option<Fault>) {
        for Launches { log, first, last } in &self.0 {
            if Arc::ptr_eq(log, &COLLECTIVES) {
                lock(&SENT).iter().for_each(|sent| sent.take(taken));
            } else {
                log.take(*first..=*last, taken);
            }
        }
    }
}

/// The taint of all that one piece of work reads, and so of all that it writes.
///
/// Its own stream's range is kept apart, so that work on one stream touches no reference count.
pub(crate) struct Inputs<'a> {
    log: &'a Arc<FaultLog>,
    own: Option<(u64, u64)>,
    others: &'a mut Taint,
}

impl<'a> Inputs<'a> {
    /// `others` is empty, and only lends its room.
    #[inline]
    pub fn new(log: &'a Arc<FaultLog>, others: &'a mut Taint) -> Self {
        Inputs { log, own: None, others }
    }

    /// Adds a range of the stream's own launches, and says whether any is new.
    #[inline]
    pub fn add_own(&mut self, (first, last): (u64, u64)) -> bool {
        let (least, most) = self.own.unwrap_or((first, last));
        let hull = Some((least.min(first), most.max(last)));
        std::mem::replace(&mut self.own, hull) != hull
    }

    /// Adds what is still suspect of a taint, and says whether any of it is new.
    #[inline(always)]
    fn add(&mut self, taint: &Taint) -> bool {
        let mut grows = false;
        for launches in &taint.0 {
            let Some(range) = launches.suspects() else { continue };
            grows |= match Arc::ptr_eq(&launches.log, self.log) {
                true => self.add_own(range),
                false => self.others.add(&launches.log, range),
            };
        }
        grows
    }

    fn is_empty(&self) -> bool {
        self.own.is_none() && self.others.is_empty()
    }

    #[inline]
    fn assign_to(&self, taint: &mut Taint) {
        if let ([only], Some(own), true) = (&mut taint.0[..], self.own, self.others.is_empty())
            && Arc::ptr_eq(&only.log, self.log)
        {
            (only.first, only.last) = own;
            return;
        }
        taint.clear();
        taint.0.extend(self.others.0.iter().cloned());
        self.own.map(|own| taint.add(self.log, own));
    }
}
