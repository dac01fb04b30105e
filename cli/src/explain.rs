//! `chalco explain`

use std::collections::HashSet;
use std::io::Write;

use chalco_compiler::Target;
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

const LAYOUTS: &str = "\
A layout lists the bits of an element's number, in row-major order, that choose its register, its lane
and its warp. At a `-`, threads hold copies. A tile with no layout is computed, or read from shared
memory, where it is used.";

const MAP: &str = "\
This is the map's kernel. It takes an operand `x` as one value, as `x_1` if that changes along a row of
the result, or as `x_2` if it changes only between rows.";

/// The shared memory that an H100 gives a program.
const LARGEST_CARD: u32 = 227 << 10;

pub fn run(explain: &Explain, out: &mut dyn Write) -> Result<Status> {
    let (request, device) = (kernel::one(&explain.one)?, chalco::Device::cpu());
    let (one, name, is_tiled) = (&explain.one, &request.name, explain.programs.is_some());
    let geometry = |most: u32| {
        let grid = explain
            .grid
            .zip(explain.block)
            .or(explain.programs.map(|it| (it, [most as usize, 1, 1])));
        let launch = grid.map(|(blocks, block)| device.grid(blocks, block));
        let launch = launch.unwrap_or_else(|| device.threads(explain.threads.unwrap_or_default()));
        let own = explain.shared_bytes.filter(|_| !is_tiled).unwrap_or(0);
        let mut geometry =
            chalco::__private::geometry(launch.shared_bytes(own as usize), name, most)
                .map_err(|error| error.to_string())?;
        if is_tiled {
            geometry.shared_bytes = explain.shared_bytes.unwrap_or(LARGEST_CARD);
            geometry.target = Target::of(explain.capability);
        }
        Ok(geometry)
    };
    let launch = explain.threads.or(explain.grid).or(explain.programs);
    let launch =
        launch.map(|_| Launch { geometry: &geometry, is_tiled, arguments: &explain.arguments });
    let choose = |names: &[String]| kernel::configuration(one, names).unwrap_or(0);
    let Explanation { excerpts, configurations, is_tiled, versions, misses, warnings } =
        inspect::explain(&request, launch.as_ref(), &choose)?;
    let chosen = kernel::configuration(one, &configurations)?;
    kernel::note_configuration(one, &configurations);
    let misses = misses.transpose().map_err(misuse)?;
    warnings.iter().for_each(|warning| remark(&diagnostic(Level::Warning, &warning.full)));

    writeln!(out, "{BOLD}{}{BOLD:#}{}", request.name, rust_types::signature(&request.params))?;
    if request.options.map.is_some() {
        writeln!(out, "{MAP}")?;
    }
    if !configurations[chosen].is_empty() {
        writeln!(out, "with {}", configurations[chosen])?;
    }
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
    if excerpts.iter().flat_map(|it| &it.lines).any(|line| !line.layouts.is_empty()) {
        writeln!(out, "\n{LAYOUTS}")?;
    }
    write_versions(&versions, &checks, is_tiled, out)?;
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
    for (name, layout) in &line.layouts {
        note(format!("{ASIDE}layout of {name}: {layout}{ASIDE:#}"))?;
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

fn write_versions(
    versions: &[Version],
    checks: &[&Check],
    is_tiled: bool,
    out: &mut dyn Write,
) -> Result<()> {
    writeln!(out, "\nA launch on a GPU runs the first version whose conditions all hold.")?;
    for (at, Version { name, conditions, shared_bytes }) in versions.iter().enumerate() {
        let kept = checks.iter().filter(|check| check.versions.contains(name)).count();
        let memory =
            (*shared_bytes > 0).then(|| format!(" and {shared_bytes} bytes of shared memory"));
        writeln!(
            out,
            "\n{BOLD}{name}{BOLD:#}, with {kept} of {} checks{}",
            checks.len(),
            memory.unwrap_or_default()
        )?;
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
    let meaning = |(word, usual)| match word {
        "shared_bytes" if is_tiled => {
            "shared_bytes: the most shared memory that the card gives a program"
        }
        _ => usual,
    };
    let glossary: String = used.map(|entry| format!("\n{}", meaning(entry))).collect();
    Ok(if glossary.is_empty() { Ok(()) } else { writeln!(out, "{glossary}") }?)
}
