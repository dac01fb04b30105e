//! Finds types for a kernel's parameters where there is no Rust signature.
//!
//! A `cuda.jit` signature or an annotation is believed. For the rest, `reader` gathers `evidence`
//! from the code, and `solve` makes types of it. The kernel is then translated with those, and the
//! guesses are changed one at a time for as long as that removes errors.

mod access;
mod calls;
mod evidence;
mod expr;
mod reader;
mod solve;
mod tiles;
mod types;
mod value;

use std::path::Path;

use self::evidence::{Evidence, Hint, Place, Use};
use self::reader::{Reach, Reader};
use self::solve::{Solution, Tree, solve};
use self::tiles::conditions;
use self::types::Typer;
use self::value::{Form, Value};
use crate::compiled::Message;
use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::{Declared, Entry, Evaluator, Function, Object};
use crate::front::syntax::ast::ParamKind;
use crate::front::{is_tiled, lower, render, suggest_laziness};
use crate::inspect::{Contents, Defaults, Inferred};
use crate::request::{Dtype, Element, Param, ParamType, Record, Request};

/// How often a kernel is translated in search of better guesses.
const MOST_TRIALS: usize = 100;

/// A parameter of the Python function.
struct Parameter {
    name: String,
    /// The number type and the axes, if they are declared.
    declared: Option<(Dtype, usize)>,
    is_rest: bool,
}

struct Search<'a> {
    request: &'a Request,
    entry: Entry,
    params: Vec<Parameter>,
    trees: Vec<Tree>,
    defaults: Defaults,
    records: Vec<Record>,
    reach: Reach,
    evidence: Evidence,
}

