//! Decodes a Python file as CPython does: UTF-8, unless a coding line says otherwise.

use encoding_rs::Encoding;

/// The text of a file, whose lines end in `\n` or `\r\n`, or what is wrong with its bytes.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err("it is saved as UTF-16, which Python doesn't read; save it as UTF-8".into());
    }
    let unmarked = bytes.strip_prefix(b"\xef\xbb\xbf");
    let bytes = with_line_feeds(unmarked.unwrap_or(bytes));
    if let Some(at) = bytes.iter().position(|&byte| byte == 0) {
        return Err(format!("line {} has a null byte, so it is not Python text", line(&bytes, at)));
    }
    match coding(&bytes) {
        Some(name) if name != "utf8" && !name.starts_with("utf-8") => match unmarked {
            Some(_) => {
                Err(format!("it starts with a UTF-8 mark, but declares the coding `{name}`"))
            }
            None => legacy(&bytes, &name),
        },
        _ => String::from_utf8(bytes).map_err(|error| {
            let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
            format!(
                "the byte {:#04x} on line {} is not UTF-8; save the file as UTF-8, or start it \
                 with a line such as `# coding: latin-1`",
                bytes[at],
                line(bytes, at)
            )
        }),
    }
}

fn line(bytes: &[u8], at: usize) -> usize {
    1 + bytes[..at].iter().filter(|&&byte| byte == b'\n').count()
}

fn with_line_feeds(bytes: &[u8]) -> Vec<u8> {
    let mut result = bytes.to_vec();
    if bytes.contains(&b'\r') {
        for (at, byte) in result.iter_mut().enumerate() {
            if *byte == b'\r' && bytes.get(at + 1) != Some(&b'\n') {
                *byte = b'\n';
            }
        }
    }
    result
}

/// The encoding that a comment on one of the first two lines names (PEP 263).
fn coding(bytes: &[u8]) -> Option<String> {
    let lines = bytes.split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii);
    lines.take_while(|line| line.is_empty() || line[0] == b'#').find_map(|line| {
        let line = String::from_utf8_lossy(line);
        let rest = line.split("coding").skip(1).find_map(|rest| rest.strip_prefix([':', '=']))?;
        let ends_name = |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c);
        let name = rest.trim_start().split(ends_name).next().filter(|name| !name.is_empty())?;
        Some(name.to_lowercase().replace('_', "-"))
    })
}

fn legacy(bytes: &[u8], name: &str) -> Result<String, String> {
    let label = match name.trim_end_matches("-unix").trim_end_matches("-dos") {
        // The web's labels, which `encoding_rs` follows, take these for Windows-1252.
        "latin-1" | "latin1" | "latin" | "l1" | "iso-8859-1" | "iso8859-1" | "iso-latin-1" => {
            return Ok(bytes.iter().copied().map(char::from).collect());
        }
        "cp932" => "shift-jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "latin-9" | "latin9" => "iso-8859-15",
        "latin-2" => "latin2",
        "mac-roman" => "macintosh",
        other => other,
    };
    Encoding::for_label(label.as_bytes())
        .filter(|encoding| encoding.is_ascii_compatible())
        .ok_or_else(|| format!("its coding `{name}` is not known; save the file as UTF-8"))?
        .decode_without_bom_handling_and_without_replacement(bytes)
        .map(String::from)
        .ok_or_else(|| format!("its bytes are not `{name}`, which its coding line declares"))
}
