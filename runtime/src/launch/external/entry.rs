//! Reads a kernel's parameters from PTX, which the driver can tell only from CUDA 12.4 on.

use crate::{Error, Result};

/// The size in bytes of each parameter of the entry called `name`.
pub(super) fn parameter_sizes(ptx: &str, name: &str) -> Result<Vec<usize>> {
    let code = without_comments(ptx);
    let entries = code.split(".entry").skip(1).filter(|rest| rest.starts_with(char::is_whitespace));
    let entries: Vec<_> = entries.map(name_and_list).collect();
    let Some((_, list)) = entries.iter().find(|(found, _)| *found == name) else {
        let names = Vec::from_iter(entries.iter().map(|(name, _)| name));
        let reason = format!("the PTX has no kernel called '{name}': its kernels are {names:?}");
        return Err(Error::invalid(reason));
    };
    let declarations = list.split(',').map(str::trim).filter(|text| !text.is_empty());
    let size = |text| {
        size(text).ok_or_else(|| {
            let reason = format!("kernel '{name}' has a parameter of no known size: `{text}`");
            Error::unsupported(reason)
        })
    };
    declarations.map(size).collect()
}

/// Strings go too: they name files, which may look like anything.
fn without_comments(mut ptx: &str) -> String {
    let mut code = String::new();
    while let Some(start) = ptx.find(['/', '"']) {
        code.extend([&ptx[..start], " "]);
        let rest = &ptx[start..];
        let brackets = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
        ptx =
            match brackets.iter().find_map(|(open, close)| Some((rest.strip_prefix(open)?, close)))
            {
                Some((inside, close)) => inside.split_once(close).map_or("", |(_, after)| after),
                None => &rest[1..],
            };
    }
    code + ptx
}

/// Splits what follows `.entry`. A kernel with no parameters may have no list.
fn name_and_list(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = text.find(|c: char| c.is_whitespace() || "({;".contains(c)).unwrap_or(text.len());
    let list = text[end..].trim_start().strip_prefix('(').and_then(|rest| rest.split(')').next());
    (&text[..end], list.unwrap_or(""))
}

/// The size of such as `.param .u64 .ptr .align 1 x` or `.param .align 8 .b8 record[24]`.
fn size(declaration: &str) -> Option<usize> {
    let bits = |word: &str| word.strip_prefix(['b', 'u', 's', 'f'])?.parse::<usize>().ok();
    let mut directives = declaration.split('.').filter_map(|rest| rest.split_whitespace().next());
    let element = directives.find_map(bits)? / 8;
    match declaration.split_once('[') {
        Some((_, rest)) => element.checked_mul(rest.strip_suffix(']')?.trim().parse().ok()?),
        None => Some(element),
    }
}
