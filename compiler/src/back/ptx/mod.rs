//! Prints one version of a kernel as a PTX module.
//!
//! The driver's assembler allocates registers and schedules, so each operation is printed on its
//! own. Every float operation names its rounding, which stops the assembler from fusing it.

mod arithmetic;
mod calls;
mod control;
mod convert;
mod faults;
mod fusion;
mod halves;
mod lines;
mod matrix;
mod memory;
mod operation;
mod polls;
mod print;
mod registers;
mod specialise;
mod sync;
mod transfers;
mod warpgroup;

use std::collections::BTreeSet;
use std::fmt::Write;

use chalco_contract::{Roles, Target, WORD_BYTES};
use rustc_hash::{FxHashMap, FxHashSet};

use self::control::JumpTarget;
use self::faults::Faults;
use self::fusion::Fusions;
use self::lines::Lines;
use self::registers::Registers;
use crate::analysis::influence;
use crate::analysis::uniformity::Uniformity;
use crate::compiled::PrintedVersion;
use crate::ir::*;
use crate::target::{self, Feature};

/// Appends one instruction.
macro_rules! emit {
    ($printer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.instruction(&text)
    }};
}
use emit;

const LOAD_PARAMETER: &str = "ld.param";
/// Keeps the assembler from unrolling a loop that may turn out to be short and constant.
const NO_UNROLLING_YET: &str = "  .pragma \"nounroll\"; // unless specialised";

/// The address of a word of the launch, header included.
fn parameter(index: usize) -> String {
    format!("[words+{}]", WORD_BYTES * index)
}

struct Printer<'a> {
    interface: &'a Interface,
    registers: Registers,
    /// Declarations outside the entry point.
    module: BTreeSet<String>,
    /// Declarations inside it.
    declarations: String,
    /// What runs once, before the body.
    prologue: String,
    code: String,
    /// Code that is rarely reached, which goes after the body.
    cold: String,
    /// The register with the address of each array that is used.
    bases: FxHashMap<ArrayId, String>,
    /// The addresses to work out where their offset is defined, and the registers that hold them.
    shared_offsets: FxHashMap<Var, Vec<(ArrayId, u32)>>,
    starts: FxHashMap<(Var, ArrayId, u32), String>,
    /// If the body has atomics, the variables that it uses.
    used: FxHashSet<Var>,
    targets: FxHashMap<Label, JumpTarget<'a>>,
    labels: usize,
    faults: Faults,
    lines: Lines,
    /// Whether this is a loop's body, before it synchronises or stores to more than shared memory. A
    /// load there is not marked read-only, or the assembler would sink it to its use, to save a register.
    before_first_effect: bool,
    /// Whether a block's threads come to each barrier together. If so the barriers are `.aligned`,
    /// as in CUDA C++. The other form lets threads arrive from different places, and costs more.
    aligned: bool,
    /// The number of the thread's barrier, and how many come to it unless all do.
    barrier: String,
    roles: Option<Roles>,
    /// Whether the module has functions, which must see its shared arrays.
    has_calls: bool,
    /// In a tile kernel, the last `Unlikely`, which a warp agrees on. What it guards goes after the body.
    rare: Option<Value>,
    fusions: Fusions<'a>,
    target: Target,
    /// The newest that it has used.
    feature: Feature,
}

/// The version's modules, newest target first. Each older one does without what the last needed, but
/// a version for Hopper has only one.
pub(crate) fn print(kernel: &Kernel, version: &Version) -> PrintedVersion {
    let mut modules: Vec<(Target, String)> = Vec::new();
    let is_for_hopper = version.conditions.contains(&Condition::Hopper);
    for target in Target::ALL.into_iter().rev() {
        let is_wanted = |&(needed, _): &(Target, _)| {
            needed > target && !(is_for_hopper && needed == Target::Hopper)
        };
        if modules.last().is_none_or(is_wanted) {
            modules.push(module(kernel, version, target));
        }
    }
    let mut coarsening = [1; 3];
    version.coarsening.inspect(|it| coarsening[it.axis as usize] = it.factor);
    let edits = specialise::edits(kernel, version, &modules[0].1);
    let rereads = version.coarsening.is_none()
        && !kernel.interface.is_tiled
        && specialise::rereads(&kernel.interface, &kernel.unoptimised);
    let (name, shared_bytes) = (version.name.into(), version.shared_bytes);
    PrintedVersion {
        name,
        coarsening,
        modules,
        edits,
        rereads,
        shared_bytes,
        maps: version.maps.clone(),
        roles: version.roles,
    }
}

