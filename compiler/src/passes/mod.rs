//! From the front end's one body to the versions that the printers write.

mod counters;
mod dead;
mod narrow;
mod range;
mod registers;
mod simplify;

use self::range::Trust;
use self::simplify::Unroll;
use crate::ir::*;
use crate::request::Options;

pub(crate) fn optimise(interface: Interface, mut body: Body, options: &Options) -> Kernel {
    let pipeline = Pipeline { interface: &interface, validate: options.mirror || cfg!(test) };
    pipeline.check("the front end", &body, Stage::Optimising);
    pipeline.clean(&mut body, Unroll::No);
    let versions = pipeline.gpu_versions(body.clone());
    let portable =
        if options.mirror { versions.clone() } else { vec![pipeline.portable_version(body)] };
    Kernel { interface, versions, portable }
}

struct Pipeline<'a> {
    interface: &'a Interface,
    /// Whether to validate after each pass, and not only before printing.
    validate: bool,
}

impl Pipeline<'_> {
    fn check(&self, after: &str, body: &Body, stage: Stage) {
        if (self.validate || stage == Stage::Printing)
            && let Err(problem) = validate(self.interface, body, stage)
        {
            panic!("invalid IR after {after}: {problem}");
        }
    }

    fn run<T>(
        &self,
        name: &str,
        body: &mut Body,
        pass: impl FnOnce(&Interface, &mut Body) -> T,
    ) -> T {
        let result = pass(self.interface, body);
        self.check(name, body, Stage::Optimising);
        result
    }

    fn clean(&self, body: &mut Body, unroll: Unroll) {
        self.run("removing dead code", body, |_, body| dead::remove_dead_code(body));
        self.run("simplifying", body, |interface, body| {
            simplify::simplify(interface, body, unroll)
        });
        self.run("removing dead code", body, |_, body| dead::remove_dead_code(body));
    }

    /// The CPU's compiler unrolls and narrows for itself, and the CUDA C++ should stay readable.
    fn portable_version(&self, mut body: Body) -> Version {
        self.run("range analysis", &mut body, |interface, body| {
            range::analyse(interface, body, Trust::Nothing).apply(body)
        });
        self.finish("general", Vec::new(), body)
    }

    fn gpu_versions(&self, mut body: Body) -> Vec<Version> {
        self.clean(&mut body, Unroll::Yes);
        if self.run("keeping arrays in registers", &mut body, registers::keep_in_registers) {
            self.clean(&mut body, Unroll::Yes);
        }
        let mut compact = body.clone();
        let layout = self.run("assuming compact arrays", &mut compact, assume_compact);
        self.clean(&mut compact, Unroll::No);

        let mut versions = vec![
            self.gpu_version("proved", layout.clone(), compact.clone(), Trust::Launch),
            self.gpu_version("compact", layout, compact, Trust::Compact),
            self.gpu_version("general", Vec::new(), body, Trust::Nothing),
        ];
        versions.dedup_by(|slower, faster| slower.conditions == faster.conditions);
        versions
    }

    fn gpu_version(
        &self,
        name: &'static str,
        mut conditions: Vec<Condition>,
        mut body: Body,
        trust: Trust,
    ) -> Version {
        let findings = range::analyse(self.interface, &body, trust);
        self.run("range analysis", &mut body, |_, body| findings.apply(body));
        self.run("narrowing", &mut body, |interface, body| {
            narrow::narrow(interface, body, &findings, trust >= Trust::Compact)
        });
        conditions.extend(findings.conditions);
        self.finish(name, conditions, body)
    }

    fn finish(&self, name: &'static str, conditions: Vec<Condition>, mut body: Body) -> Version {
        self.run("counting turns", &mut body, |_, body| {
            counters::count_turns(&mut body.statements, &mut body.ids)
        });
        self.clean(&mut body, Unroll::No);
        self.check("the last pass", &body, Stage::Printing);
        Version { name, conditions, body }
    }
}

/// Takes the last stride of each argument to be 1, and returns the conditions
/// for that and for 32-bit offsets.
fn assume_compact(interface: &Interface, body: &mut Body) -> Vec<Condition> {
    let (mut conditions, mut last_strides) = (Vec::new(), Vec::new());
    for (at, array) in interface.arrays.iter().enumerate() {
        if let Space::Global { word, rank, strided, .. } = array.space {
            conditions.push(Condition::Compact { array: ArrayId(at as u32), unit: array.unit });
            last_strides.extend((strided && rank > 0).then_some(Op::Param(word + 2 * rank)));
        }
    }
    each_stmt_mut(&mut body.statements, &mut |stmt| match stmt {
        Stmt::Inst(inst) if last_strides.contains(&inst.op) => {
            (inst.op, inst.args) = (Op::Cast, Values::from_slice(&[Value::i64(1)]));
        }
        _ => {}
    });
    conditions
}
