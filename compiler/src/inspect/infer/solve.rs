//! Turns evidence into types: first each parameter's structure, then its numbers.

use super::evidence::{Class, Evidence, Flow, Hint, Place, Step, Use};
use crate::front::syntax::ast::Name;
use crate::request::Element;

/// The length given to a record's array if no constant index shows it.
const USUAL_EXTENT: u64 = 3;

/// A parameter's structure.
pub(super) enum Tree {
    /// An index into [`Solution::leaves`].
    Leaf(usize),
    /// Inside a record, it has these extents. `written` indexes [`Solution::written`].
    Array {
        extents: Vec<u64>,
        element: Box<Tree>,
        written: usize,
    },
    Tuple(Vec<Tree>),
    Record(Vec<(Name, Tree)>),
}

/// A number, or a record of a known type.
#[derive(Clone)]
pub(super) struct Leaf {
    pub hint: Hint,
    pub known: Option<Element>,
}

/// What can be changed without changing the trees.
#[derive(Clone, Default)]
pub(super) struct Solution {
    pub leaves: Vec<Leaf>,
    pub written: Vec<bool>,
}

/// The uses of something, each with the steps from there to what it is about.
type Uses<'a> = Vec<(&'a [Step], &'a Use)>;

pub(super) fn solve(evidence: &Evidence, params: usize) -> (Vec<Tree>, Solution) {
    let mut solution = Solution::default();
    let trees: Vec<_> = (0..params)
        .map(|param| {
            let uses = evidence.uses.iter().filter(|(place, _)| place.param == param);
            solution.tree(uses.map(|(place, how)| (&place.steps[..], how)).collect(), true)
        })
        .collect();
    solution.follow(&evidence.flows, &trees);
    (trees, solution)
}

/// The uses of what lies one step inside. Those of the whole hold for its parts too.
fn inside<'a>(uses: &Uses<'a>, wanted: impl Fn(&Step) -> bool) -> Uses<'a> {
    let inner = uses.iter().filter_map(|&(steps, how)| match steps {
        [] => matches!(how, Use::Written | Use::Is(_) | Use::Number(_)).then_some((steps, how)),
        [step, rest @ ..] => wanted(step).then_some((rest, how)),
    });
    inner.collect()
}

fn is_axis(step: &Step) -> bool {
    !matches!(step, Step::Field(_))
}

fn first_steps<'a>(uses: &Uses<'a>) -> impl Iterator<Item = &'a Step> {
    uses.iter().filter_map(|(steps, _)| steps.first())
}

/// One more than the greatest constant index.
fn length(uses: &Uses<'_>) -> Option<usize> {
    first_steps(uses)
        .filter_map(|step| if let Step::At(at) = step { Some(at + 1) } else { None })
        .max()
}

fn hint(uses: &Uses<'_>) -> Hint {
    let hints =
        uses.iter().filter_map(|(_, how)| if let Use::Number(it) = how { Some(*it) } else { None });
    hints.max().unwrap_or(Hint::None)
}

/// The uses of each item, if it is unpacked or its items differ, and nothing needs an array.
fn as_tuple<'a>(uses: &Uses<'a>) -> Option<Vec<Uses<'a>>> {
    let needs_array = |&(steps, how): &(&[Step], &Use)| {
        matches!((steps, how), ([], Use::Array) | ([Step::Item, ..], _) | ([_], Use::Written))
    };
    let items = (0..length(uses)?).map(|at| inside(uses, |step| *step == Step::At(at)));
    let items: Vec<_> = items.collect();
    let depths = || items.iter().filter_map(|item| item.iter().map(|(steps, _)| steps.len()).max());
    let has = |wanted| items.iter().any(|item| hint(item) == wanted);
    let differ = depths().min() != depths().max() || has(Hint::Integer) && has(Hint::Scaled);
    let unpacked = uses.contains(&(&[], &Use::Unpacked));
    (!uses.iter().any(needs_array) && (unpacked || differ)).then_some(items)
}

impl Solution {
    fn tree(&mut self, mut uses: Uses<'_>, may_be_tuple: bool) -> Tree {
        if let Some(items) = as_tuple(&uses).filter(|_| may_be_tuple) {
            return Tree::Tuple(items.into_iter().map(|item| self.tree(item, true)).collect());
        }
        let (mut extents, written) =
            (Vec::new(), uses.iter().any(|(_, how)| **how == Use::Written));
        while first_steps(&uses).any(is_axis) {
            let least =
                if first_steps(&uses).any(|step| *step == Step::Item) { USUAL_EXTENT } else { 1 };
            extents.push(least.max(length(&uses).unwrap_or(0) as u64));
            uses = inside(&uses, is_axis);
        }
        let element = self.element(&uses);
        if extents.is_empty() {
            return element;
        }
        self.written.push(written);
        Tree::Array { extents, element: Box::new(element), written: self.written.len() - 1 }
    }

