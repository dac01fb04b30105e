//! Finds the kernels that a command is about, and their types.

use std::fs;
use std::path::{Path, PathBuf};

use chalco_compiler::inspect::{self, Defaults, Inferred, MapTypes};
use chalco_compiler::{Dtype, Request, compile};

use crate::arguments::{Choice, One};
use crate::declared::{self, Found, Instance};
use crate::output::{Failure, Level, Result, Status, diagnostic, misuse, remark, texts};
use crate::{options, rust_types};

pub struct Kernel {
    pub name: String,
    pub line: Option<u32>,
    pub types: Types,
    /// Present for a function under `vectorize`, unless `--signature` gives its types.
    pub map: Option<MapSignature>,
}

pub struct MapSignature {
    /// Such as `(x: f32) -> f32`.
    pub text: String,
    pub is_guessed: bool,
}

impl MapSignature {
    fn new(MapTypes { params, result }: &MapTypes, defaults: Defaults) -> Self {
        let name = |dtype: Option<Dtype>| {
            rust_types::number(dtype.or(defaults.float).unwrap_or(Dtype::F64))
        };
        let mut names = rust_types::Names::default();
        let each = Vec::from_iter(
            params.iter().map(|(own, dtype)| format!("{}: {}", names.variable(own), name(*dtype))),
        );
        Self {
            text: format!("({}) -> {}", each.join(", "), name(*result)),
            is_guessed: result.is_none() || params.iter().any(|(_, dtype)| dtype.is_none()),
        }
    }
}

pub enum Types {
    /// Rust gives them.
    Declared(Vec<Instance>),
    /// The request has the inferred parameters.
    Inferred(Box<Request>, Box<Inferred>),
    /// The errors of a Python function that would compile or be found, given the values of some names.
    Lacking(Vec<String>),
    /// The declaration is wrong, or names no function.
    Broken(Vec<String>),
}

impl Types {
    pub fn needs_values(&self) -> bool {
        matches!(self, Self::Lacking(_)) || matches!(self, Self::Inferred(_, it) if it.needs_values)
    }
}

pub fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

/// The nearest folder above a file that has a Cargo.toml, and the file's path from there.
pub fn within_crate(path: &Path) -> Option<(PathBuf, PathBuf)> {
    let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
    let root = folder.ancestors().find(|folder| folder.join("Cargo.toml").is_file())?;
    Some((root.into(), folder.strip_prefix(root).ok()?.join(path.file_name()?)))
}

/// The chosen kernels of a file.
pub fn find(path: &Path, choice: &Choice, signature: Option<&str>) -> Result<Vec<Kernel>> {
    let unreadable =
        |cause: &dyn std::fmt::Display| misuse(format!("can't read {}: {cause}", path.display()));
    let metadata = fs::metadata(path).map_err(|error| unreadable(&error))?;
    if metadata.is_dir() {
        let example = path.join("*.py");
        return Err(unreadable(&format!(
            "it is a folder; name files, as in {}",
            example.display()
        )));
    }
    if !metadata.is_file() {
        return Err(unreadable(&"it is not a file"));
    }
    fs::File::open(path).map_err(|error| unreadable(&error))?;
    if path.extension().is_some_and(|extension| extension == "ipynb") {
        return Err(unreadable(&"it is a notebook; save its code as a .py file"));
    }
    if !is_rust(path) {
        return in_python(path, choice, signature);
    }
    if signature.is_some() || choice.options.is_some() {
        return Err(misuse("a Rust file has its own signatures and options"));
    }
    let text =
        String::from_utf8(fs::read(path).map_err(|error| unreadable(&error))?).map_err(|_| {
            let message = format!("can't read {}: Rust must be saved as UTF-8", path.display());
            Failure::Stopped(Status::Failed, vec![message])
        })?;
    let root = within_crate(path).map_or_else(|| ".".into(), |(root, _)| root);
    let all = declared::from_rust(path, &text, &root)?.into_iter().map(
        |Found { name, line, instances }| Kernel {
            name,
            line: Some(line),
            types: instances.map_or_else(Types::Broken, Types::Declared),
            map: None,
        },
    );
    let (chosen, others): (Vec<_>, Vec<_>) =
        all.partition(|kernel| choice.kernel.as_ref().is_none_or(|name| *name == kernel.name));
    match &choice.kernel {
        Some(name) if chosen.is_empty() => {
            let listed = listed(others.iter().map(|kernel| &*kernel.name));
            Err(misuse(format!("{} has no kernel `{name}`; it has {listed}", path.display())))
        }
        _ => Ok(chosen),
    }
}

