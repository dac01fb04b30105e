//! Finds a kernel's configurations: the values of its constants, and what the wrapper must know to
//! choose among them.

mod decorators;
mod host;

use std::rc::Rc;

use chalco_contract::ArrayWords;

pub(crate) use self::decorators::supplied;
use self::host::{Host, Interpreter, Names};
use super::consteval::{Evaluator, Function, Object, Wrapper};
use super::syntax::ast::{Name, ParamKind};
use crate::diagnostic::{Category, Diagnostic};
use crate::ir::{Formula, HEADER_WORDS, Launcher};
use crate::limits::CONFIGURATIONS;
use crate::request::{Dtype, Element, ParamType, Promotion, Request};
use crate::source::Span;

type Result<T> = std::result::Result<T, Diagnostic>;

const USUAL_WARPS: u32 = 4;
const USUAL_STAGES: u32 = 3;

#[derive(Clone, Debug)]
pub(crate) enum Given {
    Constant(Object),
    /// The Rust parameter of this number.
    Passed(usize),
    /// A tensor descriptor of such a parameter, with its words and its block shape.
    Descriptor(usize, ArrayWords, Object),
}

#[derive(Clone, Debug)]
pub(crate) struct Configuration {
    /// For the Python function's parameters.
    pub arguments: Vec<(Name, Given)>,
    pub warps: u32,
    pub stages: u32,
    pub launcher: Launcher,
}

struct Finder<'a> {
    request: &'a Request,
    evaluator: &'a mut Evaluator,
    kernel: &'a Function,
    /// What each Rust parameter is to a formula.
    passed: Vec<Host>,
    /// Why some of the decorators' values are missing.
    unread: Option<Diagnostic>,
}

/// A constant as a configuration's name has it.
pub(crate) fn show(object: &Object) -> String {
    match object.plain() {
        Object::None => "None".into(),
        Object::Bool(value) => if *value { "True" } else { "False" }.into(),
        Object::Int(value) => value.to_string(),
        Object::Float(value) => format!("{value:?}"),
        Object::Str(text) => text.to_string(),
        Object::Type(Element::Number(dtype)) => dtype.name().into(),
        Object::Tuple(items) => format!("({})", Vec::from_iter(items.iter().map(show)).join(",")),
        other => other.kind().replace(' ', "_"),
    }
}

/// The words of each parameter, as the front end lays them out.
fn hosts(request: &Request) -> Vec<Host> {
    fn numbers(element: &Element) -> usize {
        match element {
            Element::Number(dtype) => 1 + usize::from(dtype.is_complex()),
            Element::Vector(vector) => {
                numbers(&Element::Number(vector.dtype)) * vector.extents().iter().product::<usize>()
            }
            Element::Record(record) => record
                .fields
                .iter()
                .map(|it| numbers(&it.element) * it.shape.iter().product::<u64>() as usize)
                .sum(),
        }
    }
    fn host(ty: &ParamType, next: &mut usize) -> Host {
        let (element, rank) = match ty {
            ParamType::Tuple(items) => {
                return Host::list(Vec::from_iter(items.iter().map(|item| host(item, next))));
            }
            ParamType::Optional(inner) => {
                *next += 1;
                return host(inner, next);
            }
            ParamType::Value(element) => {
                let word = std::mem::replace(next, *next + numbers(element));
                return match element {
                    Element::Number(dtype)
                        if dtype.is_integral() || matches!(dtype, Dtype::F32 | Dtype::F64) =>
                    {
                        Host::Number(Formula::Word(word, !dtype.is_integral()))
                    }
                    _ => Host::Arguments(Rc::default()),
                };
            }
            ParamType::Slice { element, .. } => (element, None),
            ParamType::Array { element, rank, .. } => (element, Some(*rank)),
        };
        let words = ArrayWords { address: *next, rank: rank.unwrap_or(1), strided: rank.is_some() };
        *next = words.strides().end;
        Host::Array(words, if let Element::Number(dtype) = element { *dtype } else { Dtype::U8 })
    }
    let mut next = HEADER_WORDS;
    request.params.iter().map(|param| host(&param.ty, &mut next)).collect()
}

/// A tile kernel's configurations.
pub(crate) fn configurations(
    request: &Request,
    evaluator: &mut Evaluator,
    kernel: &Function,
) -> Result<Vec<Configuration>> {
    let mut finder = Finder::new(request, evaluator, kernel);
    let mut all = vec![finder.first()?];
    for wrapper in &kernel.jit.wrappers {
        let each = all.into_iter().map(|before| match wrapper {
            Wrapper::Autotune { configs, key, prune, span } => {
                finder.autotune(before, configs, key, prune, *span)
            }
            Wrapper::Heuristics { rules, span } => finder.heuristics(before, rules, *span),
        });
        all = each.collect::<Result<Vec<_>>>()?.concat();
        check_count(all.len())?;
    }
    all.iter_mut().try_for_each(|configuration| finder.complete(configuration))?;
    Ok(all)
}

