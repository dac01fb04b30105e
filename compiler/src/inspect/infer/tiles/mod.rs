//! Guesses the types of a tile kernel's parameters, and values for its constants.
//!
//! The first guesses come from the module's `launches` of it, from `constants`' uses and from
//! `names`. The kernel is then translated, and each error changes one guess, if that gets further.

mod constants;
mod launches;
mod names;

use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::{Entry, Evaluator};
use crate::front::syntax::ast::ParamKind;
use crate::front::{launcher, render, triton};
use crate::inspect::{Defaults, Inferred};
use crate::request::{Dtype, Element, Literal, Param, ParamType, Request};
use crate::source::Span;

/// How often a kernel is translated in search of better guesses.
const MOST_TRIALS: usize = 400;
/// Those in a row that may get no further.
const MOST_FAILURES: usize = 120;

/// What is passed for a parameter of the Python function.
#[derive(Clone, Debug, PartialEq)]
enum Guess {
    Number(Dtype),
    Array {
        element: Dtype,
        mutable: bool,
    },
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
}

#[derive(Clone)]
struct Trial {
    guesses: Vec<Guess>,
    failure: Option<Failure>,
    warnings: Vec<Diagnostic>,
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
) -> Inferred {
    let (float, int) = (defaults.float.unwrap_or(Dtype::F32), defaults.int.unwrap_or(Dtype::I32));
    let passed = launches::arguments(&evaluator, &entry.function.def, float, int);
    let values = constants::values(&mut evaluator, &entry.function, &passed);
    let search = Search { request, entry, float, int, values };
    let guesses = search.first(&mut evaluator, passed);
    let (evaluator, Trial { guesses, failure, warnings }) = search.best(evaluator, guesses);

    let guessed = search.request(&guesses);
    let mut errors = Vec::from_iter(failure.map(|it| it.error));
    crate::front::suggest_laziness(&evaluator, &mut errors);
    let (errors, doubts) = errors.into_iter().partition(|it| it.category == Category::Unsupported);
    let reason = |param: &Param| match param.ty {
        ParamType::Value(_) => Some("the number type"),
        _ => Some("the elements' type"),
    };
    let inferred = Inferred {
        guesses: guessed.params.iter().map(reason).collect(),
        consts: guessed.consts[request.consts.len()..].into(),
        lists: guessed.options.lists[request.options.lists.len()..].into(),
        params: guessed.params,
        errors: render(&evaluator.sources, errors, false),
        doubts: render(&evaluator.sources, doubts, false),
        warnings: render(&evaluator.sources, warnings, true),
    };
    evaluator.recycle();
    inferred
}

impl Guess {
    fn array(element: Dtype) -> Self {
        Self::Array { element, mutable: false }
    }

    fn ty(&self) -> Option<ParamType> {
        match *self {
            Self::Number(dtype) => Some(ParamType::Value(Element::Number(dtype))),
            Self::Array { element, mutable } => {
                Some(ParamType::Slice { element: Element::Number(element), mutable })
            }
            _ => None,
        }
    }
}

