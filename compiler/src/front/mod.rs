//! From Python text to the IR: `syntax` parses, `consteval` works out modules and their constants, and
//! `launcher` finds the kernel's configurations. Then `lower` types and translates a thread kernel,
//! and `triton` a tile kernel.

mod annotations;
mod bounds;
pub(crate) mod consteval;
mod habits;
mod hidden;
pub(crate) mod launcher;
pub(crate) mod lower;
pub(crate) mod syntax;
pub(crate) mod triton;

use std::rc::Rc;

use self::consteval::{Dialect, Entry, Evaluator};
#[cfg(feature = "inspect")]
pub(crate) use self::lower::notes::noted;
use crate::compiled::{Message, Outcome};
use crate::diagnostic::{Category, Diagnostic};
use crate::ir::{Interface, Module};
use crate::request::{Literal, Options, Promotion, Request};
use crate::source::{Origin, Sources};
use crate::tile::Tiled;

/// One configuration of a kernel.
#[derive(Clone)]
pub(crate) enum Translated {
    Threads(Module),
    Tiles(Tiled, #[cfg_attr(not(feature = "inspect"), allow(dead_code))] Vec<triton::Note>),
}

/// What the front end has found so far.
#[derive(Default)]
struct Findings {
    kernels: Vec<Translated>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Translated {
    pub fn interface(&mut self) -> &mut Interface {
        let (Self::Threads(module) | Self::Tiles(Tiled { module, .. }, _)) = self;
        &mut module.interface
    }
}

/// The kernel's configurations, or none if it has errors, and an outcome with all but the kernel.
pub(crate) fn translate(request: &Request) -> (Vec<Translated>, Outcome) {
    let Request { options, .. } = request;
    let tuned = Vec::from_iter(options.lists.iter().filter(|list| options.tuned.contains(&list.0)));
    let count = tuned.iter().fold(1usize, |count, list| count.saturating_mul(list.1.len()));
    let (mut kernels, mut all) = (Vec::new(), Outcome::default());
    for number in 0..count {
        let (mut own, mut name, mut rest) = (request.clone(), String::new(), number);
        for (constant, values) in tuned.iter().rev() {
            let value = &values[rest % values.len()];
            rest /= values.len();
            name = format!(" {constant}={value}{name}");
            match (constant.as_str(), value) {
                ("num_warps", Literal::Int(count)) => own.options.num_warps = Some(*count as u32),
                ("num_stages", Literal::Int(count)) => own.options.num_stages = Some(*count as u32),
                _ => own.consts.push((constant.clone(), value.clone())),
            }
        }
        let (found, outcome) = translate_one(&own, &name, count.max(kernels.len()));
        all.files.extend(outcome.files);
        all.absent.extend(outcome.absent);
        all.warnings.extend(Vec::from_iter(
            outcome.warnings.into_iter().filter(|it| !all.warnings.contains(it)),
        ));
        if found.is_empty() {
            return (found, Outcome { errors: outcome.errors, ..all });
        }
        kernels.extend(found);
    }
    (kernels, all)
}

/// With a value for each name that the attribute tunes, which `name` shows. There are at least
/// `count` configurations in all.
fn translate_one(request: &Request, name: &str, count: usize) -> (Vec<Translated>, Outcome) {
    let (mut evaluator, mut found) = (Evaluator::for_kernel(request), Findings::default());
    match launcher::check_count(count)
        .map_err(|error| vec![error])
        .and_then(|()| evaluator.kernel())
        .and_then(|entry| evaluator.define_items(&entry, is_tiled(request, &entry)).map(|()| entry))
    {
        Ok(entry) if is_tiled(request, &entry) => {
            evaluator = found.tiles(request, evaluator, &entry)
        }
        Ok(entry) => evaluator = found.threads(request, evaluator, &entry),
        Err(errors) => found.errors = errors,
    }
    let Findings { mut kernels, mut errors, warnings } = found;
    suggest_laziness(&evaluator, &mut errors);
    hidden::explain(request, &evaluator.sources, &mut errors);
    habits::explain(&evaluator.sources, &mut errors);
    annotations::explain(&evaluator.sources, &mut errors);
    if errors.is_empty() {
        errors = evaluator.unused_consts();
    }
    kernels.truncate(if errors.is_empty() { usize::MAX } else { 0 });
    let sources = Rc::new(evaluator.sources.clone());
    for interface in kernels.iter_mut().map(Translated::interface) {
        interface.sources = sources.clone();
        interface.launcher.name = format!("{name}{}", interface.launcher.name).trim_start().into();
    }
    let outcome =
        Outcome { absent: evaluator.absent_paths(), ..outcome(&sources, errors, warnings) };
    evaluator.recycle();
    (kernels, outcome)
}

/// Adds the remedy to the errors that the imports of a whole package may have caused.
pub(crate) fn suggest_laziness(evaluator: &Evaluator, errors: &mut [Diagnostic]) {
    let remedy = "if no module changes the values of another, the option `lazy_imports` reads only those that are used";
    let explained = errors.iter_mut().filter(|error| !error.notes.is_empty());
    for error in explained.filter(|_| evaluator.needs_lazy_imports()) {
        error.help = Some(remedy.into());
    }
}

pub(crate) fn is_tiled(request: &Request, entry: &Entry) -> bool {
    let Options { promotion, map, .. } = request.options;
    map.is_none() && (entry.dialect == Dialect::Triton || promotion == Some(Promotion::Triton))
}

impl Findings {
    fn threads(&mut self, request: &Request, evaluator: Evaluator, entry: &Entry) -> Evaluator {
        let lower::Lowered { mut evaluator, mut kernel, errors, warnings } =
            lower::lower(request, evaluator, entry);
        (self.errors, self.warnings) = (errors, warnings);
        self.warnings.extend(habits::only_a_definition(entry));
        self.errors.extend(launcher::refuse_unused_options(request, None).err());
        match launcher::of_threads(request, &mut evaluator, &entry.function) {
            Ok(launcher) => kernel.interface.launcher = launcher,
            Err(error) => self.errors.push(error),
        }
        self.errors.extend(bounds::apply(&request.options, &mut kernel.interface).err());
        self.kernels.push(Translated::Threads(kernel));
        evaluator
    }

