//! Checks the invariants that passes and printers rely on:
//!
//! - A variable is defined once, and used only where it is visible.
//! - Operands and results have the types of their operation's row in the table.
//! - A call's operands and results have the types of its function's.
//! - Only writable arrays are written, and no atomic is on a local array.
//! - A jump goes to an enclosing label, with one value of the right type for each of its variables.
//! - Nothing follows a statement that diverges; the bodies of blocks and loops diverge.
//! - A counter's index, bounds and step have one integer type.
//! - Before printing, every counter's direction is known.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Optimising,
    Printing,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    Visible,
    OutOfScope,
}

struct Validator<'a> {
    interface: &'a Interface,
    functions: &'a [Function],
    stage: Stage,
    states: Vec<State>,
    visible: Vec<Var>,
    targets: Vec<(Label, &'a [Var])>,
}

type Verdict = Result<(), String>;

/// Returns the first broken invariant.
pub(crate) fn validate(
    interface: &Interface,
    functions: &[Function],
    body: &Body,
    stage: Stage,
) -> Verdict {
    let states = vec![State::Undefined; body.ids.var_count()];
    Validator { interface, functions, stage, states, visible: Vec::new(), targets: Vec::new() }
        .region(&body.statements)
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(problem()) }
}

impl<'a> Validator<'a> {
    fn region(&mut self, region: &'a [Stmt]) -> Verdict {
        let mark = self.visible.len();
        for (at, stmt) in region.iter().enumerate() {
            require(at + 1 == region.len() || !stmt.diverges(), || "unreachable code".into())?;
            self.stmt(stmt)?;
        }
        self.close(mark);
        Ok(())
    }

    fn close(&mut self, mark: usize) {
        for var in self.visible.drain(mark..) {
            self.states[var.index()] = State::OutOfScope;
        }
    }