fn in_python(path: &Path, choice: &Choice, signature: Option<&str>) -> Result<Vec<Kernel>> {
    let read =
        |name: &str| declared::from_arguments(path, name, signature, choice.options.as_deref());
    let mut contents = inspect::kernels(&read("kernel")?[0].request, path)?;
    let is_lazy = contents.needs_lazy_imports && signature.is_none();
    let declare = |name: &str| -> Result<_> {
        let mut instances = read(name)?;
        instances[0].request.options.lazy_imports |= is_lazy;
        Ok(instances)
    };
    if is_lazy {
        contents = inspect::kernels(&declare("kernel")?[0].request, path)?;
    }
    let mut listed = contents.kernels;
    listed.retain(|it| signature.is_none_or(|text| text.contains("->") == it.map.is_some()));
    let names = match &choice.kernel {
        Some(name) => {
            let line = listed.iter().find(|kernel| kernel.name == *name).map(|kernel| kernel.line);
            // Any function may be named, and so may a factory's call.
            if line.is_none()
                && let Err(errors) = inspect::infer(&declare(name)?[0].request, choice.defaults())
            {
                let kernels = self::listed(listed.iter().map(|kernel| &*kernel.name));
                let note = format!("note: {} has these kernels: {kernels}", path.display());
                return Err(misuse(format!("{}\n{note}", texts(errors).join("\n"))));
            }
            vec![(name.clone(), line)]
        }
        None if signature.is_some() && listed.len() > 1 => {
            return Err(choose(path, listed.iter().map(|kernel| &*kernel.name)));
        }
        None => listed.iter().map(|kernel| (kernel.name.clone(), Some(kernel.line))).collect(),
    };
    let kernel = |(name, line): (String, _)| {
        let map = listed.iter().find(|it| it.name == name && signature.is_none());
        let map = map.and_then(|it| Some(MapSignature::new(it.map.as_ref()?, choice.defaults())));
        let mut instances = match &map {
            Some(map) => match declared::from_arguments(
                path,
                &name,
                Some(&map.text),
                choice.options.as_deref(),
            ) {
                // The options may be meant for the file's kernels.
                Err(Failure::Stopped(_, errors)) => {
                    return Ok(Kernel { name, line, types: Types::Broken(errors), map: None });
                }
                instances => instances?,
            },
            None => declare(&name)?,
        };
        let types = if signature.is_none() && map.is_none() {
            inferred(instances.remove(0).request, choice.defaults(), is_lazy)
        } else if inspect::lacks_only_values(&instances[0].request) {
            Types::Lacking(texts(compile(&instances[0].request).errors))
        } else {
            Types::Declared(instances)
        };
        Ok(Kernel { name, line, types, map })
    };
    names.into_iter().map(kernel).collect()
}

/// With `is_lazy`, the request's lazy imports are a guess.
fn inferred(mut request: Request, defaults: Defaults, is_lazy: bool) -> Types {
    match inspect::infer(&request, defaults) {
        Ok(mut inferred) => {
            request.params = inferred.params.clone();
            request.consts.extend(inferred.consts.clone());
            request.options.lists.extend(inferred.lists.clone());
            inferred.lazy_imports = is_lazy;
            Types::Inferred(Box::new(request), Box::new(inferred))
        }
        Err(errors) if inspect::lacks_only_values(&request) => Types::Lacking(texts(errors)),
        Err(errors) => Types::Broken(texts(errors)),
    }
}