#[derive(Clone)]
struct Trial {
    solution: Solution,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

pub(super) fn kernels(request: &Request, path: &Path) -> Result<Contents, Vec<Message>> {
    let mut evaluator = Evaluator::new(request);
    evaluator.kernels(path).map_err(|errors| render(&evaluator.sources, errors, false))
}

pub(super) fn infer(request: &Request, defaults: Defaults) -> Result<Inferred, Vec<Message>> {
    conditions::settle(request, |request| {
        let mut evaluator = Evaluator::for_kernel(request);
        match evaluator.kernel() {
            Ok(entry) if is_tiled(request, &entry) => {
                let (inferred, guesses) = tiles::infer(request, evaluator, entry, defaults);
                (Ok(inferred), guesses)
            }
            Ok(entry) => (Ok(of_threads(request, evaluator, entry, defaults)), Vec::new()),
            Err(mut errors) => {
                let guesses =
                    errors.iter().flat_map(|it| conditions::guesses(&evaluator, it)).collect();
                suggest_laziness(&evaluator, &mut errors);
                (Err(render(&evaluator.sources, errors, false)), guesses)
            }
        }
    })
}

fn lacks_a_value(error: &Diagnostic) -> bool {
    matches!(error.category, Category::Unknown | Category::Parameter)
}

pub(super) fn lacks_only_values(request: &Request) -> bool {
    let mut evaluator = Evaluator::new(request);
    let errors = match evaluator.kernel() {
        Ok(entry) if is_tiled(request, &entry) => Vec::new(),
        Ok(entry) => lower::lower(request, evaluator, &entry).errors,
        Err(errors) => errors,
    };
    !errors.is_empty() && errors.iter().all(lacks_a_value)
}

fn of_threads(
    request: &Request,
    mut evaluator: Evaluator,
    entry: Entry,
    defaults: Defaults,
) -> Inferred {
    let mut reader = Reader::new(&mut evaluator);
    let params = reader.kernel(&entry.function, &request.same);
    let Reader { evidence, reach, .. } = reader;
    let (trees, solution) = solve(&evidence, params.len());
    let records = evaluator.record_types(&entry.function.scope);
    let search = Search { request, entry, params, trees, defaults, records, reach, evidence };

    let (evaluator, Trial { solution, mut errors, mut warnings }) =
        search.best(evaluator, solution);
    if errors.is_empty() {
        errors = evaluator.unused_consts();
    }
    let needs_values = errors.iter().any(lacks_a_value);
    let (doubts, errors) =
        errors.into_iter().partition(|error| search.is_doubtful(error) || lacks_a_value(error));
    warnings.retain(|warning| !search.is_doubtful(warning));
    let (params, guesses) = search.typed(&solution).into_iter().unzip();
    let inferred = Inferred {
        params,
        guesses,
        consts: Vec::new(),
        lists: Vec::new(),
        lazy_imports: false,
        needs_values,
        errors: render(&evaluator.sources, errors, false),
        doubts: render(&evaluator.sources, doubts, false),
        warnings: render(&evaluator.sources, warnings, true),
    };
    evaluator.recycle();
    inferred
}

impl Reader<'_> {
    /// Reads the kernel, and returns the parameters that a launch passes.
    fn kernel(&mut self, kernel: &Function, same: &[(String, String)]) -> Vec<Parameter> {
        let (def, mut params, mut arguments) = (&kernel.def, Vec::new(), Vec::new());
        let position = |name: &str| def.params.iter().position(|param| &*param.name == name);
        let passed = |kind| matches!(kind, ParamKind::Positional | ParamKind::Rest);
        for (at, param) in def.params.iter().enumerate().filter(|(_, param)| passed(param.kind)) {
            let place = Place::of(at);
            let declared = match kernel.jit.signatures.first().and_then(|it| it.params.get(at)) {
                Some(&Declared::Number(dtype)) => Some((dtype, 0)),
                Some(&Declared::Array { dtype, rank }) => Some((dtype, rank)),
                _ => None,
            };
            let annotation = param.annotation.map(|span| self.evaluator.annotation(span));
            let (annotated, rank) = annotation.unwrap_or_default();
            let declared = declared.or(annotated.zip(rank));
            if let Some(dtype) = declared.map(|(dtype, _)| dtype).or(annotated) {
                self.evidence.note(&place, Use::Is(Element::Number(dtype)));
            }
            self.evidence.axes(&place, declared.map_or(rank.unwrap_or(0), |(_, rank)| rank));
            match kernel.defaults[at] {
                Some(Ok(Object::Bool(_))) => self.evidence.note(&place, Use::Number(Hint::Flag)),
                Some(Ok(Object::Int(_))) => self.evidence.note(&place, Use::Number(Hint::Compared)),
                _ => {}
            }
            let is_rest = param.kind == ParamKind::Rest;
            if is_rest {
                self.evidence.note(&place, Use::Unpacked);
            }
            let alias = same.iter().find(|(alias, _)| **alias == *param.name);
            let place = alias.and_then(|(_, other)| position(other)).map_or(place, Place::of);
            arguments.push(Value::from(Form::Part(place, 0)).guessed_if(declared.is_none()));
            params.push(Parameter { name: param.name.to_string(), declared, is_rest });
        }
        // The second reading knows which indices are tuples, and how many axes each parameter has.
        for reading in 0..2 {
            if reading > 0 {
                self.evidence.forget_fields();
            }
            self.function(def, kernel.scope.clone(), None, arguments.clone());
        }
        params
    }
}

