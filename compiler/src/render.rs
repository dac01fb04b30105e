//! Turns a diagnostic into the text that the user reads.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::compiled::{Inline, Message};
use crate::diagnostic::Diagnostic;
use crate::source::{Origin, Sources, Span};

impl Diagnostic {
    /// The text has no "error:" or "warning:" in front, since rustc adds that.
    pub fn render(&self, sources: &Sources, warning: bool) -> Message {
        let level = if warning { Level::WARNING } else { Level::ERROR };
        let inline = self.span.filter(|span| sources.file(span.file).origin == Origin::Inline);
        Message {
            full: self.text(sources, level.clone(), self.span),
            inline: inline.map(|span| Inline {
                code: sources.file(span.file).text.clone(),
                line: sources.file(span.file).first_line,
                bytes: span.start as usize..span.end as usize,
                text: self.text(sources, level, None),
            }),
        }
    }

    fn text(&self, sources: &Sources, level: Level, place: Option<Span>) -> String {
        let title = Group::with_title(level.no_name().secondary_title(&self.message));
        let mut groups = vec![title.elements(place.map(|span| snippet(sources, span)))];
        groups.extend(self.notes.iter().map(|(span, text)| {
            Level::NOTE.secondary_title(text).element(snippet(sources, *span))
        }));
        groups.extend(
            self.help.iter().map(|help| Group::with_title(Level::HELP.secondary_title(help))),
        );
        Renderer::plain().render(&groups)
    }
}

/// The line on which `span` starts, with carets under the span's part of it.
fn snippet(sources: &Sources, span: Span) -> Snippet<'_, Annotation<'_>> {
    let file = sources.file(span.file);
    let start = file.text.floor_char_boundary(span.start as usize);
    let line_start = file.text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line = file.text[line_start..].lines().next().unwrap_or_default();
    let column = |at: u32| line.floor_char_boundary((at as usize).saturating_sub(line_start));
    Snippet::source(line)
        .path(&file.name)
        .line_start(sources.line(span) as usize)
        .annotation(AnnotationKind::Primary.span(column(span.start)..column(span.end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_place_the_notes_and_the_help() {
        let mut sources = Sources::default();
        let inline = sources.add("main.rs".into(), "\n  é = N\r\n".into(), Origin::Inline, 10);
        let file = sources.add("a.py".into(), "N = f(\n)".into(), Origin::File("a.py".into()), 1);
        let message = Diagnostic::at(Span { file: inline, start: 8, end: 9 }, "bad `N`")
            .note(Span { file, start: 4, end: 8 }, "made here")
            .help("mend it")
            .render(&sources, false);
        let expected = "\
bad `N`
  --> main.rs:11:7
   |
11 |   é = N
   |       ^
   |
note: made here
  --> a.py:1:5
   |
 1 | N = f(
   |     ^^
help: mend it";
        assert_eq!(message.full, expected);
        let Inline { line, bytes, text, .. } = message.inline.unwrap();
        assert_eq!((line, bytes), (10, 8..9));
        assert!(text.contains("a.py:1:5") && !text.contains("main.rs"), "{text}");
    }

    #[test]
    fn any_span_can_be_shown() {
        let mut sources = Sources::default();
        let text = "\té\r\n\nx\n";
        let file = sources.add("a.py".into(), text.into(), Origin::Library, 1);
        for start in 0..=text.len() as u32 {
            for end in start..=text.len() as u32 {
                let message =
                    Diagnostic::at(Span { file, start, end }, "bad").render(&sources, true);
                assert!(message.full.contains("a.py:"), "{}", message.full);
            }
        }
    }
}
