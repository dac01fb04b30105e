//! A `#[gpu_module]`: its kernels, and the Rust items that they see.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use chalco_compiler::{Dtype, Element, MapKernel};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Generics, ItemConst, Path, Token, Type, TypeParamBound, Visibility, braced};

use crate::conditions::{self, Conditions};
use crate::constant::Value;
use crate::element::{RecordDeclaration, Resolved, Scope, Source, spelling};
use crate::report::{Report, bail};
use crate::tokens::with_visible_brackets;
use crate::{Declaration, Item, Locate, Map, attribute, layout};

/// The attributes that a module expands itself, in the order in which it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Function,
    Kernel,
    Map,
}

/// A function with one of those attributes.
pub struct Member {
    pub role: Role,
    /// The attribute's path, as it is written.
    pub path: Path,
    pub attribute: TokenStream,
    /// The function without that attribute.
    pub item: Item,
}

/// A trait that the attribute declares, as in `Real = [f32, f64]`.
pub struct NumberTrait {
    pub name: Ident,
    pub supertraits: Punctuated<TypeParamBound, Token![+]>,
    pub(crate) list: TokenStream,
    pub types: Vec<(Dtype, TokenStream)>,
}

/// The default one is empty, and stands for no module.
#[derive(Default)]
pub struct Module {
    /// All that comes before the braces, and the attributes just inside them.
    pub head: Option<(TokenStream, TokenStream)>,
    pub traits: Vec<NumberTrait>,
    pub members: Vec<Member>,
    /// The other items as they are written. Those that are compiled have a place in `items`.
    pub others: Vec<(TokenStream, Option<usize>)>,
    pub items: Vec<syn::Item>,
    pub conditions: Conditions,
    pub(crate) records: Vec<RecordDeclaration>,
    /// Each `#[gpu_fn]`, and whether it was read without an error.
    pub(crate) functions: Vec<(Declaration, bool)>,
    pub(crate) reported: Rc<RefCell<HashSet<String>>>,
    values: RefCell<HashMap<Ident, syn::Result<Value>>>,
    /// The constants and enums that are being worked out.
    open: RefCell<Vec<Ident>>,
}

impl Role {
    pub fn of(path: &Path) -> Option<Self> {
        match path.segments.last()?.ident.to_string().as_str() {
            "gpu_fn" => Some(Self::Function),
            "gpu_kernel" => Some(Self::Kernel),
            "gpu_map" => Some(Self::Map),
            _ => None,
        }
    }

    /// The kernel that a function in this role is: for a map, the one that applies it.
    pub fn read(
        self,
        module: &Module,
        attribute: TokenStream,
        item: Item,
        locate: Locate<'_>,
        report: &mut Report,
    ) -> Option<Declaration> {
        Some(match self {
            Self::Function => Declaration::read_function(module, attribute, item, locate, report),
            Self::Kernel => Declaration::read_in(module, attribute, item, locate, report),
            Self::Map => Map::read(attribute, item, report)?
                .kernel(MapKernel::Apply, |options, item| {
                    Declaration::read_in(module, options, item, locate, report)
                }),
        })
    }
}

