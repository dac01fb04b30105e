//! A warp's matrix operations.

use super::{Printer, emit};
use crate::ir::*;
use crate::target::Feature;

/// With several results, a function would turn off the calling convention that `print` needs.
const SUMS: &str = ".param .align 16 .b8 sums[16]";

pub(super) fn list(registers: &[String]) -> String {
    format!("{{{}}}", registers.join(", "))
}

/// The name and the text of a function that does what `mma` would, for Turing, which lacks tf32 and bf16.
fn product_by_shuffles(factors: Factors) -> (&'static str, String) {
    let masked =
        |mask| format!("and.b32 s, X, {mask};\n  and.b32 t, Y, {mask};\n  fma.rn.f32 D, s, t, D;");
    let (name, step) = if factors == Factors::Tf32 {
        ("product_tf32", masked("0xFFFFE000"))
    } else {
        let low = "shl.b32 s, X, 16;\n  shl.b32 t, Y, 16;\n  fma.rn.f32 D, s, t, D;\n  ";
        ("product_bf16", low.to_owned() + &masked("0xFFFF0000"))
    };
    let declare = |ty, prefix, count| {
        Vec::from_iter((0..count).map(|at| format!(".reg .{ty} {prefix}{at}"))).join(", ")
    };
    let params =
        [declare("b32", 'a', 4), declare("b32", 'b', 2), declare("f32", 'c', 4)].join(", ");
    let mut text = format!(
        ".func ({SUMS}) {name}({params})\n{{\n  .reg .f32 d<4>;\n  \
         .reg .b32 row, column, from, x<2>, y<2>, s, t;\n  \
         mov.u32 from, %laneid;\n  and.b32 row, from, 28;\n  and.b32 column, from, 3;\n  \
         shl.b32 column, column, 3;\n"
    );
    (0..4).for_each(|at| text += &format!("  mov.f32 d{at}, c{at};\n"));
    for (half, lane) in (0..8).map(|at| (at / 4, at % 4)) {
        for at in 0..2 {
            text += &format!(
                "  add.u32 from, row, {lane};\n  shfl.sync.idx.b32 x{at}, a{}, from, 31, -1;\n  \
                 add.u32 from, column, {};\n  shfl.sync.idx.b32 y{at}, b{half}, from, 31, -1;\n",
                2 * half + at,
                4 * at + lane
            );
        }
        for at in 0..4 {
            let step =
                step.replace('X', &format!("x{}", at / 2)).replace('Y', &format!("y{}", at % 2));
            text += &format!("  {}\n", step.replace('D', &format!("d{at}")));
        }
    }
    (name, text + "  st.param.v4.f32 [sums], {d0, d1, d2, d3};\n  ret;\n}")
}

impl Printer<'_> {
    fn result_registers(&mut self, inst: &Inst) -> Vec<String> {
        inst.results.iter().map(|&var| self.registers.of(var)).collect()
    }

    pub(super) fn tile_product(&mut self, factors: Factors, inst: &Inst) {
        self.report_faults();
        let operands: Vec<_> = inst.args.iter().map(|&arg| self.register(arg)).collect();
        let (a, b, c) = (&operands[..4], &operands[4..6], &operands[6..]);
        let results = self.result_registers(inst);
        let form = match factors {
            Factors::Half(Half::F16) => "16.row.col.f32.f16.f16.f32",
            Factors::Half(Half::BF16) => "16.row.col.f32.bf16.bf16.f32",
            Factors::Tf32 => "8.row.col.f32.tf32.tf32.f32",
            Factors::I8 => "32.row.col.s32.s8.s8.s32",
        };
        if Feature::DeepMatrices.is_on(self.target) {
            self.require(Feature::DeepMatrices);
            emit!(
                self,
                "mma.sync.aligned.m16n8k{form} {}",
                [&results, a, b, c].map(list).join(", ")
            );
        } else if factors == Factors::Half(Half::F16) {
            self.require(Feature::Matrices);
            for (at, before) in [c, &results].into_iter().enumerate() {
                let operands =
                    [&results, &a[2 * at..][..2], &b[at..=at], before].map(list).join(", ");
                emit!(self, "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {operands}");
            }
        } else if factors == Factors::I8 {
            self.require(Feature::Matrices);
            for (at, depth, rows) in (0..4).map(|at| (at, at / 2, at % 2 * 2)) {
                let (after, before) = (&results[rows..][..2], &[c, &results][depth][rows..][..2]);
                let operands = [after, &a[at..=at], &b[depth..=depth], before].map(list).join(", ");
                emit!(self, "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {operands}");
            }
        } else {
            let (name, definition) = product_by_shuffles(factors);
            self.module.insert(definition);
            self.code += &format!("  {{\n  {SUMS};\n");
            emit!(self, "call (sums), {name}, ({})", operands.join(", "));
            emit!(self, "ld.param.v4.f32 {}, [sums]", list(&results));
            self.code += "  }\n";
        }
    }

    pub(super) fn distribute(&mut self, transposed: bool, inst: &Inst) {
        self.report_faults();
        let Some(load) = self.fusions.load_for(inst) else {
            return self.distribute_by_shuffles(transposed, inst);
        };
        self.require(Feature::Matrices);
        self.end_broken_warp();
        let (address, results) = (self.address_of(load), list(&self.result_registers(inst)));
        let order = if transposed { ".trans" } else { "" };
        emit!(self, "ldmatrix.sync.aligned.m8n8.x4{order}.shared.b16 {results}, {address}");
    }

    fn distribute_by_shuffles(&mut self, transposed: bool, inst: &Inst) {
        let (words, lane) = (self.packed(&inst.args), self.copy(Type::U32, "%laneid"));
        let row = self.binary("shr", Type::U32, &lane, "2");
        let pair = self.compute(Type::U32, "and.b32", &format!("{lane}, 3"));
        for (quarter, &result) in (0..).zip(&inst.results) {
            let first = (8 * quarter).to_string();
            let word = if transposed {
                let wanted = self.binary("shr", Type::U32, &row, "1");
                let [low, high] = [0, 1].map(|at| {
                    let operands = format!("{pair}, 2, {}", 8 * quarter + at);
                    let source = self.compute(Type::U32, "mad.lo.u32", &operands);
                    self.word_of_lane(&words, &source, &wanted)
                });
                // The low halves of both words, or for an odd row their high halves.
                let odd = self.compute(Type::U32, "and.b32", &format!("{row}, 1"));
                let bytes =
                    self.compute(Type::U32, "mad.lo.u32", &format!("{odd}, 0x2222, 0x5410"));
                self.compute(Type::U32, "prmt.b32", &format!("{low}, {high}, {bytes}"))
            } else {
                let source = self.binary("add", Type::U32, &row, &first);
                self.word_of_lane(&words, &source, &pair)
            };
            self.registers.bind(result, word);
        }
    }

    /// `words[wanted]`, as lane `source` has it.
    fn word_of_lane(&mut self, words: &[String], source: &str, wanted: &str) -> String {
        words.iter().enumerate().fold("0".into(), |chosen, (at, word)| {
            let operands = format!("{word}, {source}, 31, -1");
            let theirs = self.compute(Type::U32, "shfl.sync.idx.b32", &operands);
            let is_wanted = self.test("eq", Type::U32, wanted, &at.to_string());
            self.select(Type::U32, &is_wanted, &theirs, &chosen)
        })
    }
}
