//! Works out the range of each integer, and from that which checks can't fail, which operations
//! need only 32 bits, and which loops end.
//!
//! An integer is described by an interval and by a polynomial that it equals modulo its type's
//! size. The polynomial is used as its value only once it is shown not to wrap. A loaded value has
//! its type's whole range, and a check that has passed proves nothing, as a thread that faults goes on.

mod branches;
mod counters;
mod division;
mod facts;
mod induction;
mod interval;
mod launch;
mod operations;
mod owners;
mod plausible;
mod poly;
mod prove;
mod touches;

use rustc_hash::{FxHashMap, FxHashSet};

use self::branches::{Implications, Join};
use self::facts::{Facts, at_most};
use self::induction::{Guess, OpenLoop};
pub(crate) use self::interval::Interval;
use self::owners::{Digit, Partition};
use self::plausible::Hoist;
use self::poly::{Atom, Poly};
use self::prove::Needs;
use self::touches::Touches;
use crate::ir::*;

/// After this many rounds of refuted guesses about loops, none is made.
const MOST_ROUNDS: usize = 6;

/// What a version may take for granted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    Nothing,
    /// That every argument is [`Condition::Small`], and the conditions that only a huge launch misses.
    Sizes,
    /// Also the likely conditions about bounds.
    Bounds,
    /// Also those under which each thread has elements of its own.
    Owners,
}

#[derive(Default)]
pub(crate) struct Findings {
    /// What the launch must test for the rest to be true.
    pub conditions: Vec<Condition>,
    /// Results that equal a constant or an operand.
    pub equal: FxHashMap<Var, Value>,
    /// For an operation that looks at more than its operands' low bits, a cheaper type that holds
    /// those operands and its result. A loop's is under its index.
    pub operand_types: FxHashMap<Var, Type>,
    /// The divisions by a number that the launch knows, and that isn't negative.
    pub divisors: FxHashMap<Var, Divisor>,
    pub steppings: FxHashMap<Label, Stepping>,
    pub finite: FxHashSet<Label>,
    most_iterations: FxHashMap<Label, u64>,
    /// The arguments in which no two threads touch one element.
    pub owned: Vec<ArrayId>,
    /// The results of accesses to those that are always the first to their element.
    pub first_touches: FxHashSet<Var>,
    /// Those of them that have only such accesses, and only exchanges.
    pub taken_once: Vec<ArrayId>,
    /// For each bounds test, whether its lower and its upper bound could not be proved.
    #[cfg(feature = "inspect")]
    pub unproved: FxHashMap<Var, [bool; 2]>,
    intervals: FxHashMap<Var, Interval>,
}

pub(crate) struct Divisor {
    pub sum: Vec<Term>,
    /// A signed type that holds both operands.
    pub ty: Type,
    pub may_divide_negative: bool,
    pub may_be_zero: bool,
}

impl Findings {
    pub fn interval(&self, value: Value) -> Interval {
        match value {
            Value::Var(var) => self.intervals.get(&var).copied().unwrap_or(Interval::of(var.ty)),
            Value::Const(constant) => Interval::point(constant.int()),
        }
    }

    /// Writes what was found about values and loops into the body that was analysed.
    pub fn apply(&self, body: &mut Body) {
        each_stmt_mut(&mut body.statements, &mut |stmt| match stmt {
            Stmt::Inst(inst) => {
                if let Some(&value) = inst.results.first().and_then(|result| self.equal.get(result))
                {
                    inst.replace_by(value);
                }
            }
            Stmt::Loop(repeat) => {
                repeat.finite |= self.finite.contains(&repeat.label);
                if let Some(&most) = self.most_iterations.get(&repeat.label) {
                    repeat.most_iterations = most;
                }
                if let Some((counter, &stepping)) =
                    repeat.counter.as_mut().zip(self.steppings.get(&repeat.label))
                {
                    counter.stepping = stepping;
                }
            }
            _ => {}
        });
    }
}

pub(crate) fn analyse(interface: &Interface, body: &Body, trust: Trust) -> Findings {
    let (mut refuted, mut limits, mut shared) =
        (Some(FxHashSet::default()), Vec::new(), Vec::new());
    for round in 1.. {
        let mut analysis = Analysis::new(interface, trust, refuted.clone());
        analysis.partitions.extend(shared.iter().map(|&array| (array, None)));
        each_inst(&body.statements, |inst| {
            analysis.checked.extend(matches!(inst.op, Op::Check(_)).then(|| inst.args[0]));
            if let [result] = inst.results[..] {
                analysis.definitions.insert(result, inst);
            }
        });
        analysis.assume_small_scalars(&body.statements);
        analysis.assume_block_limits(&limits);
        analysis.region(&body.statements);
        let found = analysis.block_limits();
        let is_settled = analysis.refuted == refuted && (round > 1 || found.is_empty());
        // The launch should be asked nothing for an array that turns out to have no owners.
        let known = shared.len();
        shared.extend(std::mem::take(&mut analysis.unowned).into_iter().filter(|_| is_settled));
        if is_settled && shared.len() == known {
            return analysis.finish();
        }
        (refuted, limits) = (analysis.refuted.filter(|_| round < MOST_ROUNDS), found);
    }
    unreachable!("a round without guesses is the last")
}

