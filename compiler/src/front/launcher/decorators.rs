//! `triton.autotune` and `triton.heuristics`.

use super::host::{Effect, Host, Interpreter, Names};
use super::{Configuration, Finder, Given, Result, check_count};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::{Evaluator, Function, Object, Wrapper};
use crate::front::syntax::ast::{CmpOp, Name};
use crate::ir::{Formula, Launcher};
use crate::source::Span;

/// The names that a kernel's decorators give values, as far as those can be read. One that is tuned
/// comes with each of its values.
pub(crate) fn supplied(
    evaluator: &mut Evaluator,
    kernel: &Function,
) -> Vec<(Name, Option<Object>)> {
    let mut found = Vec::new();
    for wrapper in &kernel.jit.wrappers {
        match wrapper {
            Wrapper::Heuristics { rules, span } => {
                found.extend(keys(rules, *span).into_iter().flatten().map(|name| (name, None)));
            }
            Wrapper::Autotune { configs, span, .. } => {
                let read = read_configs(evaluator, configs, *span).into_iter().flatten();
                found.extend(read.flat_map(|it| it.0).map(|(name, value)| (name, Some(value))));
            }
        }
    }
    found
}

fn keys(dict: &Object, span: Span) -> Result<Vec<Name>> {
    let Object::Dict(pairs) = dict.clone().known()? else {
        return Err(Diagnostic::at(span, "a dict is needed here"));
    };
    let name = |(key, _): &(Object, _)| match key.clone().known()? {
        Object::Str(name) => Ok(name),
        _ => Err(Diagnostic::at(span, "these names must be strings")),
    };
    pairs.borrow().iter().map(name).collect()
}

type Constants = Vec<(Name, Object)>;

/// Each `triton.Config`, after its constants.
fn read_configs(
    evaluator: &mut Evaluator,
    configs: &Object,
    span: Span,
) -> Result<Vec<(Constants, Object)>> {
    let mut all = Vec::new();
    for config in evaluator.items(configs, span)? {
        let kwargs = evaluator.attribute(&config.clone().known()?, "kwargs", span)?;
        let pair =
            |name: Name| Ok((name.clone(), evaluator.item(&kwargs, &Object::Str(name), span)?));
        all.push((keys(&kwargs, span)?.into_iter().map(pair).collect::<Result<_>>()?, config));
    }
    Ok(all)
}

