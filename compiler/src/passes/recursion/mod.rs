//! Replaces each cycle of calls by a loop with a stack of its own, in local arrays.
//!
//! So the depth has one limit on every device, the driver knows the memory that a launch needs, and
//! no later pass meets recursion. The functions are cut into *states* at the calls and at the
//! statements around them. Each iteration runs one state. A variable that another state reads has
//! a *slot*: an element for each level of the stack.

mod slots;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::slots::unchanged_params;
use super::copy::Copier;
use super::trip_counts::compute_trip_counts;
use super::{Emit, Writer};
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::limits::{LOCAL_BYTES, RECURSION_DEPTH};
use crate::source::Span;

/// The state that the outermost call returns to.
const FINISHED: usize = 0;

/// Returns the stacks. No element of one is read before it is written, so none is cleared.
pub(super) fn remove_recursion(module: &mut Module) -> Result<Vec<ArrayId>, Diagnostic> {
    let first = module.interface.arrays.len() as u32;
    for cycle in cycles(&module.functions, &module.body.statements) {
        let cause = module.add_cause(Cause::recursion());
        let body = Machine::build(module, &cycle, cause);
        let entry = &mut module.functions[cycle[0].index()];
        (entry.body, entry.is_recursive) = (body, false);

        let bytes: u64 =
            module.interface.arrays.iter().map(|array| u64::from(array.local_bytes())).sum();
        if bytes > LOCAL_BYTES {
            let message = format!(
                "with the stack of `{}`, the kernel's local arrays take {bytes} bytes, past the limit of {LOCAL_BYTES}",
                entry.name
            );
            return Err(Diagnostic::at(entry.span, message)
                .help("keep fewer values across its recursive calls"));
        }
    }
    Ok((first..module.interface.arrays.len() as u32).map(ArrayId).collect())
}

/// A function of the cycle, copied into the machine's variables.
struct Member {
    params: Vec<Var>,
    /// The state that it starts in.
    start: usize,
    /// The variables of the loop that bring its results.
    returned: Vec<Var>,
}

struct Machine<'a> {
    interface: &'a mut Interface,
    cycle: &'a [FunctionId],
    cause: u32,
    ids: Ids,
    span: Span,
    members: Vec<Member>,
    /// The member that is being cut up.
    current: usize,
    /// The code of each state, with its member.
    states: Vec<(usize, Region)>,
    /// The state and the variables of each label whose statement is cut up.
    targets: FxHashMap<Label, (usize, Vec<Var>)>,
    /// The loop, the block around it, and the loop's variable for the level of the stack.
    repeat: Label,
    exit: Label,
    level: Var,
    /// The state to return to, which has the first slot of its type in every member.
    link: Var,
    /// The parameters that every call passes on unchanged, with the entry's argument that each is.
    unchanged: FxHashMap<Var, Value>,
    slots: FxHashMap<Var, u32>,
    /// How many slots each member has of each type.
    counts: FxHashMap<(usize, Type), u32>,
    stacks: BTreeMap<Type, ArrayId>,
}

impl<'a> Machine<'a> {
    fn build(module: &'a mut Module, cycle: &'a [FunctionId], cause: u32) -> Body {
        let (mut ids, entry) = (Ids::default(), &module.functions[cycle[0].index()]);
        let (members, bodies): (Vec<_>, Vec<_>) = (1..)
            .zip(cycle)
            .map(|(start, id)| copy_member(&module.functions[id.index()], start, &mut ids))
            .unzip();
        let arguments: Vec<_> = entry.params.iter().map(|&ty| ids.var(ty)).collect();
        let unchanged = unchanged_params(cycle, &members, &bodies, &arguments);
        let (repeat, exit, level, link) =
            (ids.label(), ids.label(), ids.var(Type::I32), ids.var(Type::I32));
        let mut machine = Self {
            interface: &mut module.interface,
            cycle,
            cause,
            ids,
            span: entry.span,
            members,
            current: 0,
            states: vec![(0, Vec::new()); 1 + cycle.len()],
            targets: FxHashMap::default(),
            repeat,
            exit,
            level,
            link,
            unchanged,
            slots: [(link, 0)].into_iter().collect(),
            counts: (0..cycle.len()).map(|member| ((member, Type::I32), 1)).collect(),
            stacks: BTreeMap::new(),
        };
        for (member, body) in bodies.into_iter().enumerate() {
            machine.current = member;
            machine.states[1 + member] = (member, machine.cut(body, FINISHED));
        }
        machine.finish(&arguments)
    }

