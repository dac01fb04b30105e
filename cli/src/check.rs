//! `chalco check`

use std::io::Write;
use std::path::Path;

use chalco_compiler::inspect::Inferred;
use chalco_compiler::{Outcome, compile};

use crate::arguments::Check;
use crate::declared::Instance;
use crate::kernel::{self, Kernel, Types};
use crate::output::{
    BAD, BOLD, Failure, GOOD, Level, Result, Status, UNSURE, counted, diagnostic, remark, texts,
};
use crate::{options, rust_types};

/// What the compiler says of a kernel.
#[derive(Default)]
pub struct Verdict {
    pub errors: Vec<String>,
    /// Errors that a guessed type or a missing value may have caused.
    pub doubts: Vec<String>,
    warnings: Vec<String>,
}

pub fn run(Check { files, choice, signature }: &Check, out: &mut dyn Write) -> Result<Status> {
    let (mut statuses, mut bad_files, mut guessed) = (Vec::new(), Vec::new(), false);
    let mut lacking = false;
    for path in files {
        match kernel::find(path, choice, signature.text.as_deref()) {
            Ok(kernels) if kernels.is_empty() && files.len() == 1 => {
                return Err(kernel::none_found(path));
            }
            Ok(kernels) => {
                for kernel in kernels {
                    guessed |= !guessed_names(&kernel.types).is_empty();
                    lacking |= kernel.types.needs_values();
                    statuses.push(report(path, kernel, out)?);
                }
            }
            // One bad file doesn't hide the others.
            Err(Failure::Stopped(status, messages)) if files.len() > 1 => {
                messages.iter().for_each(|message| remark(&diagnostic(Level::Error, message)));
                bad_files.push(status);
            }
            Err(failure) => return Err(failure),
        }
    }

    let kinds =
        [(Status::Fine, "ok"), (Status::Failed, "with errors"), (Status::Undecided, "undecided")];
    let counts =
        kinds.map(|(kind, name)| (statuses.iter().filter(|&&it| it == kind).count(), name));
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!(", {count} {name}"));
    let mut summary = counted(statuses.len(), "kernel") + &counts.collect::<String>();
    if !bad_files.is_empty() {
        summary += &format!("; {} not checked", counted(bad_files.len(), "file"));
    }
    writeln!(out, "\n{BOLD}{summary}{BOLD:#}")?;
    if lacking {
        writeln!(
            out,
            "An undecided kernel needs the values that its help names, or other types than the guessed ones."
        )?;
    } else if statuses.contains(&Status::Undecided) {
        writeln!(
            out,
            "An undecided kernel fails with the guessed types, and may be right with its own."
        )?;
    }
    if guessed {
        writeln!(
            out,
            "`chalco bind` gives the reason for each guess; --kernel and --signature replace them."
        )?;
    }
    Ok(statuses.into_iter().chain(bad_files).max().unwrap_or(Status::Failed))
}

fn report(
    path: &Path,
    Kernel { name, line, types, map }: Kernel,
    out: &mut dyn Write,
) -> Result<Status> {
    let is_guessed = map.as_ref().is_some_and(|map| map.is_guessed);
    let mut details = Vec::from_iter(
        map.map(|it| format!("{}, a map{}", it.text, if is_guessed { ", guessed" } else { "" })),
    );
    if let Types::Inferred(request, inferred) = &types {
        details.push(rust_types::signature(&request.params));
        let guessed = guessed_names(&types);
        match guessed.len() {
            0 => {}
            all if all == request.params.len() => details[0] += ", guessed",
            _ => details.push(format!("guessed: {}", guessed.join(", "))),
        }
        details.extend(options::with_guesses(None, inferred).map(|it| format!("{it}, guessed")));
    }
    let mut verdict = Verdict::of(types);
    if is_guessed {
        verdict.doubts.append(&mut verdict.errors);
    }
    let (word, style) = match verdict.status() {
        Status::Fine => ("ok", GOOD),
        Status::Undecided => ("undecided", UNSURE),
        Status::Failed | Status::Misused => ("error", BAD),
    };
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    writeln!(out, "{style}{word:<9}{style:#} {BOLD}{name}{BOLD:#} at {}{line}", path.display())?;
    details.iter().try_for_each(|detail| writeln!(out, "{:9} {detail}", ""))?;

    let Verdict { errors, doubts, warnings } = &verdict;
    let groups = [(Level::Error, errors), (Level::Undecided, doubts), (Level::Warning, warnings)];
    for (level, messages) in groups {
        for message in messages {
            let message = message
                .replace("call the factory, with `name = ", "call the factory, with `--kernel ")
                .replace("a value with `consts(", "a value in the attribute: `consts(")
                .replace("in the attribute: `consts(", "in the attribute or --options: `consts(");
            diagnostic(level, &message).lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
    }
    Ok(verdict.status())
}

fn guessed_names(types: &Types) -> Vec<&str> {
    let Types::Inferred(_, inferred) = types else { return Vec::new() };
    let Inferred { params, guesses, .. } = &**inferred;
    params.iter().zip(guesses).filter_map(|(param, guess)| guess.and(Some(&*param.name))).collect()
}

impl Verdict {
    pub fn of(types: Types) -> Self {
        match types {
            Types::Broken(errors) => Self { errors, ..Self::default() },
            Types::Lacking(doubts) => Self { doubts, ..Self::default() },
            Types::Declared(instances) => Self::of_instances(&instances),
            Types::Inferred(request, inferred) => {
                let Inferred { mut errors, doubts, warnings, .. } = *inferred;
                // Inference stops before the passes.
                if errors.is_empty() && doubts.is_empty() {
                    errors = compile(&request).errors;
                }
                Self { errors: texts(errors), doubts: texts(doubts), warnings: texts(warnings) }
            }
        }
    }

    fn of_instances(instances: &[Instance]) -> Self {
        let outcomes: Vec<_> =
            instances.iter().map(|instance| compile(&instance.request)).collect();
        let gather = |kind: fn(&Outcome) -> &Vec<_>| {
            let messages = chalco_declaration::distinct(&outcomes, kind).into_iter();
            let texts = messages.map(|(message, only_in)| match only_in {
                Some(at) => {
                    format!("{}\nnote: in the instance with {}", message.full, instances[at].label)
                }
                None => message.full.clone(),
            });
            texts.collect()
        };
        Self {
            errors: gather(|it| &it.errors),
            doubts: Vec::new(),
            warnings: gather(|it| &it.warnings),
        }
    }

    pub fn status(&self) -> Status {
        match (self.errors.is_empty(), self.doubts.is_empty()) {
            (true, true) => Status::Fine,
            (true, false) => Status::Undecided,
            (false, _) => Status::Failed,
        }
    }
}
