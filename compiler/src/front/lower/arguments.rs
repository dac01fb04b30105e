//! Matches a call's arguments with parameters.

use super::value::Val;
use super::{Lowerer, Result};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::syntax::ast::{Def, Name, ParamKind};
use crate::source::Span;

/// The arguments of one call.
#[derive(Clone, Default)]
pub(super) struct Args {
    pub positional: Vec<(Val, Span)>,
    pub keywords: Vec<(Name, Val, Span)>,
}

impl Lowerer {
    /// Arguments that the compiler itself passes.
    pub(super) fn plain_args(&self, values: impl IntoIterator<Item = Val>) -> Args {
        let positional = values.into_iter().map(|val| (val, self.build.span)).collect();
        Args { positional, keywords: Vec::new() }
    }

    /// One value for each of `def`'s parameters.
    pub(super) fn bind_arguments(
        &mut self,
        def: &Def,
        mut args: Args,
        default: impl Fn(&mut Self, usize) -> Option<Result<Val>>,
    ) -> Result<Vec<Val>> {
        let subject = format!("`{}`", def.name);
        let by_position =
            def.params.iter().take_while(|param| param.kind == ParamKind::Positional).count();
        let has_rest =
            def.params.get(by_position).is_some_and(|param| param.kind == ParamKind::Rest);
        let rest = args.positional.split_off(by_position.min(args.positional.len()));
        if !has_rest && !rest.is_empty() {
            let error = self.too_many(&subject, by_position, by_position + rest.len());
            return Err(self.defined_at(error, def).into());
        }
        let names: Vec<_> = def.params.iter().map(|param| &*param.name).collect();
        let given = self.match_arguments(&subject, &names, args)?;
        let values = def.params.iter().zip(given).enumerate().map(|(at, (param, given))| {
            match (param.kind, given) {
                (ParamKind::Rest, None) => Ok(Val::tuple(rest.iter().map(|(val, _)| val.clone()))),
                (ParamKind::Rest | ParamKind::RestKeywords, _) => self.unsupported("`**kwargs`"),
                (_, Some((val, _))) => Ok(val),
                (_, None) => default(self, at)
                    .unwrap_or_else(|| Err(self.missing(&subject, &param.name, &names))),
            }
        });
        values.collect()
    }

    /// The argument given for each of `names`, by position or by keyword.
    pub(super) fn match_arguments(
        &self,
        subject: &str,
        names: &[&str],
        args: Args,
    ) -> Result<Vec<Option<(Val, Span)>>> {
        if args.positional.len() > names.len() {
            return Err(self.too_many(subject, names.len(), args.positional.len()).into());
        }
        let mut given: Vec<_> = args.positional.into_iter().map(Some).collect();
        given.resize(names.len(), None);
        for (name, val, span) in args.keywords {
            let Some(at) = names.iter().position(|known| **known == *name) else {
                let error = self
                    .error(format!("{subject} has no parameter `{name}`"))
                    .because(Category::Unsupported);
                return Err(error.suggest(&name, names.iter().copied()).into());
            };
            if given[at].replace((val, span)).is_some() {
                return self.fail(format!("{subject} is given `{name}` twice"));
            }
        }
        Ok(given)
    }

    fn too_many(&self, subject: &str, most: usize, given: usize) -> Diagnostic {
        let plural = if most == 1 { "" } else { "s" };
        self.error(format!("{subject} takes at most {most} argument{plural}, but is given {given}"))
    }

    pub(super) fn missing(&self, subject: &str, name: &str, all: &[&str]) -> super::Stop {
        let error = self.error(format!("{subject} is missing its argument `{name}`"));
        error.help(format!("it takes `({})`", all.join(", "))).into()
    }

    fn defined_at(&self, error: Diagnostic, def: &Def) -> Diagnostic {
        if self.evaluator.sources.is_library(def.span) {
            error
        } else {
            error.note(def.span, "it is defined here")
        }
    }
}