    fn define(&mut self, vars: &[Var]) -> Verdict {
        for &var in vars {
            let before = std::mem::replace(&mut self.states[var.index()], State::Visible);
            require(before == State::Undefined, || format!("{var:?} is defined twice"))?;
            self.visible.push(var);
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &'a Stmt) -> Verdict {
        let mut hidden = None;
        stmt.each_operand(|value| {
            let var = value.as_var().filter(|var| self.states[var.index()] != State::Visible);
            hidden = hidden.or(var);
        });
        require(hidden.is_none(), || format!("{hidden:?} is used where it is not visible"))?;
        match stmt {
            Stmt::Inst(inst) => {
                require(self.is_well_typed(inst), || format!("ill-typed {inst:?}"))?;
                self.define(&inst.results)
            }
            Stmt::If { condition, then, otherwise, .. } => {
                require(condition.ty() == Type::Bool, || "a condition is not a bool".into())?;
                self.region(then)?;
                self.region(otherwise)
            }
            Stmt::Block { label, results, body } => {
                self.labelled(*label, results, body)?;
                self.define(results)
            }
            Stmt::Loop(repeat) => self.repeat(repeat),
            Stmt::Jump { label, args } => {
                let target = self.targets.iter().rfind(|target| target.0 == *label);
                let (_, vars) =
                    target.ok_or_else(|| format!("{label:?} does not enclose a jump"))?;
                require(same_types(vars, args), || format!("{label:?} is given {args:?}"))
            }
        }
    }

    fn repeat(&mut self, repeat: &'a Loop) -> Verdict {
        require(same_types(&repeat.params, &repeat.init), || "a loop starts ill-typed".into())?;
        self.define(&repeat.params)?;
        let mark = self.visible.len();
        if let Some(Counter { index, start, stop, step, stepping }) = repeat.counter {
            let typed =
                Class::Integer.holds(index.ty) && same_types(&[index; 3], &[start, stop, step]);
            require(typed, || "a counter is ill-typed".into())?;
            let ready = self.stage == Stage::Optimising || stepping != Stepping::Any;
            require(ready, || "a counter's direction is unknown".into())?;
            self.define(&[index])?;
        }
        self.labelled(repeat.label, &repeat.params, &repeat.body)?;
        self.close(mark);
        Ok(())
    }

    fn labelled(&mut self, label: Label, vars: &'a [Var], body: &'a [Stmt]) -> Verdict {
        require(diverges(body), || format!("control runs off the end of {label:?}"))?;
        self.targets.push((label, vars));
        self.region(body)?;
        self.targets.pop();
        Ok(())
    }

    fn is_well_typed(&self, inst: &Inst) -> bool {
        let row = inst.op.row();
        let args: Vec<_> = inst.args.iter().map(|arg| arg.ty()).collect();
        let results: Vec<_> = inst.results.iter().map(|var| var.ty).collect();
        let mut generic = None;
        fits(row.args, &args, &mut generic)
            && fits(row.results, &results, &mut generic)
            && generic.is_none_or(|ty| row.class.holds(ty))
            && self.obeys_its_own_rule(inst.op, &args, &results)
    }

    /// The rules that the table can't state.
    fn obeys_its_own_rule(&self, op: Op, args: &[Type], results: &[Type]) -> bool {
        let array = op.array().map(|array| self.interface.array(array));
        let (writable, local) =
            (array.is_some_and(Array::is_writable), array.is_some_and(Array::is_local));
        let is_vector = |items: &[Type]| {
            items.len().is_power_of_two() && items.len() as u32 * items[0].bytes() <= WIDEST_ACCESS
        };
        match op {
            Op::Param(word) => results[0] == self.interface.word_type(word),
            Op::Cast => {
                results[0] != Type::Bool && (!args[0].is_float() || results[0].bytes() >= 4)
            }
            Op::Bitcast => {
                args[0].bytes() == results[0].bytes() && args[0].is_float() != results[0].is_float()
            }
            Op::Wrap | Op::Within => args[0].is_signed(),
            Op::Load(_) => is_vector(results),
            Op::Store(_) => writable && is_vector(&args[2..]),
            Op::StoreAsync(_) => array.is_some_and(Array::is_shared) && is_vector(&args[2..]),
            Op::DotBytes => args.iter().all(|ty| matches!(ty, Type::I32 | Type::U32)),
            Op::Halves((_, op)) => {
                matches!(args[0], Type::U16 | Type::U32)
                    && args.len() == if op == HalfOp::Fma { 3 } else { 2 }
            }
            Op::Distribute(transposed) => {
                args == [Type::U16; 8] || !transposed && args == [Type::I8; 16]
            }
            Op::Atomic((_, atomic)) if !takes(atomic, args[2]) => false,
            Op::CompareSwap(_) if !Class::Integer.holds(args[2]) && args[2] != Type::U16 => false,
            Op::Atomic(_) | Op::CompareSwap(_) => writable && !local,
            Op::Clear(_) => local,
            Op::Shuffle(_) => {
                args[1] == Type::U32 || args[1].is_float() && self.stage == Stage::Optimising
            }
            Op::Call(callee) | Op::PureCall(callee) => {
                let callee = &self.functions[callee.index()];
                callee.params == args && callee.results == results
            }
            _ => true,
        }
    }
}

impl Class {
    fn holds(self, ty: Type) -> bool {
        let integer = ty.is_integer() && ty.bytes() >= 4;
        match self {
            Self::Any => true,
            Self::Integer => integer,
            Self::Float => ty.is_float(),
            Self::Number => integer || ty.is_float(),
            Self::Bits => integer || ty == Type::Bool,
        }
    }
}

fn takes(atomic: AtomicOp, ty: Type) -> bool {
    match atomic {
        AtomicOp::Add => Class::Number.holds(ty),
        AtomicOp::AddHalves(_) => matches!(ty, Type::U16 | Type::U32),
        AtomicOp::Load | AtomicOp::Store if ty == Type::U16 => true,
        _ => Class::Integer.holds(ty),
    }
}

fn same_types(vars: &[Var], values: &[Value]) -> bool {
    vars.iter().map(|var| var.ty).eq(values.iter().map(|value| value.ty()))
}

fn fits(slots: &[Slot], types: &[Type], generic: &mut Option<Type>) -> bool {
    let (slots, counted) = match slots {
        [fixed @ .., Slot::More] => (fixed, types.len() + 1 >= fixed.len()),
        _ => (slots, types.len() == slots.len()),
    };
    counted
        && types.iter().enumerate().all(|(at, &ty)| match slots[at.min(slots.len() - 1)] {
            Slot::T => *generic.get_or_insert(ty) == ty,
            Slot::Offset => matches!(ty, Type::I32 | Type::I64),
            Slot::Any | Slot::More => true,
            Slot::Bool => ty == Type::Bool,
            Slot::I32 => ty == Type::I32,
            Slot::U16 => ty == Type::U16,
            Slot::U32 => ty == Type::U32,
            Slot::F32 => ty == Type::F32,
        })
}
