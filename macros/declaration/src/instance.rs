//! The instances of a kernel: one for each combination of its generics' listed values.

use std::fmt::{self, Display, Formatter};

use chalco_compiler::{Definition, Element, Literal, ParamType};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, Parser};
use syn::punctuated::Punctuated;
use syn::{GenericArgument, GenericParam, Generics, Lit, Token, Type};

use super::element::{Resolved, Scope, Source};
use super::{Attribute, Form, Module, Param, Tree, consts, names, text};
use crate::report::{Report, bail};

const MAX_INSTANCES: usize = 256;
const MAX_RANK: u64 = 32;
/// The most numbers in a record that is passed by value.
const MAX_PARTS: u64 = 1 << 14;

/// The value of one generic parameter.
#[derive(Clone)]
pub enum Setting {
    Type { written: Type, resolved: Resolved },
    Const { ty: Type, written: Lit, value: Literal },
}

pub struct Instance {
    pub settings: Vec<(Ident, Setting)>,
    pub params: Vec<chalco_compiler::Param>,
    /// The element of each leaf of the parameters.
    pub leaves: Vec<Resolved>,
    /// The module's generic types, for these settings.
    generic_types: Vec<(String, Element)>,
}

pub fn read(
    module: &Module,
    generics: &Generics,
    attribute: &Attribute,
    params: &[Param],
    report: &mut Report,
) -> Vec<Instance> {
    let mut combinations = vec![Vec::new()];
    for generic in &generics.params {
        let Some((name, settings)) = report.keep(settings(module, generic, attribute)) else {
            combinations.clear();
            continue;
        };
        if combinations.len() * settings.len() > MAX_INSTANCES {
            report.error(generics, format!("a kernel can't have over {MAX_INSTANCES} instances"));
            return Vec::new();
        }
        let extend =
            |old: &Vec<_>, new: &Setting| [&old[..], &[(name.clone(), new.clone())]].concat();
        let each = combinations.iter().flat_map(|old| settings.iter().map(|new| extend(old, new)));
        combinations = each.collect();
    }
    combinations
        .into_iter()
        .map(|settings| {
            Instance::new(Scope::new(module).with(&attribute.records, &settings), params, report)
        })
        .collect()
}

/// The name of a generic parameter, and its listed values.
fn settings<'a>(
    module: &Module,
    generic: &'a GenericParam,
    attribute: &Attribute,
) -> syn::Result<(&'a Ident, Vec<Setting>)> {
    let (name, example) = match generic {
        GenericParam::Type(param) => (&param.ident, "f32, f64"),
        GenericParam::Const(param) => (&param.ident, "16, 32"),
        GenericParam::Lifetime(_) => bail!(generic, "a kernel needs no lifetime: leave it out"),
    };
    let list = attribute.lists.iter().find(|(listed, list)| listed == name && !list.is_empty());
    let Some((_, list)) = list else {
        bail!(
            name,
            "kernels are compiled at build time, so list the instances of `{name}`: \
             `#[gpu_kernel({name} = [{example}])]`"
        );
    };
    let settings = if let GenericParam::Const(param) = generic {
        each(list, |written: Lit| {
            Ok(Setting::Const { ty: param.ty.clone(), value: consts::literal(&written)?, written })
        })?
    } else {
        let scope = Scope::new(module).with(&attribute.records, &[]);
        each(list, |written| Ok(Setting::Type { resolved: scope.resolve(&written)?, written }))?
    };
    for (at, setting) in settings.iter().enumerate() {
        if settings[..at].iter().any(|earlier| earlier.to_string() == setting.to_string()) {
            bail!(list, "`{name}` lists `{setting}` twice");
        }
    }
    Ok((name, settings))
}

fn each<T: Parse>(
    list: &TokenStream,
    read: impl Fn(T) -> syn::Result<Setting>,
) -> syn::Result<Vec<Setting>> {
    let items = Punctuated::<T, Token![,]>::parse_terminated.parse2(list.clone())?;
    items.into_iter().map(read).collect()
}

impl Instance {
    fn new(scope: Scope<'_>, params: &[Param], report: &mut Report) -> Self {
        let (settings, generic_types) = (scope.generics.into(), names::generic_types(scope));
        let mut instance = Self { settings, params: Vec::new(), leaves: Vec::new(), generic_types };
        for Param { name, tree } in params {
            if let Some(ty) = instance.param_type(tree, scope, report) {
                instance.params.push(chalco_compiler::Param { name: name.unraw().to_string(), ty });
            }
        }
        instance
    }

