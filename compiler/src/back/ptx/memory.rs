//! Arrays and their accesses. A guard is a predicate on the instruction, never a branch, so the
//! assembler can still put a run of loads in flight together.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::registers::exact;
use super::{Printer, emit};
use crate::ir::*;
use crate::target::Feature;

/// A larger local array is cleared by a loop, which keeps the assembler from putting it in registers.
const LONGEST_STRAIGHT_CLEAR: u32 = 512;
/// More elements than this are moved as 32-bit words.
const MOST_REGISTERS: usize = 4;

fn space_name(space: &Space) -> &'static str {
    match space {
        Space::Global { .. } | Space::Table(_) => "global",
        Space::Shared { .. } | Space::DynamicShared => "shared",
        Space::Local { .. } => "local",
    }
}

fn pointer_type(space: &Space) -> Type {
    if space_name(space) == "shared" { Type::I32 } else { Type::I64 }
}

/// The suffix and the operand for one register or several.
fn vector(registers: &[String]) -> (String, String) {
    match registers {
        [one] => (String::new(), one.clone()),
        _ => (format!(".v{}", registers.len()), format!("{{{}}}", registers.join(", "))),
    }
}

/// For each offset, the arrays and element sizes that more than two loads use it with. Stores
/// come late, so their address would hold registers for too long.
pub(super) fn shared_offsets(body: &Body) -> FxHashMap<Var, Vec<(ArrayId, u32)>> {
    let mut counts = BTreeMap::new();
    each_inst(&body.statements, |inst| {
        if let Some((access, offset)) =
            inst.op.access().zip(inst.args.first().and_then(|arg| arg.as_var()))
            && !inst.results.is_empty()
        {
            *counts.entry((offset, access.array, inst.accessed_type().bytes())).or_insert(0) += 1;
        }
    });
    let mut shared: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for ((offset, array, size), _) in counts.into_iter().filter(|&(_, count)| count > 2) {
        shared.entry(offset).or_default().push((array, size));
    }
    shared
}

/// A declaration of read-only bytes.
pub(super) fn global_bytes(name: &str, data: &[u8]) -> String {
    let line = |bytes: &[u8]| bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ");
    let lines: Vec<_> = data.chunks(32).map(line).collect();
    format!(".global .align 16 .b8 {name}[{}] = {{\n  {}\n}};", data.len(), lines.join(",\n  "))
}