    /// The entry's new body.
    fn finish(mut self, arguments: &[Var]) -> Body {
        let argument =
            |(at, &var)| Stmt::Inst(Inst::new(Some(var), Op::Argument(at), &[], self.span));
        let mut statements: Region = (0..).zip(arguments).map(argument).collect();
        let arguments: Values = arguments.iter().map(|&var| var.into()).collect();
        self.push_frame(0, &arguments, number(0), FINISHED, &mut statements);

        let (state, span) = (self.ids.var(Type::I32), self.span);
        let mut body = Vec::new();
        for (at, then) in self.with_slots().into_iter().enumerate().skip(1) {
            let condition = Writer { ids: &mut self.ids, out: &mut body, span }.test(
                Op::Eq,
                state.into(),
                number(at),
            );
            body.push(Stmt::If { condition, then, otherwise: Vec::new(), span });
        }
        let returned = &self.members[0].returned;
        body.push(Stmt::Jump {
            label: self.exit,
            args: returned.iter().map(|&var| var.into()).collect(),
        });
        let results: Vec<_> = returned.iter().map(|var| self.ids.var(var.ty)).collect();
        let values: Values = results.iter().map(|&var| var.into()).collect();

        let carried = self.members.iter().flat_map(|member| member.returned.iter().copied());
        let params = [state, self.level].into_iter().chain(carried).collect();
        let init = self.next(number(self.members[0].start), number(0), &[]);
        let repeat = Loop { params, init, body, ..Loop::endless(self.repeat, span) };
        statements.push(Stmt::Block {
            label: self.exit,
            results,
            body: vec![Stmt::Loop(Box::new(repeat))],
        });
        statements.push(Stmt::Inst(Inst::new(None, Op::Return, &values, span)));
        Body { statements, ids: self.ids }
    }

    fn new_state(&mut self) -> usize {
        self.states.push((self.current, Vec::new()));
        self.states.len() - 1
    }

    /// The loop's variables for an iteration. `results` are the current member's, if it returns.
    fn next(&self, state: Value, level: Value, results: &[Value]) -> Values {
        let mut args = Values::from_slice(&[state, level]);
        for (at, member) in self.members.iter().enumerate() {
            let given = if at == self.current { results } else { &[] };
            args.extend(
                member
                    .returned
                    .iter()
                    .enumerate()
                    .map(|(at, var)| given.get(at).copied().unwrap_or(Value::zero(var.ty))),
            );
        }
        args
    }

    /// Sets `vars`, and goes to `state`.
    fn go(&mut self, state: usize, vars: &[Var], values: &[Value], out: &mut Region) {
        for (&var, &value) in vars.iter().zip(values) {
            self.store(self.current, var, value, self.level.into(), out);
        }
        out.push(Stmt::Jump {
            label: self.repeat,
            args: self.next(number(state), self.level.into(), &[]),
        });
    }

    /// The code that starts `region`, with the rest in new states. Running off its end goes to `end`.
    fn cut(&mut self, region: Region, end: usize) -> Region {
        // The state that `out` is for, unless it is the start.
        let (mut start, mut state, mut out) = (Vec::new(), None::<usize>, Vec::new());
        for mut stmt in region {
            let is_cut = calls_any(std::slice::from_ref(&stmt), self.cycle);
            match stmt {
                Stmt::Inst(Inst { op: Op::Return, args, .. }) => self.pop_frame(&args, &mut out),
                _ if !is_cut => self.keep(stmt, &mut out),
                Stmt::If { ref mut then, ref otherwise, .. }
                    if diverges(then) && otherwise.is_empty() =>
                {
                    *then = self.cut(std::mem::take(then), FINISHED);
                    out.push(stmt);
                }
                _ => {
                    let after = self.new_state();
                    let resumed = self.cut_statement(stmt, after, &mut out);
                    *state.map_or(&mut start, |state| &mut self.states[state].1) = out;
                    (state, out) = (Some(after), resumed);
                }
            }
        }
        if !diverges(&out) {
            self.go(end, &[], &[], &mut out);
        }
        *state.map_or(&mut start, |state| &mut self.states[state].1) = out;
        start
    }

    /// Appends a statement with no recursive call, which may jump out to other states.
    fn keep(&mut self, mut stmt: Stmt, out: &mut Region) {
        if let Stmt::Jump { label, args } = &stmt
            && let Some((state, vars)) = self.targets.get(label).cloned()
        {
            return self.go(state, &vars, args, out);
        }
        for inner in stmt.regions_mut() {
            std::mem::take(inner).into_iter().for_each(|stmt| self.keep(stmt, inner));
        }
        out.push(stmt);
    }

