//! Runs code that Python may or may not run, or that an exception may cut short.
//!
//! Assignments are logged, so that each branch starts from the same state and the states can be
//! merged afterwards. Lists, dicts and tables are not: one that outlives the code becomes unknown
//! instead of changing.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::effects::Aliases;
use super::exec::Flow;
use super::scope::Binding;
use super::value::{Time, now};
use super::{Evaluator, Object, Result, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::Name;
use crate::source::Span;

/// Some variables, each with its binding at one moment.
pub(super) type Snapshot = Vec<(Scope, Name, Option<Binding>)>;

#[derive(Default)]
pub(super) struct Speculation {
    regions: Vec<Region>,
    /// When the modules and cached results were made that will outlive those regions, in order.
    lasting: Vec<(Time, Time)>,
    pub risks: Risks,
}

/// How often something has happened that may raise an exception.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Risks {
    pub any: usize,
    pub import: usize,
}

/// A branch, or the body of a `try`.
struct Region {
    is_try: bool,
    why: Rc<Diagnostic>,
    start: Time,
    /// The objects made before this exist whether or not Python comes to the present point.
    horizon: Option<Time>,
    risks_at_start: usize,
    /// Whether it has assigned to an older variable, from which what it has made may be reached.
    has_leaked: bool,
    saved: Vec<Saved>,
    index: FxHashMap<(Time, Name), usize>,
}

struct Saved {
    scope: Scope,
    name: Name,
    /// The binding before the branch, or the merged bindings wherever the `try` may have raised.
    state: Option<Option<Binding>>,
    /// The number of risks when it was last assigned.
    risks: usize,
}

impl Saved {
    fn note(&mut self, binding: Option<Binding>, risks: usize, why: &Rc<Diagnostic>) {
        if std::mem::replace(&mut self.risks, risks) < risks {
            self.state = Some(match self.state.take() {
                Some(earlier) => merge(earlier, binding, why),
                None => binding,
            });
        }
    }
}

impl Speculation {
    pub fn is_uncertain(&self) -> bool {
        self.regions.iter().any(|region| region.horizon.is_some())
    }

    pub fn is_active(&self) -> bool {
        !self.regions.is_empty()
    }

    pub fn is_in_try(&self) -> bool {
        self.regions.iter().any(|region| region.is_try)
    }

    /// What has been made since `start` will outlive the present branch.
    pub fn make_lasting(&mut self, start: Time) {
        if self.is_active() {
            self.lasting.retain(|&(first, _)| first < start);
            self.lasting.push((start, now()));
        }
    }

    fn is_lasting(&self, born: Time) -> bool {
        let next = self.lasting.partition_point(|&(first, _)| first <= born);
        self.lasting[..next].last().is_some_and(|&(_, last)| born <= last)
    }

    /// Fails if an object that was made at `born` exists also where the present code doesn't run.
    pub fn check_certain(&self, born: Time) -> Result<()> {
        let is_older = |horizon| born < horizon || self.is_lasting(born);
        match self.regions.iter().rfind(|region| region.horizon.is_some_and(is_older)) {
            Some(region) => Err((*region.why).clone()),
            None => Ok(()),
        }
    }

    fn log(&mut self, scope: &Scope, name: &Name, old: &Option<Binding>) {
        let (risks, is_lasting) = (self.risks.any, self.is_lasting(scope.born()));
        for region in &mut self.regions {
            // A module or a class whose body raises is dropped.
            let is_older = scope.born() < region.start || is_lasting;
            region.has_leaked |= is_older && !scope.is_running();
            if !(is_older || region.is_try && (region.has_leaked || !scope.is_running())) {
                continue;
            }
            let at = *region.index.entry((scope.born(), name.clone())).or_insert_with(|| {
                let state = (!region.is_try).then(|| old.clone());
                let (scope, name, risks) = (scope.clone(), name.clone(), region.risks_at_start);
                region.saved.push(Saved { scope, name, state, risks });
                region.saved.len() - 1
            });
            if region.is_try {
                region.saved[at].note(old.clone(), risks, &region.why);
            }
        }
    }
}

