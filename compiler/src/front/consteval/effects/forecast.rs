//! Keeps from kernels what a function of the project may change between import and launch.

use rustc_hash::FxHashMap;

use super::{Aliases, Analysis, Effect, Timing};
use crate::diagnostic::Diagnostic;
use crate::front::consteval::value::Opaque;
use crate::front::consteval::{Evaluator, Object, Result, Scope};
use crate::front::syntax::ast::Name;
use crate::source::Span;

/// Where the project's functions may change each variable and object.
#[derive(Default)]
pub(in crate::front::consteval) struct Forecast {
    /// How many functions there were.
    functions: usize,
    names: FxHashMap<(u64, Name), Span>,
    contents: FxHashMap<u64, Span>,
}

impl Evaluator {
    fn forecast(&mut self) -> Result<&Forecast> {
        if self.forecast.functions != self.functions.count() {
            let (functions, unfinished) = (self.functions.count(), self.functions.unfinished());
            let scope = Scope::of_module(Default::default());
            let mut analysis = Analysis::new(self, &scope, Timing::Hypothetical, Span::default());
            analysis.solve(|analysis| {
                unfinished.iter().for_each(|function| _ = analysis.call_function(function, &[]));
                Aliases::default()
            });
            let mut forecast = Forecast { functions, ..Forecast::default() };
            for (effect, span) in analysis.effects {
                match effect {
                    Effect::Assigned(scope, name) => {
                        _ = forecast.names.entry((scope.born(), name)).or_insert(span)
                    }
                    Effect::Contents(object) => {
                        if let Some(memory) = self.memory_of(&object) {
                            forecast.contents.entry(memory).or_insert(span);
                        }
                    }
                    _ => {}
                }
            }
            self.forecast = forecast;
        }
        self.lost.clone().map_or(Ok(&self.forecast), Err)
    }

    /// Fails if some function may give `name` another value.
    pub(in crate::front::consteval) fn check_binding(
        &mut self,
        scope: &Scope,
        name: &str,
        value: &Object,
    ) -> Result<()> {
        if scope.is_library() || value.doubt().is_some() || self.const_in(scope, name)?.is_some() {
            return Ok(());
        }
        if !self.functions.may_assign(name) {
            return Ok(());
        }
        let forecast = self.forecast()?;
        match scope.ancestry().find_map(|owner| forecast.names.get(&(owner.born(), name.into()))) {
            Some(&span) => Err(Diagnostic::at(span, "a function assigns to it here")),
            None => Ok(()),
        }
    }

    /// As [`Self::check_contents`]. What `consts` gives takes the place of what functions would make of it.
    pub(in crate::front::consteval) fn check_variable(
        &mut self,
        scope: &Scope,
        name: &str,
        value: &Object,
    ) -> Result<()> {
        let is_given = self.const_in(scope, name)?.is_some_and(|given| given.is_same(value));
        self.check_contents(value, is_given)
    }

    /// Fails if a part of `object` that a kernel can read directly is unknown or may change.
    fn check_contents(&mut self, object: &Object, is_given: bool) -> Result<()> {
        let is_open = |it: &Object| {
            !matches!(it, Object::Dict(_) | Object::Opaque(_))
                || it.on_device().is_some()
                || it.as_records().is_some()
        };
        check_finite(object, &mut FxHashMap::default())?;
        let mut parts = object.reachable(is_open);
        let mut next = 0;
        while let Some(part) = parts.get(next).cloned() {
            next += 1;
            part.check_intact()?;
            self.check_patched(&part)?;
            match (&part, part.opaque()) {
                (_, Some(Opaque::Packed(_))) => return part.is_not("a type"),
                _ if part.is_instance() => {
                    return Err(Diagnostic::in_declaration(
                        "a kernel can't use an instance of a class",
                    ));
                }
                (_, Some(Opaque::Decorator(_, Some(why)))) => return Err(why.clone()),
                (Object::Function(function), _)
                    if self
                        .functions
                        .cache(function)
                        .is_some_and(|it| it.results().next().is_some()) =>
                {
                    return Err(Diagnostic::at(
                        function.def.span,
                        "this function has cached results",
                    ));
                }
                (Object::Function(function), _) if next < 1 << 16 => {
                    for default in function.defaults.iter().flatten().flatten() {
                        check_finite(default, &mut FxHashMap::default())?;
                    }
                    parts.extend(
                        function
                            .defaults
                            .iter()
                            .flatten()
                            .flatten()
                            .flat_map(|it| it.reachable(is_open)),
                    );
                }
                (Object::Table(table), _) => _ = table.borrow().values()?,
                (Object::Dict(pairs), _) => {
                    pairs.borrow().iter().try_for_each(|(key, _)| self.check_patched(key))?;
                }
                _ => {}
            }
            let Some(memory) = self.memory_of(&part) else { continue };
            self.compilations.check_unchanged(memory)?;
            if !is_given && let Some(&span) = self.forecast()?.contents.get(&memory) {
                return Err(Diagnostic::at(span, "a function may change it here"));
            }
        }
        Ok(())
    }

    /// `value`, if a kernel may use it.
    pub(in crate::front::consteval) fn release(
        &mut self,
        value: Object,
        span: Span,
    ) -> Result<Object> {
        self.check_contents(&value, false).map(|()| value.unspelled()).map_err(|why| {
            let mut error = Diagnostic::at(span, "this is not a constant");
            error.notes.push((why.span.unwrap_or(span), why.message));
            error.notes.extend(why.notes);
            error
        })
    }
}

/// Fails if a list contains itself. `is_done` has the lists and tuples that have been entered.
fn check_finite(object: &Object, is_done: &mut FxHashMap<u64, bool>) -> Result<()> {
    let is_sequence = matches!(object, Object::List(_) | Object::Tuple(_) | Object::NamedTuple(..));
    let Some(identity) = object.identity().filter(|_| is_sequence) else { return Ok(()) };
    match is_done.get(&identity) {
        Some(true) => return Ok(()),
        Some(false) => return Err(Diagnostic::in_declaration("it contains itself")),
        None => is_done.insert(identity, false),
    };
    object.parts().iter().try_for_each(|part| check_finite(part, is_done))?;
    is_done.insert(identity, true);
    Ok(())
}