impl Search<'_> {
    /// Each parameter of the Rust function, and what about it is a guess.
    fn typed(&self, solution: &Solution) -> Vec<(Param, Option<&'static str>)> {
        let typer = Typer { solution, defaults: self.defaults, records: &self.records };
        let mut typed = Vec::new();
        for (at, (param, tree)) in self.params.iter().zip(&self.trees).enumerate() {
            let is_used = self.evidence.uses.iter().any(|(place, _)| place.param == at);
            let guess =
                if is_used { typer.guess(tree) } else { Some("everything, as no use was found") };
            let mut add = |name, ty, guess| typed.push((Param { name, ty }, guess));
            match (param.declared, typer.param(&param.name, tree)) {
                _ if self.request.same.iter().any(|(alias, _)| *alias == param.name) => {}
                (Some((dtype, rank)), _) => {
                    let written =
                        matches!(tree, Tree::Array { written, .. } if solution.written[*written]);
                    add(
                        param.name.clone(),
                        types::array(Element::Number(dtype), rank, written),
                        None,
                    );
                }
                (None, ParamType::Tuple(items)) if param.is_rest => {
                    for (at, ty) in items.into_iter().enumerate() {
                        add(
                            format!("{}_{at}", param.name),
                            ty,
                            Some("everything, as it is one of many"),
                        );
                    }
                }
                (None, ty)
                    if !matches!(ty, ParamType::Tuple(_))
                        && self.evidence.uses.contains(&(Place::of(at), Use::Optional))
                        && self.request.same.iter().all(|(_, target)| *target != param.name) =>
                {
                    add(param.name.clone(), ParamType::Optional(ty.into()), guess)
                }
                (None, ty) => add(param.name.clone(), ty, guess),
            }
        }
        typed
    }

    fn trial(&self, evaluator: Evaluator, solution: Solution) -> (Evaluator, Trial) {
        let params = self.typed(&solution).into_iter().map(|(param, _)| param).collect();
        let lowered =
            lower::lower(&Request { params, ..self.request.clone() }, evaluator, &self.entry);
        (lowered.evaluator, Trial { solution, errors: lowered.errors, warnings: lowered.warnings })
    }

    fn best(&self, evaluator: Evaluator, solution: Solution) -> (Evaluator, Trial) {
        // An error hides those that depend on it, so a later first error is progress too.
        let badness = |trial: &Trial| {
            (trial.errors.len(), std::cmp::Reverse(trial.errors.first().map(|error| error.span)))
        };
        let (mut evaluator, mut best) = self.trial(evaluator, solution);
        let (first, mut untried) = (best.clone(), self.alternatives(&best));
        for _ in 0..MOST_TRIALS {
            let Some(solution) = untried.pop() else { break };
            let trial;
            (evaluator, trial) = self.trial(evaluator, solution);
            if badness(&trial) < badness(&best) {
                (untried, best) = (self.alternatives(&trial), trial);
            }
        }
        // A change that cured nothing would only make the errors harder to understand.
        let is_cured = !best.errors.iter().any(|error| self.is_doubtful(error));
        (evaluator, if is_cured { best } else { first })
    }

    /// The solutions that differ in one thing from one that failed, the likeliest last.
    fn alternatives(&self, Trial { solution, errors, .. }: &Trial) -> Vec<Solution> {
        let mut all = Vec::new();
        let mut add = |change: &dyn Fn(&mut Solution)| {
            all.push(solution.clone());
            all.last_mut().map(change);
        };
        if errors.iter().any(|error| self.is_doubtful(error)) {
            let open =
                || solution.leaves.iter().enumerate().filter(|(_, leaf)| leaf.known.is_none());
            for dtype in [Dtype::F16, Dtype::F32, Dtype::U32] {
                open().for_each(|(at, _)| {
                    add(&|it| it.leaves[at].known = Some(Element::Number(dtype)))
                });
            }
            for hint in [Hint::Complex, Hint::Integer] {
                let weaker = open().filter(|(_, leaf)| leaf.hint < Hint::Integer);
                weaker.for_each(|(at, _)| add(&|it| it.leaves[at].hint = hint));
            }
        }
        if errors.iter().any(|error| error.category == Category::Immutable) {
            let unwritten = (0..solution.written.len()).filter(|&at| !solution.written[at]);
            unwritten.for_each(|at| add(&|it| it.written[at] = true));
        }
        all
    }

    /// Whether other types than the guessed ones might not cause this.
    fn is_doubtful(&self, problem: &Diagnostic) -> bool {
        self.params.iter().any(|param| param.declared.is_none())
            && problem.category != Category::Unsupported
            && problem.span.is_some_and(|span| self.reach.covers(span))
    }
}
