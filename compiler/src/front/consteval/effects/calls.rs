//! The effects of calls.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::libraries;
use super::variables::Frame;
use super::{Aliases, Analysis, Effect, Timing};
use crate::front::consteval::value::{Arguments, Opaque};
use crate::front::consteval::words::among;
use crate::front::consteval::{Function, Object};
use crate::front::syntax::ast::{Name, ParamKind, UNPACKED};
use crate::limits;

#[derive(Clone)]
pub(in crate::front::consteval) struct Argument {
    /// [`UNPACKED`] stands for any position or keyword.
    pub keyword: Option<Name>,
    pub value: Aliases,
    /// The value, if it is a known string.
    pub text: Option<Name>,
}

impl Arguments {
    pub(in crate::front::consteval) fn for_analysis(&self) -> Vec<Argument> {
        let positional = self.positional.iter().map(|value| Argument::of(None, value));
        positional
            .chain(self.keywords.iter().map(|(name, it)| Argument::of(Some(name), it)))
            .collect()
    }
}

pub(super) fn values(arguments: &[Argument]) -> Aliases {
    arguments.iter().fold(Aliases::default(), |all, it| all.with(&it.value))
}

/// A function, whether it runs as compiled code, and what its parameters may be.
type Context = (*const Function, bool, Vec<(Vec<u64>, Vec<u64>, bool)>);

#[derive(Default)]
pub(super) struct Results {
    /// What each call returns, or `None` while it is being analysed. Its parameters are kept alive.
    known: FxHashMap<Context, (Option<Aliases>, Vec<Aliases>)>,
    /// The calls that were met again inside themselves.
    recursive: Vec<Context>,
    depth: usize,
}

