//! Puts each kernel's CUDA C++, built by `nvcc`, in the place of its PTX.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Mutex, Once};

use chalco::__private::{Code, set_ptx_source};

pub fn substitute_if_asked() {
    static DONE: Once = Once::new();
    if std::env::var_os("CHALCO_TEST_NVCC").is_none_or(|value| value != "1") {
        return;
    }
    if cfg!(not(feature = "gpu")) {
        panic!("CHALCO_TEST_NVCC needs feature `gpu`");
    }
    // SAFETY: the CUDA C++ takes the same words as the PTX, and makes the same checks.
    DONE.call_once(|| unsafe { set_ptx_source(build_once) });
}

/// One text stands in for all the versions of a kernel.
fn build_once(code: &Code, _version: usize) -> Option<String> {
    static BUILT: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
    let known = BUILT.lock().unwrap().get(code.cuda).cloned();
    known.or_else(|| {
        let ptx = build(code);
        BUILT.lock().unwrap().insert(code.cuda, ptx.clone());
        Some(ptx)
    })
}

fn build(code: &Code) -> String {
    let mut nvcc = Command::new("nvcc")
        .args(["--ptx", "--x=cu", "--output-file=/dev/stdout", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("CHALCO_TEST_NVCC needs nvcc on the PATH");
    let source = nvcc.stdin.take().expect("the input is piped").write_all(code.cuda.as_bytes());
    let output = nvcc.wait_with_output().expect("nvcc ends");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(source.is_ok() && output.status.success(), "nvcc refused '{}':\n{log}", code.name);
    String::from_utf8(output.stdout).expect("PTX is ASCII")
}
