//! Chooses what the fast version asks of a launch.
//!
//! Triton compiles again for each pattern of integers that are 1 or multiples of 16. Here there is
//! one guess, which asks only for what makes some access wider.

use std::collections::{BTreeMap, BTreeSet};

use super::forms::{Assumptions, Forms};
use super::ir::*;
use crate::ir::{self, ArrayId, Interface};

/// No access is wider than 16 elements.
const MOST_ZEROS: u32 = 4;

pub(super) fn choose(program: &Program, interface: &Interface) -> Assumptions {
    let (definitions, mut accesses) = (program.definitions(), Vec::new());
    program.body.each_inst(&mut |inst| {
        if let Op::Load(memory) | Op::Store(memory) | Op::Atomic(memory, ..) = inst.op {
            accesses.push((inst, memory.array));
        }
    });
    let units = unit_strides(program, &definitions, &accesses);
    let zeros = definitions.iter().flatten().filter_map(|inst| match inst.op {
        Op::Scalar(ir::Op::Param(word)) if inst.results[0].ty.is_integer() => Some(word),
        _ => None,
    });
    let words = BTreeSet::from_iter(zeros.filter(|word| !units.contains(word)));
    let zeros = words.iter().map(|&word| (word, MOST_ZEROS)).collect();
    let mut chosen = Assumptions { likely_units: units.clone(), units, zeros, is_aligned: true };

    let thread_bits = (32 * program.warps).ilog2() as usize;
    let width = |assumptions: &Assumptions| -> usize {
        let (sure, hoped) = (Forms::sure(program, assumptions), Forms::hoped(program, assumptions));
        let width = |&(inst, array): &(&Inst, ArrayId)| {
            let vector =
                hoped.vector(&sure, inst.args[0], inst.args[1], interface.array(array).element);
            let is_atomic = matches!(inst.op, Op::Atomic(..));
            vector.len().min(usize::from(inst.args[0].bits).saturating_sub(thread_bits))
                * usize::from(!is_atomic)
        };
        accesses.iter().map(width).sum()
    };
    let best = width(&chosen);
    let mut relax = |change: &dyn Fn(&mut Assumptions)| {
        let mut weaker = chosen.clone();
        change(&mut weaker);
        let is_as_good = width(&weaker) == best;
        if is_as_good {
            chosen = weaker;
        }
        is_as_good
    };
    for word in words {
        if !relax(&|it| _ = it.zeros.remove(&word)) {
            _ = (1..MOST_ZEROS).rev().all(|zeros| relax(&|it| _ = it.zeros.insert(word, zeros)));
        }
    }
    for word in chosen.units.clone() {
        let mut weaker = chosen.clone();
        weaker.units.retain(|&it| it != word);
        if width(&weaker) == best {
            chosen = weaker;
        }
    }
    Assumptions { is_aligned: best > 0, ..chosen }
}

/// For each array, the last of the arguments that scale its offsets, unless some access is
/// contiguous without it. Launchers pass strides in the order of the axes.
fn unit_strides(
    program: &Program,
    definitions: &[Option<&Inst>],
    accesses: &[(&Inst, ArrayId)],
) -> Vec<u32> {
    let plain = Forms::hoped(program, &Assumptions::default());
    let (mut last, mut contiguous) = (BTreeMap::new(), BTreeSet::new());
    let mut longer = BTreeSet::new();
    for &(inst, array) in accesses {
        let strides = strides(inst.args[0], definitions);
        if plain[inst.args[0]].fastest.is_some() {
            contiguous.insert(array);
        }
        for &(word, is_of_tile) in &strides {
            let entry = last.entry(array).or_insert((word, is_of_tile));
            *entry = (*entry).max((word, is_of_tile));
            longer.extend(contiguous.contains(&array).then_some(word));
        }
    }
    let guesses = last.into_iter().filter(|(array, (word, is_of_tile))| {
        *is_of_tile && !contiguous.contains(array) && !longer.contains(word)
    });
    Vec::from_iter(BTreeSet::from_iter(guesses.map(|(_, (word, _))| word)))
}

/// The arguments that are factors of the terms of a sum, and whether the term is more than a scalar.
fn strides(sum: Tile, definitions: &[Option<&Inst>]) -> Vec<(u32, bool)> {
    let argument = |mut tile: Tile| loop {
        match definitions[tile.index()]? {
            Inst { op: Op::Scalar(ir::Op::Param(word)), .. } => break Some(*word),
            Inst { op: Op::Scalar(ir::Op::Cast), args, .. } => tile = args[0],
            _ => break None,
        }
    };
    let (mut found, mut open, mut seen) = (Vec::new(), vec![sum], BTreeSet::new());
    while let Some(tile) = open.pop() {
        let Some(inst) = definitions[tile.index()].filter(|_| seen.insert(tile.id)) else {
            continue;
        };
        match inst.op {
            Op::Scalar(ir::Op::Mul) => {
                let words = inst.args.iter().filter_map(|&factor| argument(factor));
                found.extend(words.map(|word| (word, tile.bits > 0)));
            }
            Op::Scalar(ir::Op::Add | ir::Op::Sub | ir::Op::Cast) | Op::Reindex(_) => {
                open.extend(&inst.args)
            }
            _ => {}
        }
    }
    found
}