struct Analysis<'a> {
    trust: Trust,
    facts: Facts<'a>,
    findings: Findings,
    needs: Needs,
    /// Integers that are more than an atom of their own.
    forms: FxHashMap<Var, Symbolic>,
    definitions: FxHashMap<Var, &'a Inst>,
    /// The variables that are an argument divided by a constant, as the launch can work them out.
    quotients: FxHashMap<Atom, Poly>,
    /// The conditions of checks.
    checked: FxHashSet<Value>,
    /// The values that each integer comparison compares.
    compared: FxHashMap<Var, (Poly, Poly)>,
    implications: FxHashMap<Var, Implications>,
    joins: FxHashMap<Label, Join>,
    loops: FxHashMap<Label, OpenLoop<'a>>,
    /// `None` once two threads may touch one element.
    partitions: FxHashMap<ArrayId, Option<Partition>>,
    /// The arrays that seemed to have owners, and then didn't.
    unowned: Vec<ArrayId>,
    /// The loop indices that tell which thread has them.
    strides: Vec<(Digit, Atom)>,
    touches: FxHashMap<ArrayId, Touches>,
    /// The guesses not to make. `None` makes none at all.
    refuted: Option<FxHashSet<(Var, Guess)>>,
}

#[derive(Clone)]
struct Symbolic {
    poly: Poly,
    /// Whether the value is the polynomial itself, rather than it wrapped.
    exact: bool,
}

impl<'a> Analysis<'a> {
    fn new(
        interface: &'a Interface,
        trust: Trust,
        refuted: Option<FxHashSet<(Var, Guess)>>,
    ) -> Self {
        let (findings, needs, forms, definitions, compared, implications, joins, loops) =
            Default::default();
        let facts = Facts::new(interface, trust >= Trust::Sizes);
        Self {
            trust,
            unowned: Vec::new(),
            strides: Vec::new(),
            touches: FxHashMap::default(),
            facts,
            findings,
            needs,
            forms,
            definitions,
            quotients: FxHashMap::default(),
            checked: FxHashSet::default(),
            compared,
            implications,
            joins,
            loops,
            partitions: FxHashMap::default(),
            refuted,
        }
    }

    fn region(&mut self, region: &'a [Stmt]) {
        for stmt in region {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { condition, then, otherwise, .. } => {
                    self.branch(*condition, then, otherwise)
                }
                Stmt::Block { label, results, body } => self.block(*label, results, body),
                Stmt::Loop(repeat) => self.repeat(repeat),
                Stmt::Jump { label, args } if self.loops.contains_key(label) => {
                    self.next_iteration(*label, args)
                }
                Stmt::Jump { label, args } => self.arrive(*label, args),
            }
        }
    }

    fn interval(&self, value: Value) -> Interval {
        self.findings.interval(value)
    }

    fn form(&self, value: Value) -> Symbolic {
        match value {
            Value::Var(var) => self
                .forms
                .get(&var)
                .cloned()
                .unwrap_or_else(|| Symbolic { poly: Atom::Var(var).into(), exact: true }),
            Value::Const(constant) => Symbolic { poly: constant.int().into(), exact: true },
        }
    }

    /// A polynomial that equals `value` here.
    fn exact(&self, value: Value) -> Poly {
        let Symbolic { poly, exact } = self.form(value);
        match value {
            Value::Var(var)
                if !exact && self.facts.prove(bounded(&poly, var.ty), Hoist::None).is_none() =>
            {
                Atom::Var(var).into()
            }
            _ => poly,
        }
    }

    /// Makes `var` an atom of its own, with these values.
    fn set_atom(&mut self, var: Var, interval: Interval) -> Poly {
        self.facts.restrict(Atom::Var(var), interval);
        self.findings.intervals.insert(var, self.facts.interval(Atom::Var(var)));
        Atom::Var(var).into()
    }

    /// Makes `var` equal to `poly`, wrapped. `interval` holds the polynomial's values, if known.
    fn set_form(&mut self, var: Var, poly: Option<Poly>, interval: Option<Interval>) {
        let from_poly = poly.as_ref().and_then(|poly| self.facts.interval_of(poly));
        let fitting = interval
            .into_iter()
            .chain(from_poly)
            .reduce(Interval::meet)
            .filter(|values| values.fits(var.ty));
        if let Some(values) = fitting {
            self.set_atom(var, values);
        }
        if let Some(poly) = poly {
            self.forms.insert(var, Symbolic { poly, exact: fitting.is_some() });
        }
    }

    /// Proves all of `goals`, leaving to the launch what this version may.
    fn establish(&mut self, goals: impl IntoIterator<Item = Option<Poly>>, hoist: Hoist) -> bool {
        self.facts.prove(goals, self.allowed(hoist)).map(|needs| self.needs.extend(needs)).is_some()
    }

    fn allowed(&self, hoist: Hoist) -> Hoist {
        let needed = if hoist == Hoist::Sizes { Trust::Sizes } else { Trust::Bounds };
        if self.trust >= needed { hoist } else { Hoist::None }
    }

    /// Polynomials that equal `values`, if those all fit `ty`, which their own type holds too.
    fn fitting<const N: usize>(
        &mut self,
        values: [Value; N],
        ty: Type,
        hoist: Hoist,
    ) -> Option<[Poly; N]> {
        let polys = values.map(|value| {
            if self.interval(value).fits(ty) { self.exact(value) } else { self.form(value).poly }
        });
        let unknown =
            values.iter().zip(&polys).filter(|(value, _)| !self.interval(**value).fits(ty));
        let goals: Vec<_> = unknown
            .flat_map(|(value, poly)| within(poly, Interval::of(ty).meet(Interval::of(value.ty()))))
            .collect();
        self.establish(goals, hoist).then_some(polys)
    }
}

fn within(poly: &Poly, interval: Interval) -> [Option<Poly>; 2] {
    [at_most(poly, &interval.high.into()), at_most(&interval.low.into(), poly)]
}

/// The goals that `poly` fits `ty`.
fn bounded(poly: &Poly, ty: Type) -> [Option<Poly>; 2] {
    within(poly, Interval::of(ty))
}
