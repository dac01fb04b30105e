//! The conditions that a version leaves to its launch.

use rustc_hash::FxHashSet;

use super::interval::Interval;
use super::poly::{Atom, Poly};
use super::{Analysis, Findings, Trust, within};
use crate::ir::*;

/// The largest data that [`Analysis::assume_small_gain`] is about.
const SHORT_DATA: i128 = 1 << 16;

/// What a value is used for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// These three are parts of an index, or of a loop's bounds.
    Term,
    Factor,
    Divisor,
    /// It divides anything else.
    Modulus,
    /// Something is compared with it.
    Limit,
}

impl Analysis<'_> {
    /// Requires that scalar arguments which indices are made of be like sizes. Without that, a
    /// product such as `row * width` could wrap, and nothing would be known about it.
    pub(super) fn assume_small_scalars(&mut self, region: &[Stmt]) {
        if self.trust < Trust::Sizes {
            return;
        }
        for (word, role) in scalar_roles(self.facts.interface, region) {
            let (atom, most) = (Atom::Uniform(Uniform::Word(word)), i32::MAX.into());
            let is_size =
                role != Role::Modulus && (role != Role::Limit || self.trust >= Trust::Bounds);
            self.facts.sizes.extend(is_size.then_some(word));
            let wanted = match role {
                Role::Factor if self.trust >= Trust::Bounds => Interval::new(0, most),
                Role::Term | Role::Factor => Interval::of(Type::I32),
                Role::Divisor => Interval::new(1, most),
                Role::Modulus if self.trust >= Trust::Bounds => {
                    Interval::new(1, self.facts.interval(atom).high)
                }
                Role::Modulus | Role::Limit => continue,
            };
            self.require(atom, wanted);
        }
    }

    /// Requires that a 32-bit argument which scales short data, such as pixels, keeps it in 32 bits.
    pub(super) fn assume_small_gain(&mut self, gain: Value, data: Value) {
        let (poly, values) = (self.form(gain).poly, self.interval(data));
        let largest = values.low.abs().max(values.high.abs());
        if let Some(atom @ Atom::Uniform(Uniform::Word(word))) = poly.leading()
            && self.trust >= Trust::Bounds
            && poly == atom.into()
            && self.facts.interface.word_type(word) == Type::I32
            && (2..=SHORT_DATA).contains(&largest)
            && matches!(self.form(data).poly.leading(), Some(Atom::Var(_)))
        {
            self.require(atom, Interval::new(-(1 << 30) / largest, (1 << 30) / largest));
        }
    }

    pub(super) fn require(&mut self, atom: Atom, wanted: Interval) {
        let unproved = within(&atom.into(), wanted)
            .into_iter()
            .flatten()
            .filter(|goal| !self.facts.proves(Some(goal.clone())));
        self.needs.extend(unproved.map(|goal| vec![goal]));
        self.facts.restrict(atom, wanted);
    }

    /// Lets a launch miss the needs from `first` on, if a `bool` argument keeps it from this point.
    /// So nothing is asked of the length of an array that is `None`.
    pub(super) fn excuse_other_paths(&mut self, first: usize) {
        let Self { facts, needs, .. } = self;
        let words = &facts.interface.words;
        let is_extent = |atom| match atom {
            Atom::Uniform(Uniform::Word(word)) => words[word as usize].kind == WordKind::Extent,
            _ => false,
        };
        let flags = (0..).zip(words).filter(|(_, word)| word.kind == WordKind::Scalar(Type::Bool));
        let cases = flags.flat_map(|(word, _)| [(word, false), (word, true)]);
        let known = cases.filter(|&(word, value)| facts.proves(flag_is(word, value)));
        let excuses = known.filter_map(|(word, value)| flag_is(word, !value));
        for clause in &mut needs[first..] {
            if clause.iter().flat_map(Poly::atoms).any(is_extent) {
                clause.extend(excuses.clone());
            }
        }
    }

    /// The greatest block sizes that the launch is already required to have, as by a shared array.
    pub(super) fn block_limits(&self) -> Vec<(Atom, i128)> {
        let limit = |clause: &Vec<Poly>| match &clause[..] {
            [only] if let Some(atom @ Atom::Uniform(Uniform::BlockDim(_))) = only.leading() => {
                Some((atom, only.plus(&atom.into())?.as_constant()?))
            }
            _ => None,
        };
        self.needs.iter().filter_map(limit).collect()
    }

    /// Knowing these from the start gives `threadIdx.x // 16` and its like their true ranges.
    pub(super) fn assume_block_limits(&mut self, limits: &[(Atom, i128)]) {
        for &(atom, most) in limits {
            self.require(atom, Interval::new(1, most));
        }
    }

    /// The findings, with the conditions that no other implies.
    pub(super) fn finish(mut self) -> Findings {
        self.list_owned_arrays();
        self.keep_vector_guards();
        let mut kept: Vec<Vec<Poly>> = Vec::new();
        for clause in self.needs {
            if !kept.iter().any(|other| implies(other, &clause)) {
                kept.retain(|other| !implies(&clause, other));
                kept.push(clause);
            }
        }
        let condition = |clause: &Vec<Poly>| {
            Condition::AnyOf(clause.iter().filter_map(Poly::to_terms).collect())
        };
        self.findings.conditions = kept.iter().map(condition).collect();
        self.findings
    }
}