impl Finder<'_> {
    /// Calls a function of the decorators' with `before`, and then the arguments.
    fn call(
        &mut self,
        function: &Object,
        before: Option<Host>,
        configuration: &Configuration,
        span: Span,
    ) -> Result<(Host, Vec<Effect>)> {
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
        Ok((value, interpreter.effects))
    }

    pub(super) fn autotune(
        &mut self,
        before: Configuration,
        configs: &Object,
        key: &Object,
        prune: &Object,
        span: Span,
    ) -> Result<Vec<Configuration>> {
        let mut all = match read_configs(self.evaluator, configs, span) {
            Ok(all) if !all.is_empty() => all,
            unread => {
                self.unread = unread.err();
                if let Some(why) = self.unread.clone()
                    && self.evaluator.may_have_hook(configs, span)
                {
                    self.skip_hook(why, span)?;
                }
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
        let is_the_users = all.iter().flat_map(|it| &it.0).all(|it| self.is_given(&it.0));
        let (prune, mut found) =
            (if is_the_users { &Object::None } else { prune }, Vec::<Configuration>::new());
        let help = "give every constant of the configurations in `consts(..)`, or tune them with `tune(..)`";
        let configs = all.iter().map(|it| it.1.clone()).collect();
        let survivors = self.survivors(&before, configs, prune, span).map_err(|why| why.help(help));
        for (pairs, config) in all {
            let mut new = Configuration {
                launcher: Launcher { key: key.clone(), ..before.launcher.clone() },
                ..before.clone()
            };
            pairs
                .into_iter()
                .filter(|it| !self.is_given(&it.0))
                .for_each(|(name, value)| new.choose(&name, value));
            for (name, given, own) in [
                ("num_warps", options.num_warps, &mut new.warps),
                ("num_stages", options.num_stages, &mut new.stages),
            ] {
                // Unless the kernel reads it, the count of stages is only a hint.
                let is_hint = name == "num_stages" && self.span_of(name) == self.kernel.def.span;
                if given.is_none()
                    && let Object::Int(count) = self
                        .evaluator
                        .attribute(&config, name, span)
                        .or_else(|why| if is_hint { Ok(Object::None) } else { Err(why) })?
                {
                    *own = count.clamp(0, 1024) as u32;
                    new.launcher.name += &format!(" {name}={count}");
                }
            }
            let is_alike = |old: &Configuration| old.launcher.name == new.launcher.name;
            if found.iter().any(is_alike) {
                continue;
            }
            if let Err(why) = self.run_hook(&mut new, &config, span) {
                self.skip_hook(why, span)?;
            }
            let survivors = survivors.as_ref().map_err(Diagnostic::clone)?;
            if let Some((tests, _)) = survivors.iter().find(|it| it.1.is_same(&config)) {
                new.launcher.tests.extend(tests.iter().cloned());
                found.push(new);
            }
            check_count(found.len())?;
        }
        if found.is_empty() {
            return Err(Diagnostic::at(span, "every configuration is pruned"));
        }
        Ok(found)
    }

    /// A hook often clears an array that the kernel adds to, so only the user may leave it out.
    fn skip_hook(&mut self, why: Diagnostic, span: Span) -> Result<()> {
        if let Some(Object::None) = self.evaluator.const_at("pre_hook")? {
            return Ok(());
        }
        let mut error =
            Diagnostic::at(span, "chalco can't run the `pre_hook` of these configurations")
                .note(why.span.unwrap_or(span), why.message);
        error.notes.extend(why.notes);
        Err(error.help("give what is unknown in `consts(..)`; or do what the hook does before each launch, and write `consts(pre_hook = None)`"))
    }

    fn run_hook(
        &mut self,
        configuration: &mut Configuration,
        config: &Object,
        span: Span,
    ) -> Result<()> {
        let hook = self.evaluator.attribute(config, "pre_hook", span)?;
        if !matches!(hook, Object::None) {
            for effect in self.call(&hook, None, configuration, span)?.1 {
                match effect {
                    Effect::Zero(word) => configuration.launcher.zeroed.push(word),
                    Effect::Describe(word, shape) => self.describe(configuration, word, shape),
                }
            }
        }
        Ok(())
    }

    /// The configurations that `early_config_prune` may keep, each with its tests at the launch.
    /// Pruning by a model of speed is left to the timing.
    fn survivors(
        &mut self,
        before: &Configuration,
        configs: Vec<Object>,
        prune: &Object,
        span: Span,
    ) -> Result<Vec<(Vec<Formula>, Object)>> {
        let name = Object::Str("early_config_prune".into());
        if matches!(prune, Object::None)
            || !self.evaluator.holds(CmpOp::In, &name, &prune.clone().known()?, span)?
        {
            return Ok(configs.into_iter().map(|config| (Vec::new(), config)).collect());
        }
        let function = self.evaluator.item(prune, &name, span)?;
        let given = Host::list(configs.iter().cloned().map(Host::Const));
        let survivor = |(tests, item): &(Vec<Formula>, Host)| {
            let config = item.to_object().filter(|it| configs.iter().any(|own| own.is_same(it)))?;
            Some((tests.clone(), config))
        };
        match self.call(&function, Some(given), before, span)?.0 {
            Host::List(kept) if let Some(kept) = kept.iter().map(survivor).collect() => Ok(kept),
            _ => {
                Err(Diagnostic::at(span, "this pruning doesn't give a list of the configurations"))
            }
        }
    }

    pub(super) fn heuristics(
        &mut self,
        before: Configuration,
        rules: &Object,
        span: Span,
    ) -> Result<Vec<Configuration>> {
        let names = match keys(rules, span) {
            Ok(names) => names,
            Err(why) => {
                // They may replace any default.
                let mut before = before;
                before
                    .arguments
                    .retain(|it| !matches!(it.1, Given::Constant(_)) || self.is_given(&it.0));
                self.unread = Some(why);
                return Ok(vec![before]);
            }
        };
        let mut all = vec![before];
        for name in names {
            let rule = self.evaluator.item(rules, &Object::Str(name.clone()), span);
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
                let formula = match rule
                    .clone()
                    .and_then(|rule| self.call(&rule, None, &old, span))
                    .map(|it| it.0)
                {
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
}
