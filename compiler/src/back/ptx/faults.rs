//! Checks, and the report of a fault.
//!
//! A check only clears the thread's `%healthy` predicate. One branch for each run of straight code
//! goes to cold code, which finds the first check that failed. chalco-contract describes
//! the slot and the report.
//!
//! Where nothing could tell whether the thread goes on, the cold code ends it. The warp then needn't
//! come together again, and no register has to outlive the report. A tile kernel's warp always ends.

use chalco_contract::{WORD_BYTES, header, report, slot};

use super::{Printer, emit};
use crate::ir::*;

/// A longer run of checks would keep too many indices in registers.
const LONGEST_RUN: usize = 16;

/// The address of a word of the slot or of the report, which starts at `base`.
pub(super) fn word_at(base: &str, word: usize) -> String {
    if word == 0 { format!("[{base}]") } else { format!("[{base}+{}]", word * WORD_BYTES) }
}

/// The registers that the report's code reads.
const REPORTED: [&str; 6] = ["slot", "launch", "token", "site", "index", "size"];

/// Fills the stream's report, if this thread is its launch's first to fault and the report is free, and
/// then does `leave`. Along the axis of a [`Op::StandIn`], it is given the indices to report, and a
/// persistent block has its program's.
fn report_code(stand_in: Option<Axis>, is_persistent: bool, leave: &str) -> String {
    let (faulted, address) = (word_at("slot", slot::FAULTED), word_at("slot", slot::REPORT));
    let full = word_at("report", report::FULL);
    let store = |word, value| format!("  st.global.u64 {}, {value};\n", word_at("report", word));
    let mut stores = store(report::TOKEN, "token")
        + &store(report::SITE, "site")
        + &store(report::INDEX, "index")
        + &store(report::SIZE, "size");
    for (first, register) in [(report::BLOCK, "ctaid"), (report::THREAD, "tid")] {
        for axis in Axis::ALL {
            let given = Some(register.into()).filter(|_| Some(axis) == stand_in);
            let program = is_persistent && first == report::BLOCK;
            let given = given.or(program.then(|| format!("%program{}", axis as usize)));
            let source: String = given.unwrap_or_else(|| format!("%{register}.{}", axis.name()));
            stores += &format!("  mov.u32 id, {source};\n  cvt.u64.u32 word, id;\n");
            stores += &store(first + axis as usize, "word");
        }
    }
    format!(
        "{{
  .reg .pred late;
  .reg .b32 id;
  .reg .b64 report, word;

  atom.global.exch.b64 word, {faulted}, launch;
  setp.eq.u64 late, word, launch;
  @late {leave};
  ld.global.u64 report, {address};
  ld.volatile.global.u64 word, {full};
  setp.ne.u64 late, word, 0;
  @late {leave};
{stores}  membar.sys;
  st.volatile.global.u64 {full}, 1;
  {leave};
}}"
    )
}

pub(super) struct Faults {
    pub can_fault: bool,
    ends_thread: bool,
    polls: bool,
    stand_in: Option<Axis>,
    /// Whether this run of straight code has seen that no lane of the warp has ended.
    pub warp_is_whole: bool,
    /// Whether it has made a load.
    has_loaded: bool,
    /// The site and operands of each check since the last branch to cold code.
    unreported: Vec<(u32, [Value; 3])>,
}

impl Faults {
    pub fn new(interface: &Interface, body: &Body) -> Self {
        let (mut polls, mut stand_in) = (false, None);
        each_stmt(&body.statements, &mut |stmt| match stmt {
            Stmt::Loop(repeat) => polls |= repeat.polls(),
            Stmt::Inst(Inst { op: Op::StandIn(axis), .. }) => stand_in = Some(*axis),
            _ => {}
        });
        let can_fault = any_inst(&body.statements, |inst| matches!(inst.op, Op::Check(_)));
        let goes_on_visibly = |Inst { op, .. }: &Inst| {
            op.is_sync_point()
                || matches!(op, Op::Print(_) | Op::StandIn(_))
                || op.array().is_some_and(|array| interface.array(array).is_shared())
        };
        let ends_thread = interface.is_tiled || !any_inst(&body.statements, goes_on_visibly);
        Self {
            can_fault,
            ends_thread,
            polls,
            stand_in,
            warp_is_whole: false,
            has_loaded: false,
            unreported: Vec::new(),
        }
    }

    /// The predicate that says that the thread has not faulted, if it could have.
    pub fn healthy(&self) -> Option<String> {
        let may_have = if self.ends_thread { !self.unreported.is_empty() } else { self.can_fault };
        may_have.then(|| "%healthy".into())
    }
}

