//! Guesses the types of a tile kernel's parameters, and values for its constants.
//!
//! The first guesses come from the module's `launches` of it, from `constants`' uses and from
//! `names`. The kernel is then translated, and each error changes one guess, if that gets further.

mod changes;
pub(super) mod conditions;
mod constants;
mod launches;
mod names;

use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::{Entry, Evaluator, Object};
use crate::front::syntax::ast::{Expr, ExprKind, Name, ParamKind};
use crate::front::syntax::{Node, walk};
use crate::front::{launcher, render, triton};
use crate::inspect::{Defaults, Inferred};
use crate::request::{Dtype, Element, Literal, Param, ParamType, Request};

/// How often a kernel is translated in search of better guesses.
const MOST_TRIALS: usize = 400;
/// Those in a row that may get no further.
const MOST_FAILURES: usize = 120;

/// What is passed for a parameter of the Python function.
#[derive(Clone, Debug, PartialEq)]
enum Guess {
    Number(Dtype),
    /// A slice, if it has no rank.
    Array {
        element: Dtype,
        rank: Option<usize>,
        mutable: bool,
    },
    /// Of this many integers.
    Tuple(Dtype, usize),
    Constant(Literal),
    /// The values that a heuristic may give.
    List(Vec<Literal>),
    /// Nothing: the attribute, a decorator or a default gives it.
    Supplied,
}

struct Search<'a> {
    request: &'a Request,
    entry: Entry,
    float: Dtype,
    int: Dtype,
    /// For each parameter, the values to try if it is a constant, the likeliest first.
    values: Vec<Vec<Literal>>,
    supplied: Vec<(Name, Option<Object>)>,
}

#[derive(Clone)]
struct Trial {
    guesses: Vec<Guess>,
    failure: Option<Failure>,
}

#[derive(Clone)]
struct Failure {
    error: Diagnostic,
    /// A parameter of the Python function, and whether its elements are meant.
    blamed: Option<triton::Origin>,
    /// How many configurations were translated, and how much of the next.
    progress: Option<(usize, (u32, usize))>,
}

pub(super) fn infer(
    request: &Request,
    mut evaluator: Evaluator,
    entry: Entry,
    defaults: Defaults,
) -> (Inferred, conditions::Guesses) {
    let (float, int) = (defaults.float.unwrap_or(Dtype::F32), defaults.int.unwrap_or(Dtype::I32));
    let passed = launches::arguments(&evaluator, &entry.function.def, float, int);
    let values = constants::values(&mut evaluator, &entry.function, &passed);
    let supplied = launcher::supplied(&mut evaluator, &entry.function);
    let search = Search { request, entry, float, int, values, supplied };
    let guesses = search.first(&evaluator, passed);
    let (evaluator, Trial { guesses, failure }) = search.best(evaluator, guesses);

    let guessed = search.request(&guesses);
    let mut errors = Vec::from_iter(failure.map(|it| it.error));
    let conditions = errors.iter().flat_map(|it| conditions::guesses(&evaluator, it)).collect();
    crate::front::suggest_laziness(&evaluator, &mut errors);
    let (errors, doubts) = errors.into_iter().partition(|it| it.category == Category::Unsupported);
    let reason = |param: &Param| match param.ty {
        ParamType::Value(_) | ParamType::Tuple(_) => Some("the number type"),
        _ => Some("the elements' type"),
    };
    let inferred = Inferred {
        guesses: guessed.params.iter().map(reason).collect(),
        consts: guessed.consts[request.consts.len()..].into(),
        lists: guessed.options.lists[request.options.lists.len()..].into(),
        lazy_imports: false,
        needs_values: false,
        params: guessed.params,
        errors: render(&evaluator.sources, errors, false),
        doubts: render(&evaluator.sources, doubts, false),
        warnings: Vec::new(),
    };
    evaluator.recycle();
    (inferred, conditions)
}

