//! What calls show. A function that is not listed here only says that its arguments are numbers:
//! whatever else it needs comes out when the kernel is tried.

use std::rc::Rc;

use super::evidence::{Class, Hint, Number, Place, Use};
use super::reader::Reader;
use super::value::{Form, Value, all_as_one};
use crate::front::consteval::{Declared, Function, Object};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, ParamKind};
use crate::request::Element;

/// NumPy's functions that make one number of an array.
const REDUCTIONS: &str = "sum prod min max amin amax ptp argmin argmax mean var std any all count_nonzero \
    nansum nanprod nanmin nanmax nanmean nanvar nanstd";

/// The values that a call passes.
struct Arguments {
    positional: Vec<Value>,
    keywords: Vec<(Name, Value)>,
}

impl Arguments {
    fn get(&self, at: usize, name: &str) -> Option<&Value> {
        let by_name = || self.keywords.iter().find(|(it, _)| &**it == name).map(|(_, it)| it);
        self.positional.get(at).or_else(by_name)
    }

    /// A value for each of `def`'s parameters.
    fn bind(&self, def: &Def) -> Vec<Value> {
        let values = def.params.iter().enumerate().map(|(at, param)| match param.kind {
            ParamKind::Rest => Value::tuple(self.positional.iter().skip(at).cloned().collect()),
            _ => self.get(at, &param.name).cloned().unwrap_or_default(),
        });
        values.collect()
    }

    fn all(&self) -> Vec<Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, it)| it)).cloned().collect()
    }
}

