use super::ast::{Stmt, StmtKind};
use super::*;
use crate::limits;
use crate::source::{Origin, Sources};

/// The text of each statement, or the line and message of each error.
fn statements(text: &str) -> Result<Vec<String>, Vec<(u32, String)>> {
    let (sources, body) = body(text);
    match body {
        Ok(body) => Ok(body.iter().map(|stmt| sources.text(stmt.span).to_owned()).collect()),
        Err(errors) => {
            Err(errors.into_iter().map(|e| (sources.line(e.span.unwrap()), e.message)).collect())
        }
    }
}

fn body(text: &str) -> (Sources, Result<Vec<Stmt>, Vec<crate::diagnostic::Diagnostic>>) {
    let mut sources = Sources::default();
    let file = sources.add("main.rs".into(), text.into(), Origin::Inline, 1);
    let body = parse_body(&sources, file);
    (sources, body)
}

#[test]
fn spans_index_the_body_however_it_is_indented() {
    for text in [
        "a = 1\nb = é",
        " a = 1; b = é ",
        "\n        a = 1\n# comment\n\n        b = é\n    ",
        "\r\n\ta = 1\r\n\tb = é\r\n",
    ] {
        assert_eq!(statements(text).unwrap(), ["a = 1", "b = é"], "{text:?}");
    }
    assert_eq!(statements("\n  a = 1 + \\\n2\n").unwrap(), ["a = 1 + \\\n2"]);
    assert!(statements("\n   # nothing\n  ").unwrap().is_empty());
}

#[test]
fn a_line_left_of_the_first_is_refused() {
    for text in ["  a = 1\nb = 2", "  a = 1\nelse:\n  b = 2", "    a = 1\n  b = 2"] {
        assert_eq!(statements(text).unwrap_err()[0].0, 2, "{text:?}");
    }
}

#[test]
fn every_faulty_line_is_reported() {
    let errors = statements("  a = 1 +\n  b = 2\n  c = = 3\n").unwrap_err();
    assert_eq!(errors.iter().map(|error| error.0).collect::<Vec<_>>(), [1, 3]);
    assert!(statements("def f(a, a): pass").is_err());
    assert!(statements("f(a=1, a=2)").is_err());
}

#[test]
fn limits_are_named() {
    let check = || {
        for (opening, closing) in
            [("a+", ""), ("(", ",)"), ("-", ""), ("a**", ""), ("lambda a,b:", ""), ("", ".b")]
        {
            let text = |n: usize| format!("x = {}a{}", opening.repeat(n), closing.repeat(n));
            assert!(statements(&text(limits::NESTING - 10)).is_ok(), "{opening}");
            for depth in [limits::NESTING, 100_000] {
                let errors = statements(&text(depth)).unwrap_err();
                assert!(errors.len() == 1 && errors[0].1.contains("1000 levels"), "{errors:?}");
            }
        }
        assert!(
            statements(&"#".repeat(limits::SOURCE_BYTES + 1)).unwrap_err()[0].1.contains("4 MiB")
        );
    };
    let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
    thread.spawn(check).unwrap().join().unwrap();
}

#[test]
fn files_decode_as_in_cpython() {
    assert_eq!(decode(b"\xef\xbb\xbfa\rb\r\n").unwrap(), "a\nb\r\n");
    assert!(decode(b"#!python\n# -*- coding: Latin_1 -*-\n\xe9\x80").unwrap().ends_with("é\u{80}"));
    assert!(decode(b"# vim: fileencoding=cp1251\n\xe6").unwrap().ends_with('ж'));
    for (bytes, cause) in [
        (&b"a\n# coding: latin-1\n\xe9"[..], "0xe9 on line 3"),
        (b"\xff\xfea\0", "UTF-16"),
        (b"a\n\0", "line 2 has a null byte"),
        (b"# coding: klingon", "`klingon`"),
        (b"\xef\xbb\xbf# coding: latin-1", "UTF-8 mark"),
    ] {
        assert!(decode(bytes).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn names_are_bound_once_and_in_order() {
    let text = "
a, (b, *c) = x[i] = y.z = 1
for d in [q for q in r if (e := q)]:
    import f.g, h as i
    a += 1
def ﬁ(p):
    inner = p + outer
with m as k:
    del l
";
    let body = body(text).1.unwrap();
    assert_eq!(bound_names(&body).join(" "), "a b c d e f i fi k l");
    let StmtKind::Def(def) = &body[2].kind else { panic!("not a function") };
    assert_eq!(free_names(def).join(" "), "outer");
}

#[test]
fn an_invisible_character_is_named() {
    for (text, name) in
        [("a =\u{a0}1", "U+00A0"), ("a = 1\u{200b}", "U+200B"), ("\x1b[0m", "U+001B")]
    {
        let errors = statements(text).unwrap_err();
        assert!(errors[0].1.contains(name), "{errors:?}");
    }
}