/// What the wrapper must know of a thread kernel.
pub(crate) fn of_threads(
    request: &Request,
    evaluator: &mut Evaluator,
    kernel: &Function,
) -> Result<Launcher> {
    let mut finder = Finder::new(request, evaluator, kernel);
    Ok(Launcher { grid: finder.grid(&[])?, ..Launcher::default() })
}

/// `supplied` is `None` for a thread kernel.
pub(crate) fn refuse_unused_options(
    request: &Request,
    supplied: Option<&[(Name, Option<Object>)]>,
) -> Result<()> {
    let options = &request.options;
    let is_chosen = |name: &String| {
        options.tuned.contains(name)
            || supplied.is_some_and(|names| names.iter().any(|it| *it.0 == **name))
    };
    let message = match options.lists.iter().find(|list| !is_chosen(&list.0)) {
        Some((name, _)) => format!(
            "`{name}` has a list of values, but it is not a generic parameter, in `tune(..)`, or given by a heuristic"
        ),
        None if supplied.is_none() && options.num_warps.or(options.num_stages).is_some() => {
            "only a tile kernel has `num_warps` and `num_stages`".into()
        }
        None if supplied.is_some()
            && options.promotion.is_some_and(|it| it != Promotion::Triton) =>
        {
            "a tile kernel's `promotion` is always \"triton\"".into()
        }
        None => return Ok(()),
    };
    Err(Diagnostic::in_declaration(message))
}

pub(crate) fn check_count(count: usize) -> Result<()> {
    if count <= CONFIGURATIONS {
        return Ok(());
    }
    let message = format!(
        "the kernel has at least {count} configurations, and the limit is {CONFIGURATIONS}"
    );
    Err(Diagnostic::in_declaration(message).help("fix some of their constants with `consts(..)`"))
}

pub(crate) fn is_constexpr(evaluator: &Evaluator, annotation: Option<Span>) -> bool {
    annotation.is_some_and(|span| evaluator.sources.text(span).contains("constexpr"))
}

impl Configuration {
    fn get(&self, name: &str) -> Option<&Given> {
        self.arguments.iter().rfind(|it| &*it.0 == name).map(|it| &it.1)
    }

    fn set(&mut self, name: &Name, value: Object) {
        self.arguments.retain(|it| it.0 != *name);
        self.arguments.push((name.clone(), Given::Constant(value)));
    }

    /// Sets a constant that the name shows.
    fn choose(&mut self, name: &Name, value: Object) {
        self.launcher.name += &format!(" {name}={}", show(&value));
        self.set(name, value);
    }
}

impl<'a> Finder<'a> {
    fn new(request: &'a Request, evaluator: &'a mut Evaluator, kernel: &'a Function) -> Self {
        Self { request, evaluator, kernel, passed: hosts(request), unread: None }
    }

    fn is_given(&self, name: &str) -> bool {
        self.request.consts.iter().any(|given| given.0 == name)
    }

    /// With the arguments that the Rust item gives.
    fn first(&mut self) -> Result<Configuration> {
        let (Request { params, same, options, .. }, def) = (self.request, &self.kernel.def);
        let (supplied, mut arguments, mut wanted) =
            (supplied(self.evaluator, self.kernel), Vec::new(), Vec::new());
        for param in &def.params {
            let (name, is_constexpr) =
                (&param.name, is_constexpr(self.evaluator, param.annotation));
            let is_passed = params.iter().any(|own| own.name == **name);
            if param.kind != ParamKind::Positional && param.kind != ParamKind::KeywordOnly {
                return Err(Diagnostic::at(
                    param.span,
                    "a tile kernel can't take `*args` or `**kwargs`",
                )
                .because(Category::Unsupported));
            } else if is_constexpr && is_passed {
                let error = Diagnostic::at(
                    param.span,
                    format!(
                        "`{name}` is a `tl.constexpr`, so the Rust signature must leave it out"
                    ),
                );
                return Err(
                    error.help(format!("give its value in the attribute: `consts({name} = ..)`"))
                );
            } else if let Some(value) = self.evaluator.const_at(name)?.filter(|_| !is_passed) {
                arguments.push((name.clone(), Given::Constant(value)));
            } else if let Some((_, rust)) = same.iter().find(|alias| alias.0 == **name) {
                arguments.extend(
                    params
                        .iter()
                        .position(|own| own.name == *rust)
                        .map(|at| (name.clone(), Given::Passed(at))),
                );
            } else if !is_constexpr && (is_passed || supplied.iter().all(|it| it.0 != *name)) {
                wanted.push(param);
            }
        }
        if let Some((python, _)) =
            same.iter().find(|alias| def.params.iter().all(|param| *param.name != *alias.0))
        {
            let error = Diagnostic::at(
                def.span,
                format!("`same` names `{python}`, which is not a parameter of `{}`", def.name),
            );
            return Err(error.suggest(python, def.params.iter().map(|param| &*param.name)));
        }
        if params.len() > wanted.len()
            || wanted[params.len()..].iter().any(|param| param.default.is_none())
        {
            let names = Vec::from_iter(wanted.iter().map(|param| &*param.name)).join(", ");
            let message = format!(
                "`{}` has {} parameters to pass ({names}), but the Rust signature gives it {}",
                def.name,
                wanted.len(),
                params.len()
            );
            return Err(Diagnostic::at(def.span, message).help("a parameter that is always `None` or one number can be given in `consts(..)` instead"));
        }
        arguments.extend(
            wanted
                .iter()
                .take(params.len())
                .enumerate()
                .map(|(at, param)| (param.name.clone(), Given::Passed(at))),
        );
        for (param, default) in def.params.iter().zip(&self.kernel.defaults) {
            if let Some(Ok(value)) =
                default.clone().filter(|_| arguments.iter().all(|it| it.0 != param.name))
            {
                arguments.push((param.name.clone(), Given::Constant(value)));
            }
        }
        let (warps, stages) =
            (options.num_warps.unwrap_or(USUAL_WARPS), options.num_stages.unwrap_or(USUAL_STAGES));
        Ok(Configuration { arguments, warps, stages, launcher: Launcher::default() })
    }

