//! `chalco bind`

use std::io::Write;
use std::path::Path;

use chalco_compiler::Request;
use chalco_compiler::inspect::Inferred;

use crate::arguments::Bind;
use crate::check::Verdict;
use crate::kernel::{self, Kernel, MapSignature, Types};
use crate::output::{Level, Result, Status, counted, diagnostic, misuse, remark};
use crate::rust_types::{Names, Structs};
use crate::{declared, options};

/// The width at which rustfmt breaks a signature.
const LINE: usize = 100;

struct Binder<'a> {
    /// The folder that `file` starts from.
    root: &'a Path,
    file: String,
    options: Option<&'a str>,
    functions: Names,
    structs: Structs,
}

pub fn run(Bind { file, choice }: &Bind, out: &mut dyn Write) -> Result<Status> {
    if kernel::is_rust(file) {
        return Err(misuse("`bind` declares the kernels of a Python module, and this is Rust"));
    }
    let kernels = kernel::find(file, choice, None)?;
    if kernels.is_empty() {
        return Err(kernel::none_found(file));
    }
    let (root, path) = kernel::within_crate(file).unwrap_or_else(|| (".".into(), file.clone()));
    let mut binder = Binder {
        root: &root,
        file: path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        options: choice.options.as_deref(),
        functions: Names::default(),
        structs: Structs::default(),
    };
    let bound =
        kernels.into_iter().map(|kernel| binder.bind(kernel)).collect::<Result<Vec<_>>>()?;

    writeln!(out, "use chalco::prelude::*;")?;
    let live = bound.iter().filter(|(_, status)| *status == Status::Fine);
    let live: String = live.map(|(text, _)| &**text).collect();
    for (text, is_needed) in binder.structs.definitions(&live) {
        writeln!(out, "\n{}", if is_needed { text } else { commented(text.lines()) })?;
    }
    bound.iter().try_for_each(|(text, _)| writeln!(out, "\n{text}"))?;
    let left_out = bound.iter().filter(|(_, status)| *status != Status::Fine).count();
    if left_out > 0 {
        let message =
            format!("{} commented out: `chalco check` says why", counted(left_out, "kernel"));
        remark(&diagnostic(Level::Warning, &message));
    }
    Ok(bound.iter().map(|&(_, status)| status).max().unwrap_or(Status::Fine))
}

fn commented<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| format!("// {line}")).collect::<Vec<_>>().join("\n")
}

impl Binder<'_> {
    /// The declaration, which is commented out unless it compiles.
    fn bind(&mut self, Kernel { name, types, map, .. }: Kernel) -> Result<(String, Status)> {
        let needs_values = types.needs_values();
        let (text, verdict) = match &types {
            _ if let Some(map) = map => (self.map(&name, &map), Verdict::of(types)),
            Types::Inferred(request, inferred)
                if inferred.errors.is_empty() && inferred.doubts.is_empty() =>
            {
                let text = self.declaration(&name, request, inferred);
                let verdict = self.try_out(&text)?;
                (text, verdict)
            }
            Types::Inferred(request, inferred) => {
                (self.declaration(&name, request, inferred), Verdict::of(types))
            }
            _ => (String::new(), Verdict::of(types)),
        };
        let (problem, message) = match (verdict.errors.first(), verdict.doubts.first()) {
            (Some(error), _) => ("doesn't compile", error),
            (None, Some(doubt)) if needs_values => {
                ("needs values that the build doesn't know", doubt)
            }
            (None, Some(doubt)) => ("doesn't compile with these guessed types", doubt),
            (None, None) => return Ok((text, Status::Fine)),
        };
        let heading = format!("`{name}` {problem}:");
        let lines = heading.lines().chain(message.lines().take(1)).chain(text.lines());
        Ok((commented(lines), verdict.status()))
    }

    /// Reads the declaration back, as a build would.
    fn try_out(&self, text: &str) -> Result<Verdict> {
        if let Some(field) = self.structs.impossible_field(text) {
            let problem = format!("no Rust struct can have a field named `{field}`");
            return Ok(Verdict::of(Types::Broken(vec![problem])));
        }
        let found = declared::from_rust(Path::new("the declaration"), text, self.root)?.pop();
        let instances =
            found.map_or_else(|| Err(vec!["Rust can't spell this".into()]), |it| it.instances);
        Ok(Verdict::of(instances.map_or_else(Types::Broken, Types::Declared)))
    }

    fn map(&mut self, name: &str, MapSignature { text, is_guessed }: &MapSignature) -> String {
        let function = self.functions.function(name);
        let arguments = [
            Some(format!("file = {:?}", self.file)),
            (function != name).then(|| format!("name = {name:?}")),
            self.options.map(str::to_owned),
        ];
        let arguments = Vec::from_iter(arguments.into_iter().flatten()).join(", ");
        let remark = if *is_guessed { "// guessed: the types\n" } else { "" };
        format!("{remark}#[gpu_map({arguments})]\npub fn {function}{text};")
    }

    fn declaration(&mut self, name: &str, request: &Request, inferred: &Inferred) -> String {
        let guesses = &inferred.guesses;
        let (function, mut names) = (self.functions.function(name), Names::default());
        let typed = request.params.iter().map(|param| {
            // `same(…)` knows a parameter by its Python name.
            let is_named = request.same.iter().any(|(_, target)| *target == param.name);
            let name = if is_named {
                names.fresh(param.name.clone())
            } else {
                names.variable(&param.name)
            };
            format!("{name}: {}", self.structs.param(&param.ty))
        });
        let typed: Vec<_> = typed.collect();

        let records = self.structs.listing(&typed.join(" "));
        let arguments = [
            Some(format!("file = {:?}", self.file)),
            (function != name).then(|| format!("name = {name:?}")),
            (!records.is_empty()).then(|| format!("records({})", records.join(", "))),
            options::with_guesses(self.options, inferred),
        ];
        let mut attribute = format!(
            "#[gpu_kernel({})]",
            arguments.into_iter().flatten().collect::<Vec<_>>().join(", ")
        );
        if let names @ [_, ..] = &options::guessed_names(inferred)[..] {
            attribute = format!("// guessed: {}\n{attribute}", names.join(", "));
        }
        let unsafety = if request.options.unchecked { "unsafe " } else { "" };
        let head = format!("pub {unsafety}fn {function}(");

        let one_line = format!("{head}{});", typed.join(", "));
        if one_line.len() <= LINE && guesses.iter().all(Option::is_none) {
            return format!("{attribute}\n{one_line}");
        }
        let width = typed.iter().map(|param| param.chars().count() + 1).max().unwrap_or(0);
        let lines = typed.iter().zip(guesses).map(|(param, guess)| match guess {
            Some(guess) => format!("    {:width$} // guessed: {guess}\n", format!("{param},")),
            None => format!("    {param},\n"),
        });
        format!("{attribute}\n{head}\n{});", lines.collect::<String>())
    }
}