    fn tiles(&mut self, request: &Request, mut evaluator: Evaluator, entry: &Entry) -> Evaluator {
        let supplied = launcher::supplied(&mut evaluator, &entry.function);
        let found = launcher::refuse_unused_options(request, Some(&supplied))
            .and_then(|()| bounds::refuse_for_tiles(&request.options))
            .and_then(|()| launcher::configurations(request, &mut evaluator, &entry.function));
        let configurations = found.map_err(|error| self.errors.push(error)).unwrap_or_default();
        let mut refusals = Vec::new();
        for configuration in &configurations {
            let translated = triton::translate(request, evaluator, entry, configuration);
            evaluator = translated.evaluator;
            match translated.kernel {
                Ok(kernel) => self.kernels.push(Translated::Tiles(kernel, translated.notes)),
                Err(error) => refusals.push((error, &configuration.launcher.name)),
            }
        }
        // As in Triton, a static assertion or a limit only rules out its configuration.
        let is_fatal = |(error, _): &(Diagnostic, _)| {
            self.kernels.is_empty() || error.category != Category::Infeasible
        };
        if let Some((error, name)) = refusals.into_iter().find(is_fatal) {
            let note = (!name.is_empty())
                .then(|| (entry.function.def.span, format!("in the configuration{name}")));
            self.errors.push(Diagnostic {
                notes: error.notes.iter().cloned().chain(note).collect(),
                ..error
            });
        }
        evaluator
    }
}

fn outcome(sources: &Sources, errors: Vec<Diagnostic>, warnings: Vec<Diagnostic>) -> Outcome {
    let files = sources.files().filter_map(|file| match &file.origin {
        Origin::File(path) => Some(path.clone()),
        Origin::Inline | Origin::Attribute | Origin::Library => None,
    });
    Outcome {
        kernel: None,
        errors: render(sources, errors, false),
        warnings: render(sources, warnings, true),
        files: files.collect(),
        absent: Vec::new(),
    }
}

/// A mistake in a helper or an unrolled loop is met many times, but shown once.
pub(crate) fn render(
    sources: &Sources,
    mut diagnostics: Vec<Diagnostic>,
    warning: bool,
) -> Vec<Message> {
    diagnostics.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    diagnostics.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
    // One remedy serves all the uses of a name that has no value.
    let mut unknown = rustc_hash::FxHashSet::default();
    diagnostics.retain(|it| {
        !matches!(it.category, Category::Unknown | Category::Parameter)
            || unknown.insert((it.message.clone(), it.notes.clone()))
    });
    diagnostics.iter().map(|diagnostic| diagnostic.render(sources, warning)).collect()
}
