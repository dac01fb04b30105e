//! Puts a kernel's types and checks beside its lines.

use std::collections::{BTreeMap, BTreeSet};

use chalco_contract::POLL_INTERVAL;

use super::Launch;
use crate::front::Translated;
use crate::front::triton::Note;
use crate::ir::{self, Body, Cause, Interface, Op, Stmt, each_inst, each_stmt};
use crate::passes::doubts::{Doubt, Source, doubts};
use crate::source::{FileId, Sources, Span};
use crate::tile::{self, Tiled};
use crate::{Message, Request, front, passes};

/// What the compiler made of a kernel.
#[derive(Debug)]
pub struct Explanation {
    /// The code of the kernel and its helpers, for each file that has some.
    pub excerpts: Vec<Excerpt>,
    /// The names of the kernel's configurations. All else is about the chosen one.
    pub configurations: Vec<String>,
    /// Whether it is a tile kernel.
    pub is_tiled: bool,
    /// The GPU's versions, fastest first.
    pub versions: Vec<Version>,
    /// For each, the conditions that the given launch doesn't meet, or else what is wrong with it.
    pub misses: Option<Result<Vec<Vec<String>>, String>>,
    /// What a build would warn of.
    pub warnings: Vec<Message>,
}

/// Lines of one file, in order.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Excerpt {
    pub file: String,
    pub lines: Vec<Line>,
}

/// A line of Python.
#[derive(Debug, Default)]
pub struct Line {
    /// As an editor counts it.
    pub number: u32,
    /// With its indentation.
    pub text: String,
    /// Each variable that it assigns, with its type. A helper's may have several.
    pub types: Vec<(String, String)>,
    /// Each tile that it assigns, with how the fastest version spreads that over threads.
    pub layouts: Vec<(String, String)>,
    /// What could fault on it.
    pub checks: Vec<Check>,
}

/// A test that Python's meaning calls for.
#[derive(Debug, PartialEq)]
pub struct Check {
    /// What is tested, such as "axis 0 of `y`".
    pub subject: String,
    /// The versions that still make it.
    pub versions: Vec<&'static str>,
    /// What stops the first of those from dropping it.
    pub reason: String,
}

/// One way in which the kernel was compiled.
#[derive(Debug)]
pub struct Version {
    /// Such as `proved` or `general`.
    pub name: &'static str,
    /// What a launch must meet to run it.
    pub conditions: Vec<String>,
    /// The shared memory of a tile kernel's program.
    pub shared_bytes: u32,
}

/// Lines by their files and numbers.
struct Listing<'a> {
    sources: &'a Sources,
    lines: BTreeMap<(FileId, u32), Line>,
}

pub(super) fn explain(
    request: &Request,
    launch: Option<&Launch>,
    choose: &dyn Fn(&[String]) -> usize,
) -> Result<Explanation, Vec<Message>> {
    let ((mut all, outcome), notes) = front::noted(|| front::translate(request));
    if all.is_empty() {
        return Err(outcome.errors);
    }
    let configurations =
        Vec::from_iter(all.iter_mut().map(|it| it.interface().launcher.name.clone()));
    let translated = all.swap_remove(choose(&configurations));
    let ir::Kernel { interface, versions, .. } =
        crate::optimise(translated.clone(), &request.options)?;

    let mut listing = Listing { sources: &interface.sources, lines: BTreeMap::new() };
    match translated {
        Translated::Threads(module) => {
            notes.functions.iter().for_each(|&function| listing.show(function));
            // The parameters of an inline body are in no line of it.
            for ((span, name, _), ty) in notes.types.into_iter().filter(|it| it.0.0.end > 0) {
                add(&mut listing.line(span).types, (name.to_string(), ty));
            }
            let body = passes::inlined(module);
            listing.add_checks(&interface, &body, &versions);
            listing.add_polls(&body, &versions);
            // The kernel that calls a `#[gpu_fn]` for the host is none of the user's lines.
            if let crate::Body::Inline { text, .. } = &request.body
                && request.options.items.iter().any(|(name, _)| *name == request.name)
            {
                listing.lines.retain(|&(file, _), _| *interface.sources.file(file).text != **text);
            }
        }
        Translated::Tiles(tiled, notes) => {
            listing.add_tile_checks(&tiled, &versions);
            listing.add_tiles(tiled, &notes);
        }
    }

    let describe = |version: &ir::Version| Version {
        name: version.name,
        conditions: version.conditions.iter().map(|condition| condition.text(&interface)).collect(),
        shared_bytes: version.shared_bytes,
    };
    Ok(Explanation {
        excerpts: listing.excerpts(),
        configurations,
        is_tiled: interface.is_tiled,
        misses: launch.map(|launch| launch.misses(&interface, &versions)),
        versions: versions.iter().map(describe).collect(),
        warnings: outcome.warnings,
    })
}

