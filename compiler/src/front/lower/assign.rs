//! Assignment to an item or a field: a store to memory, or a new value for the variable that holds
//! a vector or a record.

use super::value::{Aggregate, Val, View};
use super::{Lowerer, Result};
use crate::front::syntax::Node;
use crate::front::syntax::ast::{BinOp, Expr, ExprKind, Name};
use crate::ir::{Op, Value};
use crate::request::Element;
use crate::source::Span;

/// What an assignment changes.
enum Place<'a> {
    Memory(View),
    /// A part of the value of the variable that this expression names.
    Variable(&'a Expr, Vec<Step>),
    /// An item of an object, whose class says what that is.
    Item(Step),
}

/// A variable's name, and the steps from its value.
type Path<'a> = (&'a Expr, Vec<Step>);

/// From a value to a part of it.
struct Step {
    owner: Val,
    /// An index, or a field's name.
    key: Val,
    /// The owner's text.
    written: Span,
}

impl Lowerer {
    /// `target = val`, for a subscript or an attribute.
    pub(super) fn assign_part(&mut self, target: &Expr, val: &Val) -> Result<()> {
        let place = self.place(target)?;
        self.refuse_rebinding(&place, target)?;
        self.put(&place, val)
    }

    /// The place holds its variable's value from before `later` is evaluated.
    fn refuse_rebinding(&self, place: &Place<'_>, later: &Expr) -> Result<()> {
        match place {
            Place::Variable(Expr { kind: ExprKind::Name(name), .. }, steps)
                if !steps.is_empty() && Node::Expr(later).bound_names().contains(name) =>
            {
                self.fail(format!("`:=` can't assign `{name}` while a part of it is being changed"))
            }
            _ => Ok(()),
        }
    }

    /// `target op= value`
    pub(super) fn update(&mut self, target: &Expr, op: BinOp, value: &Expr) -> Result<()> {
        let (old, place) = match &target.kind {
            ExprKind::Name(name) => match self.expr(target)? {
                Val::Compound(Aggregate::List, _) => {
                    let error = self.error("a list can't be changed in place");
                    let help = format!("make a new one with `{name} = {name} {} ..`", op.symbol());
                    return Err(error.help(help).into());
                }
                old if self.is_changed_by_value(&old) && old.is_array_like() => {
                    (old, Place::Variable(target, Vec::new()))
                }
                Val::Array(view) if !view.axes.is_empty() => {
                    (Val::Array(view.clone()), Place::Memory(View::clone(&view)))
                }
                old => {
                    let operand = self.term(value, op, Some(&old))?;
                    let new = self.updated(op, &old, &operand)?;
                    self.assign_name(name, new);
                    return Ok(());
                }
            },
            _ => self.at(target.span, |this| {
                let place = this.place(target)?;
                Result::Ok((this.get(&place)?, place))
            })?,
        };
        [target, value].into_iter().try_for_each(|it| self.refuse_rebinding(&place, it))?;
        let operand = self.term(value, op, Some(&old))?;
        if let Place::Memory(view) = &place
            && suits_each(&view.element, &operand)
            && !view.axes.is_empty()
            && view.vector_shape().is_none()
        {
            return self.update_each(view, op, &operand);
        }
        let new = self.updated(op, &old, &operand)?;
        self.at(target.span, |this| this.put(&place, &new))
    }

    fn updated(&mut self, op: BinOp, old: &Val, operand: &Val) -> Result<Val> {
        if let Some(new) = self.overloaded_update(op, old, operand)? {
            return Ok(new);
        }
        let new = self.binary(op, old, operand)?;
        if old.is_array_like() { self.updated_in_place(op, old, new) } else { Ok(new) }
    }

    /// `element op= operand` for each element of a view of any size.
    fn update_each(&mut self, view: &View, op: BinOp, operand: &Val) -> Result<()> {
        if let Some(dim) = view.axes.first() {
            self.for_each(dim.extent, &|this, at| {
                let part = this.step_into(view, at);
                this.update_each(&part, op, operand)
            });
            return Ok(());
        }
        let old = match self.load(view.clone()) {
            num @ Val::Num(_) => Val::Compound(Aggregate::Ndarray, [num].into()),
            other => other,
        };
        let new = self.updated(op, &old, operand)?;
        let is_number = matches!(view.element, Element::Number(_));
        self.store(view, if is_number { &new.as_list()[0] } else { &new })
    }

