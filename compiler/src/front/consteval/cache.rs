//! `functools.lru_cache`. A cached function gives the same table each time, with whatever was
//! stored in it since.

use std::rc::Rc;

use super::effects::Aliases;
use super::value::{Arguments, Opaque, now};
use super::watch::Watcher;
use super::{Evaluator, Function, Object, Result, refuse};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

pub(super) struct Cache {
    /// Keeps the address of the function from being reused.
    _function: Rc<Function>,
    limit: Option<usize>,
    /// The least recently used first.
    entries: Vec<Entry>,
    /// Where code that isn't run may have used it.
    abandoned: Option<Span>,
}

#[derive(Clone)]
struct Entry {
    key: Object,
    result: Object,
    /// If Python may not have made the call, what it read.
    watcher: Option<Watcher>,
}

impl Cache {
    pub fn new(function: Rc<Function>, limit: Option<usize>) -> Self {
        Self { _function: function, limit, entries: Vec::new(), abandoned: None }
    }

    pub fn results(&self) -> impl Iterator<Item = &Object> {
        self.entries.iter().map(|entry| &entry.result)
    }

    pub fn abandon(&mut self, span: Span) {
        self.abandoned.get_or_insert(span);
    }
}

impl Evaluator {
    /// `functools.cache(function)`, `lru_cache(function)` or `lru_cache(maxsize)`.
    pub(super) fn lru_cache(
        &mut self,
        mut arguments: Arguments,
        limit: Option<usize>,
    ) -> Result<Object> {
        // Keys that are equal but of different types are refused either way.
        arguments.take("typed");
        let given = arguments.take("maxsize").or_else(|| arguments.positional.pop());
        let [] = arguments.exactly()?;
        Ok(match given {
            Some(Object::Function(function)) if self.functions.cache(&function).is_none() => {
                Object::Function(self.functions.cached(&function, limit))
            }
            Some(Object::None) => Opaque::Cache(None).into(),
            Some(size) => Opaque::Cache(Some(size.integer()?.clamp(0, 1 << 40) as usize)).into(),
            None => Opaque::Cache(limit).into(),
        })
    }

    pub(super) fn call_through_cache(
        &mut self,
        function: &Rc<Function>,
        arguments: Arguments,
    ) -> Result<Object> {
        let Some(cache) = self.functions.cache(function) else {
            return self.call_function(function, arguments);
        };
        if let Some(span) = cache.abandoned {
            return Err(Diagnostic::at(span, "code that can't be followed may use its cache here"));
        }
        let names = arguments.keywords.iter().map(|(name, _)| Object::Str(name.clone()));
        let key =
            Object::tuple(names.chain([Object::Bool(true)]).chain(arguments.values().cloned()));
        let hit = cache.entries.iter().position(|entry| entry.key.is_same(&key));
        if let Some(entry) = hit.map(|at| cache.entries.remove(at)) {
            cache.entries.push(entry.clone());
            let size = cache.entries.len();
            self.spend(size / 4)?;
            return match entry.watcher.is_some_and(|watcher| self.watches.is_outdated(watcher)) {
                true => refuse("it depends on when this function was first called"),
                false => Ok(entry.result),
            };
        }
        let (keys, limit): (Vec<_>, _) =
            (cache.entries.iter().map(|it| it.key.clone()).collect(), cache.limit);
        self.spend(keys.len() / 4)?;
        // Only a number can be equal to another without being the same.
        let is_loose = |it: &Object| {
            it.reachable(|_| true)
                .iter()
                .any(|it| it.check_comparable().is_err() || it.born().is_some())
        };
        if is_loose(&key) || keys.iter().any(|other| may_equal(other, &key)) {
            return refuse("whether this call is cached can't be worked out at build time");
        }
        let start = now();
        let (result, watcher) =
            self.watched(|evaluator| evaluator.call_function(function, arguments));
        let result = result?;
        if !Aliases::of([&result]).is_scalar() {
            self.speculation.make_lasting(start);
        }
        let watcher =
            (self.speculation.is_uncertain() || result.doubt().is_some()).then_some(watcher);
        let span = self.state.call;
        if let Some(cache) = self.functions.cache(function) {
            cache.entries.push(Entry { key, result: result.clone(), watcher });
            if limit.is_some_and(|limit| cache.entries.len() > limit) {
                // Which entry goes depends on the calls that were only perhaps made.
                if watcher.is_some() || cache.entries.iter().any(|entry| entry.watcher.is_some()) {
                    cache.abandon(span);
                } else {
                    cache.entries.remove(0);
                }
            }
        }
        Ok(result)
    }
}

/// Whether two keys may be equal, as `1` and `1.0` are.
fn may_equal(a: &Object, b: &Object) -> bool {
    match (a.plain(), b.plain()) {
        (
            Object::Tuple(a) | Object::NamedTuple(_, a),
            Object::Tuple(b) | Object::NamedTuple(_, b),
        ) => a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| may_equal(a, b)),
        (Object::Namespace(a), Object::Namespace(b)) if a.is_instance() && a.has_generated() => {
            b.is_instance()
        }
        (Object::Int(a), Object::Int(b)) => a == b,
        (a, b) if a.is_number() && b.is_number() => a.complex() == b.complex(),
        (a, b) => a.is_same(b),
    }
}
