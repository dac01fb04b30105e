//! Translates a function once for each [`Key`], and calls the result.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::builder::{Builder, Products};
use super::call::Callee;
use super::join::Binding;
use super::key::{Key, Numbering};
use super::value::Val;
use super::{Lowerer, Result, Stop};
use crate::front::syntax::ast::Def;
use crate::ir::{self, Function, FunctionId, Op, Role, Stmt, Value, Var};
use crate::source::Span;

/// The functions of the module, and what the front end knows about them.
#[derive(Default)]
pub(super) struct Functions {
    pub all: Vec<Function>,
    /// Those that are being translated, outermost first.
    pub open: Vec<Open>,
    /// The Python functions that call themselves at run time, from the calls that are open now.
    pub generalised: Vec<Rc<Def>>,
    /// One that has just turned out to. The translation unwinds to its outermost call.
    pub recursing: Option<Rc<Def>>,
    /// The work that such unwinding has discarded.
    pub discarded: usize,
    /// Where each function gets a local array of its own, if it does.
    pub local_arrays: FxHashMap<FunctionId, Span>,
    /// By the digests of their keys.
    specialisations: FxHashMap<u64, Vec<Rc<Specialisation>>>,
    /// What a call of each counts for against the limit on a kernel's size.
    costs: FxHashMap<FunctionId, usize>,
}

pub(super) struct Open {
    pub id: FunctionId,
    pub key: Rc<Key>,
    /// The phi type that recursive calls take its result to have.
    pub result: Binding,
    pub is_recursive: bool,
    pub ties: Ties,
}

/// What binds a function to one chain of calls, so that no other can share it.
#[derive(Clone, Copy, Default)]
pub(super) struct Ties {
    /// Each call has local arrays of its own, since it may return them.
    pub allocates: bool,
    /// Tools are shown the types of each call.
    pub is_noted: bool,
}

struct Specialisation {
    id: FunctionId,
    key: Rc<Key>,
    ties: Ties,
    /// The calls that led to it.
    chain: Vec<Span>,
    /// `None` if it never returns.
    returned: Option<Returned>,
    widenings: Vec<Span>,
}

/// A function's value, whose variables are numbered by their places among the call's operands and
/// then its results.
pub(super) struct Returned {
    pub val: Val,
    pub products: Products,
}

impl Functions {
    /// Stops sharing the functions that were begun after `id`.
    pub fn forget_after(&mut self, id: FunctionId) {
        for later in self.specialisations.values_mut() {
            later.retain(|it| it.id <= id);
        }
    }
}

impl Lowerer {
    pub(super) fn call_specialised(&mut self, callee: &Callee<'_>, values: &[Val]) -> Result<Val> {
        if !self.build.is_reachable() {
            return Err(Stop::ALREADY_REPORTED);
        }
        let is_generalised = self.functions.generalised.iter().any(|it| Rc::ptr_eq(it, callee.def));
        let (key, operands) = self.key(callee, values, is_generalised);
        if is_generalised && let Some(at) = self.functions.open.iter().position(|it| *it.key == key)
        {
            return self.call_recursively(at, &operands);
        }
        let (digest, chain) = (key.digest(), self.chain_of_calls());
        let mut known = self.functions.specialisations.get(&digest).into_iter().flatten().rev();
        let suits = |it: &&Rc<Specialisation>| {
            (!it.ties.allocates && !it.ties.is_noted || it.chain == chain) && *it.key == key
        };
        if let Some(known) = known.find(suits).cloned() {
            self.spend(self.functions.costs[&known.id])?;
            self.widenings.extend(&known.widenings);
            return self.call_known(&known, operands);
        }

        let start = self.attempt();
        let new = self.specialise(callee, Rc::new(key), &operands, chain);
        if self.unwinds_to(callee.def, &start) {
            self.functions.generalised.push(Rc::clone(callee.def));
            let result = self.call_specialised(callee, values);
            self.functions.generalised.pop();
            return result;
        }
        let new = Rc::new(new?);
        // Past a limit the function is unfinished, and so is its result.
        if self.fatal.is_some() {
            return Err(Stop::ALREADY_REPORTED);
        }
        // An error is reported for each call that leads to it.
        if self.errors.len() == start.checkpoint.errors {
            self.functions.specialisations.entry(digest).or_default().push(Rc::clone(&new));
        }
        self.call_known(&new, operands)
    }

    fn call_known(&mut self, callee: &Specialisation, mut values: Vec<Value>) -> Result<Val> {
        let types = &self.functions.all[callee.id.index()].results;
        let results = self.build.results_of(Op::Call(callee.id), &values, types);
        values.extend(results);
        if let Some(caller) = self.functions.open.last_mut() {
            caller.ties.allocates |= callee.ties.allocates;
            caller.ties.is_noted |= callee.ties.is_noted;
        }
        let Some(Returned { val, products }) = &callee.returned else {
            return Err(self.never_returns());
        };
        if callee.ties.allocates && self.is_in_local_memory(val) {
            self.hold_local_array();
        }
        let mut actual = |leaf: Value| leaf.as_var().map_or(leaf, |var| values[var.index()]);
        for &(product, factors) in products {
            self.build.note_product(actual(product.into()), factors.map(actual));
        }
        Ok(val.map_leaves(&mut actual))
    }