impl Printer<'_> {
    pub(super) fn begin_faults(&mut self) {
        let Faults { can_fault, ends_thread, stand_in, .. } = self.faults;
        let is_persistent = self.roles.is_some_and(|roles| roles.is_persistent);
        if is_persistent {
            self.declarations += "  .reg .b32 %program<3>;\n";
        }
        if can_fault && ends_thread {
            self.declarations += &format!("  .reg .b64 {};\n", REPORTED.join(", "));
            self.cold += &format!("$report:\n{}\n", report_code(None, is_persistent, "exit"));
        } else if can_fault {
            let params = REPORTED.map(|name| format!(".reg .b64 {name}")).join(", ");
            let indices = if stand_in.is_some() { ", .reg .b32 ctaid, .reg .b32 tid" } else { "" };
            self.module.insert(format!(
                ".func report({params}{indices})\n{}",
                report_code(stand_in, false, "ret")
            ));
        }
        if can_fault {
            self.declarations += "  .reg .pred %healthy;\n";
        }
        if self.faults.polls {
            self.declarations += "  .reg .b32 %iterations;\n";
        }
        if self.faults.stand_in.is_some() {
            self.declarations += "  .reg .b32 %block, %thread;\n";
        }
        self.start_thread();
    }

    fn start_thread(&mut self) {
        if self.faults.can_fault {
            emit!(self, "mov.pred %healthy, 1");
        }
        if self.faults.polls {
            emit!(self, "mov.b32 %iterations, 0");
        }
    }

    pub(super) fn stand_in(&mut self, place: &[Value]) {
        self.report_faults();
        self.start_thread();
        for (register, &index) in ["%block", "%thread"].into_iter().zip(place) {
            let index = self.operand(index);
            emit!(self, "mov.b32 {register}, {index}");
        }
    }

    pub(super) fn start_program(&mut self, place: &[Value]) {
        for (axis, &index) in place.iter().enumerate() {
            let index = self.operand(index);
            emit!(self, "mov.b32 %program{axis}, {index}");
        }
    }

    pub(super) fn check(&mut self, site: u32, operands: [Value; 3]) {
        let ok = self.operand(operands[0]);
        match self.faults.healthy() {
            Some(healthy) => emit!(self, "and.pred %healthy, {healthy}, {ok}"),
            None => emit!(self, "mov.pred %healthy, {ok}"),
        }
        self.faults.unreported.push((site, operands));
        if self.faults.unreported.len() == LONGEST_RUN {
            self.report_faults();
        }
    }

    /// What is left of a load's guard. The first load of a run has no other to overlap with, so a thread
    /// that may end does so before it.
    pub(super) fn guard_of_load(&mut self, guard: Value) -> Value {
        let is_first = !std::mem::replace(&mut self.faults.has_loaded, true);
        let is_checked = self.faults.unreported.iter().any(|(_, [ok, ..])| *ok == guard);
        if !(self.faults.ends_thread && is_first && is_checked) {
            return guard;
        }
        self.report_faults();
        Value::TRUE
    }

    /// Ends a run of straight code.
    pub(super) fn end_run(&mut self) {
        self.report_faults();
        self.faults.has_loaded = false;
    }

    /// Must come before the thread branches or waits. One that faulted earlier reports again, too
    /// late to be heard.
    pub(super) fn report_faults(&mut self) {
        let checks = std::mem::take(&mut self.faults.unreported);
        if !checks.is_empty() {
            self.rarely("!%healthy", "fault", |this| this.report_first(&checks));
        }
    }

    fn report_first(&mut self, checks: &[(u32, [Value; 3])]) {
        let mut details = [(); 3].map(|()| self.copy(Type::U64, "0"));
        for &(site, [ok, index, size]) in checks.iter().rev() {
            let (ok, own) = (
                self.operand(ok),
                [site.to_string(), self.cast(index, Type::I64), self.cast(size, Type::I64)],
            );
            for (detail, own) in details.iter_mut().zip(own) {
                *detail = self.select(Type::U64, &ok, detail, &own);
            }
        }
        let header = [header::SLOT, header::LAUNCH, header::TOKEN]
            .map(|word| self.load_word(word, Type::U64));
        if self.faults.ends_thread {
            for (register, value) in REPORTED.into_iter().zip(header.iter().chain(&details)) {
                emit!(self, "mov.b64 {register}, {value}");
            }
            return emit!(self, "bra $report");
        }
        let indices = if self.faults.stand_in.is_some() { ", %block, %thread" } else { "" };
        emit!(self, "call report, ({}, {}{indices})", header.join(", "), details.join(", "));
    }

    /// Runs `body`, out of line, where `predicate` holds.
    pub(super) fn rarely(&mut self, predicate: &str, purpose: &str, body: impl FnOnce(&mut Self)) {
        self.out_of_line(&format!("@{predicate} bra"), purpose, body);
    }

    pub(super) fn out_of_line(
        &mut self,
        branch: &str,
        purpose: &str,
        body: impl FnOnce(&mut Self),
    ) {
        let (away, back) = (self.new_label(purpose), self.new_label("back"));
        emit!(self, "{branch} {away}");
        self.place(&back);
        let cold = self.capture(|this| {
            this.place(&away);
            body(this);
            emit!(this, "bra {back}");
        });
        self.cold += &cold;
    }

    /// Ends the rest of a warp that has lost lanes to a poll, as `ldmatrix` would take addresses
    /// from those too.
    pub(super) fn end_broken_warp(&mut self) {
        let is_known = std::mem::replace(&mut self.faults.warp_is_whole, true);
        if self.faults.can_fault && self.faults.polls && !is_known {
            let present = self.copy(Type::Bool, "1");
            let lanes = self.compute(Type::U32, "vote.sync.ballot.b32", &format!("{present}, -1"));
            let broken = self.test("ne", Type::U32, &lanes, "0xFFFFFFFF");
            self.rarely(&broken, "broken", Self::end_if_faulted);
        }
    }

    pub(super) fn slot(&mut self) -> String {
        self.load_word(header::SLOT, Type::U64)
    }
}
