//! Statements, and branches whose conditions are known only at run time.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::value::{Tensor, Val};
use super::{Result, Translator, memory};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, walk};
use crate::ir::Cause;
use crate::request::Dtype;
use crate::tile::ir::{self as tile, Op, Region, Tile};

pub(super) enum Flow {
    Next,
    Returned(Val),
}

/// The statements that follow in each enclosing block, innermost first. `None` in a loop.
pub(super) type After<'s> = Option<&'s [&'s [Stmt]]>;

type Arms<T> = [(T, Variables); 2];
type Variables = FxHashMap<Name, Val>;

/// A branch whose arms have been translated, and whose results are being chosen.
struct Branch {
    arms: [Region; 2],
    results: Vec<Tile>,
}

impl Translator<'_> {
    pub(super) fn statements(&mut self, statements: &[Stmt], after: After<'_>) -> Result<Flow> {
        for (at, stmt) in statements.iter().enumerate() {
            let after = after.map(|outer| [&[&statements[at + 1..]], outer].concat());
            if let flow @ Flow::Returned(_) =
                self.at(stmt.span, |this| this.stmt(stmt, after.as_deref()))?
            {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn stmt(&mut self, stmt: &Stmt, after: After<'_>) -> Result<Flow> {
        self.spend(1)?;
        match &stmt.kind {
            StmtKind::Expr(expr) => _ = self.expr(expr)?,
            StmtKind::Assign { targets, value } => {
                let mut val = self.expr(value)?;
                let between = crate::source::Span {
                    start: targets[0].span.end,
                    end: value.span.start.max(targets[0].span.end),
                    ..stmt.span
                };
                let annotation = self.scalars.evaluator().sources.text(between);
                if !(annotation.trim_start().starts_with(':')
                    && annotation.split('=').next().is_some_and(|it| it.contains("constexpr")))
                {
                    val = self.as_assigned(&val)?;
                }
                targets.iter().try_for_each(|target| self.assign(target, val.clone()))?;
            }
            StmtKind::AugAssign { target, op, value } => {
                let (old, operand) = (self.expr(target)?, self.expr(value)?);
                let new = self.binary(*op, &old, &operand).and_then(|it| self.as_assigned(&it))?;
                self.assign(target, new)?;
            }
            StmtKind::If { arms, otherwise } => {
                return self.conditional(stmt, arms, otherwise, after);
            }
            StmtKind::For { target, iter, body, otherwise } if otherwise.is_empty() => {
                return self.for_loop(target, iter, body);
            }
            StmtKind::While { test, body, otherwise } if otherwise.is_empty() => {
                self.while_loop(test, body)?
            }
            StmtKind::Return(value) => {
                let val = value.as_ref().map_or(Ok(Val::NONE), |value| self.expr(value))?;
                if self.frames.len() == 1 {
                    self.perform(Op::Exit, &[], &[]);
                }
                return self.as_assigned(&val).map(Flow::Returned);
            }
            StmtKind::Assert { test, message } => {
                let (holds, message) =
                    (self.expr(test)?, message.as_ref().map(|it| self.expr(it)).transpose()?);
                let holds =
                    if let Val::Tensor(_) = holds { holds } else { self.is_true(&holds)?.into() };
                let message = message.as_ref().and_then(Val::as_str).map_or("", |it| it).into();
                self.assert(
                    &holds,
                    &Val::NONE,
                    Cause::Raise { exception: "AssertionError".into(), message },
                )?;
            }
            StmtKind::Import(imports) => {
                for import in imports {
                    let scope = self.frame().function.scope.clone();
                    for (name, object) in self.scalars.evaluator().import(&scope, import)? {
                        let val = self.import(object)?;
                        self.frame_mut().variables.insert(name, val);
                    }
                }
            }
            StmtKind::Pass => {}
            StmtKind::Break | StmtKind::Continue => {
                return Err(self
                    .unsupported("leaving an iteration early")
                    .help("put the rest under an `if`, or use a `while` loop"));
            }
            StmtKind::Unsupported { what, .. } => return Err(self.unsupported(what)),
            _ => return Err(self.unsupported("this kind of statement")),
        }
        Ok(Flow::Next)
    }

    /// A Python number that the user's code assigns or returns is a scalar from then on.
    fn as_assigned(&mut self, val: &Val) -> Result<Val> {
        if self.frame().is_library { Ok(val.clone()) } else { self.decayed(val) }
    }

    pub(super) fn decayed(&mut self, val: &Val) -> Result<Val> {
        Ok(match val {
            Val::Tuple(items, _) => {
                val.with_parts(items.iter().map(|item| self.decayed(item)).collect::<Result<_>>()?)
            }
            _ if val.is_number() => self.tensor(val)?.into(),
            _ => val.clone(),
        })
    }

    pub(super) fn assign(&mut self, target: &Expr, val: Val) -> Result<()> {
        match &target.kind {
            ExprKind::Name(name) => {
                self.note(target.span, name, &val);
                self.frame_mut().variables.insert(name.clone(), val);
                Ok(())
            }
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let items = self.unpacked(&val)?;
                if items.len() != targets.len() {
                    return self
                        .fail(format!("{val} can't be unpacked into {} names", targets.len()));
                }
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))
            }
            _ => Err(self
                .at(target.span, |this| this.unsupported("assigning to an element or an attribute"))
                .help("write memory with `tl.store`, or choose elements with `tl.where`")),
        }
    }

    /// Whether it holds, if that is known now, and otherwise its scalar.
    pub(super) fn condition(&mut self, test: &Expr) -> Result<std::result::Result<bool, Tile>> {
        let val = self.expr(test)?;
        self.at(test.span, |this| {
            let Val::Tensor(tensor) = &val else { return this.is_true(&val).map(Ok) };
            if tensor.is_pointer() {
                return Ok(Ok(true));
            } else if tensor.shape.iter().any(|&extent| extent > 1) {
                let error = this.error(format!("a condition must be a scalar, but this is {val}"));
                return Err(error.help("choose elements with `tl.where`, or give a mask"));
            }
            let holds = this.cast(tensor, Dtype::Bool)?.tile;
            Ok(this.known(holds).map(|known| known.bits != 0).ok_or(holds))
        })
    }

    /// Translates `work` into a region of its own.
    pub(super) fn inside<T>(
        &mut self,
        region: &mut Region,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        std::mem::swap(&mut self.out, &mut region.statements);
        let result = work(self);
        std::mem::swap(&mut self.out, &mut region.statements);
        result
    }

    /// Translates both arms from the present variables, and gives each one's value and variables.
    fn both<T>(&mut self, arm: impl Fn(&mut Self, bool) -> Result<T>) -> Result<(Branch, Arms<T>)> {
        let (mut arms, before) = (<[Region; 2]>::default(), self.frame().variables.clone());
        let mut one = |at: usize| {
            let value = self.inside(&mut arms[at], |this| arm(this, at == 0))?;
            Ok((value, std::mem::replace(&mut self.frame_mut().variables, before.clone())))
        };
        let ends = [one(0)?, one(1)?];
        Ok((Branch { arms, results: Vec::new() }, ends))
    }

    fn finish(&mut self, condition: Tile, Branch { arms, results }: Branch) {
        self.out.push(tile::Stmt::If { condition, arms, results, span: self.span });
    }

    pub(super) fn choose(
        &mut self,
        condition: Tile,
        arm: impl Fn(&mut Self, bool) -> Result<Val>,
    ) -> Result<Val> {
        let (mut branch, [(a, _), (b, _)]) = self.both(arm)?;
        let val = self.join(&mut branch, &a, &b)?;
        self.finish(condition, branch);
        Ok(val)
    }

    /// The value that is `a` after the first arm and `b` after the second.
    fn join(&mut self, branch: &mut Branch, a: &Val, b: &Val) -> Result<Val> {
        if a.is_same(b) {
            return Ok(a.clone());
        } else if let Some((own, theirs)) = a.paired_with(b) {
            return Ok(a.with_parts(
                own.iter()
                    .zip(theirs)
                    .map(|(a, b)| self.join(branch, a, b))
                    .collect::<Result<_>>()?,
            ));
        }
        let differs =
            |this: &Self| this.error(format!("this gives {a} in one branch, and {b} in the other"));
        let [x, y] = [(0, a), (1, b)].map(|(at, val)| {
            self.inside(&mut branch.arms[at], |this| this.tensor(val)).map_err(|_| differs(self))
        });
        let (x, y) = (x?, y?);
        if x.type_name() != y.type_name() {
            return Err(self.blaming(
                differs(self),
                if x.origin.is_some() && x.dtype.is_integral() { &x } else { &y },
            ));
        }
        let (arrays, is_scalar) = (memory::union(&x, &y), x.tile.bits + y.tile.bits == 0);
        let result = self.new_tile(x.tile.ty, if is_scalar { &[] } else { &x.shape });
        for (arm, tensor) in branch.arms.iter_mut().zip([&x, &y]) {
            let tile = self.inside(arm, |this| {
                let tensor = this.among(tensor, &arrays);
                Ok(if is_scalar { tensor.tile } else { this.full(&tensor) })
            })?;
            arm.yields.push(tile);
        }
        branch.results.push(result);
        Ok(Tensor { arrays: x.arrays.as_ref().map(|_| arrays), ..x.with(result) }.into())
    }

    fn conditional(
        &mut self,
        stmt: &Stmt,
        arms: &[(Expr, Vec<Stmt>)],
        otherwise: &[Stmt],
        after: After<'_>,
    ) -> Result<Flow> {
        let Some(((test, body), rest)) = arms.split_first() else {
            return self.statements(otherwise, after);
        };
        let arm = |this: &mut Self, holds| {
            if holds {
                this.statements(body, after)
            } else {
                this.conditional(stmt, rest, otherwise, after)
            }
        };
        let condition = match self.condition(test)? {
            Ok(holds) => return arm(self, holds),
            Err(condition) => condition,
        };
        let mut returns = false;
        walk(std::slice::from_ref(stmt), &mut |node| {
            returns |= matches!(node, Node::Stmt(Stmt { kind: StmtKind::Return(_), .. }))
        });
        if returns && self.frames.len() > 1 {
            // Each arm goes on to the end of the helper.
            let Some(after) = after else {
                return Err(self.unsupported("a helper's `return` inside a loop"));
            };
            let to_the_end = |this: &mut Self, holds| {
                let mut flow = arm(this, holds)?;
                for (at, block) in after.iter().enumerate() {
                    if let Flow::Next = flow {
                        flow = this.statements(block, Some(&after[at + 1..]))?;
                    }
                }
                Ok(if let Flow::Returned(val) = flow { val } else { Val::NONE })
            };
            return self.choose(condition, to_the_end).map(Flow::Returned);
        }
        let (mut branch, [(_, first), (_, second)]) = self.both(arm)?;
        let exits = branch.arms.each_ref().map(Region::exits);
        let mut names = Vec::from_iter(first.keys().chain(second.keys()));
        names.sort_unstable();
        names.dedup();
        for name in names {
            let val = match (first.get(name), second.get(name), exits) {
                (_, _, [true, true]) => break,
                (Some(val), _, [false, true]) => self.carry_out(&mut branch, 0, name, val),
                (_, Some(val), [true, false]) => self.carry_out(&mut branch, 1, name, val),
                (Some(a), Some(b), [false, false]) => self.join(&mut branch, a, b),
                _ => Err(Diagnostic::at(stmt.span, "only one branch of this assigns it")),
            };
            self.frame_mut()
                .variables
                .insert(name.clone(), val.unwrap_or_else(|why| Val::Unusable(Rc::new(why))));
        }
        self.finish(condition, branch);
        if exits == [true; 2] {
            self.perform(Op::Exit, &[], &[]);
            return Ok(Flow::Returned(Val::NONE));
        }
        Ok(Flow::Next)
    }

    /// A variable's value after a branch of which only this arm ends.
    fn carry_out(
        &mut self,
        branch: &mut Branch,
        arm: usize,
        name: &Name,
        val: &Val,
    ) -> Result<Val> {
        Ok(match val {
            _ if self.frame().variables.get(name).is_some_and(|before| before.is_same(val)) => {
                val.clone()
            }
            Val::Tensor(tensor) => {
                let result = self.program.like(tensor.tile);
                branch.arms[arm].yields.push(tensor.tile);
                branch.results.push(result);
                tensor.with(result).into()
            }
            _ if let Some(parts) = val.parts() => val.with_parts(
                parts
                    .iter()
                    .map(|it| self.carry_out(branch, arm, name, it))
                    .collect::<Result<_>>()?,
            ),
            Val::Method(..) => return self.fail("a method can't leave its branch"),
            _ => val.clone(),
        })
    }
}
