//! Guesses what a Triton module asks of its surroundings, where a kernel depends on the answer.

use super::names;
use crate::compiled::Message;
use crate::diagnostic::Diagnostic;
use crate::front::consteval::Evaluator;
use crate::inspect::Inferred;
use crate::request::{Literal, Request};

/// How often the module is evaluated again.
const MOST_TRIALS: usize = 12;

/// Entries for `consts`, the likeliest first.
pub(in crate::inspect::infer) type Guesses = Vec<(String, Literal)>;

type Answer = Result<Inferred, Vec<Message>>;

/// What might decide the conditions that an error is due to.
pub(in crate::inspect::infer) fn guesses(evaluator: &Evaluator, error: &Diagnostic) -> Guesses {
    let mut all = Vec::new();
    let root = error.notes.last().filter(|_| evaluator.uses_triton());
    let Some(root) = root.map(|note| evaluator.sources.text(note.0)) else { return all };
    for function in ["os.environ.get", "os.getenv"].into_iter().filter(|it| root.starts_with(it)) {
        all.push((function.into(), Literal::Python("{}.get".into())));
    }
    // A project's stand-in for the class of `packaging`.
    if root.starts_with("Version(") {
        all.push((
            "Version".into(),
            Literal::Python("__import__(\"packaging\").version.Version".into()),
        ));
    }
    for condition in evaluator.conditions_behind(error) {
        let words = condition.split_whitespace().rev();
        let words = words.filter(|it| !["not", "and", "or", "TYPE_CHECKING"].contains(it));
        let flags = words.map(|word| {
            let (name, is_call) = word.strip_suffix("()").map_or((word, false), |it| (it, true));
            let last = name.rsplit(['.', '_']).next().unwrap_or_default();
            let holds = names::has(last, "triton cuda nvidia");
            let value = Literal::Bool(holds);
            let value = if is_call { Literal::Python(format!("lambda: {value}")) } else { value };
            let is_name = name.chars().all(|it| it.is_ascii_alphabetic() || "._".contains(it));
            is_name.then(|| (name.into(), value))
        });
        all.extend(flags.collect::<Option<Vec<_>>>().unwrap_or_default());
    }
    let used = error.span.map_or("", |span| evaluator.sources.text(span));
    if ["exp", "exp2", "log", "log2", "rsqrt", "sqrt"].contains(&used) {
        all.push((used.into(), Literal::Python(format!("tl.{used}"))));
    }
    all
}

/// Repeats `infer` with more constants, for as long as each settles what it was guessed for.
pub(in crate::inspect::infer) fn settle(
    request: &Request,
    infer: impl Fn(&Request) -> (Answer, Guesses),
) -> Answer {
    let (mut own, (mut best, mut untried)) = (request.clone(), infer(request));
    let mut last = untried.clone();
    for _ in 0..MOST_TRIALS {
        untried.retain(|guess| own.consts.iter().all(|given| given.0 != guess.0));
        if untried.is_empty() {
            break;
        }
        own.consts.push(untried.remove(0));
        match infer(&own) {
            (answer, more) if more != last && (answer.is_ok() || best.is_err()) => {
                (best, untried, last) = (answer, more.clone(), more);
            }
            _ => _ = own.consts.pop(),
        }
    }
    // A later one may have made an earlier one needless.
    let compiles = |answer: &Answer| {
        answer.as_ref().is_ok_and(|it| it.errors.is_empty() && it.doubts.is_empty())
    };
    for at in (request.consts.len()..own.consts.len().saturating_sub(1)).rev() {
        let dropped = own.consts.remove(at);
        match infer(&own).0 {
            answer if compiles(&answer) => best = answer,
            _ => own.consts.insert(at, dropped),
        }
    }
    best.map(|mut inferred| {
        inferred.consts.extend_from_slice(&own.consts[request.consts.len()..]);
        inferred
    })
}
