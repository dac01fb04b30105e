//! `chalco emit`

use std::io::Write;

use chalco_compiler::{Compiled, Outcome, compile};

use crate::arguments::{Emit, Form};
use crate::kernel;
use crate::output::{Level, Result, Status, diagnostic, misuse, remark};

pub fn run(
    Emit { one, to, kernel_version: version, derivative }: &Emit,
    out: &mut dyn Write,
) -> Result<Status> {
    if version.is_some() && *to != Form::Ptx {
        return Err(misuse(
            "--kernel-version goes with `--to ptx`, as only PTX has a text for each",
        ));
    }
    let mut request = kernel::one(one)?;
    request.options.print_ir = *to == Form::Ir;
    let Outcome { kernel, errors, warnings, .. } = compile(&request);
    warnings.iter().for_each(|warning| remark(&diagnostic(Level::Warning, &warning.full)));
    let first = kernel.ok_or(errors)?;
    let all = Vec::from_iter([&first].into_iter().chain(&first.others));
    let names = Vec::from_iter(all.iter().map(|it| it.configuration.clone()));
    let own = all[kernel::configuration(one, &names)?];
    let compiled @ Compiled { cuda, rust, ir, .. } = match derivative {
        None => own,
        Some(_) if !own.is_differentiable => {
            return Err(misuse("--derivative needs a kernel with the option `differentiable`"));
        }
        Some(mode) => own
            .derived
            .get(*mode as usize)
            .ok_or_else(|| misuse("this kernel has no such derivative"))?,
    };
    kernel::note_configuration(one, &names);
    let text = match to {
        Form::Ptx => {
            compiled.ptx()[version.as_ref().map_or(Ok(0), |name| position(compiled, name))?]
        }
        Form::Cuda if compiled.is_tiled => {
            return Err(misuse("a tile kernel has no CUDA C++ form"));
        }
        Form::Cuda => cuda,
        Form::Rust => rust,
        Form::Ir => ir,
    };
    writeln!(out, "{}", text.trim_end())?;
    Ok(Status::Fine)
}

fn position(Compiled { versions, .. }: &Compiled, name: &str) -> Result<usize> {
    versions.iter().position(|version| version.name == name).ok_or_else(|| {
        let names = kernel::listed(versions.iter().map(|version| &*version.name));
        misuse(format!("there is no version `{name}`; this kernel has {names}"))
    })
}