/// A helper's line is met once for each call.
fn add<T: PartialEq>(all: &mut Vec<T>, one: T) {
    all.extend((!all.contains(&one)).then_some(one));
}

/// Each site that `body` checks, and where it first does.
fn checked_sites(body: &Body) -> BTreeMap<u32, Span> {
    let mut sites = BTreeMap::new();
    each_inst(&body.statements, |inst| {
        if let Op::Check(site) = inst.op {
            sites.entry(site).or_insert(inst.span);
        }
    });
    sites
}

/// The loops of `body` that are not known to end.
fn polled_loops(body: &Body) -> BTreeSet<Span> {
    let mut spans = BTreeSet::new();
    each_stmt(&body.statements, &mut |stmt| match stmt {
        Stmt::Loop(repeat) if !repeat.finite => _ = spans.insert(repeat.span),
        _ => {}
    });
    spans
}

impl Listing<'_> {
    fn line(&mut self, span: Span) -> &mut Line {
        self.lines.entry((span.file, self.sources.line(span))).or_default()
    }

    fn show(&mut self, code: Span) {
        let [first, last] =
            [code.start, code.end].map(|start| self.sources.line(Span { start, ..code }));
        // An inline body starts after its opening brace, unless it is all on that line.
        for number in first + u32::from(code.start == 0 && first < last)..=last {
            self.lines.entry((code.file, number)).or_default();
        }
    }

    fn add_checks(&mut self, interface: &Interface, body: &Body, versions: &[ir::Version]) {
        let kept: Vec<_> = versions.iter().map(|it| (it.name, checked_sites(&it.body))).collect();
        let [at_best, unaided] = [true, false].map(|it| doubts(interface, body.clone(), it));
        for (site, span) in checked_sites(body) {
            let keeping = kept.iter().filter(|(_, sites)| sites.contains_key(&site));
            let versions: Vec<_> = keeping.map(|&(name, _)| name).collect();
            let everywhere = versions.len() == kept.len();
            let doubt = if everywhere { &at_best } else { &unaided }.get(&site).copied();
            let cause = &interface.sites[site as usize].cause;
            // What the library indexes is of no interest, unless that costs a check.
            if let (Cause::Index { array, .. }, []) = (cause, &versions[..])
                && !self.sources.text(span).contains(array)
            {
                continue;
            }
            let (subject, reason) = describe(interface, cause, doubt.unwrap_or_default());
            add(&mut self.line(span).checks, Check { subject, versions, reason });
        }
    }

    fn add_tiles(&mut self, tiled: Tiled, notes: &[Note]) {
        let layouts = tile::layouts(tiled);
        for Note { function, span, name, type_name, tile } in notes {
            self.show(*function);
            if span.end == 0 {
                continue;
            }
            let line = self.line(*span);
            add(&mut line.types, (name.to_string(), type_name.clone()));
            for layout in layouts.get(tile.index()).into_iter().flatten().filter(|_| tile.bits > 0)
            {
                add(&mut line.layouts, (name.to_string(), layout.clone()));
            }
        }
    }

    fn add_tile_checks(&mut self, tiled: &Tiled, versions: &[ir::Version]) {
        let kept: Vec<_> = versions.iter().map(|it| (it.name, checked_sites(&it.body))).collect();
        let interface = &tiled.module.interface;
        tiled.program.body.each_inst(&mut |inst| {
            let site = match inst.op {
                tile::ir::Op::Assert(site) => site,
                _ if let Some(memory) = inst.op.memory() => memory.site,
                _ => return,
            };
            let keeping = kept.iter().filter(|(_, sites)| sites.contains_key(&site));
            let versions = keeping.map(|&(name, _)| name).collect();
            let cause = &interface.sites[site as usize].cause;
            let (subject, reason) = describe(interface, cause, Doubt::default());
            add(&mut self.line(inst.span).checks, Check { subject, versions, reason });
        });
    }

    fn add_polls(&mut self, body: &Body, versions: &[ir::Version]) {
        let kept: Vec<_> = versions.iter().map(|it| (it.name, polled_loops(&it.body))).collect();
        for span in polled_loops(body) {
            let keeping = kept.iter().filter(|(_, spans)| spans.contains(&span));
            let versions: Vec<_> = keeping.map(|&(name, _)| name).collect();
            if !versions.is_empty() {
                let subject = format!(
                    "the fault flag, every {},{:03} iterations",
                    POLL_INTERVAL / 1000,
                    POLL_INTERVAL % 1000
                );
                let reason = "can't prove that the loop ends".into();
                self.line(span).checks.push(Check { subject, versions, reason });
            }
        }
    }

    fn excerpts(self) -> Vec<Excerpt> {
        let mut files = BTreeMap::<FileId, (Vec<&str>, Vec<Line>)>::new();
        for ((id, number), line) in self.lines {
            let file = self.sources.file(id);
            let (texts, lines) =
                files.entry(id).or_insert_with(|| (file.text.lines().collect(), Vec::new()));
            let text = texts.get((number - file.first_line) as usize).copied().unwrap_or_default();
            lines.push(Line { number, text: text.into(), ..line });
        }
        let excerpt =
            |(id, (_, lines))| Excerpt { file: self.sources.file(id).name.clone(), lines };
        files.into_iter().map(excerpt).collect()
    }
}

