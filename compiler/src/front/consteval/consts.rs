//! The values that the Rust attribute gives to Python names.

use super::scope::Kind;
use super::{Evaluator, Object, Result, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, free_names, parse_expression, walk};
use crate::request::{Element, Literal, Request};
use crate::source::Origin;

#[derive(Clone)]
pub(super) struct Const {
    name: String,
    literal: Literal,
    value: Option<Object>,
    used: bool,
    /// Lets `N = "N * 2"` see the module's own `N`.
    evaluating: bool,
}

pub(super) fn of(request: &Request) -> Vec<Const> {
    let new = |(name, literal): &(String, Literal)| Const {
        name: name.clone(),
        literal: literal.clone(),
        value: None,
        used: request.generics.contains(name),
        evaluating: false,
    };
    request.consts.iter().map(new).collect()
}

impl Evaluator {
    /// Takes values for the kernel's parameters once its module has run, after those that it ran with.
    #[cfg(feature = "inspect")]
    pub fn change_consts(&mut self, request: &Request) {
        let old = std::mem::replace(&mut self.consts, of(request));
        // The module may have changed the values of these.
        let given = self.request.consts.len();
        self.consts.splice(..given, old.into_iter().take(given));
    }

    /// The const that overrides `name` in `scope`. Of `config.N` and `N`, the first wins.
    pub(super) fn const_in(&mut self, scope: &Scope, name: &str) -> Result<Option<Object>> {
        if self.consts.is_empty() || scope.is_library() {
            return Ok(None);
        }
        let module = &scope.module().path;
        let applies = |given: &Const| match (given.name.strip_suffix(name), scope.kind()) {
            (Some(""), kind) => !matches!(kind, Kind::Class(_)),
            (Some(prefix), Kind::Module) => format!(".{module}.").ends_with(&format!(".{prefix}")),
            (Some(prefix), Kind::Class(class)) => {
                format!(".{module}.{}.", class.name).ends_with(&format!(".{prefix}"))
            }
            _ => false,
        };
        let found = (self.consts.iter().enumerate())
            .filter(|(_, given)| !given.evaluating && applies(given))
            .max_by_key(|(_, given)| given.name.len());
        found.map(|(index, _)| index).map(|index| self.const_value(index)).transpose()
    }

    /// The const that names something in a module that isn't there.
    pub fn const_at(&mut self, path: &str) -> Result<Option<Object>> {
        let found = self.consts.iter().position(|given| !given.evaluating && given.name == path);
        found.map(|index| self.const_value(index)).transpose()
    }

    /// The names that consts give within the module `path`.
    pub(super) fn consts_in(&self, path: &str) -> Vec<Name> {
        let given = self.consts.iter().filter_map(|given| given.name.rsplit_once('.'));
        given.filter(|&(module, _)| module == path).map(|(_, name)| name.into()).collect()
    }

