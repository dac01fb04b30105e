//! Files as people save them.

use std::fs;
use std::path::Path;

use chalco_compiler::Options;

const PLAIN: &str = "\
from numba import cuda

def kernel(x, y, table, n):
    at = cuda.grid(1)
    if at < n:
        total = x[at] + x[at - 1]
        y[at] = total
";

/// The instructions of each version of the kernel in `source`, or else its errors.
fn instructions(file: &str, source: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    let (folder, file) = (Path::new(env!("CARGO_TARGET_TMPDIR")), format!("saved_{file}.py"));
    fs::write(folder.join(&file), source).unwrap();
    let outcome = super::compile(folder, &file, "kernel", Options::default());
    let errors = || outcome.errors.iter().map(|error| &*error.full).collect::<String>();
    let ptx = outcome.kernel.ok_or_else(errors)?.ptx().concat();
    assert!(ptx.is_ascii());
    let code = ptx.lines().filter_map(|line| line.split("//").next()).map(str::trim);
    let is_instruction =
        |line: &&str| !line.is_empty() && !line.starts_with(".loc ") && !line.starts_with(".file");
    Ok(code.filter(is_instruction).map(String::from).collect())
}

#[test]
fn all_give_the_same_instructions() {
    let latin1 =
        |text: String| Vec::from_iter(text.chars().map(|letter| u8::try_from(letter).unwrap()));
    let variants: [(_, Vec<u8>); 10] = [
        ("crlf", PLAIN.replace('\n', "\r\n").into()),
        ("cr", PLAIN.replace('\n', "\r").into()),
        ("bom", format!("\u{feff}{PLAIN}").into()),
        ("tabs", PLAIN.replace("    ", "\t").into()),
        ("unended", PLAIN.trim_end().into()),
        (
            "latin1",
            latin1(format!("# -*- coding: latin-1 -*-\n{}", PLAIN.replace("total", "größe"))),
        ),
        ("continued", PLAIN.replace(" < ", " \\\n < ").replace("(1)", "(  # x\n1\n)").into()),
        ("greek", PLAIN.replace("total", "σύνολο").into()),
        ("rust_keyword", PLAIN.replace("total", "impl").into()),
        ("cpp_keyword", PLAIN.replace("total", "volatile").into()),
    ];
    let expected = instructions("plain", PLAIN).unwrap();
    assert!(expected.iter().any(|line| line.contains("st.global")));
    for (name, source) in variants {
        assert_eq!(instructions(name, source).as_ref(), Ok(&expected), "{name}");
    }
}

#[test]
fn what_python_cannot_read_is_refused_with_its_line() {
    let refusal = |name, source: &[u8]| instructions(name, source).unwrap_err();
    assert!(refusal("undeclared", b"\n# gr\xf6\xdfe\n").contains("line 2 is not UTF-8"));
    assert!(refusal("colon", PLAIN.replace("n:", "n").as_bytes()).contains("saved_colon.py:5"));
    assert!(
        refusal("dedent", PLAIN.replace("  y[", "y[").as_bytes()).contains("saved_dedent.py:7")
    );
}