/// What a check tests, and what could not be proved.
fn describe(interface: &Interface, cause: &Cause, doubt: Doubt) -> (String, String) {
    match cause {
        Cause::Index { array, axis, .. } => {
            let size = format!("{array}.shape[{axis}]");
            let goal = match (doubt.below, doubt.above) {
                (true, false) => format!("-{size} <= index"),
                (false, true) => format!("index < {size}"),
                _ => format!("-{size} <= index < {size}"),
            };
            let source = match doubt.source {
                Some(Source::Memory(array)) => {
                    format!(", as it depends on what is in `{}`", interface.array(array).name)
                }
                Some(Source::Float) => ", as it is made from a float".into(),
                Some(Source::OtherThread) => ", as it comes from another thread".into(),
                None => String::new(),
            };
            (format!("axis {axis} of `{array}`"), format!("can't prove that {goal}{source}"))
        }
        Cause::Offset { array } => (
            format!("the offsets in `{array}`"),
            "each must reach an element, unless it is masked".into(),
        ),
        Cause::Raise { exception, message } => {
            let reason = match exception.as_str() {
                _ if doubt.always => "can't prove that this is never reached",
                "ZeroDivisionError" => {
                    return ("the divisor".into(), "can't prove that it isn't zero".into());
                }
                "AssertionError" => {
                    return ("the assertion".into(), "can't prove that it holds".into());
                }
                _ => "can't rule it out",
            };
            let message = if message.is_empty() { String::new() } else { format!(" ({message})") };
            (format!("{exception}{message}"), reason.into())
        }
    }
}