    /// The generics that are numbers or types of numbers, as Python names.
    pub fn consts(&self) -> impl Iterator<Item = (String, Literal)> {
        self.settings.iter().filter_map(|(name, setting)| {
            let value = match setting {
                Setting::Const { value, .. } => value.clone(),
                Setting::Type { resolved, .. } => match resolved.element {
                    Element::Number(dtype) => Literal::Type(dtype),
                    _ => return None,
                },
            };
            Some((name.unraw().to_string(), value))
        })
    }

    /// The other generics, and the module's types that follow from them.
    pub(crate) fn types(&self) -> impl Iterator<Item = (String, Definition)> {
        let own = self.settings.iter().filter_map(|(name, setting)| match setting {
            Setting::Type { resolved, .. } if !matches!(resolved.element, Element::Number(_)) => {
                Some((text(name), resolved.element.clone()))
            }
            _ => None,
        });
        let all = self.generic_types.iter().cloned().chain(own);
        all.map(|(name, element)| (name, Definition::Type(element)))
    }

    fn param_type(
        &mut self,
        tree: &Tree,
        scope: Scope<'_>,
        report: &mut Report,
    ) -> Option<ParamType> {
        let leaf = match tree {
            Tree::Leaf(leaf) if matches!(leaf.element, Type::ImplTrait(_)) => return None,
            Tree::Leaf(leaf) => leaf,
            Tree::Tuple(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|part| self.param_type(part, scope, report)).collect();
                return parts.into_iter().collect::<Option<_>>().map(ParamType::Tuple);
            }
        };
        let resolved = report.keep(scope.resolve(&leaf.element))?;
        let element = resolved.element.clone();
        let lacks_zero = |part: &&Resolved| matches!(part.source, Source::Enum { has_zero: false });
        if !matches!(leaf.form, Form::Value)
            && let Some(part) = resolved.parts().into_iter().find(lacks_zero)
        {
            let name = part.meant.clone().into_iter().last().into_token_stream();
            let message =
                format!("a buffer starts as zeros, so `{name}` needs a variant that is 0");
            report.error(&leaf.element, message);
        }
        self.leaves.push(resolved);
        let ty = match leaf.form {
            Form::Value if parts(&element) > MAX_PARTS => {
                let message = format!("a record of over {MAX_PARTS} numbers must be in an array");
                report.error(&leaf.element, message);
                return None;
            }
            Form::Value => ParamType::Value(element),
            Form::Slice { mutable } => ParamType::Slice { element, mutable },
            Form::Array { mutable, ref rank, .. } => {
                ParamType::Array { element, rank: report.keep(axes(scope, rank))?, mutable }
            }
        };
        Some(if leaf.is_optional { ParamType::Optional(ty.into()) } else { ty })
    }

    /// The type of each leaf of the parameters, without its `Option`.
    pub fn leaf_types(&self) -> Vec<&ParamType> {
        fn leaves(ty: &ParamType) -> Vec<&ParamType> {
            match ty {
                ParamType::Tuple(items) => items.iter().flat_map(leaves).collect(),
                ParamType::Optional(inner) => leaves(inner),
                leaf => vec![leaf],
            }
        }
        self.params.iter().flat_map(|param| leaves(&param.ty)).collect()
    }
}

/// The number of axes that an argument of `Array` gives.
fn axes(scope: Scope<'_>, rank: &GenericArgument) -> syn::Result<usize> {
    match scope.count(rank)? {
        axes @ 0..=MAX_RANK => Ok(axes as usize),
        _ => bail!(rank, "an array has at most {MAX_RANK} axes"),
    }
}

fn parts(element: &Element) -> u64 {
    match element {
        Element::Number(_) => 1,
        Element::Vector(vector) => vector.shape.iter().product(),
        Element::Record(record) => {
            let each = record.fields.iter();
            each.map(|field| field.shape.iter().product::<u64>() * parts(&field.element)).sum()
        }
    }
}

impl Setting {
    /// The generic argument that the compiled code is right for.
    pub fn meant(&self) -> TokenStream {
        match self {
            Self::Type { resolved, .. } => resolved.whole(),
            Self::Const { written, .. } => written.to_token_stream(),
        }
    }
}

impl Display for Setting {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let tokens = match self {
            Self::Type { written, .. } => written.to_token_stream(),
            Self::Const { written, .. } => written.to_token_stream(),
        };
        f.write_str(&tokens.to_string().replace(' ', ""))
    }
}

impl Display for Instance {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let each = self.settings.iter().map(|(name, setting)| format!("{name} = {setting}"));
        f.write_str(&each.collect::<Vec<_>>().join(", "))
    }
}
