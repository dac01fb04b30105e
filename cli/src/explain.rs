//! `chalco explain`

use std::collections::HashSet;
use std::io::Write;

use chalco_compiler::inspect::{self, Check, Excerpt, Explanation, Launch, Line, Version};

use crate::arguments::Explain;
use crate::output::{
    ASIDE, BAD, BOLD, GOOD, Level, MARGIN, Result, Status, UNSURE, diagnostic, misuse, remark,
};
use crate::{kernel, rust_types};

/// What the words in conditions mean, for those that Python doesn't have.
const GLOSSARY: [(&str, &str); 4] = [
    ("small(", "small(a): a spans fewer than about 2^31 elements"),
    ("address(", "address(a): where a starts, in bytes; a whole buffer is always aligned"),
    ("stride(", "stride(a, n): the step along a's axis n, in elements"),
    ("shared_bytes", "shared_bytes: the launch's dynamic shared memory"),
];

pub fn run(explain: &Explain, out: &mut dyn Write) -> Result<Status> {
    let (request, device) = (kernel::one(&explain.one)?, chalco::Device::cpu());
    let grid = explain.grid.zip(explain.block).map(|(blocks, block)| device.grid(blocks, block));
    let launch = grid.or(explain.threads.map(|threads| device.threads(threads)));
    let geometry = launch.map(|launch| {
        let (launch, name) = (launch.shared_bytes(explain.shared_bytes), &request.name);
        move |most| {
            chalco::__private::geometry(launch, name, most).map_err(|error| error.to_string())
        }
    });
    let launch =
        geometry.as_ref().map(|geometry| Launch { geometry, arguments: &explain.arguments });
    let Explanation { excerpts, versions, misses, warnings } =
        inspect::explain(&request, launch.as_ref())?;
    let misses = misses.transpose().map_err(misuse)?;
    warnings.iter().for_each(|warning| remark(&diagnostic(Level::Warning, &warning.full)));

    writeln!(out, "{BOLD}{}{BOLD:#}{}", request.name, rust_types::signature(&request.params))?;
    for Excerpt { file, lines } in &excerpts {
        writeln!(out, "\n{MARGIN}-->{MARGIN:#} {file}")?;
        let width = lines.last().map_or(0, |last| last.number.to_string().len());
        for (at, line) in lines.iter().enumerate() {
            if at > 0 && lines[at - 1].number + 1 < line.number {
                writeln!(out, "{MARGIN}{:width$} :{MARGIN:#}", "")?;
            }
            write_line(line, width, &versions, out)?;
        }
    }
    let checks: Vec<_> =
        excerpts.iter().flat_map(|it| &it.lines).flat_map(|it| &it.checks).collect();
    write_versions(&versions, &checks, out)?;
    misses.iter().try_for_each(|misses| write_choice(&versions, misses, out))?;
    Ok(Status::Fine)
}

fn write_choice(versions: &[Version], misses: &[Vec<String>], out: &mut dyn Write) -> Result<()> {
    let faster = versions.iter().zip(misses).take_while(|(_, missed)| !missed.is_empty());
    writeln!(out, "\nThis launch runs {BOLD}{}{BOLD:#}.", versions[faster.clone().count()].name)?;
    let mut told = HashSet::new();
    for (Version { name, .. }, missed) in Vec::from_iter(faster).into_iter().rev() {
        let mut more = missed.iter().filter(|condition| told.insert(*condition));
        more.try_for_each(|condition| writeln!(out, "    {name} needs {condition}"))?;
    }
    Ok(())
}

fn write_line(line: &Line, width: usize, versions: &[Version], out: &mut dyn Write) -> Result<()> {
    let text = line.text.replace('\t', "    ");
    let numbered = format!("{MARGIN}{:>width$} |{MARGIN:#} {text}", line.number);
    writeln!(out, "{}", numbered.trim_end())?;
    let indent = text.len() - text.trim_start().len();
    let mut note =
        |text: String| writeln!(out, "{MARGIN}{:width$} ={MARGIN:#} {:indent$}{text}", "", "");

    if !line.types.is_empty() {
        let types: Vec<_> = line.types.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        note(format!("{ASIDE}{}{ASIDE:#}", types.join(", ")))?;
    }
    let proved = line.checks.iter().filter(|check| check.versions.is_empty());
    let proved: Vec<_> = proved.map(|check| &*check.subject).collect();
    if !proved.is_empty() {
        note(format!("{GOOD}never checked{GOOD:#}: {}", proved.join(", ")))?;
    }
    for Check { subject, versions: keeping, reason } in &line.checks {
        match keeping.len() {
            0 => {}
            all if all == versions.len() => {
                note(format!("{BAD}always checked{BAD:#}: {subject}; {reason}"))?
            }
            _ => note(format!(
                "{UNSURE}checked in {}{UNSURE:#}: {subject}; {reason}",
                keeping.join(", ")
            ))?,
        }
    }
    Ok(())
}

fn write_versions(versions: &[Version], checks: &[&Check], out: &mut dyn Write) -> Result<()> {
    writeln!(out, "\nA launch on a GPU runs the first version whose conditions all hold.")?;
    for (at, Version { name, conditions }) in versions.iter().enumerate() {
        let kept = checks.iter().filter(|check| check.versions.contains(name)).count();
        writeln!(out, "\n{BOLD}{name}{BOLD:#}, with {kept} of {} checks", checks.len())?;
        // Most versions add a little to the conditions of a later one.
        let bases = versions[at + 1..].iter().filter(|next| {
            next.conditions.len() > 1 && next.conditions.iter().all(|it| conditions.contains(it))
        });
        let next = bases.max_by_key(|base| base.conditions.len());
        if let Some(next) = next {
            writeln!(out, "    the conditions of {}", next.name)?;
        } else if conditions.is_empty() {
            writeln!(out, "    any launch")?;
        }
        let own =
            conditions.iter().filter(|it| next.is_none_or(|next| !next.conditions.contains(it)));
        let (small, others): (Vec<&str>, _) =
            own.map(String::as_str).partition(|it| it.starts_with("small("));
        let small = (!small.is_empty()).then(|| small.join(", "));
        small
            .as_deref()
            .into_iter()
            .chain(others)
            .try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    let is_used = |word| versions.iter().flat_map(|it| &it.conditions).any(|it| it.contains(word));
    let used = GLOSSARY.into_iter().filter(|&(word, _)| is_used(word));
    let glossary: String = used.map(|(_, meaning)| format!("\n{meaning}")).collect();
    Ok(if glossary.is_empty() { Ok(()) } else { writeln!(out, "{glossary}") }?)
}