impl Module {
    /// Reads the arguments of `#[gpu_module(…)]` and its item. `None` if that is no module.
    pub fn read(
        attribute: TokenStream,
        item: TokenStream,
        locate: Locate<'_>,
        report: &mut Report,
    ) -> Option<Self> {
        let mut module = Self::default();
        for argument in attribute::arguments(attribute) {
            report.keep((|input: ParseStream<'_>| module.argument(input)).parse2(argument));
        }
        report.keep((|input: ParseStream<'_>| module.contents(input)).parse2(item))?;
        module.members.sort_by_key(|member| member.role);
        for at in 0..module.traits.len() {
            let types = module.number_types(&module.traits[at]);
            module.traits[at].types = report.keep(types).unwrap_or_default();
        }
        // A function's errors are reported when it is read for its own sake.
        let functions = module.members.iter().filter(|member| member.role == Role::Function);
        let read = |Member { attribute, item, .. }: &Member| {
            let (attribute, mut own) = (attribute.clone(), Report::default());
            let function = Declaration::parse(
                &module,
                Role::Function,
                attribute,
                item.clone(),
                locate,
                &mut own,
            );
            (function, !own.has_errors())
        };
        let functions = functions.map(read).collect();
        Some(Self { functions, ..module })
    }

    fn argument(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let usage = "`#[gpu_module]` takes traits such as `Real = [f32, f64]`, and `records(…)`";
        let key = input.call(Ident::parse_any).map_err(|it| syn::Error::new(it.span(), usage))?;
        if key == "records" {
            self.records.extend(attribute::list(&key, input, "Point { x: f32 }", Parse::parse)?);
        } else if key == "__cfg" || key == "__not_cfg" {
            let predicate = input.parse::<proc_macro2::Group>()?.stream();
            self.conditions.decided.push((conditions::key(&predicate), key == "__cfg"));
        } else if !input.peek2(syn::token::Bracket) && !input.peek(Token![:]) {
            bail!(&key, "{usage}");
        } else if self.traits.iter().any(|known| known.name == key) {
            bail!(&key, "`{key}` is given twice");
        } else {
            let supertraits = match input.parse::<Option<Token![:]>>()? {
                Some(_) => Punctuated::parse_separated_nonempty(input)?,
                None => Punctuated::new(),
            };
            let list = attribute::instances(&key, input)?;
            self.traits.push(NumberTrait { name: key, supertraits, list, types: Vec::new() });
        }
        Ok(())
    }

    fn contents(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let (attrs, visibility) =
            (input.call(syn::Attribute::parse_outer)?, input.parse::<Visibility>()?);
        if !input.peek(Token![mod]) || !input.peek3(syn::token::Brace) {
            return Err(
                input.error("`#[gpu_module]` goes on a module with braces: `mod name { … }`")
            );
        }
        let (keyword, name, content): (Token![mod], Ident, _) = (input.parse()?, input.parse()?, {
            let content;
            braced!(content in input);
            content
        });
        let inner = content.call(syn::Attribute::parse_inner)?;
        self.head = Some((quote!(#(#attrs)* #visibility #keyword #name), quote!(#(#inner)*)));
        let mut fallbacks = Vec::new();
        while !content.is_empty() {
            let start = content.cursor();
            let (attrs, mut item) =
                (content.fork().call(syn::Attribute::parse_outer)?, content.parse::<syn::Item>()?);
            let trees = std::iter::successors(start.token_tree(), |(_, rest)| {
                rest.token_tree().filter(|_| *rest < content.cursor())
            });
            let tokens: TokenStream = trees.map(|(tree, _): (TokenTree, _)| tree).collect();
            if let Some(member) = Member::of(&attrs, &tokens) {
                let is_kept = self.conditions.allow(&attrs) != Some(false);
                self.members.extend(is_kept.then_some(member));
                continue;
            }
            use syn::Item::{Const, Enum, Struct, Type};
            let matters = matches!(item, Const(_) | Enum(_) | Struct(_) | Type(_));
            let is_kept = !matters || self.conditions.keep(&attrs);
            self.others.push((with_visible_brackets(tokens), is_kept.then_some(self.items.len())));
            if is_kept {
                self.conditions.prune(&mut item);
                self.items.push(item);
            } else if self.conditions.allow(&attrs).is_none() {
                fallbacks.push(item);
            }
        }
        self.items.extend(fallbacks);
        Ok(())
    }

    fn number_types(&self, of: &NumberTrait) -> syn::Result<Vec<(Dtype, TokenStream)>> {
        let mut types: Vec<(Dtype, TokenStream)> = Vec::new();
        for ty in Punctuated::<Type, Token![,]>::parse_terminated.parse2(of.list.clone())? {
            match Scope::new(self).resolve(&ty)? {
                Resolved { meant, .. }
                    if types.iter().any(|it| it.1.to_string() == meant.to_string()) =>
                {
                    bail!(ty, "`{}` lists this type twice", of.name)
                }
                Resolved {
                    element: Element::Number(dtype),
                    meant,
                    source: Source::Builtin,
                    ..
                } if !matches!(dtype, Dtype::Bool | Dtype::F8E4M3 | Dtype::F8E5M2) => {
                    types.push((dtype, meant))
                }
                _ => bail!(ty, "a module's trait lists types of numbers, such as `f32`"),
            }
        }
        if types.is_empty() {
            bail!(&of.name, "list the types of `{}`: `[f32, f64]`", of.name);
        }
        Ok(types)
    }

    pub(crate) fn is_given(&self) -> bool {
        self.head.is_some()
    }

    /// The module's trait that bounds the parameter `name`.
    pub(crate) fn trait_of(&self, generics: &Generics, name: &Ident) -> Option<&NumberTrait> {
        let inline = generics.type_params().filter(|it| it.ident == *name).map(|it| &it.bounds);
        let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let later = clauses.filter_map(|predicate| match predicate {
            syn::WherePredicate::Type(it) if spelling(&it.bounded_ty)?.0.is_ident(name) => {
                Some(&it.bounds)
            }
            _ => None,
        });
        inline.chain(later).flatten().find_map(|bound| {
            let TypeParamBound::Trait(bound) = bound else { return None };
            self.traits.iter().find(|it| own_name(&bound.path) == Some(&it.name))
        })
    }

    /// The alias, struct or enum that `path` names.
    pub(crate) fn type_at(&self, path: &Path) -> Option<&syn::Item> {
        let name = own_name(path)?;
        self.items.iter().find(|item| match item {
            syn::Item::Type(item) => item.ident == *name,
            syn::Item::Struct(item) => item.ident == *name,
            syn::Item::Enum(item) => item.ident == *name,
            _ => false,
        })
    }

    pub(crate) fn constant_at(&self, path: &Path) -> Option<&ItemConst> {
        let name = own_name(path)?;
        self.items.iter().find_map(|item| match item {
            syn::Item::Const(item) if item.ident == *name => Some(item),
            _ => None,
        })
    }

    /// `ty`, or what it is an alias of, if that has no generics.
    pub(crate) fn expand(&self, ty: &Type) -> Type {
        let step = |ty: &&Type| match self.type_at(spelling(ty)?.0)? {
            syn::Item::Type(alias) if alias.generics.params.is_empty() => Some(&*alias.ty),
            _ => None,
        };
        // A longer chain is a circle, which rustc reports.
        let chain = std::iter::successors(Some(ty), step).take(self.items.len() + 1);
        chain.last().unwrap_or(ty).clone()
    }

    pub(crate) fn value_of(&self, item: &ItemConst) -> syn::Result<Value> {
        let known = self.values.borrow().get(&item.ident).cloned();
        known.unwrap_or_else(|| {
            let scope = Scope::new(self).with(&self.records, &[]);
            let value = self.once(&item.ident, || scope.evaluate(&item.expr, Some(&item.ty)));
            self.values.borrow_mut().insert(item.ident.clone(), value.clone());
            value
        })
    }

    /// Does `work` for the item `name`, unless that is already under way.
    pub(crate) fn once<T>(
        &self,
        name: &Ident,
        work: impl FnOnce() -> syn::Result<T>,
    ) -> syn::Result<T> {
        if self.open.borrow().contains(name) {
            bail!(name, "`{name}` is defined by way of itself");
        }
        self.open.borrow_mut().push(name.clone());
        let result = work();
        self.open.borrow_mut().pop();
        result
    }

    /// The float type whose mathematical constants the module imports.
    pub(crate) fn imported_consts(&self) -> Option<&'static str> {
        let uses = self.items.iter().filter(|item| matches!(item, syn::Item::Use(_)));
        let words = Vec::from_iter(uses.flat_map(|item| layout::words(item.to_token_stream())));
        let ty = &words.windows(2).find(|pair| pair[1] == "consts")?[0];
        ["f32", "f64"].into_iter().find(|name| ty == name)
    }

    /// Whether the type `name` has one of these traits already, derived or implemented here.
    pub fn implements(&self, name: &Ident, attrs: &[syn::Attribute], traits: &[&str]) -> bool {
        let implemented = self.items.iter().filter_map(|item| match item {
            syn::Item::Impl(it) if spelling(&it.self_ty)?.1 == name => {
                Some(it.trait_.as_ref()?.1.segments.last()?.ident.clone())
            }
            _ => None,
        });
        let derived = ["derive", "cfg_attr"].into_iter().flat_map(|it| layout::listed(attrs, it));
        derived.chain(implemented).any(|found| traits.iter().any(|wanted| found == wanted))
    }

    /// A field's type without its arrays, and the field's type with just those spelt out.
    pub fn innermost(&self, ty: &Type) -> (Type, TokenStream) {
        let mut lengths = Vec::new();
        let mut ty = ty.clone();
        while let Type::Array(array) = crate::element::bare(&self.expand(&ty))
            && lengths.len() <= self.items.len() + 32
        {
            lengths.push(array.len.clone());
            ty = (*array.elem).clone();
        }
        let whole = lengths.iter().rfold(quote!(#ty), |inner, length| quote!([#inner; #length]));
        (ty, whole)
    }
}

impl Member {
    fn of(attrs: &[syn::Attribute], tokens: &TokenStream) -> Option<Self> {
        let (at, role) =
            attrs.iter().enumerate().find_map(|(at, it)| Some((at, Role::of(it.path())?)))?;
        // On anything but a function, the attribute is left to complain for itself.
        let mut item: Item = syn::parse2(tokens.clone()).ok()?;
        let (path, attribute) = match item.attrs.remove(at).meta {
            syn::Meta::Path(path) => (path, TokenStream::new()),
            syn::Meta::List(list) => (list.path, list.tokens),
            syn::Meta::NameValue(_) => return None,
        };
        Some(Self { role, path, attribute, item })
    }
}

/// The name in `Name` or `self::Name`.
fn own_name(path: &Path) -> Option<&Ident> {
    match Vec::from_iter(&path.segments)[..] {
        _ if path.leading_colon.is_some() => None,
        [only] => Some(&only.ident),
        [first, last] if first.ident == "self" => Some(&last.ident),
        _ => None,
    }
}
