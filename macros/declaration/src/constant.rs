//! Works out Rust's constant expressions. The wrapper has rustc confirm each value that is used.

use std::ops::RangeInclusive;

use chalco_compiler::{Dtype, Element, Literal};
use proc_macro2::Ident;
use quote::{ToTokens, format_ident};
use syn::{BinOp, Expr, ExprLit, Lit, Member, Path, Stmt, Type, UnOp, parse_quote};

use crate::element::{Scope, Source, bare, primitive, spelling};
use crate::vector::Library;
use crate::{Setting, layout, scalar};

const MOST_ITEMS: usize = 1 << 16;

/// A constant. A number has the name of its primitive type.
#[derive(Clone)]
pub enum Value {
    Bool(bool),
    Int(i128, &'static str),
    Float(f64, &'static str),
    Str(String),
    Array(Vec<Value>),
    /// One of glam's vectors.
    Glam(Vec<Value>),
    Tuple(Vec<Value>),
    Struct(Vec<(Ident, Value)>),
    /// An enum, one of its variants, and the integer that this is.
    Variant(Ident, Ident, i128),
}

/// The values of the integer type with this name. A kernel's `usize` has 64 bits.
pub fn range(name: &str) -> RangeInclusive<i128> {
    let count = 1i128 << name[1..].parse().unwrap_or(64);
    if name.starts_with('i') { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
}

impl Value {
    pub fn integer(&self) -> Option<i128> {
        if let Self::Int(value, _) = self { Some(*value) } else { None }
    }

    /// How many values it holds, itself included.
    fn size(&self) -> usize {
        1 + match self {
            Self::Array(items) | Self::Glam(items) | Self::Tuple(items) => {
                items.iter().map(Self::size).sum()
            }
            Self::Struct(fields) => fields.iter().map(|(_, value)| value.size()).sum(),
            _ => 0,
        }
    }

    fn ty(&self) -> Option<Type> {
        let (Self::Int(_, name) | Self::Float(_, name)) = self else { return None };
        let name = format_ident!("{name}");
        Some(parse_quote!(::core::primitive::#name))
    }
}

fn beyond(at: &impl ToTokens) -> syn::Error {
    let text = at.to_token_stream().to_string();
    syn::Error::new_spanned(at, format!("a macro can't work out `{text}`"))
}

/// Whether it has only literals with no suffix, and so takes its type from what is around it.
fn is_untyped(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(ExprLit { lit, .. }) => lit.suffix().is_empty(),
        Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => is_untyped(expr),
        Expr::Binary(it) => is_untyped(&it.left) && (is_shift(it.op) || is_untyped(&it.right)),
        _ => false,
    }
}

fn is_shift(op: BinOp) -> bool {
    matches!(op, BinOp::Shl(_) | BinOp::Shr(_))
}

/// The literal that this is, but for signs and brackets.
fn literal_in(expr: &Expr) -> Option<&Lit> {
    match expr {
        Expr::Lit(ExprLit { lit, .. }) => Some(lit),
        Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => literal_in(expr),
        _ => None,
    }
}

impl Scope<'_> {
    /// `wanted` is the type that the expression must have, if that is known.
    pub fn evaluate(self, expr: &Expr, wanted: Option<&Type>) -> syn::Result<Value> {
        let expanded = wanted.map(|ty| self.module.expand(ty));
        let wanted = expanded.as_ref().map(bare);
        let item =
            wanted.and_then(|ty| if let Type::Array(it) = ty { Some(&*it.elem) } else { None });
        let value = match expr {
            Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => {
                return self.evaluate(expr, wanted);
            }
            Expr::Block(block) => return self.block(&block.block, wanted),
            Expr::Path(path) if path.qself.is_none() => return self.named(&path.path, wanted),
            Expr::Lit(ExprLit { lit, .. }) => scalar::literal(lit, self.primitive(wanted)),
            Expr::Unary(unary) => match (unary.op, self.evaluate(&unary.expr, wanted)?) {
                (UnOp::Neg(_), value) => scalar::negated(&value),
                (UnOp::Not(_), value) => scalar::inverted(&value),
                _ => None,
            },
            Expr::Binary(binary) => self.binary(binary, wanted)?,
            Expr::Cast(cast) => {
                let to = self.primitive(Some(&cast.ty)).ok_or_else(|| beyond(&cast.ty))?;
                // A literal takes the type that it is cast to, if it can.
                let is_float = |lit: &Lit| matches!(lit, Lit::Float(_));
                let adopts =
                    literal_in(&cast.expr).is_some_and(|it| is_float(it) == to.starts_with('f'));
                scalar::cast(&self.evaluate(&cast.expr, adopts.then_some(&*cast.ty))?, to)
            }
            Expr::If(branch) => match (self.evaluate(&branch.cond, None)?, &branch.else_branch) {
                (Value::Bool(true), Some(_)) => return self.block(&branch.then_branch, wanted),
                (Value::Bool(false), Some((_, other))) => return self.evaluate(other, wanted),
                _ => None,
            },
            Expr::Array(array) => Some(Value::Array(self.each(&array.elems, |_| item)?)),
            Expr::Repeat(repeat) => {
                let (value, count) = (self.evaluate(&repeat.expr, item)?, self.count(&repeat.len)?);
                let count = usize::try_from(count).ok();
                count
                    .filter(|count| count.saturating_mul(value.size()) <= 2 * MOST_ITEMS)
                    .map(|count| Value::Array(vec![value; count]))
            }
            Expr::Tuple(tuple) => {
                let types =
                    wanted.and_then(|ty| if let Type::Tuple(it) = ty { Some(it) } else { None });
                Some(Value::Tuple(self.each(&tuple.elems, |at| types?.elems.get(at))?))
            }
            Expr::Struct(literal) => Some(self.struct_literal(literal, wanted)?),
            Expr::Index(index) => match self.evaluate(&index.expr, None)? {
                Value::Array(items) => items.get(self.count(&index.index)? as usize).cloned(),
                _ => None,
            },
            Expr::Field(field) => match (self.evaluate(&field.base, None)?, &field.member) {
                (Value::Tuple(items), Member::Unnamed(at)) => items.get(at.index as usize).cloned(),
                (Value::Struct(fields), Member::Named(name)) => {
                    fields.into_iter().find(|(own, _)| own == name).map(|(_, value)| value)
                }
                _ => None,
            },
            Expr::MethodCall(call) => {
                let (receiver, name) = (self.evaluate(&call.receiver, None)?, &call.method);
                let ty = receiver.ty().filter(|_| name != "pow");
                scalar::method(
                    &receiver,
                    &name.to_string(),
                    &self.each(&call.args, |_| ty.as_ref())?,
                )
            }
            Expr::Call(call) => self.glam_vector(call)?,
            _ => None,
        };
        value.filter(|value| value.size() <= 2 * MOST_ITEMS).ok_or_else(|| beyond(expr))
    }

    fn each<'e, 't>(
        self,
        items: impl IntoIterator<Item = &'e Expr>,
        wanted: impl Fn(usize) -> Option<&'t Type>,
    ) -> syn::Result<Vec<Value>> {
        items.into_iter().enumerate().map(|(at, item)| self.evaluate(item, wanted(at))).collect()
    }

    fn block(self, block: &syn::Block, wanted: Option<&Type>) -> syn::Result<Value> {
        let [Stmt::Expr(only, None)] = &block.stmts[..] else { return Err(beyond(block)) };
        self.evaluate(only, wanted)
    }

    /// The name of the primitive type that `ty` is.
    fn primitive(self, ty: Option<&Type>) -> Option<&'static str> {
        let ty = self.module.expand(ty?);
        let (path, name, _) = spelling(&ty)?;
        match self.generic(path) {
            Some(Setting::Type { written, .. }) => Scope::new(self.module).primitive(Some(written)),
            _ => primitive(&name.to_string()).map(|(name, _)| name),
        }
    }

    fn binary(self, expr: &syn::ExprBinary, wanted: Option<&Type>) -> syn::Result<Option<Value>> {
        use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
        let syn::ExprBinary { left, op, right, .. } = expr;
        let wanted =
            wanted.filter(|_| !matches!(op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)));
        let (a, b) = if is_shift(*op) {
            (self.evaluate(left, wanted)?, self.evaluate(right, None)?)
        } else if is_untyped(left) {
            let b = self.evaluate(right, wanted)?;
            (self.evaluate(left, b.ty().as_ref())?, b)
        } else {
            let a = self.evaluate(left, wanted)?;
            let b = self.evaluate(right, a.ty().as_ref())?;
            (a, b)
        };
        Ok(scalar::binary(*op, &a, &b))
    }

    fn named(self, path: &Path, wanted: Option<&Type>) -> syn::Result<Value> {
        if let Some(Setting::Const { ty, value, .. }) = self.generic(path) {
            return match (value, self.primitive(Some(ty))) {
                (Literal::Int(value), Some(ty)) => Ok(Value::Int(*value, ty)),
                (Literal::Bool(value), _) => Ok(Value::Bool(*value)),
                _ => Err(beyond(path)),
            };
        }
        if let Some(item) = self.module.constant_at(path) {
            return self.module.value_of(item);
        }
        let names = Vec::from_iter(path.segments.iter().map(|segment| &segment.ident));
        let found = match names[..] {
            [.., ty, consts, name] if consts == "consts" => {
                self.primitive(Some(&parse_quote!(#ty))).and_then(|ty| scalar::of_math(name, ty))
            }
            [.., owner, name] if owner != "consts" => {
                self.associated(&parse_quote!(#owner), name)?
            }
            // As after `use std::f32::consts::PI`.
            [.., name] => self
                .module
                .imported_consts()
                .or(self.primitive(wanted))
                .and_then(|ty| scalar::of_math(name, ty).filter(|_| self.module.is_given())),
            [] => None,
        };
        let text = path.to_token_stream().to_string().replace(' ', "");
        found.ok_or_else(|| {
            let advice = "write its value, or define it beside the kernel in a `#[gpu_module]`";
            syn::Error::new_spanned(path, format!("a macro can't see `{text}`: {advice}"))
        })
    }

    /// `f32::MAX`, or a variant.
    fn associated(self, owner: &Type, name: &Ident) -> syn::Result<Option<Value>> {
        let owner = self.module.expand(owner);
        let defined = spelling(&owner).and_then(|(path, ..)| self.module.type_at(path));
        let Some(syn::Item::Enum(item)) = defined else {
            return Ok(self.primitive(Some(&owner)).and_then(|ty| scalar::limit(name, ty)));
        };
        let mut variants = layout::Enum::read(item, self.module)?.variants.into_iter();
        let found = variants.find(|(variant, _)| variant == name);
        Ok(found.map(|(variant, value)| Value::Variant(item.ident.clone(), variant, value)))
    }

    fn struct_literal(
        self,
        literal: &syn::ExprStruct,
        wanted: Option<&Type>,
    ) -> syn::Result<Value> {
        let path = &literal.path;
        let ty = wanted.cloned().unwrap_or_else(|| parse_quote!(#path));
        let Source::Struct { fields, .. } = self.resolve(&ty)?.source else {
            return Err(beyond(literal));
        };
        let rest = literal.rest.as_ref().map(|rest| self.evaluate(rest, Some(&ty))).transpose()?;
        let value = |(name, field): (Ident, crate::Resolved)| {
            let given = literal
                .fields
                .iter()
                .find(|it| matches!(&it.member, Member::Named(own) if *own == name));
            let value = match (given, &rest) {
                (Some(given), _) => {
                    self.evaluate(&given.expr, Some(&syn::parse2(field.whole())?))?
                }
                (None, Some(Value::Struct(rest)))
                    if let Some(it) = rest.iter().find(|it| it.0 == name) =>
                {
                    it.1.clone()
                }
                (None, _) => return Err(beyond(literal)),
            };
            Ok((name, value))
        };
        fields.into_iter().map(value).collect::<syn::Result<_>>().map(Value::Struct)
    }

    /// `Vec3::new(x, y, z)` or `Vec3::splat(x)`.
    fn glam_vector(self, call: &syn::ExprCall) -> syn::Result<Option<Value>> {
        let Expr::Path(function) = &*call.func else { return Ok(None) };
        let mut owner = function.path.clone();
        let name = owner.segments.pop().map(|last| last.into_value().ident);
        owner.segments.pop_punct();
        let ty = syn::parse2(owner.to_token_stream()).and_then(|ty| self.resolve(&ty));
        let Ok(crate::Resolved {
            element: Element::Vector(vector),
            source: Source::Foreign { library: Library::Glam, number, .. },
            ..
        }) = ty
        else {
            return Ok(None);
        };
        let number = syn::parse2(number)?;
        let items = self.each(&call.args, |_| Some(&number))?;
        Ok(match (name, &vector.shape[..], &items[..]) {
            (Some(name), &[count], [only]) if name == "splat" => {
                Some(Value::Glam(vec![only.clone(); count as usize]))
            }
            (Some(name), &[_], _) if name == "new" => Some(Value::Glam(items)),
            _ => None,
        })
    }
}

impl Value {
    /// What Python sees. A `usize` or an `isize` is Python's own integer, as a const generic is.
    pub(crate) fn to_python(&self, is_item: bool) -> chalco_compiler::Constant {
        use chalco_compiler::Constant;
        let number = |name: &str, literal| match primitive(name) {
            Some((_, dtype)) if is_item || !name.ends_with("size") => {
                Constant::Number(dtype, literal)
            }
            _ => Constant::Plain(literal),
        };
        let each = |items: &[Self], is_item| items.iter().map(|it| it.to_python(is_item)).collect();
        match self {
            Self::Bool(value) if is_item => Constant::Number(Dtype::Bool, Literal::Bool(*value)),
            Self::Bool(value) => Constant::Plain(Literal::Bool(*value)),
            Self::Int(value, ty) => number(ty, Literal::Int(*value)),
            Self::Float(value, ty) => number(ty, Literal::Float(*value)),
            Self::Str(text) => Constant::Plain(Literal::Str(text.clone())),
            Self::Variant(_, _, value) => Constant::Plain(Literal::Int(*value)),
            Self::Array(items) | Self::Glam(items) => Constant::Array(each(items, true)),
            Self::Tuple(items) => Constant::Tuple(each(items, false)),
            Self::Struct(fields) => Constant::Record(Vec::from_iter(
                fields.iter().map(|(name, it)| (crate::text(name), it.to_python(false))),
            )),
        }
    }

    /// The same as a value of `consts(…)`, where numbers are Python's.
    pub(crate) fn to_literal(&self) -> Option<Literal> {
        Some(match self {
            Self::Bool(value) => Literal::Bool(*value),
            Self::Int(value, _) | Self::Variant(_, _, value) => Literal::Int(*value),
            Self::Float(value, _) => Literal::Float(*value),
            Self::Str(text) => Literal::Str(text.clone()),
            Self::Array(items) | Self::Glam(items) | Self::Tuple(items) => {
                Literal::Tuple(items.iter().map(Self::to_literal).collect::<Option<_>>()?)
            }
            Self::Struct(_) => return None,
        })
    }
}
