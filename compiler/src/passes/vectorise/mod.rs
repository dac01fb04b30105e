//! Joins loads or stores of neighbouring elements into one access of up to 16 bytes.
//!
//! A wide access must be aligned. That is proved for the offset, and left to the launch for an
//! argument's address, strides and extents.

mod guards;
mod multiples;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::guards::Guard;
use self::multiples::{Definitions, Needs};
use crate::ir::*;

/// Which accesses to join.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Join {
    /// Those that need nothing of the launch.
    Proved,
    All,
    Arguments,
}

/// Returns the conditions for the accesses that were joined.
pub(super) fn vectorise_accesses(
    interface: &Interface,
    body: &mut Body,
    join: Join,
) -> Vec<Condition> {
    let definitions = Definitions::of(interface, &body.statements);
    let mut vectoriser = Vectoriser { definitions, join, needs: Needs::new() };
    vectoriser.region(&mut body.statements);
    // Of a word's needs the last is the greatest, and implies the others.
    let greatest: BTreeMap<_, _> = vectoriser.needs.into_iter().collect();
    greatest.into_iter().map(|(word, divisor)| Condition::multiple(word, divisor)).collect()
}

struct Vectoriser<'a> {
    definitions: Definitions<'a>,
    join: Join,
    needs: Needs,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AccessKind {
    Load,
    Store,
    StoreAsync,
}

/// Accesses that differ only in displacement, and may be reordered among themselves.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    array: ArrayId,
    offset: Value,
    guard: Vec<Value>,
    ty: Type,
    kind: AccessKind,
    /// Counts the statements before that the accesses may not pass.
    stretch: usize,
}

/// An access's displacement, with its statement's position.
type Member = (i32, usize);

impl Vectoriser<'_> {
    fn region(&mut self, region: &mut Region) {
        region.iter_mut().flat_map(Stmt::regions_mut).for_each(|inner| self.region(inner));
        let mut absorbed = vec![false; region.len()];
        for (family, members) in self.families(region) {
            let members: Vec<_> = members.into_iter().collect();
            for run in members.chunk_by(|a, b| a.0 + 1 == b.0) {
                let width = self.width(region, &family, run);
                for group in width.into_iter().flat_map(|width| run.chunks(width)) {
                    join(region, group, family.kind, &mut absorbed);
                }
            }
        }
        let mut absorbed = absorbed.into_iter();
        region.retain(|_| absorbed.next() == Some(false));
    }

    /// The families of the region's single accesses, with their members.
    fn families(&self, region: &[Stmt]) -> BTreeMap<Family, BTreeMap<i32, usize>> {
        let mut found: BTreeMap<Family, BTreeMap<i32, usize>> = BTreeMap::new();
        let (mut last, mut breaks) = (FxHashMap::<ArrayId, Family>::default(), 0);
        for (at, stmt) in region.iter().enumerate() {
            let (kind, access, inst) = match stmt {
                Stmt::Inst(inst) if inst.op.effect() == Effect::Pure => continue,
                Stmt::Inst(inst) if let Some((kind, access)) = single(inst) => (kind, access, inst),
                _ => {
                    (last, breaks) = (FxHashMap::default(), at + 1);
                    continue;
                }
            };
            let before = last.get(&access.array);
            let mut family = Family {
                array: access.array,
                offset: inst.args[0],
                guard: Guard::of(inst.args[1], &self.definitions).shape(),
                ty: inst.accessed_type(),
                kind,
                stretch: before.map_or(at, |before| before.stretch),
            };
            let repeats = |family: &Family| {
                found.get(family).is_some_and(|members| members.contains_key(&access.displacement))
            };
            match before {
                _ if !self.definitions.interface.array(access.array).is_writable() => {
                    family.stretch = breaks
                }
                Some(before) if kind == AccessKind::Load && before.kind == AccessKind::Load => {}
                Some(before) if *before == family && !repeats(before) => {}
                _ => family.stretch = at,
            }
            last.insert(access.array, family.clone());
            found.entry(family).or_default().entry(access.displacement).or_insert(at);
        }
        found
    }

    /// How many of the run's accesses to join. The run must divide evenly: rows of three numbers
    /// would never have the strides that pairs need.
    fn width(&mut self, region: &[Stmt], family: &Family, run: &[Member]) -> Option<usize> {
        let possible = |width: &u32| {
            let even = run.len().is_multiple_of(*width as usize) && run[0].0 % *width as i32 == 0;
            even && family.ty != Type::Bool && width * family.ty.bytes() <= WIDEST_ACCESS
        };
        let (width, needs) = [16, 8, 4, 2].into_iter().filter(possible).find_map(|width| {
            let needs = self.needs_of(region, family, run, width)?;
            let space = &self.definitions.interface.array(family.array).space;
            match self.join {
                Join::Proved => needs.is_empty(),
                Join::All => true,
                Join::Arguments => matches!(space, Space::Global { .. }),
            }
            .then_some((width, needs))
        })?;
        self.needs.extend(needs);
        Some(width as usize)
    }

    /// What lets the run be joined in groups of `width`.
    fn needs_of(
        &self,
        region: &[Stmt],
        family: &Family,
        run: &[Member],
        width: u32,
    ) -> Option<Needs> {
        let definitions = &self.definitions;
        let mut needs = definitions.multiple_of(family.offset, width)?;
        if let Space::Global { word, .. } = definitions.interface.array(family.array).space {
            needs.insert((word, width * family.ty.bytes()));
        }
        let guard = |member: &Member| Guard::of(access_at(region, member.1).args[1], definitions);
        for group in run.chunks(width as usize) {
            let first = guard(&group[0]);
            for member in &group[1..] {
                needs.extend(first.agrees(&guard(member), width, definitions)?);
            }
        }
        Some(needs)
    }
}

/// What `inst` is, if it loads or stores one element.
fn single(inst: &Inst) -> Option<(AccessKind, Access)> {
    let found = match inst.op {
        Op::Load(access) => (AccessKind::Load, access),
        Op::Store(access) => (AccessKind::Store, access),
        Op::StoreAsync(access) => (AccessKind::StoreAsync, access),
        _ => return None,
    };
    (inst.results.len() + inst.args.len() == 3).then_some(found)
}

fn access_at(region: &[Stmt], at: usize) -> &Inst {
    let Stmt::Inst(inst) = &region[at] else { unreachable!("a family has only accesses") };
    inst
}

/// Loads join where the first one is, and stores where the last one is.
fn join(region: &mut Region, group: &[Member], kind: AccessKind, absorbed: &mut [bool]) {
    let mut wide = access_at(region, group[0].1).clone();
    for &(_, at) in &group[1..] {
        wide.results.extend(access_at(region, at).results.iter().copied());
        wide.args.extend(access_at(region, at).args.get(2).copied());
    }
    let positions = group.iter().map(|member| member.1);
    let kept =
        if kind == AccessKind::Load { positions.clone().min() } else { positions.clone().max() };
    let kept = kept.unwrap_or_default();
    // The other guards agree with this one, but may not be defined yet.
    wide.args[1] = access_at(region, kept).args[1];
    positions.for_each(|at| absorbed[at] = at != kept);
    region[kept] = Stmt::Inst(wide);
}