    fn element(&mut self, uses: &Uses<'_>) -> Tree {
        let known = uses.iter().find_map(|&(steps, how)| match (steps, how) {
            ([], Use::Is(element)) => Some(element.clone()),
            _ => None,
        });
        let mut fields: Vec<(Name, Tree)> = Vec::new();
        for step in first_steps(uses).filter(|_| known.is_none()) {
            if let Step::Field(name) = step
                && fields.iter().all(|(other, _)| other != name)
            {
                fields.push((name.clone(), self.tree(inside(uses, |other| other == step), false)));
            }
        }
        if !fields.is_empty() {
            return Tree::Record(fields);
        }
        self.leaves.push(Leaf { hint: hint(uses), known });
        Tree::Leaf(self.leaves.len() - 1)
    }

    /// Lets the types that are known suggest those of the numbers that they meet.
    fn follow(&mut self, flows: &[Flow], trees: &[Tree]) {
        for last in [false, true] {
            while flows.iter().filter(|flow| self.apply(flow, trees, last)).count() > 0 {}
        }
    }

    /// Says whether anything changed. In the `last` of the two fixpoints, what is still open won't
    /// become an integer.
    fn apply(&mut self, Flow { from, to, stored }: &Flow, trees: &[Tree], last: bool) -> bool {
        let leaf = |place: &Place| trees[place.param].leaf(&place.steps);
        let Some(target) = leaf(to) else { return false };
        let sources = from.places.iter().filter_map(|place| Some((leaf(place)?, place.real)));
        let sources: Vec<_> = sources.filter(|&(source, _)| source != target).collect();
        let classes = || {
            sources.iter().map(|&(source, real)| {
                self.leaves[source].class().min(if real { Class::Float } else { Class::Complex })
            })
        };
        let is_open = classes().any(|class| class == Class::Open);
        let hint = match (classes().fold(from.class, Class::max), stored) {
            (Class::Complex, true) if !to.real => Hint::Complex,
            (Class::Float, true) => Hint::Fractional,
            (_, true) if is_open && last => Hint::Copied,
            _ if is_open => Hint::None,
            (Class::Integer, true) => Hint::Counted,
            (Class::Integer, false) => Hint::Compared,
            (Class::Bool, _) => Hint::Flag,
            _ => Hint::None,
        };
        let changed = self.raise(target, hint);
        match (&sources[..], from.class, self.leaves[target].class()) {
            (&[(source, _)], Class::Open, Class::Integer) if *stored => {
                self.raise(source, Hint::Counted) || changed
            }
            _ => changed,
        }
    }

    fn raise(&mut self, leaf: usize, hint: Hint) -> bool {
        let old = &mut self.leaves[leaf].hint;
        hint > std::mem::replace(old, hint.max(*old))
    }
}

impl Leaf {
    pub fn class(&self) -> Class {
        match (&self.known, self.hint) {
            (Some(Element::Number(dtype)), _) => (*dtype).into(),
            (Some(Element::Record(_)), _) | (_, Hint::None | Hint::Numeric | Hint::Copied) => {
                Class::Open
            }
            (_, Hint::Flag) => Class::Bool,
            (_, Hint::Counted | Hint::Compared | Hint::Integer) => Class::Integer,
            (_, Hint::Scaled | Hint::Fractional) => Class::Float,
            (_, Hint::Complex) => Class::Complex,
        }
    }
}

impl Tree {
    /// The leaf that `steps` lead to, or that is the element of the array there.
    fn leaf(&self, steps: &[Step]) -> Option<usize> {
        match (self, steps) {
            (Self::Leaf(leaf), _) => Some(*leaf),
            (Self::Array { extents, element, .. }, _) => {
                element.leaf(steps.get(extents.len()..).unwrap_or_default())
            }
            (Self::Tuple(items), [Step::At(at), rest @ ..]) => items.get(*at)?.leaf(rest),
            (Self::Record(fields), [Step::Field(name), rest @ ..]) => {
                fields.iter().find(|(field, _)| field == name)?.1.leaf(rest)
            }
            _ => None,
        }
    }
}