impl Evaluator {
    /// Assigns to a variable of this very scope, or deletes it.
    pub(super) fn put(&mut self, scope: &Scope, name: &Name, binding: Option<Binding>) {
        let old = scope.get(name);
        if old.as_ref().zip(binding.as_ref()).is_some_and(|(old, new)| old.is_same(new)) {
            // The code still depends on nobody else assigning to it.
            self.watches.read(scope, name);
            return;
        }
        if !scope.is_library() {
            self.note_mutation(scope.born());
        }
        self.speculation.log(scope, name, &old);
        self.watches.changed(scope, name);
        scope.put(name, binding);
    }

    pub(super) fn restore(&mut self, snapshot: &Snapshot) {
        snapshot.iter().for_each(|(scope, name, binding)| self.put(scope, name, binding.clone()));
    }

    /// To be called before a list, dict or table is changed, which it may forbid.
    pub(super) fn before_changing(&mut self, object: &Object) -> Result<()> {
        if let Some(memory) = self.memory_of(object) {
            self.speculation.check_certain(memory)?;
            if self.read_only.contains(&memory) {
                return super::refuse("this array may be read-only");
            }
            self.note_change(object);
        }
        Ok(())
    }

    pub(super) fn note_change(&mut self, object: &Object) {
        if let Some(memory) = self.memory_of(object) {
            self.watches.changed_contents(memory);
            self.compilations.note_change(memory);
            self.note_mutation(memory);
        }
    }

    /// Python may raise an exception here, and with `is_import` it may be an `ImportError`.
    pub(super) fn may_raise(&mut self, is_import: bool) {
        let Speculation { regions, risks, .. } = &mut self.speculation;
        risks.any += 1;
        risks.import += usize::from(is_import);
        let module = self.state.module_start;
        for region in regions.iter_mut().filter(|region| region.is_try) {
            let horizon = if module > region.start && !region.has_leaked { module } else { now() };
            region.horizon = region.horizon.max(Some(horizon));
        }
    }

    fn in_region<T>(
        &mut self,
        is_try: bool,
        why: &Rc<Diagnostic>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Vec<Saved>) {
        let start = now();
        self.speculation.regions.push(Region {
            is_try,
            why: why.clone(),
            start,
            horizon: (!is_try).then_some(start),
            risks_at_start: self.speculation.risks.any,
            has_leaked: false,
            saved: Vec::new(),
            index: FxHashMap::default(),
        });
        let result = work(self);
        let saved = self.speculation.regions.pop().map_or_else(Vec::new, |region| region.saved);
        self.state.fuel = self.state.fuel.saturating_sub(saved.len());
        if !self.speculation.is_active() {
            self.speculation.lasting.clear();
        }
        (result, saved)
    }

    /// Runs the body of a `try`, and gives the state in which a handler would start.
    pub(super) fn attempt(
        &mut self,
        why: &Diagnostic,
        work: impl FnOnce(&mut Self) -> Flow,
    ) -> (Flow, Snapshot) {
        let why = Rc::new(why.clone());
        let (flow, saved) = self.in_region(true, &why, work);
        let risks = self.speculation.risks.any;
        let state = |mut saved: Saved| {
            saved.note(saved.scope.get(&saved.name), risks, &why);
            Some((saved.scope, saved.name, saved.state?))
        };
        (flow, saved.into_iter().filter_map(state).collect())
    }