/// The goal that a `bool` argument has this value.
pub(super) fn flag_is(word: u32, value: bool) -> Option<Poly> {
    let flag = Poly::from(Atom::Uniform(Uniform::Word(word)));
    if value { flag.offset(-1) } else { flag.scaled(-1) }
}

fn implies(stronger: &[Poly], weaker: &[Poly]) -> bool {
    let exceeds = |a: &Poly, b: &Poly| {
        b.minus(a).and_then(|gap| gap.as_constant()).is_some_and(|gap| gap >= 0)
    };
    stronger.iter().all(|a| weaker.iter().any(|b| exceeds(a, b)))
}

/// The arguments that reach a use through arithmetic alone.
fn scalar_roles(interface: &Interface, region: &[Stmt]) -> Vec<(u32, Role)> {
    let (sources, mut ops, mut pending) =
        (sources(region), rustc_hash::FxHashMap::default(), Vec::new());
    each_stmt(region, &mut |stmt| match stmt {
        Stmt::Inst(inst) if matches!(inst.op, Op::Wrap | Op::Within) => {
            pending.push((inst.args[0], Role::Term))
        }
        Stmt::Inst(inst) => {
            ops.extend(inst.results.iter().map(|&result| (result, inst.op)));
            match inst.op {
                Op::Div | Op::Rem => pending.push((inst.args[1], Role::Modulus)),
                Op::Lt | Op::Le => pending.extend(inst.args.iter().map(|&arg| (arg, Role::Limit))),
                _ => {}
            }
        }
        Stmt::Loop(repeat) => {
            let roles = [Role::Term, Role::Term, Role::Divisor];
            pending.extend(
                repeat.counter.iter().flat_map(|counter| counter.bounds().into_iter().zip(roles)),
            );
        }
        _ => {}
    });
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((value, role)) = pending.pop() {
        let Some(var) =
            value.as_var().filter(|&var| var.ty.is_integer() && seen.insert((var, role)))
        else {
            continue;
        };
        let args = sources.get(&var).map_or(&[][..], |args| args);
        let all_as = |role| args.iter().map(move |&arg| (arg, role));
        let divides = matches!(role, Role::Divisor | Role::Modulus);
        match ops.get(&var) {
            Some(&Op::Param(word))
                if divides || interface.words[word as usize].kind != WordKind::Extent =>
            {
                found.push((word, role))
            }
            Some(Op::Cast) => pending.extend(all_as(role)),
            Some(Op::Mul)
                if divides && args.iter().all(|arg| arg.as_int().is_none_or(|it| it > 0)) =>
            {
                pending.extend(all_as(role))
            }
            Some(Op::Add | Op::Sub) if role == Role::Limit => pending.extend(all_as(role)),
            _ if matches!(role, Role::Modulus | Role::Limit) => {}
            Some(Op::Mul) if args[1].as_var().is_some() => pending.extend(all_as(Role::Factor)),
            Some(Op::Div) => pending.extend([(args[0], Role::Term), (args[1], Role::Divisor)]),
            Some(Op::Rem) => pending.push((args[1], Role::Divisor)),
            None | Some(Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Min | Op::Max | Op::Select) => {
                pending.extend(all_as(Role::Term))
            }
            Some(_) => {}
        }
    }
    found
}
