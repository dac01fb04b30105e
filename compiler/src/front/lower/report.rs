//! Errors and warnings at build time, and the causes of faults at run time.

use super::Lowerer;
use super::frame::Frame;
use super::value::{Static, Val};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::Object;
use crate::ir::{Cause, Op, Value};
use crate::limits;

/// How many of the calls that led to an error it shows.
const CALLS_SHOWN: usize = 3;

/// What to write for the constructs that kernels lack, by a part of each one's description.
const ALTERNATIVES: &[(&str, &str)] = &[
    ("`try`", "an exception can't be caught: test for its cause with `if`"),
    ("`match`", "write it with `if` and `elif`"),
    ("`yield`", "return a tuple, or store the values in an array"),
    ("`nonlocal`", "return the new value, or keep it in a `cuda.local.array`"),
    (
        "generator",
        "give it straight to `sum`, `min`, `max`, `any`, `all` or `tuple`, or make a list",
    ),
    ("comprehension", "write it as a `for` loop"),
    ("f-string", "give `print` the pieces one by one: `print(\"n is\", n)`"),
    ("making a dict", "define it outside the kernel, or use a tuple or a `cuda.local.array`"),
    ("class", "define it at the top of a module"),
    ("no exception", "name one, as in `raise ValueError(\"too big\")`"),
];

pub(super) type Result<T> = std::result::Result<T, Stop>;

/// Why a statement was abandoned.
#[derive(Debug)]
pub(super) struct Stop(Option<Box<Diagnostic>>);

impl Stop {
    /// It depends on an earlier error, or can't be reached.
    pub const ALREADY_REPORTED: Self = Self(None);

    pub fn into_diagnostic(self) -> Option<Diagnostic> {
        self.0.map(|error| *error)
    }

    pub fn help(self, text: &str) -> Self {
        Self(self.0.map(|error| Box::new(error.help(text))))
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self(Some(Box::new(error)))
    }
}

impl Lowerer {
    pub(super) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.build.span, message)
    }

    pub(super) fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(self.error(message).into())
    }

    pub(super) fn unsupported<T>(&self, what: &str) -> Result<T> {
        let error = self
            .error(format!("{what} is not supported in a kernel"))
            .because(Category::Unsupported);
        let instead = ALTERNATIVES.iter().find(|(construct, _)| what.contains(construct));
        Err(Diagnostic { help: instead.map(|(_, help)| (*help).to_owned()), ..error }.into())
    }

    /// The error for a value that `problem` is true of. If it is from a module that was not
    /// found, that is the real cause.
    pub(super) fn unusable(&self, val: &Val, problem: &str) -> Stop {
        match val {
            Val::Static(Static(Object::External(path))) => self.unknown_external(path).into(),
            _ => self.error(format!("{val} {problem}")).into(),
        }
    }

    /// Blames an operand from a module that was not found, before the operator is blamed.
    pub(super) fn refuse_unknown(&self, operands: &[&Val]) -> Result<()> {
        operands.iter().try_for_each(|val| match val {
            Val::Static(Static(Object::External(path))) => Err(self.unknown_external(path).into()),
            _ => Ok(()),
        })
    }

    /// Records the error, if any, with the calls that led to it.
    pub(super) fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        let stop = match result {
            Ok(value) => return Some(value),
            Err(stop) => stop,
        };
        let mut error = *stop.0.filter(|_| self.fatal.is_none())?;
        for frame in self.helper_frames().take(CALLS_SHOWN) {
            error = error.note(frame.call, format!("in this call of `{}`", frame.def.name));
        }
        self.errors.push(error);
        None
    }

    /// The open calls of the user's helpers, innermost first.
    pub(super) fn helper_frames(&self) -> impl Iterator<Item = &Frame> {
        // A map's function is called from no line of the user's, but from its own definition.
        let helpers = self.frames.iter().skip(2).rev().filter(|frame| frame.call != frame.def.span);
        helpers.filter(|frame| !self.evaluator.sources.is_library(frame.def.span))
    }

    /// Ends the translation, unless the limit was passed by a recursion that can wait for run time.
    pub(super) fn give_up(&mut self, error: Diagnostic) -> Stop {
        if self.fatal.is_none() {
            (self.fatal, self.functions.recursing) = (Some(error), self.most_repeated());
        }
        Stop::ALREADY_REPORTED
    }

    /// Counts work against the limit on a kernel's size.
    pub(super) fn spend(&mut self, amount: usize) -> Result<()> {
        self.work = self.work.saturating_add(amount);
        if self.work <= limits::EXPRESSIONS && self.fatal.is_none() {
            return Ok(());
        }
        let limit = limits::EXPRESSIONS;
        let error = self.error(format!(
            "with its helpers inlined, the kernel is past the limit of {limit} expressions"
        ));
        Err(self
            .give_up(error.help("call a large helper from a loop rather than from many places")))
    }

    /// Records a warning, once however often its code is translated.
    pub(super) fn warn(&mut self, warning: Diagnostic) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let mut all = Vec::from_iter(self.warnings.iter().cloned().chain(self.widening_warning()));
        all.sort_by_key(|warning| warning.span);
        all
    }

    fn widening_warning(&self) -> Option<Diagnostic> {
        let mut places = self.widenings.clone();
        places.sort_unstable();
        places.dedup();
        let &first = places.first().filter(|_| self.options.promotion.is_none())?;
        let more = match places.len() {
            1 => String::new(),
            2 => ", and in one more place".into(),
            count => format!(", and in {} more places", count - 1),
        };
        let message =
            format!("Numba's promotion takes float32 work to the slower float64 here{more}");
        Some(Diagnostic::at(first, message).help(
            "wrap the other operand in `float32()`, or set `promotion = \"weak\"`; \
             `promotion = \"numba\"` keeps these results and silences this warning",
        ))
    }

    /// The number for a check with this cause.
    pub(super) fn site(&mut self, cause: Cause) -> u32 {
        let next = self.causes.len() as u32;
        *self.causes.entry(cause).or_insert(next)
    }

    pub(super) fn raise_site(&mut self, exception: &str, message: &str) -> u32 {
        self.site(Cause::Raise { exception: exception.to_owned(), message: message.to_owned() })
    }

    pub(super) fn raise_unless(&mut self, ok: Value, exception: &str, message: &str) {
        if ok != Value::TRUE {
            let site = self.raise_site(exception, message);
            self.build.perform(Op::Check(site), &[ok, Value::i64(0), Value::i64(0)]);
        }
    }
}
