//! The instances of a kernel: one for each combination of its generics' listed values.

use std::fmt::{self, Display, Formatter};

use chalco_compiler::{Element, Literal, ParamType};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, Parser};
use syn::punctuated::Punctuated;
use syn::{GenericArgument, GenericParam, Generics, Lit, Token, Type};

use super::element::{Resolved, Scope, count, spelling};
use super::{Attribute, Form, Param, Tree, consts};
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
}

pub fn read(
    generics: &Generics,
    attribute: &Attribute,
    params: &[Param],
    report: &mut Report,
) -> Vec<Instance> {
    let mut combinations = vec![Vec::new()];
    for generic in &generics.params {
        let Some((name, settings)) = report.keep(settings(generic, attribute)) else {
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
        .map(|settings| Instance::new(settings, attribute, params, report))
        .collect()
}

/// The name of a generic parameter, and its listed values.
fn settings<'a>(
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
        let scope = Scope { records: &attribute.records, generics: &[] };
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
    fn new(
        settings: Vec<(Ident, Setting)>,
        attribute: &Attribute,
        params: &[Param],
        report: &mut Report,
    ) -> Self {
        let types = settings.iter().filter_map(|(name, setting)| match setting {
            Setting::Type { resolved, .. } => Some((name, resolved)),
            Setting::Const { .. } => None,
        });
        let scope = Scope { records: &attribute.records, generics: &types.collect::<Vec<_>>() };
        let mut instance =
            Self { settings: settings.clone(), params: Vec::new(), leaves: Vec::new() };
        for Param { name, tree } in params {
            if let Some(ty) = instance.param_type(tree, scope, report) {
                instance.params.push(chalco_compiler::Param { name: name.unraw().to_string(), ty });
            }
        }
        instance
    }

    /// The generics as Python names. A record has no value there.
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
        self.leaves.push(resolved);
        Some(match leaf.form {
            Form::Value if parts(&element) > MAX_PARTS => {
                let message = format!("a record of over {MAX_PARTS} numbers must be in an array");
                report.error(&leaf.element, message);
                return None;
            }
            Form::Value => ParamType::Value(element),
            Form::Slice { mutable } => ParamType::Slice { element, mutable },
            Form::Array { mutable, ref rank, .. } => {
                ParamType::Array { element, rank: report.keep(self.rank(rank))?, mutable }
            }
        })
    }

    /// The number of axes that an argument of `Array` gives.
    pub fn rank(&self, rank: &GenericArgument) -> syn::Result<usize> {
        let generic = |(name, setting): &(Ident, Setting), path: &syn::Path| match *setting {
            Setting::Const { value: Literal::Int(n), .. } if path.is_ident(name) => {
                n.try_into().ok()
            }
            Setting::Const { .. } | Setting::Type { .. } => None,
        };
        let axes = match rank {
            GenericArgument::Const(expr) => count(expr),
            GenericArgument::Type(ty) => spelling(ty)
                .and_then(|(path, ..)| self.settings.iter().find_map(|s| generic(s, path))),
            _ => None,
        };
        match axes {
            Some(axes @ 1..=MAX_RANK) => Ok(axes as usize),
            Some(_) => bail!(rank, "an array has from 1 to {MAX_RANK} axes"),
            None => bail!(
                rank,
                "write the axes as a number or a const generic: a macro can't see a constant"
            ),
        }
    }
}

fn parts(element: &Element) -> u64 {
    let Element::Record(record) = element else { return 1 };
    record
        .fields
        .iter()
        .map(|field| field.shape.iter().product::<u64>() * parts(&field.element))
        .sum()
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