/// The first of a kernel's configurations that has all the values of `--configuration`.
pub fn configuration(one: &One, names: &[String]) -> Result<usize> {
    let Some(wanted) = &one.configuration else { return Ok(0) };
    let values = wanted.split('=').map(str::trim).collect::<Vec<_>>().join("=").replace(", ", " ");
    let is_it =
        |name: &String| values.split_whitespace().all(|it| name.split(' ').any(|own| own == it));
    names.iter().position(is_it).ok_or_else(|| {
        let names = listed(names.iter().map(|it| &**it).filter(|it| !it.is_empty()));
        misuse(format!("there is no configuration `{wanted}`; the kernel has {names}"))
    })
}

/// Says which configuration is shown, unless that is plain.
pub fn note_configuration(one: &One, names: &[String]) {
    if names.len() > 1 && one.configuration.is_none() {
        let text = format!(
            "this is with {}, the first of {} configurations; --configuration picks another",
            names[0],
            names.len()
        );
        remark(&diagnostic(Level::Note, &text));
    }
}

/// The one kernel that `emit` or `explain` is about. Says on standard error what it had to assume.
pub fn one(One { file, choice, signature, instance, .. }: &One) -> Result<Request> {
    let mut kernels = find(file, choice, signature.text.as_deref())?;
    if kernels.iter().any(|kernel| kernel.map.is_none()) {
        kernels.retain(|kernel| kernel.map.is_none());
    }
    if kernels.len() > 1 {
        return Err(choose(file, kernels.iter().map(|kernel| &*kernel.name)));
    }
    let note = |text: String| remark(&diagnostic(Level::Note, &text));
    match (kernels.pop().ok_or_else(|| none_found(file))?.types, instance) {
        (Types::Broken(errors) | Types::Lacking(errors), _) => {
            Err(Failure::Stopped(Status::Failed, errors))
        }
        (Types::Inferred(..), Some(_)) => Err(misuse("--instance needs a generic --signature")),
        (Types::Inferred(request, inferred), None) => {
            let has_values = !options::guessed_names(&inferred).is_empty();
            if has_values || inferred.guesses.iter().any(Option::is_some) {
                let given = choice.options.as_deref().filter(|_| has_values);
                let flags =
                    rust_types::flags(&request.params, options::with_guesses(given, &inferred));
                let what = if has_values { "types and constants" } else { "types" };
                note(format!("the {what} are guessed; if they are wrong, change {flags}"));
            }
            let Inferred { errors, doubts, .. } = *inferred;
            match (errors.is_empty(), doubts.is_empty()) {
                (true, true) => Ok(*request),
                (true, false) => Err(Failure::Stopped(Status::Undecided, texts(doubts))),
                (false, _) => Err(errors.into()),
            }
        }
        (Types::Declared(mut instances), None) => {
            if instances.len() > 1 {
                note(format!("this is with {}; --instance picks another", instances[0].label));
            }
            Ok(instances.remove(0).request)
        }
        (Types::Declared(instances), Some(wanted)) => {
            let is_wanted = |it: &&Instance| it.label.replace(' ', "") == wanted.replace(' ', "");
            instances.iter().find(is_wanted).map(|found| found.request.clone()).ok_or_else(|| {
                let labels = instances.iter().map(|it| &*it.label).filter(|it| !it.is_empty());
                misuse(format!(
                    "there is no instance `{wanted}`; the kernel has {}",
                    listed(labels)
                ))
            })
        }
    }
}

pub fn none_found(path: &Path) -> Failure {
    let help = if is_rust(path) {
        "a kernel is a function under `#[gpu_kernel]`, outside any `macro_rules!`"
    } else {
        "a kernel is a function under `@cuda.jit`, `@triton.jit` or `@kernel`; --kernel names any other"
    };
    Failure::Stopped(
        Status::Failed,
        vec![format!("{} has no kernels\nhelp: {help}", path.display())],
    )
}

fn choose<'a>(path: &Path, names: impl Iterator<Item = &'a str>) -> Failure {
    misuse(format!("choose a kernel with --kernel: {} has {}", path.display(), listed(names)))
}

pub fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