    /// Whether assigning to a part of `val` gives its variable a new value. An `np.array` of
    /// constants is a table until then.
    pub(super) fn is_changed_by_value(&self, val: &Val) -> bool {
        match val {
            Val::Compound(
                Aggregate::Ndarray | Aggregate::Record(_) | Aggregate::Instance(_),
                _,
            ) => true,
            Val::Compound(Aggregate::Subarray, items) => {
                items.first().is_some_and(|it| self.is_changed_by_value(it))
            }
            Val::Array(view) => {
                view.vector_shape().is_some()
                    && view.roots.iter().all(|root| self.own_tables.contains(root))
            }
            _ => false,
        }
    }

    fn place<'a>(&mut self, target: &'a Expr) -> Result<Place<'a>> {
        self.refuse_store_to_global(target)?;
        let (step, path) = self.last_step(target)?;
        match (&step.owner, path) {
            (owner, _)
                if owner.is_instance() && matches!(target.kind, ExprKind::Subscript { .. }) =>
            {
                Ok(Place::Item(step))
            }
            (owner, Some((variable, mut steps))) if self.is_changed_by_value(owner) => {
                steps.push(step);
                Ok(Place::Variable(variable, steps))
            }
            (Val::Array(view), _) => self.index(view, &step.key, step.written).map(Place::Memory),
            (owner, _) if self.is_changed_by_value(owner) => {
                let error = self.error(format!("this is a part of {owner} that can't be changed"));
                Err(error.help("assign the whole to a variable, and change that").into())
            }
            (owner, _) if matches!(target.kind, ExprKind::Attribute { .. }) => {
                self.fail(format!("the attributes of {owner} can't be assigned"))
            }
            (owner, _) if owner.as_tuple().is_some() => {
                let error = self.error("the items of a tuple or a list can't be assigned");
                Err(error.help("use `np.array(..)` or `cuda.local.array(shape, dtype)`").into())
            }
            (owner, _) => Err(self.unusable(owner, "has no items to assign")),
        }
    }

    /// The last step of `target`, and the variable and the steps that lead to its owner, if that is
    /// a part of a variable's value.
    fn last_step<'a>(&mut self, target: &'a Expr) -> Result<(Step, Option<Path<'a>>)> {
        let (ExprKind::Subscript { value, .. } | ExprKind::Attribute { value, .. }) = &target.kind
        else {
            return self.fail("this can't be assigned to");
        };
        let (owner, path) = match &value.kind {
            ExprKind::Name(_) => (self.expr(value)?, Some((&**value, Vec::new()))),
            ExprKind::Subscript { .. } | ExprKind::Attribute { .. } => {
                self.at(value.span, |this| {
                    this.spend(1)?;
                    let (step, path) = this.last_step(value)?;
                    let (part, is_field) = match (&value.kind, step.key.as_str()) {
                        (ExprKind::Attribute { .. }, Some(name)) => (
                            this.attribute_in_place(&step.owner, name)?,
                            has_field(&step.owner, name),
                        ),
                        _ => (
                            this.subscript_in_place(&step.owner, &step.key, step.written)?,
                            !step.owner.is_instance(),
                        ),
                    };
                    let mut path =
                        path.filter(|_| is_field && this.is_changed_by_value(&step.owner));
                    path.iter_mut().zip([step]).for_each(|((_, steps), step)| steps.push(step));
                    Result::Ok((this.required(part), path))
                })?
            }
            _ => (self.expr(value)?, None),
        };
        let key = match &target.kind {
            ExprKind::Subscript { index, .. } => self.expr(index)?,
            ExprKind::Attribute { name, .. } => Val::string(name),
            _ => Val::NONE,
        };
        Ok((Step { owner, key, written: value.span }, path))
    }

    fn get(&mut self, place: &Place<'_>) -> Result<Val> {
        match place {
            Place::Memory(view) => Ok(self.load(view.clone())),
            Place::Item(step) => self.subscript(&step.owner, &step.key, step.written),
            Place::Variable(variable, steps) => match steps.last() {
                Some(step) if let Some(name) = step.key.as_str() => {
                    self.attribute(&step.owner, name)
                }
                Some(step) => self.subscript(&step.owner, &step.key, step.written),
                None => self.expr(variable),
            },
        }
    }

    fn put(&mut self, place: &Place<'_>, val: &Val) -> Result<()> {
        let (variable, steps) = match place {
            Place::Memory(view) => {
                let val = self.required(val.clone());
                return self.store(view, &val);
            }
            Place::Item(Step { owner, key, .. }) => {
                let stored = self.special(owner, "setitem", &[key, val])?;
                return stored
                    .map(drop)
                    .ok_or_else(|| self.unusable(owner, "has no items to assign"));
            }
            Place::Variable(variable, steps) => (variable, steps),
        };
        let ExprKind::Name(name) = &variable.kind else { return Ok(()) };
        self.refuse_unseen_change(name, variable.span, steps)?;
        let is_field = steps.last().is_some_and(|step| step.owner.is_instance());
        let val = if is_field { val.clone() } else { self.required(val.clone()) };
        let new = steps.iter().try_rfold(val, |new, step| self.with_part(step, &new))?;
        self.refuse_escaped_self(name, &new)?;
        self.assign_name(name, new);
        Ok(())
    }

    /// What the step's owner is once that part of it is `new`.
    fn with_part(&mut self, Step { owner, key, written }: &Step, new: &Val) -> Result<Val> {
        let (form, items) = match owner {
            Val::Compound(form @ (Aggregate::Record(_) | Aggregate::Subarray), items) => {
                (form, items)
            }
            _ if let Some(name) = key.as_str().filter(|_| owner.is_instance()) => {
                return self.with_field(owner, name, new);
            }
            _ if key.as_str().is_some() => {
                return self.fail(format!("the attributes of {owner} can't be assigned"));
            }
            _ => {
                let vector = self.copied(owner)?;
                return self.with_component(&vector, key, *written, new);
            }
        };
        let position = match key.as_str() {
            Some(name) => match form.fields().iter().position(|field| field == name) {
                Some(at) => Value::i64(at as i64),
                None => return Err(self.no_attribute(owner, name)),
            },
            None => {
                let name = self.evaluator.sources.text(*written).to_owned();
                self.position_among(key, items.len(), owner, &name, 0)?
            }
        };
        let items = items.iter().enumerate().map(|(at, old)| {
            let here = self.build.test(Op::Eq, position, Value::i64(at as i64));
            if here == Value::FALSE {
                return Ok(old.clone());
            }
            let (new, mut old) = (self.typed_like(old, new)?, old.leaves().into_iter());
            Ok(new
                .map_leaves(&mut |leaf| self.build.select(here, leaf, old.next().unwrap_or(leaf))))
        });
        Ok(Val::Compound(form.clone(), items.collect::<Result<_>>()?))
    }

    /// In Python, a change in place is seen through every name for the object. Here it changes one
    /// variable, so it is refused where it can only have been meant for another.
    fn refuse_unseen_change(&self, name: &Name, written: Span, steps: &[Step]) -> Result<()> {
        let frame = self.frame();
        let is_new = self.initialised() == Some(name);
        if steps.iter().skip(usize::from(is_new)).any(|step| step.owner.is_instance()) {
            let error = self.error("an object can't be changed once its `__init__` has returned");
            return Err(error.help("make a new one").into());
        }
        // A map's function has no caller that could expect to see a change.
        let has_caller = !self.interface.is_map || frame.call != frame.def.span;
        let is_param = has_caller && frame.def.params.iter().any(|param| param.name == *name);
        let field = steps.first().and_then(|step| step.key.as_str());
        let (problem, help) = if frame.locals.live.is_iterated(written, field) {
            let help = "loop over its indices, or over its `.copy()`";
            ("is what a loop is going through", help.into())
        } else if is_new {
            return Ok(());
        } else if frame.locals.slot(name).is_none() {
            ("belongs to the function around this one", "return the new value".into())
        } else if is_param && !frame.locals.live.is_assigned_before(written) {
            let out = if self.frames.len() > 2 {
                "return the new value"
            } else {
                "pass it as a `&mut [T]` or a `&mut Array<T, 0>`"
            };
            let help = format!("{out}, or change a copy: `{name} = {name}.copy()`");
            ("is an argument, which the caller would not see change", help)
        } else if frame.locals.live.is_loop_target(written) {
            let help = format!("assign through an index, or start with `{name} = {name}.copy()`");
            ("is a copy of the loop's item", help)
        } else if !frame.locals.live.is_used_after(written, name) {
            let help = "to change an element, assign through its array, as in `a[i][0] = x`";
            ("is a copy, and nothing reads it afterwards", help.into())
        } else {
            return Ok(());
        };
        let kind = match steps.first() {
            Some(step) if step.owner.is_record() => "record",
            _ if is_new => "object",
            _ => "vector",
        };
        let error = self
            .error(format!("the {kind} `{name}` can't be changed in place, since it {problem}"));
        Err(error.help(help).into())
    }
}

/// Whether broadcasting gives every such element of an array the whole operand.
fn suits_each(element: &Element, operand: &Val) -> bool {
    match (element, operand.vector_type()) {
        (Element::Vector(vector), Some((shape, _))) => shape.len() <= vector.shape.len(),
        _ => matches!(operand, Val::Num(_)),
    }
}

fn has_field(owner: &Val, name: &Name) -> bool {
    matches!(owner, Val::Compound(form, _) if form.fields().contains(name))
}
