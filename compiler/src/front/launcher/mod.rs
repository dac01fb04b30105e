//! Finds a kernel's configurations: the values of its constants, and what the wrapper must know to
//! choose among them.

mod host;

use std::rc::Rc;

use chalco_contract::ArrayWords;

use self::host::{Host, Interpreter, Names};
use super::consteval::{Evaluator, Function, Object, Wrapper};
use super::syntax::ast::{CmpOp, Name, ParamKind};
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
    warnings: Vec<Diagnostic>,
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

/// A tile kernel's configurations, and the warnings.
pub(crate) fn configurations(
    request: &Request,
    evaluator: &mut Evaluator,
    kernel: &Function,
) -> Result<(Vec<Configuration>, Vec<Diagnostic>)> {
    let mut finder = Finder {
        request,
        evaluator,
        kernel,
        passed: hosts(request),
        unread: None,
        warnings: Vec::new(),
    };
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
    Ok((all, finder.warnings))
}

/// What the wrapper must know of a thread kernel.
pub(crate) fn of_threads(
    request: &Request,
    evaluator: &mut Evaluator,
    kernel: &Function,
) -> Result<Launcher> {
    let mut finder = Finder {
        request,
        evaluator,
        kernel,
        passed: hosts(request),
        unread: None,
        warnings: Vec::new(),
    };
    Ok(Launcher { grid: finder.grid(&[])?, ..Launcher::default() })
}

