//! Errors and warnings about a kernel.

use crate::source::Span;

/// A problem found while compiling, before it is rendered.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    pub message: String,
    /// `None` blames the Rust declaration.
    pub span: Option<Span>,
    /// Other places that explain it.
    pub notes: Vec<(Span, String)>,
    /// What to write instead.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::in_declaration(message) }
    }

    pub fn in_declaration(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None, notes: Vec::new(), help: None }
    }

    pub fn note(mut self, span: Span, text: impl Into<String>) -> Self {
        self.notes.push((span, text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Suggests the candidate that is nearest to the misspelt `name`, if one is near.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let limit = name.chars().count().div_ceil(3);
        let distance =
            |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
        let nearest = candidates
            .into_iter()
            .filter(|&other| other != name)
            .map(|other| (distance(other), other))
            .filter(|&(distance, other)| distance <= limit && distance < other.len())
            .min();
        match nearest {
            Some((_, other)) => self.help(format!("did you mean `{other}`?")),
            None => self,
        }
    }
}