    /// Runs each of `count` branches, one of which Python takes, and merges their outcomes.
    pub(super) fn branch(
        &mut self,
        why: &Diagnostic,
        count: usize,
        mut run: impl FnMut(&mut Self, usize) -> Flow,
    ) -> Flow {
        if count == 1 {
            return run(self, 0);
        }
        let why = Rc::new(why.clone());
        self.undecided.extend(cfg!(feature = "inspect").then(|| why.clone()));
        // Each variable that a branch assigns, with its merged binding and how many branches did.
        let (mut merged, mut index) = (Vec::<(Saved, usize)>::new(), FxHashMap::default());
        let (mut outcome, mut survivors) = (None, 0);
        for at in 0..count {
            let (flow, saved) = self.in_region(false, &why, |evaluator| run(evaluator, at));
            let survives = !matches!(flow, Flow::Raise(_));
            for mut saved in saved {
                let end = saved.scope.get(&saved.name);
                self.put(&saved.scope, &saved.name, saved.state.replace(end.clone()).flatten());
                if !survives {
                    continue;
                }
                let next = merged.len();
                match *index.entry((saved.scope.born(), saved.name.clone())).or_insert(next) {
                    at if at == next => merged.push((saved, 1)),
                    at => {
                        let (earlier, branches) = &mut merged[at];
                        earlier.state = Some(merge(earlier.state.take().flatten(), end, &why));
                        *branches += 1;
                    }
                }
            }
            survivors += usize::from(survives);
            outcome = Some(match outcome {
                Some(earlier) => Flow::merge(earlier, flow, &why),
                None => flow,
            });
        }
        for (Saved { scope, name, state, .. }, branches) in merged {
            let mut binding = state.flatten();
            if branches < survivors {
                binding = merge(binding, scope.get(&name), &why);
            }
            self.put(&scope, &name, binding);
        }
        outcome.unwrap_or(Flow::Next)
    }

    /// Does work that Python may skip.
    pub(super) fn perhaps<T>(&mut self, why: &Diagnostic, work: impl FnOnce(&mut Self) -> T) -> T {
        let why = Rc::new(why.clone());
        let (result, saved) = self.in_region(false, &why, work);
        for Saved { scope, name, state, .. } in saved {
            self.put(&scope, &name, merge(state.flatten(), scope.get(&name), &why));
        }
        result
    }
}

impl Flow {
    fn merge(a: Self, b: Self, why: &Diagnostic) -> Self {
        match (a, b) {
            (Self::Raise(_), flow) | (flow, Self::Raise(_)) => flow,
            (Self::Next, Self::Next) => Self::Next,
            (Self::Break, Self::Break) => Self::Break,
            (Self::Continue, Self::Continue) => Self::Continue,
            (Self::Return(a), Self::Return(b)) => Self::Return(either(&a, &b, why)),
            (a, b) => Self::Unknown(why.clone(), a.returned().with(&b.returned())),
        }
    }

    pub(super) fn returned(&self) -> Aliases {
        match self {
            Self::Return(value) => Aliases::of([value]),
            Self::Unknown(_, returned) => returned.clone(),
            Self::Next | Self::Break | Self::Continue | Self::Raise(_) => Aliases::default(),
        }
    }
}

/// A value that is one of two.
pub(super) fn either(a: &Object, b: &Object, why: &Diagnostic) -> Object {
    let why = a.doubt().or(b.doubt()).unwrap_or(why);
    if a.is_same(b) { a.clone() } else { Object::aliasing(why.clone(), Aliases::of([a, b])) }
}

/// The binding of a variable that has one of two.
pub(super) fn merge(
    a: Option<Binding>,
    b: Option<Binding>,
    why: &Rc<Diagnostic>,
) -> Option<Binding> {
    let is_certain = matches!((&a, &b), (Some(Binding::Value(_)), Some(Binding::Value(_))));
    let value = match [&a, &b].map(|it| it.as_ref().and_then(Binding::value)) {
        [Some(a), Some(b)] => either(a, b, why),
        [one, other] => one.or(other)?.clone(),
    };
    Some(if is_certain { Binding::Value(value) } else { Binding::Maybe(value, why.clone()) })
}

/// Why a branch is uncertain, given why its condition is unknown.
pub(super) fn condition(span: Span, cause: Diagnostic) -> Diagnostic {
    let root = cause.notes.last().cloned().unwrap_or((cause.span.unwrap_or(span), cause.message));
    Diagnostic::at(span, "it depends on this condition").note(root.0, root.1)
}
