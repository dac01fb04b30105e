//! The line information in the PTX.

use crate::project::{compile_files, module};

/// The file and line that each instruction with this mnemonic is put down to.
fn places(ptx: &str, mnemonic: &str) -> Vec<String> {
    let files: Vec<_> =
        ptx.lines().filter_map(|line| line.strip_prefix(".file")?.split('"').nth(1)).collect();
    let (mut place, mut found) = (String::new(), Vec::new());
    for line in ptx[ptx.find(".entry").unwrap()..].lines() {
        if let [".loc", file, line, _] = line.split_whitespace().collect::<Vec<_>>()[..] {
            place = format!("{}:{line}", files[file.parse::<usize>().unwrap() - 1]);
        } else if line.contains(mnemonic) {
            found.push(place.clone());
        }
    }
    found.dedup();
    found
}

#[test]
fn each_instruction_has_the_users_line_in_every_version() {
    let top = "import math\nfrom tools import root";
    let body = "i = cuda.grid(1)\na = math.log(x[i])\nb = root(a)\nx[i] = b";
    let tools = "import math\ndef root(a):\n    return math.sqrt(a)";
    let outcome = compile_files(&[("main.py", &module(top, body)), ("tools.py", tools)]);
    for ptx in outcome.kernel.unwrap().ptx() {
        assert_eq!(places(ptx, "ld.global.f32"), ["main.py:7"]);
        assert_eq!(
            places(ptx, "cvt.rn.f32.s32"),
            ["main.py:7"],
            "the math library counts for its caller"
        );
        assert_eq!(places(ptx, "sqrt."), ["tools.py:3"]);
        assert_eq!(places(ptx, "st.global.f32"), ["main.py:9"]);
    }
}

#[test]
fn a_files_name_is_one_that_the_assembler_takes() {
    let outcome = compile_files(&[("é 'a'.py", &module("", "x[0] = 1"))]);
    assert_eq!(places(outcome.kernel.unwrap().ptx()[0], "st.global.f32"), ["? 'a'.py:5"]);
}
