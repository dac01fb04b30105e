//! From Python text to the IR: `syntax` parses, `consteval` works out modules and their constants, and
//! `lower` types and translates the kernel.

mod annotations;
pub(crate) mod consteval;
mod habits;
pub(crate) mod lower;
pub(crate) mod syntax;

use self::consteval::Evaluator;
#[cfg(feature = "inspect")]
pub(crate) use self::lower::notes::noted;
use crate::compiled::{Message, Outcome};
use crate::diagnostic::Diagnostic;
use crate::ir::Module;
use crate::request::Request;
use crate::source::{Origin, Sources};

/// The kernel, unless it has errors, and an outcome with all but the kernel.
pub(crate) fn translate(request: &Request) -> (Option<Module>, Outcome) {
    let mut evaluator = Evaluator::for_kernel(request);
    let entry = match evaluator.kernel() {
        Ok(entry) => entry,
        Err(mut errors) => {
            habits::explain(&evaluator.sources, &mut errors);
            annotations::explain(&evaluator.sources, &mut errors);
            return (
                None,
                Outcome {
                    absent: evaluator.absent_paths(),
                    ..outcome(&evaluator.sources, errors, Vec::new())
                },
            );
        }
    };
    let lower::Lowered { evaluator, mut kernel, mut errors, mut warnings } =
        lower::lower(request, evaluator, &entry);
    warnings.extend(habits::only_a_definition(&entry));
    habits::explain(&evaluator.sources, &mut errors);
    annotations::explain(&evaluator.sources, &mut errors);
    if errors.is_empty() {
        errors = evaluator.unused_consts();
    }
    kernel.interface.sources = std::rc::Rc::new(evaluator.sources.clone());
    let kernel = errors.is_empty().then_some(kernel);
    let outcome = Outcome {
        absent: evaluator.absent_paths(),
        ..outcome(&evaluator.sources, errors, warnings)
    };
    evaluator.recycle();
    (kernel, outcome)
}

fn outcome(sources: &Sources, errors: Vec<Diagnostic>, warnings: Vec<Diagnostic>) -> Outcome {
    let files = sources.files().filter_map(|file| match &file.origin {
        Origin::File(path) => Some(path.clone()),
        Origin::Inline | Origin::Attribute | Origin::Library => None,
    });
    Outcome {
        kernel: None,
        errors: render(sources, errors, false),
        warnings: render(sources, warnings, true),
        files: files.collect(),
        absent: Vec::new(),
    }
}

/// A mistake in a helper or an unrolled loop is met many times, but shown once.
pub(crate) fn render(
    sources: &Sources,
    mut diagnostics: Vec<Diagnostic>,
    warning: bool,
) -> Vec<Message> {
    diagnostics.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    diagnostics.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
    diagnostics.iter().map(|diagnostic| diagnostic.render(sources, warning)).collect()
}
