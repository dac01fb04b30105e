//! Barriers and warp operations.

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
    pub(super) fn meet(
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
        self.meet(mnemonic, "", &args[1..], &format!(", {mask}"))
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

    /// Each block's first thread counts the block in, then waits for the round to be complete.
    pub(super) fn grid_barrier(&mut self) {
        self.wait("barrier.sync 0", &[]);
        let (mut position, mut blocks) = ("0".to_owned(), "1".to_owned());
        for axis in Axis::ALL.map(Axis::name) {
            let index = self.copy(Type::U32, &format!("%tid.{axis}"));
            let count = self.copy(Type::U32, &format!("%nctaid.{axis}"));
            position = self.binary("or", Type::U32, &position, &index);
            blocks = self.binary("mul.lo", Type::U32, &blocks, &count);
        }
        let (spin, done) = (self.new_label("spin"), self.new_label("done"));
        let others = self.test("ne", Type::U32, &position, "0");
        emit!(self, "@{others} bra {done}");

        let (counter, blocks) =
            (format!("[{}+16]", self.slot()), self.compute(Type::U64, "cvt.u64.u32", &blocks));
        emit!(self, "membar.gl");
        let earlier = self.compute(Type::U64, "atom.global.add.u64", &format!("{counter}, 1"));
        let rounds = self.binary("div", Type::U64, &earlier, &blocks);
        let goal = self.compute(Type::U64, "mad.lo.u64", &format!("{rounds}, {blocks}, {blocks}"));
        self.place(&spin);
        self.end_if_faulted();
        let arrived = self.load_one("ld.volatile.global", &counter, Type::U64);
        let waiting = self.test("lt", Type::U64, &arrived, &goal);
        emit!(self, "@{waiting} bra {spin}");
        emit!(self, "membar.gl");
        self.place(&done);
        self.wait("barrier.sync 0", &[]);
    }
}