    /// Ends `out` with the start of a statement that has a recursive call. Returns what the state
    /// `after` it begins with.
    fn cut_statement(&mut self, stmt: Stmt, after: usize, out: &mut Region) -> Region {
        match stmt {
            Stmt::Inst(call) => return self.call(&call, after, out),
            Stmt::If { condition, then, otherwise, span } => {
                let then = self.cut(then, after);
                out.push(Stmt::If { condition, then, otherwise: Vec::new(), span });
                out.extend(self.cut(otherwise, after));
            }
            Stmt::Block { label, results, body } => {
                self.targets.insert(label, (after, results));
                out.extend(self.cut(body, after));
            }
            Stmt::Loop(repeat) => self.cut_loop(*repeat, after, out),
            Stmt::Jump { .. } => unreachable!("a jump calls nothing"),
        }
        Vec::new()
    }

    fn cut_loop(&mut self, repeat: Loop, after: usize, out: &mut Region) {
        let Loop { label, counter, params, init, body, span, .. } = repeat;
        let (top, mut head) = (self.new_state(), Vec::new());
        let mut bottom = top;
        if let Some(Counter { index, start, stop, step, .. }) = counter {
            self.store(self.current, index, start, self.level.into(), out);
            let (mut then, mut advance) = (Vec::new(), Vec::new());
            self.go(after, &[], &[], &mut then);
            let condition = Writer { ids: &mut self.ids, out: &mut head, span }.test(
                Op::Le,
                stop,
                index.into(),
            );
            head.push(Stmt::If { condition, then, otherwise: Vec::new(), span });

            let next = Writer { ids: &mut self.ids, out: &mut advance, span }.binary(
                Op::Add,
                index.into(),
                step,
            );
            self.go(top, &[index], &[next], &mut advance);
            bottom = self.new_state();
            self.states[bottom].1 = advance;
        }
        self.go(top, &params, &init, out);
        self.targets.insert(label, (bottom, params));
        head.extend(self.cut(body, after));
        self.states[top].1 = head;
    }

    /// A call past the limit faults, and the outermost call then gives zeros.
    fn call(&mut self, call: &Inst, after: usize, out: &mut Region) -> Region {
        let span = call.span;
        let callee =
            self.cycle.iter().position(|&id| call.op == Op::Call(id)).expect("it calls a member");
        let mut writer = Writer { ids: &mut self.ids, out, span };
        let deeper = writer.binary(Op::Add, self.level.into(), number(1));
        let condition = writer.test(Op::Le, number(RECURSION_DEPTH), deeper);
        let fault = Inst::new(
            None,
            Op::Check(self.cause),
            &[Value::FALSE, Value::i64(0), Value::i64(0)],
            span,
        );
        let zeros = self.members[0].returned.iter().map(|var| Value::zero(var.ty)).collect();
        let then = vec![Stmt::Inst(fault), Stmt::Jump { label: self.exit, args: zeros }];
        out.push(Stmt::If { condition, then, otherwise: Vec::new(), span });

        self.push_frame(callee, &call.args, deeper, after, out);
        out.push(Stmt::Jump {
            label: self.repeat,
            args: self.next(number(self.members[callee].start), deeper, &[]),
        });
        let take = |(&result, &returned): (&Var, &Var)| {
            Stmt::Inst(Inst::new(
                Some(result),
                Op::Select,
                &[Value::TRUE, returned.into(), returned.into()],
                span,
            ))
        };
        call.results.iter().zip(&self.members[callee].returned).map(take).collect()
    }

    fn push_frame(
        &mut self,
        callee: usize,
        args: &[Value],
        level: Value,
        after: usize,
        out: &mut Region,
    ) {
        self.store(callee, self.link, number(after), level, out);
        for (param, &arg) in self.members[callee].params.clone().into_iter().zip(args) {
            if !self.unchanged.contains_key(&param) {
                self.store(callee, param, arg, level, out);
            }
        }
    }

    fn pop_frame(&mut self, results: &[Value], out: &mut Region) {
        let level = Writer { ids: &mut self.ids, out, span: self.span }.binary(
            Op::Sub,
            self.level.into(),
            number(1),
        );
        out.push(Stmt::Jump {
            label: self.repeat,
            args: self.next(self.link.into(), level, results),
        });
    }
}

fn number(value: usize) -> Value {
    Value::int(Type::I32, value as i128)
}

/// A copy of the function's body, whose loops all count up, and which has variables for arguments.
fn copy_member(function: &Function, start: usize, ids: &mut Ids) -> (Member, Region) {
    let mut body = Copier::from(&function.body).region(ids, &function.body.statements);
    compute_trip_counts(&mut body, ids);
    let params =
        body.drain(..function.params.len()).map(|argument| argument.results()[0]).collect();
    let returned = function.results.iter().map(|&ty| ids.var(ty)).collect();
    (Member { params, start, returned }, body)
}