impl Search<'_> {
    fn first(&self, evaluator: &mut Evaluator, passed: Vec<Option<Guess>>) -> Vec<Guess> {
        let (Request { consts, same, options, .. }, kernel) = (self.request, &self.entry.function);
        let supplied = launcher::supplied(evaluator, kernel);
        let guess = |(at, passed): (usize, Option<Guess>)| {
            let (param, name) = (&kernel.def.params[at], &*kernel.def.params[at].name);
            let tuned = options.lists.iter().find(|list| list.0 == name);
            if let Some((_, values)) = tuned.filter(|_| options.tuned.iter().any(|it| it == name)) {
                return Guess::List(values.clone());
            }
            let is_given = consts.iter().any(|it| it.0 == name)
                || same.iter().any(|it| it.0 == name)
                || supplied.contains(&param.name)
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
                (_, passed) => names::guess(name, passed, self.float, self.int),
            }
        };
        passed.into_iter().enumerate().map(guess).collect()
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
        let (configurations, warnings) =
            match launcher::configurations(&request, &mut evaluator, &self.entry.function) {
                Ok(found) => found,
                Err(error) => {
                    let failure = Some(Failure { error, blamed: None, progress: None });
                    return (evaluator, Trial { guesses, failure, warnings: Vec::new() });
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
        (evaluator, Trial { guesses, failure, warnings })
    }

    fn best(&self, evaluator: Evaluator, guesses: Vec<Guess>) -> (Evaluator, Trial) {
        let mut tried = vec![guesses.clone()];
        let (mut evaluator, mut best) = self.trial(evaluator, guesses);
        'errors: while let Some(old) = best.failure.clone() {
            let changes = self.changes(&evaluator, &best.guesses, &old);
            for guesses in changes.into_iter().take(MOST_FAILURES) {
                if tried.contains(&guesses) || tried.len() > MOST_TRIALS {
                    continue;
                }
                tried.push(guesses.clone());
                let trial;
                (evaluator, trial) = self.trial(evaluator, guesses);
                if trial.failure.as_ref().is_none_or(|new| new.is_past(&old)) {
                    best = trial;
                    continue 'errors;
                }
            }
            break;
        }
        (evaluator, best)
    }

    /// The guesses that might get past a failure, the likeliest first.
    fn changes(&self, evaluator: &Evaluator, old: &[Guess], failure: &Failure) -> Vec<Vec<Guess>> {
        let (Failure { error, blamed, .. }, params) = (failure, &self.entry.function.def.params);
        let with = |at: usize, guess: Guess| [&old[..at], &[guess], &old[at + 1..]].concat();
        let places = || error.span.into_iter().chain(error.notes.iter().map(|note| note.0));
        let mut all = Vec::new();
        if error.category == Category::Unlisted {
            let named = |span: Span| params.iter().position(|param| param.span == span);
            for at in places().filter_map(named).filter(|&at| old[at] == Guess::Supplied) {
                if self.request.consts.iter().all(|it| it.0 != *params[at].name) {
                    all.push(with(at, Guess::List([64, 128].map(Literal::Int).into())));
                    all.extend(self.constants(at).map(|guess| with(at, guess)));
                }
            }
            return all;
        }
        if let Some((at, is_element)) = *blamed {
            match old[at] {
                Guess::Array { element, .. } if error.category == Category::Immutable => {
                    return vec![with(at, Guess::Array { element, mutable: true })];
                }
                Guess::Array { .. } if !is_element => {
                    all.extend([self.int, self.float].map(|it| with(at, Guess::Number(it))));
                }
                Guess::Number(_) => {
                    let name = &params[at].name;
                    all.push(with(at, names::array(name, self.float, self.int)));
                    all.extend(self.others(at, &old[at]).into_iter().map(|it| with(at, it)));
                    all.extend(self.constants(at).take(3).map(|guess| with(at, guess)));
                }
                _ => all.extend(self.others(at, &old[at]).into_iter().map(|it| with(at, it))),
            }
        }
        let is_mentioned = |at: &usize| {
            let is_letter = |it: char| it.is_alphanumeric() || it == '_';
            let mut words =
                places().flat_map(|it| evaluator.sources.text(it).split(move |it| !is_letter(it)));
            words.any(|word| word == &*params[*at].name)
        };
        let (near, far): (Vec<_>, Vec<_>) = (0..old.len()).partition(is_mentioned);
        let each = |places: &[usize], most: usize| {
            let one = |&at: &usize| {
                self.others(at, &old[at]).into_iter().take(most).map(move |it| with(at, it))
            };
            Vec::from_iter(places.iter().flat_map(one))
        };
        all.extend(each(&near, usize::MAX));
        for (from, to) in
            [(self.float, Dtype::F16), (self.float, Dtype::BF16), (self.int, Dtype::I64)]
        {
            let change = |guess: &Guess| match *guess {
                Guess::Array { element, mutable } if element == from => {
                    Guess::Array { element: to, mutable }
                }
                Guess::Number(dtype) if dtype == from && to.is_integral() => Guess::Number(to),
                _ => guess.clone(),
            };
            all.push(old.iter().map(change).collect());
        }
        let (constants, passed): (Vec<_>, Vec<_>) =
            far.into_iter().partition(|&at| old[at].ty().is_none());
        let arrays = Vec::from_iter(
            passed.iter().copied().filter(|&at| matches!(old[at], Guess::Array { .. })),
        );
        all.extend(
            [each(&constants, 1), each(&arrays, 2), each(&constants, 6), each(&passed, 2)].concat(),
        );
        if failure.progress.is_none() {
            // There may be too many configurations.
            let open = (0..old.len()).filter(|&at| old[at] == Guess::Supplied);
            all.extend(open.flat_map(|at| self.constants(at).take(1).map(move |it| with(at, it))));
        }
        all
    }

    fn constants(&self, at: usize) -> impl Iterator<Item = Guess> {
        self.values[at].iter().cloned().map(Guess::Constant)
    }

    /// The other guesses of the same kind for a parameter.
    fn others(&self, at: usize, old: &Guess) -> Vec<Guess> {
        use Dtype::*;
        let mut all = match *old {
            Guess::Number(_) => [self.int, self.float, I64, Bool].map(Guess::Number).into(),
            Guess::Array { mutable, .. } => [self.int, self.float, F16, Bool, I64, I8, U8, BF16]
                .map(|element| Guess::Array { element, mutable })
                .into(),
            Guess::Constant(_) => Vec::from_iter(self.constants(at)),
            Guess::List(_) | Guess::Supplied => Vec::new(),
        };
        all.retain(|it| it != old);
        all
    }
}

impl Failure {
    fn is_past(&self, old: &Self) -> bool {
        let place = |it: &Self| (it.error.span, it.error.notes.last().map(|note| note.0));
        match (self.progress, old.progress) {
            (None, None) => place(self) != place(old) && self.error.category == Category::Unlisted,
            // These are found only once all else is right.
            (Some(new), Some(before)) if self.error.category == Category::Immutable => {
                new >= before && self.error != old.error
            }
            (Some(new), Some(before)) if self.blamed.is_some() && new == before => {
                self.blamed != old.blamed && self.error.message == old.error.message
                    || self.blamed.zip(old.blamed).is_some_and(|(new, old)| new.0 > old.0)
            }
            (new, before) => {
                new > before
                    && (place(self) != place(old)
                        || self.blamed != old.blamed
                        || new.map(|it| it.0) > before.map(|it| it.0))
            }
        }
    }
}