    /// Whether a const is `path` or lies within it.
    pub(super) fn has_const_under(&self, path: &str) -> bool {
        let mut rests = self.consts.iter().filter_map(|given| given.name.strip_prefix(path));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Stands in for an unknown `args`, so that `consts(args.size = 4)` applies.
    pub(super) fn const_prefix(&self, scope: &Scope, name: &str) -> Option<Object> {
        let is_prefix =
            |given: &Const| given.name.split_once('.').is_some_and(|(it, _)| it == name);
        (!scope.is_library() && self.consts.iter().any(is_prefix))
            .then(|| Object::External(name.into()))
    }

    fn const_value(&mut self, index: usize) -> Result<Object> {
        let given = &mut self.consts[index];
        given.used |= !self.state.is_analysing;
        if let Some(value) = &given.value {
            return Ok(value.clone());
        }
        given.evaluating = true;
        let (label, literal) = (format!("consts({})", given.name), given.literal.clone());
        let value = self.literal(&literal, &label);
        self.consts[index].evaluating = false;
        self.consts[index].value = value.as_ref().ok().cloned();
        value
    }

    pub fn literal(&mut self, literal: &Literal, label: &str) -> Result<Object> {
        Ok(match literal {
            Literal::None => Object::None,
            Literal::Bool(value) => Object::Bool(*value),
            Literal::Int(value) => Object::Int(*value),
            Literal::Float(value) => Object::Float(*value),
            Literal::Str(text) => Object::Str(text.as_str().into()),
            Literal::Type(dtype) => Object::Type(Element::Number(*dtype)),
            Literal::Tuple(items) => Object::Tuple(
                items.iter().map(|item| self.literal(item, label)).collect::<Result<_>>()?,
            ),
            Literal::Python(text) => {
                let expr = self.attribute_expression(text, label)?;
                let main =
                    self.main.clone().unwrap_or_else(|| Scope::of_module(Default::default()));
                self.afresh(|evaluator| evaluator.eval(&expr, &main)).known()?
            }
        })
    }

    /// Parses Python that is written in the Rust attribute.
    pub fn attribute_expression(&mut self, text: &str, label: &str) -> Result<Expr> {
        let file = self.sources.add(label.into(), text.trim().into(), Origin::Attribute, 1);
        parse_expression(&self.sources, file).map_err(super::load::combined)
    }

    /// An error for each const that was never read, and that no code which was left out could read.
    pub fn unused_consts(&self) -> Vec<Diagnostic> {
        let unused: Vec<_> = self.consts.iter().filter(|given| !given.used).collect();
        if unused.is_empty() {
            return Vec::new();
        }
        let mut mentions = Mentions::default();
        for scope in self.user_modules() {
            mentions.gather(&scope.module().body, true);
        }
        let report = |given: &&Const| {
            Diagnostic::in_declaration(format!(
                "`consts` sets `{}`, but nothing uses it",
                given.name
            ))
            .suggest(&given.name, mentions.globals.iter().map(|name| &**name))
        };
        unused.iter().filter(|given| !mentions.may_use(&given.name)).map(report).collect()
    }
}

#[derive(Default)]
struct Mentions {
    globals: Vec<Name>,
    /// The last two parts of each `a.b` and `from a import b`.
    members: Vec<(Name, Name)>,
}

impl Mentions {
    fn gather(&mut self, body: &[Stmt], is_global: bool) {
        let mut assigned = Vec::new();
        walk(body, &mut |node| {
            if let Some(def) = node.def() {
                self.globals.extend(is_global.then(|| free_names(def)).into_iter().flatten());
                self.gather(&def.body, false);
            }
            match node {
                Node::Stmt(stmt) => {
                    assigned = node.targets().iter().map(|target| target.span).collect();
                    self.statement(stmt, is_global);
                }
                Node::Expr(expr) if !assigned.contains(&expr.span) => {
                    self.expression(expr, is_global)
                }
                Node::Expr(_) => {}
            }
        });
    }

    fn statement(&mut self, stmt: &Stmt, is_global: bool) {
        match &stmt.kind {
            StmtKind::Class(class) => self.gather(&class.body, is_global),
            StmtKind::Import(imports) => self.members.extend(imports.iter().filter_map(|import| {
                Some((import.module.rsplit('.').next()?.into(), import.member.clone()?))
            })),
            _ => {}
        }
    }

    fn expression(&mut self, expr: &Expr, is_global: bool) {
        match &expr.kind {
            ExprKind::Name(name) if is_global => self.globals.push(name.clone()),
            ExprKind::Attribute { value, name } => {
                if let ExprKind::Name(owner) | ExprKind::Attribute { name: owner, .. } = &value.kind
                {
                    self.members.push((owner.clone(), name.clone()));
                }
            }
            _ => {}
        }
    }

    fn may_use(&self, dotted: &str) -> bool {
        let mut parts = dotted.rsplit('.');
        let (name, owner) = (parts.next().unwrap_or_default(), parts.next());
        let is_member = |(of, member): &(Name, Name)| {
            &**member == name && owner.is_none_or(|owner| owner == &**of)
        };
        self.members.iter().any(is_member) || self.globals.iter().any(|global| &**global == dotted)
    }
}