/// The oldest target that runs it, and the text.
fn module(kernel: &Kernel, version: &Version, target: Target) -> (Target, String) {
    let Kernel { interface, functions, .. } = kernel;
    let called = reachable(functions, &version.body.statements);
    let is_aligned = |body: &Body| {
        interface.is_tiled
            || !any_inst(&body.statements, |inst| inst.op.is_collective())
            || Uniformity::of(interface, &body.statements).barriers_are_aligned
    };
    let aligned = is_aligned(&version.body)
        && called.iter().all(|id| is_aligned(&functions[id.index()].body));
    let has_calls = !called.is_empty();
    let printer_of = |body| Printer { aligned, has_calls, ..Printer::new(interface, body, target) };

    let (mut definitions, mut module, mut lines) =
        (String::new(), BTreeSet::new(), Lines::default());
    for id in called {
        let function = &functions[id.index()];
        let mut printer = Printer { module, lines, ..printer_of(&function.body) };
        printer.region(&function.body.statements);
        emit!(printer, "ret");
        let _ = write!(definitions, "\n{}", printer.definition(id, function));
        (module, lines) = (printer.module, printer.lines.for_next_function());
    }
    let mut printer = Printer { module, lines, roles: version.roles, ..printer_of(&version.body) };
    printer.begin_faults();
    printer.region(&version.body.statements);
    if any_inst(&version.body.statements, |inst| inst.op == Op::GridBarrier) {
        printer.leave_grid();
    }
    printer.finish_copies();
    emit!(printer, "ret");
    (printer.feature.first_target(), printer.finish(version, &definitions))
}

impl<'a> Printer<'a> {
    fn new(interface: &'a Interface, body: &'a Body, target: Target) -> Self {
        let (registers, module, declarations, prologue, code, cold, bases, targets, labels) =
            Default::default();
        let has_atomics = any_inst(&body.statements, |inst| matches!(inst.op, Op::Atomic(_)));
        Self {
            interface,
            registers,
            module,
            declarations,
            prologue,
            code,
            cold,
            bases,
            targets,
            labels,
            faults: Faults::new(interface, body),
            lines: Lines::default(),
            before_first_effect: false,
            shared_offsets: memory::shared_offsets(body),
            starts: FxHashMap::default(),
            used: if has_atomics { influence::used(&body.statements) } else { Default::default() },
            aligned: false,
            barrier: "0".into(),
            roles: None,
            has_calls: false,
            rare: None,
            fusions: Fusions::find(interface, body, Feature::AsyncCopies.is_on(target)),
            target,
            feature: Feature::Base,
        }
    }

    fn finish(&self, version: &Version, definitions: &str) -> String {
        let interface = self.interface;
        let mut text = format!("// The {} version.\n", version.name);
        if let Some(Coarsening { axis, factor, .. }) = version.coarsening {
            text.insert_str(0, &format!("// Merged blocks: {factor} along {}\n", axis.name()));
        }
        for condition in &version.conditions {
            let _ = writeln!(text, "// Requires {}.", condition.text(interface).escape_default());
        }
        let (isa, target) =
            (self.feature.first_ptx_version(), target::name(self.feature.first_target()));
        let _ = writeln!(text, ".version {isa}\n.target {target}\n.address_size 64");
        text += &self.lines.directives(&interface.sources);
        for declaration in &self.module {
            let _ = write!(text, "\n{declaration}\n");
        }
        text += definitions;
        let bytes = if self.interface.has_inline_words() {
            WORD_BYTES * (HEADER_WORDS + interface.words.len())
        } else {
            WORD_BYTES
        };
        let _ = writeln!(
            text,
            "\n.visible .entry {}(.param .align 8 .b8 words[{bytes}]{})",
            interface.entry(),
            transfers::parameter(&version.maps)
        );
        let bounds = [
            ("maxntid", version.roles.map(Roles::threads).or(interface.max_threads)),
            ("minnctapersm", interface.max_threads.and(interface.min_blocks)),
            ("maxnreg", version.roles.map(Roles::first_registers).or(interface.max_registers)),
        ];
        for (directive, value) in bounds {
            value.inspect(|value| text += &format!(".{directive} {value}\n"));
        }
        text + &self.braces()
    }

    /// The body of the entry point or of a function.
    fn braces(&self) -> String {
        let Self { declarations, prologue, code, cold, .. } = self;
        format!("{{\n{}{declarations}\n{prologue}{code}{cold}}}\n", self.registers.declarations())
    }

    fn require(&mut self, feature: Feature) {
        self.feature = self.feature.max(feature);
    }

    fn instruction(&mut self, text: &str) {
        self.state_line();
        let _ = writeln!(self.code, "  {text};");
    }

    fn new_label(&mut self, purpose: &str) -> String {
        self.labels += 1;
        format!("${purpose}{}", self.labels)
    }

    fn place(&mut self, label: &str) {
        let _ = writeln!(self.code, "{label}:");
    }

    /// The text that `body` emits, which goes elsewhere.
    fn capture(&mut self, body: impl FnOnce(&mut Self)) -> String {
        let (outer, line) = (std::mem::take(&mut self.code), self.lines.stated.take());
        body(self);
        self.lines.stated = line;
        std::mem::replace(&mut self.code, outer)
    }

    /// Loads word `index` of the launch, header included.
    fn load_word(&mut self, index: usize, ty: Type) -> String {
        if self.interface.has_inline_words() {
            return self.load_one(LOAD_PARAMETER, &parameter(index), ty);
        }
        let words = self.load_one("ld.param", "[words]", Type::U64);
        self.load_one("ld.global", &format!("[{words}+{}]", WORD_BYTES * index), ty)
    }

    /// Emits `mnemonic result, operands` with a new register for the result.
    fn compute(&mut self, ty: Type, mnemonic: &str, operands: &str) -> String {
        let result = self.registers.fresh(ty);
        emit!(self, "{mnemonic} {result}, {operands}");
        result
    }
}
