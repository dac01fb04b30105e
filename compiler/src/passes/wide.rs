//! Joins loads or stores of neighbouring elements into one access of up to 16 bytes.
//!
//! A wide access must be aligned. That is proved for the offset, and left to the launch for an
//! argument's address and strides.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::ir::*;

const WIDEST: u32 = 16;
/// How far back an offset's definition is followed.
const DEPTH: u32 = 12;

/// Argument words, each with what it must be a multiple of.
type Needs = BTreeSet<(u32, u32)>;

/// Returns the conditions for the accesses that were joined.
pub(super) fn widen_accesses(interface: &Interface, body: &mut Body) -> Vec<Condition> {
    let mut definitions = FxHashMap::default();
    each_stmt(&body.statements, &mut |stmt| match stmt {
        Stmt::Inst(inst) => {
            definitions.extend(inst.results.iter().map(|&var| (var, (inst.op, inst.args.clone()))))
        }
        // An index is its start plus steps.
        Stmt::Loop(repeat) => definitions.extend(
            repeat.counter.map(|c| (c.index, (Op::Add, Values::from_slice(&[c.start, c.step])))),
        ),
        _ => {}
    });
    let mut widener = Widener { interface, definitions, needs: Needs::new() };
    widener.region(&mut body.statements);
    let multiple = |(word, divisor): (u32, u32)| {
        let whole = Term {
            coefficient: divisor.into(),
            factors: vec![Uniform::Quotient { word, addend: 0, divisor }],
        };
        Condition::AnyOf(vec![vec![
            Term { coefficient: -1, factors: vec![Uniform::Word(word)] },
            whole,
        ]])
    };
    widener.needs.into_iter().map(multiple).collect()
}

struct Widener<'a> {
    interface: &'a Interface,
    definitions: FxHashMap<Var, (Op, Values)>,
    needs: Needs,
}

/// Accesses that differ only in displacement, and may be reordered among themselves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    array: ArrayId,
    offset: Value,
    guard: Value,
    ty: Type,
    stores: bool,
    /// Counts the statements before that the accesses may not pass.
    stretch: usize,
}

/// The families of the region's single accesses: each displacement, with its statement's position.
fn families(interface: &Interface, region: &[Stmt]) -> BTreeMap<Family, BTreeMap<i32, usize>> {
    let mut found: BTreeMap<Family, BTreeMap<i32, usize>> = BTreeMap::new();
    let (mut last, mut breaks) = (FxHashMap::<ArrayId, Family>::default(), 0);
    for (at, stmt) in region.iter().enumerate() {
        let (access, inst, ty) = match stmt {
            Stmt::Inst(inst @ Inst { op: Op::Load(access), .. }) if inst.results.len() == 1 => {
                (access, inst, inst.results[0].ty)
            }
            Stmt::Inst(inst @ Inst { op: Op::Store(access), .. }) if inst.args.len() == 3 => {
                (access, inst, inst.args[2].ty())
            }
            Stmt::Inst(inst) if inst.op.effect() == Effect::Pure => continue,
            _ => {
                (last, breaks) = (FxHashMap::default(), at + 1);
                continue;
            }
        };
        let stores = inst.results.is_empty();
        let mut family = Family {
            array: access.array,
            offset: inst.args[0],
            guard: inst.args[1],
            ty,
            stores,
            stretch: at,
        };
        let repeats = |family: &Family| {
            found.get(family).is_some_and(|members| members.contains_key(&access.displacement))
        };
        family.stretch = match last.get(&access.array) {
            _ if !interface.array(access.array).is_writable() => breaks,
            Some(before) if !stores && !before.stores => before.stretch,
            Some(before)
                if *before == (Family { stretch: before.stretch, ..family })
                    && !repeats(before) =>
            {
                before.stretch
            }
            _ => at,
        };
        last.insert(access.array, family);
        found.entry(family).or_default().entry(access.displacement).or_insert(at);
    }
    found
}

impl Widener<'_> {
    fn region(&mut self, region: &mut Region) {
        region.iter_mut().flat_map(Stmt::regions_mut).for_each(|inner| self.region(inner));
        let mut absorbed = vec![false; region.len()];
        for (family, members) in families(self.interface, region) {
            let members: Vec<_> = members.into_iter().collect();
            for run in members.chunk_by(|a, b| a.0 + 1 == b.0) {
                for group in
                    self.width(family, run).map(|width| run.chunks(width)).into_iter().flatten()
                {
                    join(region, group, family.stores, &mut absorbed);
                }
            }
        }
        let mut absorbed = absorbed.into_iter();
        region.retain(|_| absorbed.next() == Some(false));
    }

    /// How many of the run's accesses to join. The run must divide evenly: rows of three numbers
    /// would never have the strides that pairs need.
    fn width(&mut self, family: Family, run: &[(i32, usize)]) -> Option<usize> {
        let possible = |width: &u32| family.ty != Type::Bool && width * family.ty.bytes() <= WIDEST;
        [4, 2].into_iter().filter(possible).find_map(|width| {
            let even = run.len().is_multiple_of(width as usize) && run[0].0 % width as i32 == 0;
            let mut needs = self.multiple_of(family.offset, width, DEPTH).filter(|_| even)?;
            if let Space::Global { word, .. } = self.interface.array(family.array).space {
                needs.insert((word, width * family.ty.bytes()));
            }
            self.needs.extend(needs);
            Some(width as usize)
        })
    }

    /// What makes `value` a multiple of `factor`, which is a power of two.
    fn multiple_of(&self, value: Value, factor: u32, depth: u32) -> Option<Needs> {
        let Some(var) = value.as_var().filter(|_| factor > 1) else {
            return (factor <= 1 || value.as_int()? % i128::from(factor) == 0).then(Needs::new);
        };
        let ((op, args), depth) = (self.definitions.get(&var)?, depth.checked_sub(1)?);
        let part = |at: usize, factor| self.multiple_of(args[at], factor, depth);
        match (op, args.get(1).and_then(|arg| arg.as_int())) {
            (Op::Add | Op::Sub, _) => Some(&part(0, factor)? | &part(1, factor)?),
            (Op::Mul, Some(scale)) => part(0, factor >> scale.trailing_zeros().min(31)),
            (Op::Shl, Some(count)) => part(0, factor >> count.min(31)),
            (Op::Mul | Op::And, _) => {
                [0, 1].into_iter().filter_map(|at| part(at, factor)).min_by_key(Needs::len)
            }
            (Op::Cast, _) if args[0].ty().is_integer() => part(0, factor),
            (&Op::Param(word), _)
                if self.interface.words[word as usize].kind == WordKind::Stride =>
            {
                Some([(word, factor)].into())
            }
            _ => None,
        }
    }
}

/// Loads join where the first one is, and stores where the last one is.
fn join(region: &mut Region, group: &[(i32, usize)], stores: bool, absorbed: &mut [bool]) {
    let inst = |at: usize| {
        if let Stmt::Inst(inst) = &region[at] {
            inst
        } else {
            unreachable!("a family has only accesses")
        }
    };
    let mut wide = inst(group[0].1).clone();
    for &(_, at) in &group[1..] {
        wide.results.extend(inst(at).results.iter().copied());
        wide.args.extend(inst(at).args.get(2).copied());
    }
    let positions = group.iter().map(|member| member.1);
    let kept =
        if stores { positions.clone().max() } else { positions.clone().min() }.unwrap_or_default();
    positions.for_each(|at| absorbed[at] = at != kept);
    region[kept] = Stmt::Inst(wide);
}
