//! Statements other than loops.

use std::rc::Rc;

use super::join::Binding;
use super::value::{Aggregate, Closure, Static, Val};
use super::{Lowerer, Result};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::annotations;
use crate::front::consteval::Object;
use crate::front::syntax::ast::{Def, Expr, ExprKind, Import, Name, Stmt, StmtKind};
use crate::front::syntax::bound_names;
use crate::ir::Value;

/// The decorators that only say that a function is compiled.
const JITS: [&str; 4] = ["cuda.jit", "numba.jit", "numba.njit", "pyccel.decorators.device"];
/// Their options that a function gives the right values without.
const JIT_OPTIONS: [&str; 7] =
    ["device", "inline", "forceinline", "fastmath", "cache", "debug", "lineinfo"];

impl Lowerer {
    /// Translates what can be reached of `body`. After an error it goes on with the next statement.
    pub(super) fn statements(&mut self, body: &[Stmt]) {
        for stmt in body {
            if !self.build.is_reachable() || self.fatal.is_some() {
                break;
            }
            let done = self.at(stmt.span, |this| this.statement(stmt));
            if self.report(done).is_none() {
                for name in bound_names(std::slice::from_ref(stmt)) {
                    self.bind(&name, Binding::Poisoned);
                }
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<()> {
        self.spend(1)?;
        match &stmt.kind {
            StmtKind::Expr(expr) => self.discard(expr)?,
            StmtKind::Assign { targets, value } => self.assignment(targets, value)?,
            StmtKind::AugAssign { target, op, value } => self.update(target, *op, value)?,
            StmtKind::If { arms, otherwise } => self.conditional(arms, otherwise),
            StmtKind::While { test, body, otherwise } => {
                self.while_loop(stmt, test, body, otherwise)
            }
            StmtKind::For { target, iter, body, otherwise } => {
                self.for_loop(stmt, target, iter, body, otherwise);
            }
            StmtKind::Break | StmtKind::Continue => {
                let Some(&(exit, next)) = self.frame().loops.last() else {
                    return self.fail("`break` and `continue` must be inside a loop");
                };
                let target = if matches!(stmt.kind, StmtKind::Break) { exit } else { next };
                self.leave(target, Binding::Unbound);
            }
            StmtKind::Pass | StmtKind::Global(_) => self.refuse_global_assignment(stmt)?,
            StmtKind::Return(value) => self.return_value(value.as_ref()),
            StmtKind::Assert { test, message } => {
                let holds = self.condition(test)?;
                let message = self.fault_message(message.as_ref());
                self.raise_unless(holds, "AssertionError", &message);
            }
            StmtKind::Raise(exception) => self.raise(exception.as_ref())?,
            StmtKind::Def(def) => {
                self.check_decorators(def)?;
                let closure = self.closure(def)?;
                self.assign_name(&def.name, closure);
            }
            StmtKind::Import(imports) => {
                imports.iter().try_for_each(|import| self.import(import))?
            }
            StmtKind::Delete(targets) => {
                targets.iter().try_for_each(|target| self.delete(target))?
            }
            StmtKind::Class { .. } => return self.unsupported("a class definition"),
            StmtKind::Try { .. } => return self.unsupported("a `try` statement"),
            StmtKind::Nonlocal(_) => return self.unsupported("`nonlocal`"),
            StmtKind::Unsupported { what, .. } => return self.unsupported(what),
        }
        Ok(())
    }

    fn refuse_global_assignment(&self, stmt: &Stmt) -> Result<()> {
        let StmtKind::Global(names) = &stmt.kind else { return Ok(()) };
        match names.iter().find(|name| self.frame().locals.slot(name).is_some()) {
            Some(name) => {
                let error = self
                    .error(format!("a kernel can't assign to the global `{name}`"))
                    .because(Category::Unsupported);
                Err(error.help("store the value in an array argument").into())
            }
            None => Ok(()),
        }
    }

    fn discard(&mut self, expr: &Expr) -> Result<()> {
        if let ExprKind::Call { callee, args, keywords } = &expr.kind {
            let call = |this: &mut Self| this.call_expression(callee, args, keywords, false);
            return self.at(expr.span, call).map(drop);
        }
        let val = self.expr_or_none(expr)?;
        if matches!(val, Val::Static(Static(Object::External(_) | Object::Function(_))))
            && !matches!(expr.kind, ExprKind::Ellipsis)
        {
            let warning = self.error(format!("{val} is not called, so this line does nothing"));
            self.warn(warning.help("call it with parentheses"));
        }
        Ok(())
    }

    fn assignment(&mut self, targets: &[Expr], value: &Expr) -> Result<()> {
        let unpacks =
            matches!(targets, [Expr { kind: ExprKind::Tuple(_) | ExprKind::List(_), .. }]);
        let val = if unpacks { self.consumed(value)? } else { self.expr_or_none(value)? };
        let holders = self.holders_of_outputs(targets);
        targets.iter().try_for_each(|target| self.assign(target, val.clone()))?;
        self.note_rebindings(holders, value);
        Ok(())
    }

    pub(super) fn assign(&mut self, target: &Expr, val: Val) -> Result<()> {
        self.at(target.span, |this| match &target.kind {
            ExprKind::Name(name) => {
                this.name_memory(&val, name);
                this.assign_name(name, val);
                Ok(())
            }
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let val = this.required(val);
                this.unpack(targets, &val, Self::assign)
            }
            _ => this.assign_part(target, &val),
        })
    }

    pub(super) fn unpack(
        &mut self,
        targets: &[Expr],
        val: &Val,
        assign: fn(&mut Self, &Expr, Val) -> Result<()>,
    ) -> Result<()> {
        let items = self.unpacked(val, targets.len())?;
        let is_starred = |target: &Expr| matches!(target.kind, ExprKind::Starred(_));
        let stars = targets.iter().filter(|target| is_starred(target)).count();
        let Some(rest) =
            items.len().checked_sub(targets.len() - stars).filter(|&rest| match stars {
                0 => rest == 0,
                _ => stars == 1,
            })
        else {
            let (have, want) = (items.len(), targets.len());
            return self.fail(format!("{have} values can't be unpacked into {want} targets"));
        };
        let mut items = items.into_iter();
        targets.iter().try_for_each(|target| match &target.kind {
            ExprKind::Starred(inner) => assign(
                self,
                inner,
                Val::Compound(Aggregate::List, items.by_ref().take(rest).collect()),
            ),
            _ => assign(self, target, items.next().unwrap_or(Val::NONE)),
        })
    }

    fn conditional(&mut self, arms: &[(Expr, Vec<Stmt>)], otherwise: &[Stmt]) {
        self.block(|this, end| {
            for (test, body) in arms {
                if this.build.is_reachable() {
                    let condition = this.condition_or_unknown(test);
                    this.leave_if(condition, |this| {
                        this.statements(body);
                        this.leave(end, Binding::Unbound);
                    });
                }
            }
            this.statements(otherwise);
        });
    }

    fn return_value(&mut self, value: Option<&Expr>) {
        let Some((exit, wanted)) = self.frame().exit else { return };
        // A tile kernel calls the library from no function.
        let is_library = self.evaluator.sources.is_library(self.frame().def.span);
        let is_kernel = self.frames.len() == 2 && !is_library;
        self.leave_with(exit, |this| {
            let val = value.map_or(Ok(Val::NONE), |expr| this.expr_or_none(expr))?;
            if this.initialised().is_some() {
                return if val.is_none() {
                    this.implicit_result()
                } else {
                    this.fail("`__init__` can't return a value")
                };
            }
            if is_kernel && !val.is_none() {
                let error = this
                    .error(format!("a kernel can't return a value, but this is {val}"))
                    .because(Category::Unsupported);
                return Err(error.help("store it in a `&mut` array argument").into());
            }
            Ok(if wanted { val } else { Val::NONE })
        });
    }

    /// Faults, and goes on: the thread must still reach the barriers ahead.
    fn raise(&mut self, exception: Option<&Expr>) -> Result<()> {
        let (class, args) = match exception {
            Some(Expr { kind: ExprKind::Call { callee, args, .. }, .. }) => (&**callee, &args[..]),
            Some(class) => (class, &[][..]),
            None => return self.unsupported("a `raise` with no exception"),
        };
        let (ExprKind::Name(name) | ExprKind::Attribute { name, .. }) = &class.kind else {
            return self.fail("`raise` needs an exception, such as `ValueError(\"too big\")`");
        };
        let message = self.fault_message(args.first());
        self.raise_unless(Value::FALSE, name, &message);
        self.frame_mut().env.raised = true;
        Ok(())
    }

    /// A constant string's value, or else the expression as it is written.
    fn fault_message(&mut self, message: Option<&Expr>) -> String {
        let Some(expr) = message else { return String::new() };
        let constant = matches!(expr.kind, ExprKind::Str(_) | ExprKind::Name(_));
        match constant.then(|| self.expr(expr)) {
            Some(Ok(Val::Static(Static(Object::Str(text))))) => text.to_string(),
            _ => self.evaluator.sources.text(expr.span).to_owned(),
        }
    }

    /// A function that is defined in a kernel may only have decorators that leave it as it is.
    fn check_decorators(&mut self, def: &Def) -> Result<()> {
        annotations::refuse_decorators(&self.evaluator.sources, def)?;
        for decorator in &def.decorators {
            let (callee, has_signature) = match &decorator.kind {
                ExprKind::Call { callee, args, keywords } => {
                    let is_option = |(name, _): &(Name, Expr)| JIT_OPTIONS.contains(&&**name);
                    (&**callee, !(args.is_empty() && keywords.iter().all(is_option)))
                }
                _ => (decorator, false),
            };
            let is_jit = matches!(self.expr(callee)?, Val::Static(Static(Object::External(path))) if JITS.contains(&&*path));
            if !is_jit || has_signature {
                let message = "inside a kernel the only decorator is `cuda.jit`, with no signature";
                let error = Diagnostic::at(decorator.span, message);
                return Err(error.help("define the function at the top of a module").into());
            }
        }
        Ok(())
    }

    pub(super) fn closure(&mut self, def: &Rc<Def>) -> Result<Val> {
        let defaults = def.params.iter().filter_map(|param| param.default.as_ref());
        let defaults = defaults.map(|default| self.expr(default)).collect::<Result<_>>()?;
        let closure = Closure { def: Rc::clone(def), frame: self.frame().id };
        Ok(Val::Compound(Aggregate::Closure(closure), defaults))
    }

    fn import(&mut self, import: &Import) -> Result<()> {
        if &*import.binds() == "*" {
            let error = self.error("`import *` is only allowed at the top of a module");
            return Err(error.help("list the names that the kernel uses").into());
        }
        let scope = self.frame().scope.clone();
        for (name, object) in self.evaluator.import(&scope, import)? {
            let val = self.import_object(object)?;
            self.assign_name(&name, val);
        }
        Ok(())
    }

    fn delete(&mut self, target: &Expr) -> Result<()> {
        let ExprKind::Name(name) = &target.kind else {
            return self.unsupported("`del` of anything but a variable");
        };
        self.bind(name, Binding::Unbound);
        Ok(())
    }
}
