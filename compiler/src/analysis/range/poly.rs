//! Polynomials with integer coefficients, over the unknowns of a kernel.

use smallvec::SmallVec;

use super::interval::Interval;
use crate::ir::{Axis, Term, Uniform, Var};

const MOST_TERMS: usize = 16;
const MOST_FACTORS: usize = 4;
const LARGEST_COEFFICIENT: i128 = 1 << 96;

/// An unknown. Proofs eliminate the greatest first, and each is bounded by lesser ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Atom {
    Uniform(Uniform),
    BlockIdx(Axis),
    ThreadIdx(Axis),
    /// A variable's value. Later definitions have greater numbers.
    Var(Var),
    /// How many iterations the loop with this index has made. It sorts as its index would.
    Iterations(Var),
}

impl Atom {
    /// The order of elimination.
    fn rank(self) -> (Option<Var>, Self) {
        match self {
            Self::Var(var) | Self::Iterations(var) => (Some(var), self),
            _ => (None, self),
        }
    }
}

type Factors = SmallVec<[Atom; 2]>;

/// Terms in the order of their sorted factors, with no zero coefficient.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Poly(Vec<(Factors, i128)>);

impl From<i128> for Poly {
    fn from(value: i128) -> Self {
        Self(if value == 0 { Vec::new() } else { vec![(Factors::new(), value)] })
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Self {
        Self(vec![(std::iter::once(atom).collect(), 1)])
    }
}

impl Poly {
    /// `None`, here and below, if the result would be too large to be useful.
    fn collect(mut terms: Vec<(Factors, i128)>) -> Option<Self> {
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|later, earlier| {
            let alike = later.0 == earlier.0;
            earlier.1 += if alike { later.1 } else { 0 };
            alike
        });
        terms.retain(|term| term.1 != 0);
        let small = |(factors, size): &(Factors, i128)| {
            factors.len() <= MOST_FACTORS && size.abs() <= LARGEST_COEFFICIENT
        };
        (terms.len() <= MOST_TERMS && terms.iter().all(small)).then_some(Self(terms))
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        if let Some(constant) = other.as_constant() {
            return self.offset(constant);
        }
        Self::collect([&self.0[..], &other.0[..]].concat())
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.negated())
    }

    pub fn negated(&self) -> Self {
        Self(self.0.iter().map(|(factors, size)| (factors.clone(), -size)).collect())
    }

    pub fn offset(&self, by: i128) -> Option<Self> {
        let (constant, mut terms) = (self.constant_term(), self.0.clone());
        match (constant, constant + by) {
            (0, 0) => {}
            (0, sum) => terms.insert(0, (Factors::new(), sum)),
            (_, 0) => _ = terms.remove(0),
            (_, sum) => terms[0].1 = sum,
        }
        (terms.len() <= MOST_TERMS && (constant + by).abs() <= LARGEST_COEFFICIENT)
            .then_some(Self(terms))
    }

    pub fn scaled(&self, by: i128) -> Option<Self> {
        let mut terms = if by == 0 { Vec::new() } else { self.0.clone() };
        for (_, size) in &mut terms {
            *size = product(*size, by)?;
        }
        Some(Self(terms))
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        if let Some(constant) = self.as_constant() {
            return other.scaled(constant);
        }
        let mut terms = Vec::new();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                let mut factors: Factors = left.iter().chain(right).copied().collect();
                factors.sort_unstable();
                terms.push((factors, product(*a, *b)?));
            }
        }
        Self::collect(terms)
    }

    pub fn constant_term(&self) -> i128 {
        self.0.first().filter(|term| term.0.is_empty()).map_or(0, |term| term.1)
    }

    /// The terms that a launch knows.
    pub fn uniform_part(&self) -> Self {
        let is_uniform =
            |factors: &Factors| factors.iter().all(|atom| matches!(atom, Atom::Uniform(_)));
        Self(self.0.iter().filter(|term| is_uniform(&term.0)).cloned().collect())
    }

    pub fn as_constant(&self) -> Option<i128> {
        match &self.0[..] {
            [] => Some(0),
            [(factors, size)] if factors.is_empty() => Some(*size),
            _ => None,
        }
    }

    /// The atom to eliminate first.
    pub fn leading(&self) -> Option<Atom> {
        self.atoms().max_by_key(|atom| atom.rank())
    }

    /// Every factor of every term.
    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.iter().flat_map(|term| term.0.iter().copied())
    }

    /// `(slope, rest)` such that this is `slope * atom + rest`, with no `atom` in `rest`.
    pub fn split(&self, atom: Atom) -> (Self, Self) {
        let (mut slope, mut rest) = (Vec::new(), Vec::new());
        for (mut factors, size) in self.0.iter().cloned() {
            let found =
                factors.iter().position(|&factor| factor == atom).map(|at| factors.remove(at));
            if found.is_some() { &mut slope } else { &mut rest }.push((factors, size));
        }
        slope.sort_by(|a, b| a.0.cmp(&b.0));
        (Self(slope), Self(rest))
    }

    /// With `value` for one `atom` in each term.
    pub fn with(&self, atom: Atom, value: &Self) -> Option<Self> {
        let (slope, rest) = self.split(atom);
        slope.times(value)?.plus(&rest)
    }

    /// An equivalent of `self >= 0` over the integers, with coefficients as small as can be.
    pub fn tightened(mut self) -> Self {
        let sizes = self.0.iter().filter(|term| !term.0.is_empty()).map(|term| term.1.abs());
        if let Some(divisor) = sizes.reduce(greatest_common_divisor).filter(|&divisor| divisor > 1)
        {
            self.0.iter_mut().for_each(|term| term.1 = term.1.div_euclid(divisor));
            self.0.retain(|term| term.1 != 0);
        }
        self
    }

    pub fn interval(&self, of: impl Fn(Atom) -> Interval) -> Option<Interval> {
        self.0.iter().try_fold(Interval::point(0), |sum, (factors, size)| {
            sum.plus(
                factors
                    .iter()
                    .try_fold(Interval::point(*size), |product, &atom| product.times(of(atom)))?,
            )
        })
    }

    /// The sum as a launch can work it out, if it can.
    pub fn to_terms(&self) -> Option<Vec<Term>> {
        let uniform =
            |atom: &Atom| if let Atom::Uniform(uniform) = atom { Some(*uniform) } else { None };
        let term = |(factors, size): &(Factors, i128)| {
            Some(Term {
                coefficient: i64::try_from(*size).ok()?,
                factors: factors.iter().map(uniform).collect::<Option<_>>()?,
            })
        };
        self.0.iter().map(term).collect()
    }
}

fn product(a: i128, b: i128) -> Option<i128> {
    a.checked_mul(b).filter(|size| size.abs() <= LARGEST_COEFFICIENT)
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
