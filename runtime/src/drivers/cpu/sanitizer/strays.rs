//! Follows what a shuffle has read from a lane that took no part.
//!
//! Sound code does that, and then ignores the value. So only a use is a finding.

use std::ops::Range;

use super::findings::Findings;
use super::program::Step;
use super::sync::Spot;
use crate::abi::bytecode::{Access, Arithmetic, Exchange, Instruction, SyncPoint};

/// The shuffle that an unspecified value comes from, and the lane that it read.
#[derive(Clone, Copy)]
pub(super) struct Stray {
    pub shuffle: Spot,
    pub lane: u32,
}

/// Which of a thread's registers depend on such a value.
#[derive(Default)]
pub(super) struct Strays {
    /// Whether one ever has.
    pub any: bool,
    registers: Vec<Option<Stray>>,
    /// The steps that the thread is among, if such a value chooses between them.
    choice: Option<(Range<usize>, Stray)>,
}

impl Strays {
    pub fn get(&self, register: usize) -> Option<Stray> {
        *self.registers.get(register)?
    }

    pub fn set(&mut self, register: usize, stray: Option<Stray>) {
        self.any |= stray.is_some();
        if self.any {
            self.registers.resize(self.registers.len().max(register + 1), None);
            self.registers[register] = stray;
        }
    }

    /// Looks at a step that is about to run.
    pub fn follow(&mut self, steps: &[Step], values: &[u64], spot: Spot, findings: &mut Findings) {
        if let Some((arms, stray)) = self.choice.take_if(|(arms, _)| !arms.contains(&spot.step)) {
            for step in &steps[arms] {
                if let Instruction::Compute { to, .. } | Instruction::Input { to, .. } =
                    step.instruction
                {
                    self.set(to, Some(stray));
                }
            }
        }
        let step = &steps[spot.step];
        let used: &[usize] = match step.instruction {
            _ if self.choice.is_some() => return,
            Instruction::Unless { condition, .. }
                if let Some(stray) = self.get(condition)
                    && let Some(arms) = mere_choice(steps, spot.step) =>
            {
                return self.choice = Some((arms, stray));
            }
            Instruction::Compute { op, to, args, .. } => {
                return self.set(to, self.result(op, args, values));
            }
            Instruction::Unless { condition: one, .. }
            | Instruction::Check { ok: one, .. }
            | Instruction::Show { value: one, .. }
            | Instruction::Sync(SyncPoint::Block { count: Some([_, one]) }) => &[one],
            Instruction::Access(Access { guard, .. }) if values[guard] == 0 => &[guard],
            Instruction::Access(Access { offset, guard, operands: [a, b], .. }) => {
                &[offset, guard, a, b]
            }
            Instruction::Sync(SyncPoint::Warp { mask, exchange }) => match exchange {
                Exchange::Shuffle { lane: one, .. }
                | Exchange::Ballot { vote: one, .. }
                | Exchange::Match { value: one, .. } => &[mask, one],
                _ => &[mask],
            },
            Instruction::Sync(SyncPoint::Matrix { args, .. }) => {
                &args.map(|register| register as usize)
            }
            _ => &[],
        };
        if let Some(stray) = used.iter().find_map(|&register| self.get(register)) {
            findings.stray(stray, spot);
        }
    }

    fn result(&self, op: Arithmetic, [a, b, c]: [usize; 3], values: &[u64]) -> Option<Stray> {
        let is_zero = |at: usize| self.get(at).is_none() && values[at] == 0;
        match op {
            Arithmetic::Select => self.get(a).or(self.get(if values[a] != 0 { b } else { c })),
            Arithmetic::And if is_zero(a) || is_zero(b) => None,
            _ => self.get(a).or(self.get(b)).or(self.get(c)),
        }
    }
}

/// The steps from a branch to where its paths meet again, if they do nothing but set registers.
fn mere_choice(steps: &[Step], branch: usize) -> Option<Range<usize>> {
    let (mut at, mut end) = (branch, branch + 1);
    while at < end {
        match steps[at].instruction {
            Instruction::Compute { .. }
            | Instruction::Input { .. }
            | Instruction::Assigned { .. } => {}
            Instruction::Goto { step } | Instruction::Unless { step, .. } if step > at => {
                end = end.max(step)
            }
            _ => return None,
        }
        at += 1;
    }
    Some(branch..end)
}
