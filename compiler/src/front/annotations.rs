//! Refuses a profiler's annotations inside a kernel, where they would otherwise be ignored, or be
//! blamed on a missing module or on their syntax.

use super::syntax::ast::Def;
use crate::diagnostic::{Category, Diagnostic};
use crate::source::{Origin, Sources, Span};

/// How NVIDIA's module, PyTorch's, CuPy's and our own are reached, from Python or from Rust.
const SPELLINGS: [&str; 4] = ["nvtx.", "profile::", "chalco.profile", "chalco.annotate"];

pub(super) fn is_annotation(text: &str) -> bool {
    SPELLINGS.iter().any(|spelling| text.contains(spelling))
}

pub(super) fn refusal(span: Span) -> Diagnostic {
    Diagnostic::at(span, "a profiler's ranges and marks can't be used inside a kernel")
        .because(Category::Unsupported)
        .help(
            "annotate the Rust code that launches it. To see the cost of each line of a kernel, \
         use Nsight Compute's source view",
        )
}

pub(super) fn refuse_decorators(sources: &Sources, helper: &Def) -> Result<(), Diagnostic> {
    let mut spans = helper.decorators.iter().map(|decorator| decorator.span);
    let annotates = |text: &str| is_annotation(text) || text.split('(').next() == Some("annotate");
    spans.find(|&span| annotates(sources.text(span))).map_or(Ok(()), |span| Err(refusal(span)))
}

/// Rewords the errors that an annotation caused, and adds one for each that is only a comment.
pub(super) fn explain(sources: &Sources, errors: &mut Vec<Diagnostic>) {
    for error in errors.iter_mut() {
        // A helper under an annotation is unknown, and a note points at the decorator.
        let mut noted = error.notes.iter().map(|note| note.0);
        if let Some(decorator) = noted.find(|&span| is_annotation(sources.text(span))) {
            *error = refusal(decorator);
            continue;
        }
        let Some(span) = error.span else { continue };
        let text = &sources.file(span.file).text;
        let before = &text[..text.floor_char_boundary(span.start as usize)];
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let code = text[start..].split(['\n', '#']).next().unwrap_or_default();
        if is_annotation(code) {
            *error = Diagnostic { notes: std::mem::take(&mut error.notes), ..refusal(span) };
        }
    }
    for (file, source) in sources.with_ids().filter(|(_, file)| file.origin == Origin::Inline) {
        for attribute in ["#[annotate", "#[chalco::annotate"] {
            errors.extend(source.text.match_indices(attribute).map(|(at, found)| {
                refusal(Span { file, start: at as u32, end: (at + found.len()) as u32 })
            }));
        }
    }
}
