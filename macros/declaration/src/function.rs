//! A `#[gpu_fn]`. To other code it is a typed helper. The host calls it through a kernel of one
//! thread, which has an array of one element for each part of the result.

use chalco_compiler::{Body as Code, Constant, Definition, Element, Helper, HelperInstance};
use chalco_compiler::{Literal, ParamType};
use quote::{format_ident, quote};
use syn::{ReturnType, Signature, parse_quote};

use crate::report::Report;
use crate::{Attribute, Declaration, Form, Instance, Leaf, Module, Param, Tree, param, text};

const KERNELS_ONLY: [&str; 10] = [
    "differentiable",
    "consts",
    "same",
    "unchecked",
    "num_warps",
    "num_stages",
    "tune",
    "grid",
    "launch_bounds",
    "max_registers",
];

/// What a `#[gpu_fn]` has besides a kernel's parts.
pub struct Function {
    /// How many of the parameters are the function's own. The others receive its result.
    pub inputs: usize,
    /// Each leaf has the name of the parameter that receives it.
    pub result: Option<Tree>,
}

impl Function {
    /// Adds the parameters for the result.
    pub(crate) fn read(
        module: &Module,
        signature: &Signature,
        attribute: &Attribute,
        params: &mut Vec<Param>,
        report: &mut Report,
    ) -> Self {
        for key in KERNELS_ONLY.iter().filter_map(|key| attribute.key(key)) {
            report.error(key, format!("only a kernel has the option `{key}`"));
        }
        let (inputs, mut result) = (params.len(), None);
        if let ReturnType::Type(_, ty) = &signature.output {
            let mut tree = param::tree(module, signature, ty, "result".into(), quote!(), report);
            add_outputs(&mut tree, params, report);
            result = Some(tree).filter(|it| !matches!(it, Tree::Tuple(parts) if parts.is_empty()));
        }
        Self { inputs, result }
    }
}

/// An optional leaf has a second parameter, which says whether there is a value.
fn add_outputs(tree: &mut Tree, params: &mut Vec<Param>, report: &mut Report) {
    let leaf = match tree {
        Tree::Tuple(parts) => {
            return parts.iter_mut().for_each(|it| add_outputs(it, params, report));
        }
        Tree::Leaf(leaf) => leaf,
    };
    if !matches!(leaf.form, Form::Value) {
        report.error(&leaf.element, "a `#[gpu_fn]` can't return an array: write to a `&mut` one");
    }
    leaf.name = format!("_result{}", params.len());
    let flag = (format!("{}_exists", leaf.name), parse_quote!(::core::primitive::bool));
    let outputs = [(leaf.name.clone(), leaf.element.clone())].into_iter();
    for (name, element) in outputs.chain(leaf.is_optional.then_some(flag)) {
        let (ident, form) = (format_ident!("{name}"), Form::Slice { mutable: true });
        let leaf = Leaf { name, place: quote!(#ident), element, form, is_optional: false };
        params.push(Param { name: ident, tree: Tree::Leaf(Box::new(leaf)) });
    }
}

impl Declaration {
    /// The `#[gpu_fn]` as Python code sees it. `None` after an error.
    pub(crate) fn helper(&self) -> Option<Definition> {
        let (function, options) = (self.function.as_ref()?, &self.attribute.options);
        let instance = |instance: &Instance| {
            let (params, outputs) = instance.params.split_at_checked(function.inputs)?;
            let mut outputs = outputs.iter().map(|output| &output.ty);
            let result = match &function.result {
                Some(tree) => Some(result_type(tree, &mut outputs)?),
                None => None,
            };
            let given = instance.consts().map(|(name, value)| match value {
                Literal::Type(dtype) => (name, Definition::Type(Element::Number(dtype))),
                value => (name, Definition::Constant(Constant::Plain(value))),
            });
            let generics = given.chain(instance.types()).collect();
            Some(HelperInstance { params: params.into(), result, generics })
        };
        let instances: Vec<_> = self.instances.iter().map(instance).collect::<Option<_>>()?;
        let (body, promotion) = (self.body.as_ref()?.code.clone(), options.promotion);
        let (fastmath, no_fma) = (options.fastmath, options.no_fma);
        let derivative = self.attribute.derivative.as_ref().map(text);
        let helper = Helper { body, instances, promotion, fastmath, no_fma, derivative };
        (!helper.instances.is_empty()).then_some(Definition::Function(helper))
    }

    /// Makes the function its own first helper, and gives it the body of its kernel.
    pub(crate) fn call_itself(&mut self) {
        let (Some(helper), Some(function)) = (self.helper(), &self.function) else {
            self.body = None;
            return;
        };
        let name = text(&self.item.signature.ident);
        // A parameter may hide the function.
        for param in self.instances.iter_mut().flat_map(|it| &mut it.params) {
            if param.name == name {
                param.name += "_argument";
            }
        }
        let inputs = self.instances[0].params[..function.inputs].iter().map(|it| &*it.name);
        let mut text = format!("{name}({})\n", Vec::from_iter(inputs).join(", "));
        if let Some(tree) = &function.result {
            text.insert_str(0, "_result = ");
            store(tree, "_result", &mut text);
        }
        let code = Code::Inline { text, file: "<host>".into(), folder: ".".into(), line: 1 };
        self.body = self.body.take().map(|body| body.called_by(code));
        self.seen.definitions.push((name, helper));
    }
}

fn result_type<'a>(
    tree: &Tree,
    outputs: &mut impl Iterator<Item = &'a ParamType>,
) -> Option<ParamType> {
    let leaf = match tree {
        Tree::Leaf(leaf) => leaf,
        Tree::Tuple(parts) => {
            let parts = parts.iter().map(|part| result_type(part, outputs));
            return parts.collect::<Option<_>>().map(ParamType::Tuple);
        }
    };
    let ParamType::Slice { element, .. } = outputs.next()? else { return None };
    let value = ParamType::Value(element.clone());
    if leaf.is_optional {
        outputs.next().map(|_| ParamType::Optional(value.into()))
    } else {
        Some(value)
    }
}

/// Adds the Python that stores each leaf of `value`.
fn store(tree: &Tree, value: &str, code: &mut String) {
    match tree {
        Tree::Tuple(parts) => {
            for (at, part) in parts.iter().enumerate() {
                store(part, &format!("{value}[{at}]"), code);
            }
        }
        Tree::Leaf(leaf) if leaf.is_optional => {
            let name = &leaf.name;
            *code += &format!(
                "if {value} is not None:\n    {name}[0] = {value}\n    {name}_exists[0] = True\n"
            );
        }
        Tree::Leaf(leaf) => *code += &format!("{}[0] = {value}\n", leaf.name),
    }
}