impl Printer<'_> {
    /// The register with the array's address. The first use declares the array.
    pub(super) fn base(&mut self, id: ArrayId) -> String {
        if let Some(known) = self.bases.get(&id) {
            return known.clone();
        }
        let space = &self.interface.array(id).space;
        let name = format!("array{}", id.0);
        match space {
            Space::Global { .. } => {}
            Space::Table(data) => _ = self.module.insert(global_bytes(&name, data)),
            Space::DynamicShared => {
                // Hopper's swizzled operands repeat every 1,024 bytes of the address.
                let alignment = if self.interface.is_tiled { 1024 } else { 16 };
                self.module.insert(format!(".extern .shared .align {alignment} .b8 {name}[];"));
            }
            Space::Shared { bytes } if self.has_calls => {
                let bytes = bytes.next_multiple_of(16);
                self.module.insert(format!(".shared .align 16 .b8 {name}[{bytes}];"));
            }
            Space::Shared { bytes } | Space::Local { bytes } => {
                let (space, bytes) = (space_name(space), bytes.next_multiple_of(16));
                let _ = writeln!(self.declarations, "  .{space} .align 16 .b8 {name}[{bytes}];");
            }
        }
        let mut base = String::new();
        let setup = self.capture(|this| {
            base = if let Space::Global { word, .. } = space {
                let generic = this.load_word(HEADER_WORDS + *word as usize, Type::U64);
                this.compute(Type::U64, "cvta.to.global.u64", &generic)
            } else {
                this.compute(
                    pointer_type(space),
                    &format!("mov.u{}", pointer_type(space).bits()),
                    &name,
                )
            };
        });
        self.prologue += &setup;
        self.bases.insert(id, base.clone());
        base
    }

    pub(super) fn address(&mut self, access: Access, offset: Value, ty: Type) -> String {
        let (base, size) = (self.base(access.array), i128::from(ty.bytes()));
        let immediate =
            |offset: i128| i32::try_from((offset + i128::from(access.displacement)) * size).ok();
        if let Some(bytes) = offset.as_int().and_then(immediate) {
            return format!("[{base}+{bytes}]");
        }
        let known = offset
            .as_var()
            .and_then(|var| self.starts.get(&(var, access.array, ty.bytes())).cloned());
        let start = known.unwrap_or_else(|| self.start(access.array, offset, ty.bytes()));
        format!("[{start}+{}]", i128::from(access.displacement) * size)
    }

    pub(super) fn address_of(&mut self, inst: &Inst) -> String {
        let access = inst.op.access().expect("only an access has an address");
        self.address(access, inst.args[0], inst.accessed_type())
    }

    /// Works out the addresses that several accesses take from the new variable `offset`. Those
    /// accesses may be in different branches, or in a loop.
    pub(super) fn share_addresses(&mut self, offset: Var) {
        for (array, size) in self.shared_offsets.remove(&offset).unwrap_or_default() {
            let start = self.start(array, offset.into(), size);
            self.starts.insert((offset, array, size), start);
        }
    }

    /// The address `offset` elements of `size` bytes into `array`.
    fn start(&mut self, array: ArrayId, offset: Value, size: u32) -> String {
        let (base, pointer) = (self.base(array), pointer_type(&self.interface.array(array).space));
        // The assembler makes one instruction of a separate product and sum, but two of a `mad`.
        let (mnemonic, index) = match (pointer, offset.ty()) {
            (Type::I64, Type::I32) => ("mul.wide.s32", self.operand(offset)),
            (Type::I64, _) => ("mul.lo.s64", self.operand(offset)),
            (_, Type::I32) => ("mul.lo.s32", self.operand(offset)),
            _ => ("mul.lo.s32", self.cast(offset, Type::I32)),
        };
        let distance = self.compute(pointer, mnemonic, &format!("{index}, {size}"));
        self.binary("add", pointer, &base, &distance)
    }

    /// What goes before an instruction that must be skipped unless `guard` holds, and, if it
    /// `writes` an argument, once the thread has faulted.
    fn predicate(&mut self, array: ArrayId, guard: Value, writes: bool) -> String {
        let is_argument = matches!(self.interface.array(array).space, Space::Global { .. });
        let healthy = self.faults.healthy().filter(|_| writes && is_argument);
        let guard = (guard != Value::TRUE).then(|| self.operand(guard));
        let both =
            guard.into_iter().chain(healthy).reduce(|a, b| self.binary("and", Type::Bool, &a, &b));
        both.map(|both| format!("@{both} ")).unwrap_or_default()
    }

    /// A new register for an instruction's result, which is zero if `predicate` skips it.
    fn destination(&mut self, ty: Type, predicate: &str) -> String {
        let ty = if ty == Type::Bool { Type::U8 } else { ty };
        if predicate.is_empty() {
            return self.registers.fresh(ty);
        }
        let zero = self.operand(Value::zero(ty));
        self.copy(ty, &zero)
    }

    /// Any byte but zero is true.
    pub(super) fn normalised(&mut self, loaded: String, ty: Type) -> String {
        if ty == Type::Bool { self.test("ne", Type::U32, &loaded, "0") } else { loaded }
    }

    pub(super) fn load_one(&mut self, mnemonic: &str, address: &str, ty: Type) -> String {
        let loaded = self.destination(ty, "");
        emit!(self, "{mnemonic}.{} {loaded}, {address}", exact(ty));
        self.normalised(loaded, ty)
    }

    pub(super) fn load(&mut self, access: Access, inst: &Inst) {
        let (array, ty) = (self.interface.array(access.array), inst.results[0].ty);
        let guard = self.guard_of_load(inst.args[1]);
        let (address, predicate) =
            (self.address_of(inst), self.predicate(access.array, guard, false));
        let moved = if inst.results.len() > MOST_REGISTERS { Type::U32 } else { ty };
        let groups = inst.results.chunks((moved.bytes() / ty.bytes()) as usize);
        let loaded: Vec<_> = groups.clone().map(|_| self.destination(moved, &predicate)).collect();
        let ((width, list), cache) = (
            vector(&loaded),
            if array.is_writable() || self.before_first_effect { "" } else { ".nc" },
        );
        emit!(
            self,
            "{predicate}ld.{}{cache}{width}.{} {list}, {address}",
            space_name(&array.space),
            exact(moved)
        );
        for (group, word) in groups.zip(loaded) {
            for (at, &result) in (0..).zip(group) {
                let register = if moved == ty {
                    self.normalised(word.clone(), ty)
                } else {
                    let (sign, bits) = (if ty.is_signed() { 's' } else { 'u' }, ty.bits());
                    self.compute(
                        ty,
                        &format!("bfe.{sign}32"),
                        &format!("{word}, {}, {bits}", at * bits),
                    )
                };
                self.registers.bind(result, register);
            }
        }
    }

    pub(super) fn store(&mut self, access: Access, args: &[Value]) {
        let (space, ty) = (space_name(&self.interface.array(access.array).space), args[2].ty());
        let (address, predicate) =
            (self.address(access, args[0], ty), self.predicate(access.array, args[1], true));
        let (moved, registers) = match &args[2..] {
            values if values.len() > MOST_REGISTERS => (Type::U32, self.packed(values)),
            &[value] if ty == Type::Bool => (ty, vec![self.cast(value, Type::U32)]),
            values => (ty, values.iter().map(|&value| self.register(value)).collect()),
        };
        let (width, list) = vector(&registers);
        emit!(self, "{predicate}st.{space}{width}.{} {address}, {list}", exact(moved));
    }

    /// Short integers as the 32-bit words that they make in memory.
    pub(super) fn packed(&mut self, values: &[Value]) -> Vec<String> {
        let bits = values[0].ty().bits();
        let word = |group: &[Value]| {
            (1..).zip(&group[1..]).fold(self.register(group[0]), |word, (at, &value)| {
                let operands = format!("{}, {word}, {}, {bits}", self.register(value), at * bits);
                self.compute(Type::U32, "bfi.b32", &operands)
            })
        };
        values.chunks((32 / bits) as usize).map(word).collect()
    }

    /// A copy straight from global memory where that is possible, and else a plain store.
    pub(super) fn store_async(&mut self, access: Access, inst: &Inst) {
        let Some(load) = self.fusions.load_for(inst) else { return self.store(access, &inst.args) };
        self.require(Feature::AsyncCopies);
        let bytes = load.results.len() as u32 * load.accessed_type().bytes();
        let (to, from) = (self.address_of(inst), self.address_of(load));
        // What is not read is filled with zeros.
        let mut read = bytes.to_string();
        if load.args[1] != Value::TRUE {
            let guard = self.operand(load.args[1]);
            read = self.select(Type::U32, &guard, &read, "0");
        }
        let predicate = self.predicate(access.array, inst.args[1], true);
        // Only the widest copies can go past the L1 cache.
        let cache = if bytes == WIDEST_ACCESS { "cg" } else { "ca" };
        emit!(self, "{predicate}cp.async.{cache}.shared.global {to}, {from}, {bytes}, {read}");
    }

    /// Must come before the thread ends: its shared memory may then go to another block.
    pub(super) fn finish_copies(&mut self) {
        if self.fusions.copies {
            emit!(self, "cp.async.wait_all");
        }
    }

    /// An `op` of `None` compares and swaps.
    pub(super) fn atomic(
        &mut self,
        access: Access,
        op: Option<AtomicOp>,
        Inst { args, results, .. }: &Inst,
    ) -> String {
        // Where the old value is not wanted, `red` spares a loop the yield that `polls` describes.
        let only_reduces =
            op.is_some_and(|op| op != AtomicOp::Exchange) && !self.used.contains(&results[0]);
        let (space, ty) = (space_name(&self.interface.array(access.array).space), args[2].ty());
        let (address, predicate) =
            (self.address(access, args[0], ty), self.predicate(access.array, args[1], true));
        let bits = format!("b{}", ty.bits());
        let (name, suffix) = match op {
            Some(AtomicOp::AddHalves(half)) => {
                let addend = self.register(args[2]);
                let texts = [&*predicate, space, &address, &addend];
                return self.add_halves(half, ty, texts, only_reduces);
            }
            Some(AtomicOp::Add) => ("add", exact(if ty.is_float() { ty } else { ty.unsigned() })),
            Some(AtomicOp::Min) => ("min", exact(ty)),
            Some(AtomicOp::Max) => ("max", exact(ty)),
            Some(AtomicOp::And) => ("and", &*bits),
            Some(AtomicOp::Or) => ("or", &*bits),
            Some(AtomicOp::Xor) => ("xor", &*bits),
            Some(AtomicOp::Exchange) => ("exch", &*bits),
            Some(AtomicOp::Load) => ("ld", &*bits),
            Some(AtomicOp::Store) => ("st", &*bits),
            Some(AtomicOp::Increment) => ("inc", exact(ty)),
            Some(AtomicOp::Decrement) => ("dec", exact(ty)),
            None => ("cas", &*bits),
        };
        let operands: Vec<_> = args[2..].iter().map(|&arg| self.operand(arg)).collect();
        let old =
            if ty == Type::U16 { self.copy(ty, "0") } else { self.destination(ty, &predicate) };
        let relaxed = format!("{predicate}{name}.relaxed.gpu.{space}.{suffix}");
        match op {
            Some(AtomicOp::Load) => emit!(self, "{relaxed} {old}, {address}"),
            Some(AtomicOp::Store) => emit!(self, "{relaxed} {address}, {}", operands[0]),
            _ => {
                let qualifiers = format!("{space}.{name}.{suffix}");
                let wanted = (!only_reduces).then_some(&*old);
                self.atom(&predicate, &qualifiers, ty, wanted, &address, &operands);
            }
        }
        old
    }

    pub(super) fn clear(&mut self, array: ArrayId) {
        let Space::Local { bytes } = self.interface.array(array).space else {
            unreachable!("only local arrays are cleared")
        };
        // The assembler keeps an array in registers only if its stores are as wide as its elements.
        let (base, ty) = (self.base(array), self.interface.array(array).element);
        let (shape, zeros) =
            if ty.bytes() == 8 { ("v2.u64", "{0, 0}") } else { ("v4.u32", "{0, 0, 0, 0}") };
        if bytes <= LONGEST_STRAIGHT_CLEAR {
            return (0..bytes)
                .step_by(16)
                .for_each(|at| emit!(self, "st.local.{shape} [{base}+{at}], {zeros}"));
        }
        let (at, end, top) = (
            self.copy(Type::U64, &base),
            self.binary("add", Type::U64, &base, &bytes.to_string()),
            self.new_label("clear"),
        );
        self.place(&top);
        emit!(self, "st.local.{shape} [{at}], {zeros}");
        emit!(self, "add.u64 {at}, {at}, 16");
        let more = self.test("lt", Type::U64, &at, &end);
        emit!(self, "@{more} bra {top}");
    }
}