/// `supplied` is `None` for a thread kernel.
pub(crate) fn refuse_unused_options(request: &Request, supplied: Option<&[Name]>) -> Result<()> {
    let options = &request.options;
    let is_chosen = |name: &String| {
        options.tuned.contains(name)
            || supplied.is_some_and(|names| names.iter().any(|it| **it == **name))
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

/// The names that a kernel's decorators give values, as far as those can be read.
pub(crate) fn supplied(evaluator: &mut Evaluator, kernel: &Function) -> Vec<Name> {
    let mut dicts = Vec::new();
    for wrapper in &kernel.jit.wrappers {
        match wrapper {
            Wrapper::Heuristics { rules, .. } => dicts.push(rules.clone()),
            Wrapper::Autotune { configs, span, .. } => {
                let all = evaluator.items(configs, *span).unwrap_or_default();
                dicts.extend(
                    all.iter()
                        .filter_map(|config| evaluator.attribute(config, "kwargs", *span).ok()),
                );
            }
        }
    }
    let keys =
        dicts.iter().flat_map(|dict| evaluator.items(dict, kernel.def.span).unwrap_or_default());
    keys.filter_map(|key| if let Object::Str(name) = key { Some(name) } else { None }).collect()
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

impl Finder<'_> {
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
            } else if !is_constexpr && (is_passed || !supplied.contains(name)) {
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
            Given::Passed(at) => (name.clone(), self.passed[*at].clone()),
        });
        self.request
            .params
            .iter()
            .map(|param| param.name.as_str().into())
            .zip(self.passed.iter().cloned())
            .chain(python)
            .collect()
    }

    /// Calls a function of the decorators' with `before`, and then the arguments.
    fn call(
        &mut self,
        function: &Object,
        before: Option<Host>,
        configuration: &Configuration,
        span: Span,
    ) -> Result<(Host, Vec<usize>)> {
        let arguments = Host::Arguments(self.names(&configuration.arguments).into());
        let mut interpreter =
            Interpreter::new(self.evaluator, &self.kernel.scope, Names::default(), span);
        let args = Vec::from_iter(before.into_iter().chain([arguments.clone()]));
        let value = match function.clone().known()? {
            Object::Function(function) => {
                interpreter.call_function(&function, args, Some(arguments))?
            }
            other => interpreter.call(&Host::Const(other), args)?,
        };
        Ok((value, interpreter.zeroed))
    }

    fn pairs(&mut self, dict: &Object, span: Span) -> Result<Vec<(Name, Object)>> {
        let pair = |key: Object| match &key {
            Object::Str(name) => Ok((name.clone(), self.evaluator.item(dict, &key, span)?)),
            _ => Err(Diagnostic::at(span, "these names must be strings")),
        };
        let keys = Vec::from_iter(match dict {
            Object::Dict(pairs) => pairs
                .borrow()
                .iter()
                .map(|pair| pair.0.clone().known())
                .collect::<Result<Vec<_>>>()?,
            other => {
                return Err(other
                    .clone()
                    .known()
                    .err()
                    .unwrap_or_else(|| Diagnostic::at(span, "a dict is needed here")));
            }
        });
        keys.into_iter().map(pair).collect()
    }

    fn autotune(
        &mut self,
        before: Configuration,
        configs: &Object,
        key: &Object,
        prune: &Object,
        span: Span,
    ) -> Result<Vec<Configuration>> {
        let read = self.evaluator.items(configs, span).and_then(|all| {
            let read = |config: Object| {
                let kwargs = self.evaluator.attribute(&config.clone().known()?, "kwargs", span)?;
                Ok((self.pairs(&kwargs, span)?, config))
            };
            all.into_iter().map(read).collect::<Result<Vec<_>>>()
        });
        let mut all = match read {
            Ok(all) if !all.is_empty() => all,
            unread => {
                if self.evaluator.sources.text(span).contains("pre_hook") {
                    let message = "these configurations can't be worked out at build time, so their `pre_hook` won't run";
                    self.warnings.push(
                        Diagnostic::at(span, message).help("do what it does before each launch"),
                    );
                }
                self.unread = unread.err();
                return Ok(vec![before]);
            }
        };
        // A value in the attribute picks the configurations that have it, if there are any.
        for (name, given) in &before.arguments {
            let has = |pairs: &[(Name, Object)]| {
                pairs.iter().any(|it| {
                    it.0 == *name && matches!(given, Given::Constant(own) if own.is_same(&it.1))
                })
            };
            if self.is_given(name) && all.iter().any(|it| has(&it.0)) {
                all.retain(|it| has(&it.0));
            }
        }
        let (names, options) = (self.names(&before.arguments), &self.request.options);
        let word = |key: Object| match names.get(if let Object::Str(name) = &key {
            name
        } else {
            return None;
        })? {
            Host::Number(Formula::Word(word, _)) => Some(*word),
            _ => None,
        };
        let key = self
            .evaluator
            .items(key, span)
            .ok()
            .map(|keys| Vec::from_iter(keys.into_iter().filter_map(word)));
        let mut found: Vec<Configuration> = Vec::new();
        for (pairs, config) in all {
            let mut new = Configuration {
                launcher: Launcher { key: key.clone(), ..before.launcher.clone() },
                ..before.clone()
            };
            let is_the_users = pairs.iter().all(|it| self.is_given(&it.0));
            pairs
                .into_iter()
                .filter(|it| !self.is_given(&it.0))
                .for_each(|(name, value)| new.choose(&name, value));
            for (name, given, own) in [
                ("num_warps", options.num_warps, &mut new.warps),
                ("num_stages", options.num_stages, &mut new.stages),
            ] {
                if given.is_none()
                    && let Object::Int(count) = self.evaluator.attribute(&config, name, span)?
                {
                    *own = count.clamp(0, 1024) as u32;
                    new.launcher.name += &format!(" {name}={count}");
                }
            }
            if found.iter().any(|old| old.launcher.name == new.launcher.name) {
                continue;
            }
            let help = "give every constant of the configurations in `consts(..)`, or tune them with `tune(..)`";
            if let Err(why) = self.run_hook(&mut new, &config, span) {
                let error = Diagnostic::at(span, "chalco can't run this kernel's `pre_hook`")
                    .note(why.span.unwrap_or(span), why.message);
                if !is_the_users {
                    return Err(error.help(format!("{help}, and do what it does yourself")));
                }
                self.warnings.push(error.help("do what it does before each launch"));
            }
            if is_the_users
                || self.survives(&mut new, &config, prune, span).map_err(|why| why.help(help))?
            {
                found.push(new);
            }
            check_count(found.len())?;
        }
        if found.is_empty() {
            return Err(Diagnostic::at(span, "every configuration is pruned"));
        }
        Ok(found)
    }

    fn run_hook(
        &mut self,
        configuration: &mut Configuration,
        config: &Object,
        span: Span,
    ) -> Result<()> {
        let hook = self.evaluator.attribute(config, "pre_hook", span)?;
        if !matches!(hook, Object::None) {
            let zeroed = self.call(&hook, None, configuration, span)?.1;
            configuration.launcher.zeroed.extend(zeroed);
        }
        Ok(())
    }

    /// Whether `early_config_prune` may keep it. Pruning by a model of speed is left to the timing.
    fn survives(
        &mut self,
        configuration: &mut Configuration,
        config: &Object,
        prune: &Object,
        span: Span,
    ) -> Result<bool> {
        let name = Object::Str("early_config_prune".into());
        if matches!(prune, Object::None)
            || !self.evaluator.holds(CmpOp::In, &name, &prune.clone().known()?, span)?
        {
            return Ok(true);
        }
        let function = self.evaluator.item(prune, &name, span)?;
        match self
            .call(&function, Some(Host::list([Host::Const(config.clone())])), configuration, span)?
            .0
        {
            Host::List(kept) => {
                configuration
                    .launcher
                    .tests
                    .extend(kept.iter().take(1).flat_map(|it| it.0.clone()));
                Ok(!kept.is_empty())
            }
            _ => {
                Err(Diagnostic::at(span, "this pruning doesn't give a list of the configurations"))
            }
        }
    }

    fn heuristics(
        &mut self,
        before: Configuration,
        rules: &Object,
        span: Span,
    ) -> Result<Vec<Configuration>> {
        let mut all = vec![before];
        for (name, rule) in self.pairs(rules, span)? {
            let listed = self
                .request
                .options
                .lists
                .iter()
                .find(|list| list.0 == *name)
                .map_or(&[][..], |list| &list.1);
            let listed = listed
                .iter()
                .map(|it| self.evaluator.literal(it, &name))
                .collect::<Result<Vec<_>>>()?;
            for mut old in std::mem::take(&mut all) {
                let given = old.get(&name).filter(|_| self.is_given(&name)).and_then(|it| {
                    if let Given::Constant(it) = it { Some(it.clone()) } else { None }
                });
                let formula = match self.call(&rule, None, &old, span).map(|it| it.0) {
                    Ok(Host::Number(formula)) => formula,
                    Ok(host) if let Some(value) = host.to_object() => {
                        old.set(&name, value);
                        all.push(old);
                        continue;
                    }
                    _ if given.is_some() => {
                        all.push(old);
                        continue;
                    }
                    unknown => {
                        let why = unknown.err().unwrap_or_else(|| {
                            Diagnostic::at(span, format!("`{name}` is not a number"))
                        });
                        return Err(why
                            .because(Category::Unlisted)
                            .note(self.span_of(&name), "a heuristic gives this its value")
                            .help(format!("give it in the attribute: `consts({name} = ..)`")));
                    }
                };
                let values = match given {
                    Some(value) => vec![value],
                    None if listed.is_empty() && formula.is_bool() => {
                        vec![Object::Bool(true), Object::Bool(false)]
                    }
                    None if listed.is_empty() => {
                        let error = Diagnostic::at(
                            span,
                            format!("the heuristic for `{name}` depends on the arguments"),
                        )
                        .because(Category::Unlisted);
                        return Err(error.note(self.span_of(&name), "it gives this").help(format!("list the values to compile for in the attribute: `{name} = [64, 128]`")));
                    }
                    None => listed.clone(),
                };
                for value in values {
                    let (mut new, own) = (
                        old.clone(),
                        Interpreter::new(
                            self.evaluator,
                            &self.kernel.scope,
                            Names::default(),
                            span,
                        )
                        .formula(&Host::Const(value.clone()))?,
                    );
                    new.launcher
                        .tests
                        .push(Formula::Compare(CmpOp::Eq, [formula.clone(), own].into()));
                    new.choose(&name, value);
                    all.push(new);
                }
                check_count(all.len())?;
            }
        }
        Ok(all)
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
        let is_mutable = |word: &usize| {
            let mut params = self.request.params.iter().zip(&self.passed);
            params.any(|(param, host)| {
                matches!(host, Host::Array(it, _) if it.address == *word)
                    && matches!(
                        param.ty,
                        ParamType::Slice { mutable: true, .. }
                            | ParamType::Array { mutable: true, .. }
                    )
            })
        };
        if !configuration.launcher.zeroed.iter().all(is_mutable) {
            return Err(Diagnostic::at(
                self.kernel.def.span,
                "its `pre_hook` fills an array with zeros, which must then be `&mut`",
            ));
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
