//! Errors and warnings about a kernel.

use crate::source::Span;

/// A problem found while compiling, before it is rendered.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    pub message: String,
    pub category: Category,
    /// `None` blames the Rust declaration.
    pub span: Option<Span>,
    /// Other places that explain it.
    pub notes: Vec<(Span, String)>,
    /// What to write instead.
    pub help: Option<String>,
}

/// What other parts of the compiler may ask of a problem. None of them reads its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    /// The text is not Python.
    Syntax,
    /// The text is too long or too deep to be parsed, though Python may run it.
    TooLarge,
    /// A name has no value.
    Undefined,
    /// A name's value can't be worked out, and `consts` may give it.
    Unknown,
    /// Likewise, as it comes from a parameter of the function around the kernel.
    Parameter,
    /// A kernel can't do this, whatever the types of its arguments.
    Unsupported,
    /// The kernel writes to an argument that is not `&mut`.
    Immutable,
    /// A tile kernel's constant has no value, or none to choose from. The last place is its parameter.
    Unlisted,
    /// A tile kernel can't be compiled with these constants, though others may do.
    Infeasible,
    Other,
}

impl Diagnostic {
    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::in_declaration(message) }
    }

    pub fn in_declaration(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            category: Category::Other,
            span: None,
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn because(self, category: Category) -> Self {
        Self { category, ..self }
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
        let limit = (name.chars().count() / 3).max(1);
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
