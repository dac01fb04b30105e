//! Barriers and warp operations.

use chalco_contract::barrier::{ENDED, ROUND, WAITING};
use chalco_contract::slot;

use super::faults::word_at;
use super::{Printer, emit};
use crate::ir::{Axis, ShuffleMode, Type, Value};

impl Printer<'_> {
    /// An instruction that waits and has no result.
    pub(super) fn wait(&mut self, instruction: &str, args: &[Value]) {
        self.report_faults();
        let operands: String = args.iter().map(|&arg| format!(" {}", self.operand(arg))).collect();
        emit!(self, "{instruction}{operands}");
    }

    /// An instruction that waits and gives 32 bits, with text around its operands.
    pub(super) fn synchronise(
        &mut self,
        mnemonic: &str,
        before: &str,
        args: &[Value],
        after: &str,
    ) -> String {
        self.report_faults();
        let operands: Vec<_> = args.iter().map(|&arg| self.register(arg)).collect();
        self.compute(Type::U32, mnemonic, &format!("{before}{}{after}", operands.join(", ")))
    }

    /// PTX takes the mask last.
    pub(super) fn among_lanes(&mut self, mnemonic: &str, args: &[Value]) -> String {
        let mask = self.operand(args[0]);
        self.synchronise(mnemonic, "", &args[1..], &format!(", {mask}"))
    }

    pub(super) fn shuffle(&mut self, mode: ShuffleMode, args: &[Value]) -> String {
        let (name, last_lane) = match mode {
            ShuffleMode::Index => ("idx", 31),
            ShuffleMode::Up => ("up", 0),
            ShuffleMode::Down => ("down", 31),
            ShuffleMode::Xor => ("bfly", 31),
        };
        let args = [args, &[Value::int(Type::U32, last_lane)]].concat();
        self.among_lanes(&format!("shfl.sync.{name}.b32"), &args)
    }

    /// A block's barrier, which counts the threads whose operand is true if it has one.
    pub(super) fn barrier(&mut self, args: &[Value]) -> Option<String> {
        let form = if self.aligned { "bar" } else { "barrier" };
        let count = if args.is_empty() {
            self.wait(&format!("{form}.sync {}", self.barrier), &[]);
            None
        } else {
            Some(self.synchronise(
                &format!("{form}.red.popc.u32"),
                &format!("{}, ", self.barrier),
                args,
                "",
            ))
        };
        if !self.aligned {
            // The warp may still be in parts, and ptxas 13.0 can then make code that hangs.
            emit!(self, "bar.warp.sync 0xFFFFFFFF");
        }
        count
    }

    /// Waits until the counter's round changes, or ends the thread once the launch has faulted.
    pub(super) fn grid_barrier(&mut self) {
        self.report_faults();
        let (round, spin) = (self.arrive(WAITING), self.new_label("spin"));
        self.place(&spin);
        self.end_if_faulted();
        let address = self.counter();
        let counter = self.load_one("ld.volatile.global", &address, Type::U64);
        let current = self.binary("div", Type::U64, &counter, &ROUND.to_string());
        let waiting = self.test("eq", Type::U64, &current, &round);
        emit!(self, "@{waiting} bra {spin}");
        emit!(self, "membar.gl");
    }

    /// Tells the grid barrier not to wait for this thread again.
    pub(super) fn leave_grid(&mut self) {
        self.arrive(ENDED);
    }

    /// Adds the thread to the counter, starts the next round if it was the last to come, and
    /// returns the round that it came to.
    fn arrive(&mut self, unit: u64) -> String {
        let mut threads = "1".to_owned();
        for count in Axis::ALL
            .map(Axis::name)
            .into_iter()
            .flat_map(|axis| [format!("%ntid.{axis}"), format!("%nctaid.{axis}")])
        {
            let count = self.copy(Type::U32, &count);
            threads = self.binary("mul.lo", Type::U32, &threads, &count);
        }
        let (threads, address) = (self.compute(Type::U64, "cvt.u64.u32", &threads), self.counter());
        emit!(self, "membar.gl");
        let before = self.compute(Type::U64, "atom.global.add.u64", &format!("{address}, {unit}"));
        let mut with = |mnemonic, value: &str, constant: u64| {
            self.binary(mnemonic, Type::U64, value, &constant.to_string())
        };
        let counter = with("add", &before, unit);
        let (round, waiting, both) = (
            with("div", &counter, ROUND),
            with("rem", &counter, ENDED),
            with("rem", &counter, ROUND),
        );
        let ended = with("div", &both, ENDED);
        let present = self.binary("add", Type::U64, &waiting, &ended);
        let (last, change) = (
            self.test("eq", Type::U64, &present, &threads),
            self.binary("sub", Type::U64, &ROUND.to_string(), &waiting),
        );
        emit!(self, "@{last} membar.gl");
        emit!(self, "@{last} red.global.add.u64 {address}, {change}");
        round
    }

    fn counter(&mut self) -> String {
        word_at(&self.slot(), slot::BARRIER)
    }
}
