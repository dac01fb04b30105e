//! Records the type that each assignment gives, for tools to show.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Lowerer;
use super::value::{Aggregate, Val};
use crate::front::syntax::ast::Name;
use crate::request::Promotion;
use crate::source::Span;

thread_local! {
    static NOTES: RefCell<Option<Notes>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(crate) struct Notes {
    /// By the place, the variable and the calls that led there. A loop is translated until its
    /// types reach a fixpoint, so the last entry is the true one.
    pub types: BTreeMap<(Span, Name, Vec<Span>), String>,
    /// The user's functions that have variables.
    pub functions: BTreeSet<Span>,
}

/// The result of `work`, and the notes on what it translated.
pub(crate) fn noted<T>(work: impl FnOnce() -> T) -> (T, Notes) {
    NOTES.set(Some(Notes::default()));
    (work(), NOTES.take().unwrap_or_default())
}

impl Lowerer {
    pub(super) fn note_type(&mut self, name: &Name, val: &Val) {
        let function = self.frame().def.extent();
        NOTES.with_borrow_mut(|notes| {
            if let Some(notes) =
                notes.as_mut().filter(|_| !self.evaluator.sources.is_library(function))
            {
                let calls = self.frames.iter().map(|frame| frame.call).collect();
                let key = (self.build.span, name.clone(), calls);
                notes.functions.insert(function);
                self.functions
                    .open
                    .last_mut()
                    .into_iter()
                    .for_each(|open| open.ties.is_noted = true);
                notes.types.extend(type_name(val, self.promotion()).map(|ty| (key, ty)));
            }
        });
    }
}

/// The type as Numba would write it. A function or a module has none.
fn type_name(val: &Val, promotion: Promotion) -> Option<String> {
    Some(match val {
        Val::Num(num)
            if promotion == Promotion::Weak && num.kind.weak && !num.dtype().is_integral() =>
        {
            if num.dtype().is_complex() { "complex" } else { "float" }.into()
        }
        Val::Num(num) => num.dtype().name().into(),
        Val::Array(view) if view.axes.is_empty() => view.element.name(),
        Val::Array(view) => {
            let extents = view.axes.iter().map(|dim| dim.extent.as_int());
            let axes = extents.map(|extent| extent.map_or(":".into(), |it| it.to_string()));
            format!("{}[{}]", view.element.name(), axes.collect::<Vec<_>>().join(", "))
        }
        Val::Compound(Aggregate::Optional, parts) => {
            format!("{} | None", type_name(&parts[1], promotion)?)
        }
        Val::Compound(Aggregate::Vector(_), items) => {
            format!("{}x{}", type_name(&items[0], promotion)?, items.len())
        }
        Val::Compound(Aggregate::Member(_), value) => {
            format!("Enum[{}]", type_name(&value[0], promotion)?)
        }
        _ if let Some((shape, first)) = val.vector_type() => {
            format!("{}{shape:?}", type_name(&first.into(), promotion)?)
        }
        _ if val.is_none() => "None".into(),
        _ => {
            let items = val.as_tuple()?.iter().map(|item| type_name(item, promotion));
            let items = items.collect::<Option<Vec<_>>>()?;
            match &items[..] {
                [first, _, _, _, ..] if items.iter().all(|it| it == first) => {
                    format!("({first},) * {}", items.len())
                }
                _ => format!("({})", items.join(", ")),
            }
        }
    })
}