impl Analysis<'_> {
    pub(in crate::front::consteval) fn call(
        &mut self,
        callee: &Aliases,
        arguments: &[Argument],
    ) -> Aliases {
        let mut result = Aliases::default();
        for argument in arguments {
            self.start_iterators(&argument.value);
        }
        if callee.foreign {
            result = self.call_unknown(arguments);
            self.escape(&Aliases { held: callee.held.clone(), ..Aliases::default() });
        }
        for object in &callee.direct {
            result.add(&self.call_object(object, arguments));
        }
        result
    }

    pub(super) fn call_with(&mut self, callee: &Aliases, value: Aliases) -> Aliases {
        self.call(callee, &[Argument { keyword: None, value, text: None }])
    }

    pub(super) fn call_unknown(&mut self, arguments: &[Argument]) -> Aliases {
        self.may_import = true;
        self.escape_arguments(arguments)
    }

    /// A library such as `math` doesn't escape, so it is tracked through the call.
    pub(super) fn escape_arguments(&mut self, arguments: &[Argument]) -> Aliases {
        let given = values(arguments);
        self.escape(&given);
        // It may become an attribute of what the call makes.
        let is_callable = |it: &Object| {
            it.is_function() || it.opaque().is_some() || matches!(it, Object::External(_))
        };
        for argument in arguments.iter().filter(|it| it.value.direct.iter().any(is_callable)) {
            argument.keyword.iter().for_each(|name| self.add_method(name));
        }
        let is_library = |it: &&Object| matches!(it, Object::External(path) if !path.contains('.'));
        Aliases::foreign().with(&Aliases::of(given.direct.iter().filter(is_library)))
    }

    fn call_object(&mut self, callee: &Object, arguments: &[Argument]) -> Aliases {
        let with_first = |first: Vec<Argument>| [&first[..], arguments].concat();
        match (callee, callee.opaque()) {
            (Object::Function(function), _) => self.call_function(function, arguments),
            (Object::External(path), _) => self.call_library(path, arguments),
            (Object::Namespace(class), _)
                if class.class().is_some_and(|it| it.enumeration.is_some()) =>
            {
                self.all_variables(class)
            }
            (Object::Namespace(class), _) => {
                self.expose(class);
                self.call_unknown(arguments)
            }
            // `np.float32(table)` may be the table itself.
            (Object::Type(_), _) | (_, Some(Opaque::Spelled(..) | Opaque::Decorator(..))) => {
                values(arguments)
            }
            (Object::NamedTupleClass(fields), _) => {
                if values(arguments).direct.iter().any(Object::is_function) {
                    fields.iter().for_each(|name| self.add_method(name));
                }
                // Its fields are not told apart from the methods of other containers.
                self.store(&values(arguments));
                values(arguments).contained()
            }
            (_, Some(Opaque::Method(owner, name))) => {
                self.call_method(&Aliases::of([owner]), name, arguments)
            }
            (_, Some(Opaque::BoundMethod(function, class))) => {
                let class = Argument::of(None, &Object::Namespace(class.clone()));
                self.call(&Aliases::of([function]), &with_first(vec![class]))
            }
            (_, Some(Opaque::Partial(inner, given))) => {
                self.call(&Aliases::of([inner]), &with_first(given.for_analysis()))
            }
            // It is a method of this object.
            _ => {
                self.escape(&Aliases::of([callee]));
                self.call_unknown(arguments)
            }
        }
    }

    pub(in crate::front::consteval) fn call_method(
        &mut self,
        owners: &Aliases,
        name: &Name,
        arguments: &[Argument],
    ) -> Aliases {
        let is_code = |it: &Object| {
            matches!(it, Object::Namespace(_) | Object::External(_) | Object::Function(_))
        };
        let (code, direct): (Vec<_>, Vec<_>) = owners.direct.iter().cloned().partition(is_code);
        let data = Aliases { direct, ..owners.clone() };
        let mut result = Aliases::default();
        if !code.is_empty() {
            let callee =
                self.attribute(&Aliases { direct: code, ..Aliases::default() }, Some(name));
            result = self.call(&callee, arguments);
        }
        if data.is_scalar() {
            // It is a method of a number or a string.
            self.inside(&values(arguments), 1);
            return result;
        }
        for argument in arguments {
            self.start_iterators(&argument.value);
        }
        self.evaluator.watches.read_set("methods");
        let is_own = data.foreign && self.evaluator.escaped.has_method_named(name);
        if &**name == "copy_to_device" {
            self.change(&data);
        }
        let items = self.inside(&data, 0);
        let has_fields = |it: &Object| matches!(it, Object::NamedTuple(..) | Object::Member(_));
        match libraries::method(name).filter(|_| !is_own && !data.direct.iter().any(has_fields)) {
            Some(reader) => {
                let receiver = Argument { keyword: None, value: data, text: None };
                result.with(&self.call_reader(reader, &[&[receiver], arguments].concat()))
            }
            None => {
                self.change(&data);
                let is_plain =
                    among(libraries::MUTATORS, name) && (&**name != "sort" || arguments.is_empty());
                if data.direct.iter().any(has_fields) || !is_plain {
                    // It may be a field that holds a function, or a method that calls an item.
                    self.escape(&items);
                }
                self.call_unknown(arguments);
                result.with(&items.clone().contained()).with(&items).with(&data)
            }
        }
    }

    /// A parameter that `arguments` leaves out may be anything that is not tracked.
    pub(super) fn call_function(
        &mut self,
        function: &Rc<Function>,
        arguments: &[Argument],
    ) -> Aliases {
        let parameters = parameters(function, arguments);
        if function.scope.is_library() {
            return Aliases::foreign().with(&values(arguments));
        }
        let callee = Object::Function(function.clone());
        if self.calls.depth > limits::CALL_DEPTH || self.evaluator.check_patched(&callee).is_err() {
            self.escape(&Aliases::of([&callee]));
            self.call_unknown(arguments);
            if self.calls.depth > limits::CALL_DEPTH {
                return Aliases::foreign();
            }
        }
        let is_compiled = self.frame.is_compiled
            || self.evaluator.functions.is_compiled(function)
                && (function.jit.decorated || self.timing == Timing::Hypothetical);
        let context =
            (Rc::as_ptr(function), is_compiled, parameters.iter().map(Aliases::key).collect());
        match self.calls.known.get(&context) {
            Some((Some(returned), _)) => return returned.clone(),
            Some((None, _)) => {
                self.calls.recursive.push(context);
                return Aliases::foreign();
            }
            None => self.calls.known.insert(context.clone(), (None, parameters.clone())),
        };
        let mut frame = Frame::new(&function.scope);
        let facts = self.evaluator.facts(&function.def);
        frame.functions.push(facts.clone());
        frame.is_compiled = is_compiled;
        function
            .def
            .params
            .iter()
            .zip(&parameters)
            .for_each(|(it, value)| frame.assign(&it.name, value));
        let outer = std::mem::replace(&mut self.frame, frame);
        self.calls.depth += 1;
        let mut returned = self.block(&function.def.body);
        while std::mem::take(&mut self.frame.is_outdated) && self.step(1) {
            returned = self.block(&function.def.body);
        }
        self.calls.depth -= 1;
        self.frame = outer;
        if self.calls.recursive.contains(&context) {
            self.keep(&returned);
        }
        if let Some(cache) = self.evaluator.functions.cache(function) {
            let kept = Aliases::of(cache.results());
            if self.timing != Timing::Hypothetical {
                cache.abandon(self.span);
            }
            returned.add(&kept);
        }
        if facts.is_generator && self.timing != Timing::Hypothetical {
            // Its body runs later.
            self.escape(&Aliases::of([&callee]).with(&values(arguments)));
        }
        if function.jit.decorated {
            self.record(Effect::Compiled(function.clone()));
        }
        self.calls.known.insert(context, (Some(returned.clone()), parameters));
        returned
    }
}

fn parameters(function: &Function, arguments: &[Argument]) -> Vec<Aliases> {
    let mut position = 0;
    let spread = arguments.iter().position(|it| it.keyword.as_deref() == Some(UNPACKED));
    // After `*items`, positions are unknown.
    let (fixed, loose) = arguments.split_at(spread.unwrap_or(arguments.len()));
    let positional: Vec<_> = fixed.iter().filter(|it| it.keyword.is_none()).collect();
    let mut all = Vec::new();
    for (param, default) in function.def.params.iter().zip(&function.defaults) {
        let is_named = |it: &&Argument| it.keyword.as_ref() == Some(&param.name);
        let mut given = arguments.iter().rfind(is_named).filter(|_| !param.is_positional_only);
        if param.kind == ParamKind::Positional {
            given = positional.get(position).copied().or(given);
            position += 1;
        }
        all.push(match (param.kind, given, default) {
            (ParamKind::Rest | ParamKind::RestKeywords, ..) => values(arguments).contained(),
            // `**` may replace a keyword of a partial function.
            (_, Some(given), _) if given.keyword.is_some() => values(loose).with(&given.value),
            (_, Some(given), _) => given.value.clone(),
            (_, None, Some(Ok(default))) => {
                values(loose).with(&Aliases::of([default])).with(&Aliases::foreign())
            }
            (_, None, Some(Err(_))) => values(loose)
                .with(&Aliases::of(&function.unknown_defaults))
                .with(&Aliases::foreign()),
            (_, None, None) => values(loose).with(&Aliases::foreign()),
        });
    }
    all
}