impl Reader<'_> {
    pub fn call(&mut self, callee: &Expr, args: &[Expr], keywords: &[(Name, Expr)]) -> Value {
        let given = Arguments {
            positional: self.items(args),
            keywords: keywords.iter().map(|(name, it)| (name.clone(), self.expr(it))).collect(),
        };
        let guessed = given.all().iter().any(|value| value.guessed);
        let function = match &callee.kind {
            ExprKind::Attribute { value, name } => {
                let owner = self.expr(value);
                if self.object_of(&owner).is_none() {
                    return self.method(&owner, name, &given).guessed_if(owner.guessed || guessed);
                }
                self.attribute(&owner, name, callee.span)
            }
            _ => self.expr(callee),
        };
        // What one argument of a built-in function must be may depend on another.
        if guessed && matches!(self.object_of(&function), Some(Object::External(_))) {
            let is_name = |arg: &&Expr| matches!(arg.kind, ExprKind::Name(_));
            self.reach.guessed.extend(args.iter().filter(|arg| !is_name(arg)).map(|arg| arg.span));
        }
        self.apply(&function, &given)
    }

    fn apply(&mut self, function: &Value, given: &Arguments) -> Value {
        let guessed = given.all().iter().any(|value| value.guessed);
        match (function.only(), self.object_of(function).cloned()) {
            (Some(&Form::Closure(at)), _) => {
                let (def, home) = self.closures[at].clone();
                let Some(frame) = self.frames.get(home) else { return Value::default() };
                self.function(&def, frame.scope.clone(), Some(home), given.bind(&def))
            }
            (_, Some(Object::Function(function))) => self.helper(&function, given),
            (_, Some(Object::Type(Element::Number(dtype)))) => {
                self.calculate(Number { class: Class::Open, ..all_as_one(&given.positional) });
                Class::from(dtype).into()
            }
            (_, Some(Object::External(path))) => self.builtin(&path, given),
            _ => {
                // A function that isn't known yet may store in the arrays that it is given.
                for value in given.all().iter().filter(|_| function.forms.is_empty()) {
                    let arrays =
                        value.parts().filter(|(it, axes)| *axes > 0 || it.steps.is_empty());
                    arrays.for_each(|(place, _)| self.evidence.note(place, Use::Written));
                }
                Value::default().guessed_if(guessed || function.guessed)
            }
        }
    }

    fn helper(&mut self, function: &Rc<Function>, given: &Arguments) -> Value {
        let (def, arguments) = (&function.def, given.bind(&function.def));
        if self.evaluator.sources.is_library(def.span) {
            return self.library(def, &arguments);
        }
        if let [signature] = &function.jit.signatures[..] {
            for (value, declared) in arguments.iter().zip(&signature.params) {
                let (dtype, rank) = match *declared {
                    Declared::Number(dtype) => (dtype, 0),
                    Declared::Array { dtype, rank } => (dtype, rank),
                    Declared::Other => continue,
                };
                for (place, axes) in value.parts() {
                    self.evidence.axes(place, rank.saturating_sub(axes));
                    self.evidence.note(place, Use::Is(Element::Number(dtype)));
                }
            }
        }
        self.function(def, function.scope.clone(), None, arguments)
    }

    fn library(&mut self, def: &Def, arguments: &[Value]) -> Value {
        let ([states, integers @ ..], true) = (arguments, def.name.contains("xoroshiro")) else {
            return self.arithmetic(arguments);
        };
        let state = self.item(states, None);
        for (place, _) in state.parts() {
            self.evidence.note(place, Use::Is(self.evaluator.random_state()));
            self.evidence.note(place, Use::Written);
        }
        integers.iter().for_each(|value| self.require_integer(value));
        if def.name.contains("float") { Class::Float } else { Class::Integer }.into()
    }

    /// A result of the type that the arguments have together.
    fn arithmetic(&mut self, arguments: &[Value]) -> Value {
        let guessed = arguments.iter().any(|value| value.guessed);
        self.calculate(all_as_one(arguments)).guessed_if(guessed)
    }

    fn method(&mut self, owner: &Value, name: &str, given: &Arguments) -> Value {
        match name {
            _ if REDUCTIONS.split(' ').any(|it| it == name) => {
                let item = self.item(owner, None);
                let result = self.arithmetic(&[item]);
                match name.trim_start_matches("nan") {
                    "argmin" | "argmax" | "count_nonzero" => Class::Integer.into(),
                    "any" | "all" => Class::Bool.into(),
                    "mean" | "var" | "std" => Value::from(Class::Float).guessed_if(result.guessed),
                    _ => result,
                }
            }
            "fill" => {
                let item = self.item(owner, None);
                self.store(&item, &all_as_one(&given.positional));
                Value::default()
            }
            "conjugate" => {
                self.evidence.hint(&owner.number(), Hint::Complex);
                owner.clone()
            }
            "bit_count" => {
                self.require_integer(owner);
                Class::Integer.into()
            }
            "reshape" => {
                self.require_array(owner);
                given.positional.iter().for_each(|extent| self.require_integer(extent));
                Value::default()
            }
            _ => Value::default(),
        }
    }

    fn builtin(&mut self, path: &str, given: &Arguments) -> Value {
        let (module, name) = path.rsplit_once('.').unwrap_or_default();
        let all = given.all();
        let (first, guessed) =
            (all.first().cloned().unwrap_or_default(), all.iter().any(|it| it.guessed));
        match (module, name) {
            ("cuda" | "pyccel.cuda", "grid" | "gridsize") => {
                match first.int().unwrap_or(0).clamp(0, 3) as usize + usize::from(module != "cuda")
                {
                    0 | 1 => Class::Integer.into(),
                    count => Value::tuple(vec![Class::Integer.into(); count]),
                }
            }
            ("pyccel.cuda", "threadIdx" | "blockIdx" | "blockDim" | "gridDim") => {
                Class::Integer.into()
            }
            ("cuda.shared" | "cuda.local", "array") => {
                let dtype = given.get(1, "dtype").and_then(|dtype| self.object_of(dtype));
                let class = match dtype.and_then(|dtype| self.evaluator.element(dtype)) {
                    Some(Element::Number(dtype)) => dtype.into(),
                    _ => Class::Float,
                };
                Value::from(Form::Scratch(class)).guessed_if(guessed)
            }
            ("cuda.atomic", _) | ("cuda", "stcg" | "stcs" | "stwb" | "stwt") => {
                self.update(name, &all)
            }
            ("cuda", "ldca" | "ldcs" | "ldlu" | "ldcg" | "ldcv") => {
                self.subscript(&first, all.get(1).unwrap_or(&Value::default()))
            }
            ("cuda", "shfl_sync" | "shfl_up_sync" | "shfl_down_sync" | "shfl_xor_sync") => {
                all.iter().step_by(2).for_each(|lanes| self.require_integer(lanes));
                all.get(1).cloned().unwrap_or_default()
            }
            ("cuda", "selp") | ("numpy", "where") => {
                self.evidence.hint(&first.number(), Hint::Flag);
                all.into_iter().skip(1).collect()
            }
            ("cuda", "popc" | "clz" | "ffs" | "brev" | "dp4a")
            | ("cuda.libdevice", "byte_perm")
            | ("builtins", "range")
            | ("numba", "prange") => {
                all.iter().for_each(|value| self.require_integer(value));
                let integer = Class::Integer.into();
                if module.starts_with("cuda") { integer } else { Form::Items(integer).into() }
            }
            ("builtins", "len") => {
                let item = first.int();
                self.item(&first, item);
                Class::Integer.into()
            }
            ("builtins", "enumerate") => {
                let item = self.item(&first, None);
                Form::Items(Value::tuple(vec![Class::Integer.into(), item])).into()
            }
            ("builtins", "zip") => {
                Form::Items(Value::tuple(all.iter().map(|it| self.item(it, None)).collect())).into()
            }
            ("builtins", "reversed" | "tuple")
            | ("numba", "literal_unroll")
            | ("cuda.const", _) => first,
            ("builtins", "sum" | "min" | "max" | "any" | "all") if all.len() == 1 => {
                self.method(&first, "sum", given)
            }
            ("numpy", _) if REDUCTIONS.split(' ').any(|it| it == name) => {
                self.method(&first, name, given)
            }
            ("numpy", "dot" | "cross" | "outer" | "inner") | ("numpy.linalg", "norm") => {
                all.iter().for_each(|vector| self.require_array(vector));
                self.arithmetic(&all)
            }
            ("numpy", "zeros" | "ones" | "empty" | "full" | "eye" | "identity") => {
                self.require_integer(&first);
                Value::from(Form::Scratch(Class::Float)).guessed_if(guessed)
            }
            ("cuda", "stop_gradient") => first,
            ("cuda", "with_derivative") => {
                let operands = Arguments {
                    positional: all.iter().skip(2).cloned().collect(),
                    keywords: Vec::new(),
                };
                self.apply(&first, &operands)
            }
            ("numpy", "searchsorted") => {
                self.method(&first, "sum", given);
                Class::Integer.into()
            }
            ("math", "gcd") => {
                all.iter().for_each(|value| self.require_integer(value));
                Class::Integer.into()
            }
            ("builtins", "min" | "max") => {
                all.iter().skip(1).for_each(|other| self.compare(&first.number(), &other.number()));
                self.arithmetic(&all)
            }
            ("builtins" | "numpy", "abs") => {
                let Number { class, places } = first.number();
                let places =
                    places.into_iter().map(|place| Place { real: true, ..place }).collect();
                self.calculate(Number { class: class.min(Class::Float), places })
                    .guessed_if(guessed)
            }
            ("cuda", "ballot_sync" | "match_any_sync" | "activemask" | "syncthreads_count") => {
                Class::Integer.into()
            }
            ("builtins", "print") => Value::default(),
            ("builtins", "int" | "round") => self.converted(&all, Class::Integer),
            ("builtins", "complex") | ("cmath", _) => {
                if module == "cmath" && name != "rect" {
                    first
                        .parts()
                        .for_each(|(it, _)| self.evidence.note(it, Use::Number(Hint::Complex)));
                }
                let is_real = name.starts_with("is") || matches!(name, "phase" | "polar");
                self.converted(&all, if is_real { Class::Float } else { Class::Complex })
            }
            ("math" | "numpy", "isnan" | "isinf" | "isfinite") => self.converted(&all, Class::Bool),
            ("builtins", "float") | ("math" | "numpy", _) => self.converted(&all, Class::Float),
            _ => self.arithmetic(&all),
        }
    }

    /// The result of a function that is mostly given floats.
    fn converted(&mut self, arguments: &[Value], class: Class) -> Value {
        self.evidence.hint(&all_as_one(arguments), Hint::Scaled);
        Value::from(class).guessed_if(arguments.iter().any(|value| value.guessed))
    }

    /// An atomic, or a store with a cache hint.
    fn update(&mut self, name: &str, arguments: &[Value]) -> Value {
        let (element, operand) = match (name, arguments) {
            ("compare_and_swap", [array, .., operand]) => (self.item(array, None), operand),
            (_, [array, index, .., operand]) => (self.subscript(array, index), operand),
            _ => return Value::default(),
        };
        if matches!(name, "and_" | "or_" | "xor" | "inc" | "dec") {
            self.require_integer(&element);
        }
        // Adding a constant integer is counting.
        let counts = operand.int().map(|_| Number::of(Class::Integer));
        self.store(&element, &counts.unwrap_or_else(|| operand.number()));
        element
    }
}