    /// Ends the path after a call that doesn't come back.
    pub(super) fn never_returns(&mut self) -> Stop {
        let endless = ir::Loop::endless(self.build.ids.label(), self.build.span);
        self.build.push(Stmt::Loop(Box::new(endless)));
        Stop::ALREADY_REPORTED
    }

    fn specialise(
        &mut self,
        callee: &Callee<'_>,
        key: Rc<Key>,
        operands: &[Value],
        chain: Vec<Span>,
    ) -> Result<Specialisation> {
        self.check_depth(callee.def)?;
        let (id, start) = (FunctionId(self.functions.all.len() as u32), self.attempt());
        let (call, inputs) = (self.build.span, &key.inputs);
        let params: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        self.functions.all.push(Function::default());
        let (result, ties) = (Binding::Unbound, Ties::default());
        self.functions.open.push(Open {
            id,
            key: Rc::clone(&key),
            result,
            is_recursive: false,
            ties,
        });

        let (caller, captured) = (std::mem::take(&mut self.build), self.exchange(&inputs.captured));
        let arguments =
            std::mem::replace(&mut self.scalar_arguments, inputs.scalar_arguments.clone());
        let span = if callee.role == Role::User { callee.def.span } else { call };
        let value = loop {
            self.build = Builder::of_function(&params, &inputs.products, span);
            let value = self.function_body(callee, &inputs.args, call);
            if let Some(value) = self.at_result_fixpoint(value, &start) {
                break value;
            }
        };
        let Open { result, is_recursive, ties, .. } =
            self.functions.open.pop().expect("it was pushed");
        let returns = self.build.is_reachable();
        let returned = value.value().filter(|_| returns).map(|val| match result.value() {
            Some(phi) if is_recursive => self.return_as(phi, val, params.len()),
            _ => self.return_exactly(val, &params),
        });
        // Every path raised, so nothing is known of a value that no one can use.
        let returned =
            returned.or_else(|| returns.then(|| self.return_exactly(&Val::NONE, &params)));
        let body = std::mem::replace(&mut self.build, caller).finish();
        self.exchange(&captured);
        self.scalar_arguments = arguments;

        if returns {
            self.joined_value(value, &format!("the result of `{}`", callee.def.name))?;
        } else if is_recursive && result == Binding::Unbound {
            return Err(self.endless_recursion(callee.def));
        }
        let results = match body.statements.last() {
            Some(Stmt::Inst(last)) => last.args.iter().map(|result| result.ty()).collect(),
            _ => Vec::new(),
        };
        let cost = self.inlined_size(&body.statements).min(self.work - start.work);
        self.functions.costs.insert(id, cost + 1);
        let (name, role, span) = (callee.name.to_owned(), callee.role, callee.def.span);
        self.functions.all[id.index()] =
            Function { name, role, params, results, body, is_recursive, span };
        let mut widenings = self.widenings[start.checkpoint.widenings..].to_vec();
        widenings.sort_unstable();
        widenings.dedup();
        Ok(Specialisation { id, key, ties, chain, returned, widenings })
    }

    /// Puts `captured` in the open frames, and returns what they held.
    fn exchange(&mut self, captured: &[(usize, usize, Binding)]) -> Vec<(usize, usize, Binding)> {
        let exchange = |(id, slot, binding): &(usize, usize, Binding)| {
            let env = &mut self.frames.iter_mut().find(|frame| frame.id == *id)?.env;
            let held = env.get(*slot).clone();
            env.set(*slot, binding.clone());
            Some((*id, *slot, held))
        };
        captured.iter().filter_map(exchange).collect()
    }

    /// Ends the function with those leaves of `val` that its caller can't know.
    fn return_exactly(&mut self, val: &Val, params: &[ir::Type]) -> Returned {
        let mut crossing = Numbering::default();
        for (id, &ty) in (0..).zip(params) {
            crossing.number(Var { id, ty }.into());
        }
        let val = val.map_leaves(&mut |leaf| crossing.number(leaf));
        let products = crossing.products(params.len(), |value| self.build.factors(value));
        self.build.perform(Op::Return, &crossing.values[params.len()..]);
        Returned { val, products }
    }

    fn inlined_size(&self, region: &[Stmt]) -> usize {
        let mut size = 0usize;
        ir::each_stmt(region, &mut |stmt| {
            let callee = if let Stmt::Inst(inst) = stmt { inst.op.callee() } else { None };
            let cost = callee.and_then(|callee| self.functions.costs.get(&callee));
            size = size.saturating_add(cost.copied().unwrap_or(1));
        });
        size
    }
}