impl Guess {
    fn array(element: Dtype) -> Self {
        Self::Array { element, rank: None, mutable: false }
    }

    fn ty(&self) -> Option<ParamType> {
        match *self {
            Self::Number(dtype) => Some(ParamType::Value(Element::Number(dtype))),
            Self::Tuple(dtype, length) => {
                Some(ParamType::Tuple(vec![Self::Number(dtype).ty()?; length]))
            }
            Self::Array { element, rank: Some(rank), mutable } => {
                Some(ParamType::Array { element: Element::Number(element), rank, mutable })
            }
            Self::Array { element, rank: None, mutable } => {
                Some(ParamType::Slice { element: Element::Number(element), mutable })
            }
            _ => None,
        }
    }
}

impl Search<'_> {
    fn first(&self, evaluator: &Evaluator, passed: Vec<Option<Guess>>) -> Vec<Guess> {
        let (Request { consts, same, options, .. }, kernel) = (self.request, &self.entry.function);
        let supplied = &self.supplied;
        let guess = |(at, passed): (usize, Option<Guess>)| {
            let (param, name) = (&kernel.def.params[at], &*kernel.def.params[at].name);
            let tuned = options.lists.iter().find(|list| list.0 == name);
            if let Some((_, values)) = tuned.filter(|_| options.tuned.iter().any(|it| it == name)) {
                return Guess::List(values.clone());
            }
            let is_given = consts.iter().any(|it| it.0 == name)
                || same.iter().any(|it| it.0 == name)
                || supplied.iter().any(|it| it.0 == param.name)
                || matches!(param.kind, ParamKind::Rest | ParamKind::RestKeywords);
            let annotation = param.annotation.map_or("", |span| evaluator.sources.text(span));
            let declared =
                annotation.strip_prefix("tl.").and_then(crate::front::consteval::triton_type);
            match (launcher::is_constexpr(evaluator, param.annotation), passed) {
                _ if is_given => Guess::Supplied,
                (true, _) if matches!(kernel.defaults[at], Some(Ok(_))) => Guess::Supplied,
                (true, _) if matches!(name, "num_warps" | "num_stages") => Guess::Supplied,
                (true, _) => Guess::Constant(self.values[at][0].clone()),
                _ if let Some(dtype) = declared => Guess::Number(dtype),
                _ if let Some(guess) = self.compound(name) => guess,
                (_, passed) => names::guess(name, passed, self.float, self.int),
            }
        };
        passed.into_iter().enumerate().map(guess).collect()
    }

    /// For a parameter that is indexed as a tuple, or that is a tensor descriptor.
    fn compound(&self, name: &str) -> Option<Guess> {
        let is_it = |expr: &Expr| matches!(&expr.kind, ExprKind::Name(own) if &**own == name);
        let (mut length, mut rank) = (None, None);
        walk(&self.entry.function.def.body, &mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Subscript { value, index }, .. }) if is_it(value) => {
                if let ExprKind::Int(at @ 0..12) = index.kind {
                    length = length.max(Some(at as usize + 1));
                }
            }
            Node::Expr(Expr { kind: ExprKind::Call { callee, args, .. }, .. }) => {
                if let ExprKind::Attribute { value, name } = &callee.kind
                    && is_it(value)
                    && matches!(&**name, "load" | "store")
                    && let Some(ExprKind::List(offsets) | ExprKind::Tuple(offsets)) =
                        args.first().map(|it| &it.kind)
                {
                    rank = Some(offsets.len()).filter(|&rank| rank > 1);
                }
            }
            _ => {}
        });
        let array = rank.map(|_| Guess::Array { element: self.float, rank, mutable: false });
        array.or(length.map(|length| Guess::Tuple(self.int, length)))
    }

    fn request(&self, guesses: &[Guess]) -> Request {
        let mut request = Request { params: Vec::new(), ..self.request.clone() };
        for (param, guess) in self.entry.function.def.params.iter().zip(guesses) {
            let name = param.name.to_string();
            match guess {
                Guess::Constant(value) => request.consts.push((name, value.clone())),
                Guess::List(_) if request.options.tuned.contains(&name) => {}
                Guess::List(values) => request.options.lists.push((name, values.clone())),
                _ => request.params.extend(guess.ty().map(|ty| Param { name, ty })),
            }
        }
        request
    }

    fn trial(&self, mut evaluator: Evaluator, guesses: Vec<Guess>) -> (Evaluator, Trial) {
        let mut request = self.request(&guesses);
        let tuned = request.options.lists.iter().filter(|it| request.options.tuned.contains(&it.0));
        request.consts.extend(tuned.map(|(name, values)| (name.clone(), values[0].clone())));
        evaluator.change_consts(&request);
        let configurations =
            match launcher::configurations(&request, &mut evaluator, &self.entry.function) {
                Ok(found) => found,
                Err(error) => {
                    let failure = Some(Failure { error, blamed: None, progress: None });
                    return (evaluator, Trial { guesses, failure });
                }
            };
        let passed = Vec::from_iter((0..guesses.len()).filter(|&at| guesses[at].ty().is_some()));
        let (mut failure, mut translated) = (None, 0);
        for configuration in &configurations {
            let result = triton::translate(&request, evaluator, &self.entry, configuration);
            evaluator = result.evaluator;
            let Err(error) = result.kernel else {
                (failure, translated) = (None, translated + 1);
                continue;
            };
            let is_fatal = error.category != Category::Infeasible;
            if is_fatal || translated == 0 && failure.is_none() {
                let blamed = result.blamed.map(|(at, is_element)| (passed[at], is_element));
                let progress = Some((translated, result.progress));
                failure = Some(Failure { error, blamed, progress });
            }
            if is_fatal {
                break;
            }
        }
        (evaluator, Trial { guesses, failure })
    }

    /// Undoes each change of an array to integers, among several, that `best` can do without.
    fn fewest_integers(
        &self,
        mut evaluator: Evaluator,
        mut best: Trial,
        old: &[Guess],
    ) -> (Evaluator, Trial) {
        let is_new = |at: &usize| {
            best.guesses[*at] != old[*at]
                && matches!(best.guesses[*at], Guess::Array { element, .. } if element.is_integral())
        };
        let changed = Vec::from_iter((0..old.len()).filter(is_new));
        for &at in changed.iter().filter(|_| changed.len() > 1) {
            let (mut guesses, trial);
            guesses = best.guesses.clone();
            guesses[at] = old[at].clone();
            (evaluator, trial) = self.trial(evaluator, guesses);
            let progress = |it: &Trial| it.failure.as_ref().map(|it| it.progress);
            if trial.failure.is_none() || progress(&trial) == progress(&best) {
                best = trial;
            }
        }
        (evaluator, best)
    }

    fn best(&self, evaluator: Evaluator, guesses: Vec<Guess>) -> (Evaluator, Trial) {
        let mut tried = vec![guesses.clone()];
        let (mut evaluator, mut best) = self.trial(evaluator, guesses);
        'errors: while let Some(old) = best.failure.clone() {
            if !conditions::guesses(&evaluator, &old.error).is_empty() {
                break;
            }
            let changes = self.changes(&evaluator, &best.guesses, &old);
            for guesses in changes.into_iter().take(MOST_FAILURES) {
                if tried.contains(&guesses) || tried.len() > MOST_TRIALS {
                    continue;
                }
                tried.push(guesses.clone());
                let trial;
                (evaluator, trial) = self.trial(evaluator, guesses);
                if trial.is_past(&best) {
                    (evaluator, best) = self.fewest_integers(evaluator, trial, &best.guesses);
                    continue 'errors;
                }
            }
            break;
        }
        (evaluator, best)
    }
}
