//! Calls, on a stack of frames. The front end's recursion and sites are run as they are meant, so
//! that the passes that remove calls have something to be held against.

use super::block::{Machine, Thread};
use super::code::Code;
use crate::ir::*;
use crate::limits::RECURSION_DEPTH;
use crate::source::Span;

/// More than the iterations that one recursive call of a test's kernel takes as a loop.
const STATES_PER_CALL: u32 = 16;

/// A caller that waits for its call to return.
pub(super) struct Frame<'a> {
    code: &'a Code,
    registers: Vec<u64>,
    next: usize,
    call: &'a Inst,
    pub args: Values,
    /// Whether the caller and the callee are of one cycle.
    is_recursive: bool,
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, thread: &mut Thread<'a>, call: &'a Inst, callee: FunctionId) {
        let caller = thread.frames.last().and_then(|frame| frame.call.op.callee());
        let joins = |cycle: &Vec<_>| {
            cycle.contains(&callee) && caller.is_some_and(|it| cycle.contains(&it))
        };
        let is_recursive = self.program.cycles.iter().any(joins);
        // The loop that stands for the recursion polls.
        self.run.entangled |= is_recursive && thread.count_polled(STATES_PER_CALL);
        let level = thread.frames.iter().rev().take_while(|frame| frame.is_recursive).count();
        if is_recursive && level + 1 >= RECURSION_DEPTH {
            let site = self.site(thread, &Cause::recursion(), call.span);
            self.fault(thread, [site, 0, 0]);
            thread.frames.truncate(thread.frames.len() - level);
            return thread.leave(None);
        }
        let (code, args) = (&self.program.functions[callee.index()], thread.values(&call.args));
        let frame = Frame {
            code: std::mem::replace(&mut thread.code, code),
            registers: std::mem::replace(&mut thread.registers, vec![0; code.register_count]),
            next: std::mem::take(&mut thread.next),
            call,
            args,
            is_recursive,
        };
        thread.frames.push(frame);
    }

    /// The number of the site that the check `number` at `span` has in the versions.
    pub(super) fn site_of_check(&self, thread: &Thread, number: u32, span: Span) -> i128 {
        let module = self.program.module.as_ref();
        module.map_or(number.into(), |module| {
            self.site(thread, &module.causes[number as usize], span)
        })
    }

    fn site(&self, thread: &Thread, cause: &Cause, span: Span) -> i128 {
        let Some(module) = &self.program.module else { return -1 };
        let (mut calls, mut blamed) = (Vec::new(), None);
        for Frame { call, is_recursive, .. } in &thread.frames {
            let place = blamed.take().unwrap_or(call.span);
            match call.op.callee().map(|callee| module.functions[callee.index()].role) {
                _ if *is_recursive => {}
                Some(Role::User) => calls.push(place),
                _ => blamed = Some(place),
            }
        }
        let site =
            crate::ir::Site::new(&self.interface.sources, cause, blamed.unwrap_or(span), &calls);
        self.interface.sites.iter().position(|known| *known == site).map_or(-1, |at| at as i128)
    }
}

impl Thread<'_> {
    /// Goes back to the caller with these results, or else zeros.
    pub(super) fn leave(&mut self, results: Option<Values>) {
        let Frame { code, registers, next, call, .. } =
            self.frames.pop().expect("a function has a caller");
        (self.code, self.registers, self.next) = (code, registers, next);
        for (at, &var) in call.results.iter().enumerate() {
            self.set(var, results.as_ref().map_or(Value::zero(var.ty), |results| results[at]));
        }
    }
}
