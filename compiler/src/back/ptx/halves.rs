//! 16-bit floats. One alone is the low half of a register, whose zero high half stays zero under the
//! instructions for pairs.

use super::registers::exact;
use super::{Printer, emit};
use crate::ir::Type::{F32, U16, U32};
use crate::ir::{Half, HalfOp, Type, ones};
use crate::target::Feature;

fn name(half: Half) -> &'static str {
    match half {
        Half::F16 => "f16",
        Half::BF16 => "bf16",
    }
}

impl Printer<'_> {
    /// Requires the feature, if the target has it.
    fn uses(&mut self, feature: Feature) -> bool {
        let is_on = feature.is_on(self.target);
        if is_on {
            self.require(feature);
        }
        is_on
    }

    /// From a half's bits to a float, or back, through the 16-bit register that `cvt` needs.
    pub(super) fn with_half(&mut self, source: &str, from: Type, to: Type) -> String {
        const DECLARATION: &str = "  .reg .b16 %half;\n";
        if !self.declarations.contains(DECLARATION) {
            self.declarations += DECLARATION;
        }
        if to.is_float() {
            emit!(self, "cvt.u16.u32 %half, {source}");
            self.compute(to, "cvt.f32.f16", "%half")
        } else {
            emit!(self, "cvt.rn.f16.{} %half, {source}", exact(from));
            self.compute(to, "cvt.u32.u16", "%half")
        }
    }

    pub(super) fn round_pair(&mut self, half: Half, [low, high]: &[String; 2]) -> String {
        if self.uses(Feature::DeepMatrices) {
            return self.compute(
                U32,
                &format!("cvt.rn.{}x2.f32", name(half)),
                &format!("{high}, {low}"),
            );
        }
        let [low, high] = [low, high].map(|float| {
            if half == Half::F16 {
                return self.with_half(float, F32, U16);
            }
            let bits = self.copy(U32, float);
            let odd = self.compute(U32, "bfe.u32", &format!("{bits}, 16, 1"));
            let biased = self.binary("add", U32, &bits, &odd);
            let biased = self.binary("add", U32, &biased, "0x7FFF");
            let rounded = self.binary("shr", U32, &biased, "16");
            let is_nan = self.test("nan", F32, float, float);
            self.select(U32, &is_nan, "0x7FFF", &rounded)
        });
        self.compute(U32, "prmt.b32", &format!("{low}, {high}, 0x5410"))
    }

    pub(super) fn on_halves(
        &mut self,
        half: Half,
        op: HalfOp,
        operands: &[String],
        ty: Type,
    ) -> String {
        let mnemonic = match op {
            HalfOp::Fma => "fma.rn",
            HalfOp::Min => "min",
            HalfOp::Max => "max",
        };
        if (half, op) == (Half::F16, HalfOp::Fma) || self.uses(Feature::DeepMatrices) {
            return self.compute(ty, &format!("{mnemonic}.{}x2", name(half)), &operands.join(", "));
        }
        let floats = [0, 16].map(|shift| {
            if shift == ty.bits() {
                return self.copy(F32, "0f00000000");
            }
            let parts = Vec::from_iter(operands.iter().map(|word| self.part(half, word, shift)));
            match op {
                HalfOp::Fma => self.fma_to_odd(&parts.join(", ")),
                HalfOp::Min | HalfOp::Max => self.binary(mnemonic, F32, &parts[0], &parts[1]),
            }
        });
        self.round_pair(half, &floats)
    }

    /// The value of the 16 bits from `shift` on.
    fn part(&mut self, half: Half, word: &str, shift: u32) -> String {
        let bits = self.binary("shr", U32, word, &shift.to_string());
        if half == Half::F16 {
            return self.with_half(&bits, U16, F32);
        }
        let raised = self.compute(U32, "shl.b32", &format!("{bits}, 16"));
        self.copy(F32, &raised)
    }

    /// Of an inexact result's two neighbours, the odd one can be rounded again.
    fn fma_to_odd(&mut self, operands: &str) -> String {
        let [below, above] =
            ["fma.rm.f32", "fma.rp.f32"].map(|fma| self.compute(F32, fma, operands));
        let bits = self.copy(U32, &below);
        let last = self.binary("and", U32, &bits, "1");
        let is_odd = self.test("ne", U32, &last, "0");
        self.select(F32, &is_odd, &below, &above)
    }

    /// An `atom`, or with no register for the old value a `red`. For 16 bits it needs short registers.
    pub(super) fn atom(
        &mut self,
        predicate: &str,
        qualifiers: &str,
        ty: Type,
        old: Option<&str>,
        address: &str,
        operands: &[String],
    ) {
        let start = match old {
            Some(_) if ty == U16 => format!("{predicate}atom.{qualifiers} old,"),
            Some(old) => format!("{predicate}atom.{qualifiers} {old},"),
            None => format!("{predicate}red.{qualifiers}"),
        };
        if ty != U16 {
            return emit!(self, "{start} {address}, {}", operands.join(", "));
        }
        let shorts = &["first", "second"][..operands.len()];
        self.code += "  {\n  .reg .b16 old, first, second;\n";
        old.inspect(|old| emit!(self, "cvt.u16.u32 old, {old}"));
        for (short, long) in shorts.iter().zip(operands) {
            emit!(self, "cvt.u16.u32 {short}, {long}");
        }
        emit!(self, "{start} {address}, {}", shorts.join(", "));
        old.inspect(|old| emit!(self, "cvt.u32.u16 {old}, old"));
        self.code += "  }\n";
    }

    /// Before Hopper, bfloat16 needs a loop around compare-and-swap.
    pub(super) fn add_halves(
        &mut self,
        half: Half,
        ty: Type,
        [predicate, space, address, addend]: [&str; 4],
        only_reduces: bool,
    ) -> String {
        let old = self.copy(ty, "0");
        if half == Half::F16 || self.uses(Feature::BfloatAtomics) {
            let count = if ty == U32 { "x2" } else { "" };
            let qualifiers = format!("{space}.add.noftz.{}{count}", name(half));
            let wanted = (!only_reduces).then_some(&*old);
            self.atom(predicate, &qualifiers, ty, wanted, address, &[addend.into()]);
            return old;
        }
        // If the predicate is false, nothing changes `old`, and the first swap seems to succeed.
        emit!(self, "{predicate}ld.relaxed.gpu.{space}.{} {old}, {address}", exact(ty));
        let (one, again) = (self.register(ones(half, ty)), self.new_label("swap"));
        self.place(&again);
        let expected = self.copy(ty, &old);
        let sum = self.on_halves(half, HalfOp::Fma, &[expected.clone(), one, addend.into()], ty);
        let qualifiers = format!("{space}.cas.b{}", ty.bits());
        self.atom(predicate, &qualifiers, ty, Some(&old), address, &[expected.clone(), sum]);
        let differs = self.test("ne", U32, &old, &expected);
        emit!(self, "@{differs} bra {again}");
        old
    }
}