    /// The Rust parameters by their names, and the Python ones by theirs.
    fn names(&self, arguments: &[(Name, Given)]) -> Names {
        let python = arguments.iter().map(|(name, given)| match given {
            Given::Constant(object) => (name.clone(), Host::Const(object.clone())),
            Given::Passed(at) | Given::Descriptor(at, ..) => {
                (name.clone(), self.passed[*at].clone())
            }
        });
        self.request
            .params
            .iter()
            .map(|param| param.name.as_str().into())
            .zip(self.passed.iter().cloned())
            .chain(python)
            .collect()
    }

    /// Makes a tensor descriptor of the array that starts at `word`.
    fn describe(&self, configuration: &mut Configuration, word: usize, shape: Object) {
        for (_, given) in &mut configuration.arguments {
            if let Given::Passed(at) | Given::Descriptor(at, ..) = *given
                && let Host::Array(words, _) = self.passed[at]
                && words.address == word
            {
                *given = Given::Descriptor(at, words, shape.clone());
            }
        }
    }

    fn span_of(&self, name: &str) -> Span {
        self.kernel
            .def
            .params
            .iter()
            .find(|param| &*param.name == name)
            .map_or(self.kernel.def.span, |param| param.span)
    }

    fn complete(&mut self, configuration: &mut Configuration) -> Result<()> {
        if !configuration.warps.is_power_of_two() || configuration.warps > 32 {
            return Err(Diagnostic::in_declaration(format!(
                "`num_warps` must be a power of 2 up to 32, but it is {}",
                configuration.warps
            )));
        }
        for (param, default) in self.kernel.def.params.iter().zip(&self.kernel.defaults) {
            let name = &param.name;
            match &**name {
                _ if configuration.get(name).is_some() => {}
                "num_warps" => configuration.set(name, Object::Int(configuration.warps.into())),
                "num_stages" => configuration.set(name, Object::Int(configuration.stages.into())),
                _ => {
                    let error = Diagnostic::at(
                        param.span,
                        format!("the `tl.constexpr` parameter `{name}` has no value"),
                    )
                    .because(Category::Unlisted);
                    let why = default.clone().and_then(Result::err).or(self.unread.clone());
                    let error = why.into_iter().fold(error, |error, why| {
                        error.note(
                            why.span.unwrap_or(param.span),
                            format!("it would have one, but {}", why.message),
                        )
                    });
                    return Err(
                        error.help(format!("give it one in the attribute: `consts({name} = ..)`"))
                    );
                }
            }
        }
        for (name, given) in configuration.arguments.clone() {
            let (Given::Passed(at) | Given::Descriptor(at, ..)) = given else { continue };
            let Host::Array(ArrayWords { address, .. }, _) = self.passed[at] else { continue };
            if let Some(shape) = self.evaluator.const_at(&format!("{name}.block_shape"))? {
                self.describe(configuration, address, shape);
            }
            if configuration.launcher.zeroed.contains(&address)
                && let ParamType::Slice { mutable: false, .. }
                | ParamType::Array { mutable: false, .. } = self.request.params[at].ty
            {
                let message =
                    format!("a `pre_hook` fills `{name}` with zeros, so it must be `&mut`");
                return Err(
                    Diagnostic::at(self.span_of(&name), message).because(Category::Immutable)
                );
            }
        }
        configuration.launcher.grid = self.grid(&configuration.arguments)?;
        Ok(())
    }

    fn grid(&mut self, arguments: &[(Name, Given)]) -> Result<Option<Vec<Formula>>> {
        let Some(text) = &self.request.options.grid else { return Ok(None) };
        let (expr, names) =
            (self.evaluator.attribute_expression(text, "grid")?, self.names(arguments));
        let mut interpreter =
            Interpreter::new(self.evaluator, &self.kernel.scope, names, expr.span);
        let counts = match interpreter.expr(&expr)? {
            Host::List(items) => {
                items.iter().map(|it| interpreter.formula(&it.1)).collect::<Result<_>>()?
            }
            count => vec![interpreter.formula(&count)?],
        };
        if !(1..=3).contains(&counts.len()) || counts.iter().any(Formula::is_float) {
            return Err(Diagnostic::at(expr.span, "`grid` must give one to three integers"));
        }
        Ok(Some(counts))
    }
}
