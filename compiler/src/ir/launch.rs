//! What the host works out at each launch: the conditions of versions, and derived words.

use super::{ArrayId, Axis, Interface, Type, Word, WordKind};

/// Leaves room for a [`Access::displacement`](super::Access::displacement) below 2^31.
pub(crate) const SMALL_SPAN: i64 = (1 << 31) - (1 << 24);

/// A test that the wrapper makes before a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    /// No extent is over [`SMALL_SPAN`], and nor is the array's span in its smallest accesses:
    /// `unit * (1 + sum((extent - 1) * |stride|))`. An empty array spans 0.
    Small(ArrayId),
    /// This word, a stride, is 1.
    UnitStride(u32),
    /// At least one of the sums is not negative. One that overflows counts as negative.
    AnyOf(Vec<Vec<Term>>),
    /// The card's target is that.
    Hopper,
}

/// `coefficient` times the product of `factors`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub coefficient: i64,
    pub factors: Vec<Uniform>,
}

/// An integer that is known at the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Uniform {
    /// An index into [`Interface::words`], read as the word's type.
    Word(u32),
    BlockDim(Axis),
    GridDim(Axis),
    SharedBytes,
    /// `(word + addend) / divisor`, rounded down.
    Quotient {
        word: u32,
        addend: i32,
        divisor: u32,
    },
}

/// A word that is worked out from the arguments and the launch's shape. Its sums wrap.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Derived {
    /// The launch's own count of blocks, which a coarsened version's grid doesn't have.
    Blocks(Axis),
    /// The [`chalco_contract::multiplier`] that divides by the sum, for this unsigned type.
    Multiplier(Vec<Term>, Type),
    /// The [`chalco_contract::shift`] that goes with it.
    Shift(Vec<Term>),
    /// This one of an array's [`chalco_contract::view`] words, which are all there and in order.
    View(ArrayId, usize),
}

impl Interface {
    /// The word that holds `derived`, which is added if there is none.
    pub fn derive(&mut self, derived: Derived) -> u32 {
        if let Some((word, _)) = self.derived_words().find(|(_, known)| **known == derived) {
            return word;
        }
        let number = self.derived.len();
        let (name, ty) = match derived {
            Derived::Blocks(axis) => (format!("blocks_{}", axis.name()), Type::I32),
            Derived::Multiplier(_, ty) => (format!("multiplier{number}"), ty),
            Derived::Shift(_) => (format!("shift{number}"), Type::U32),
            Derived::View(array, at) => (format!("{}_view{at}", self.array(array).name), Type::U64),
        };
        self.derived.push(derived);
        self.words.push(Word { name, kind: WordKind::Scalar(ty) });
        self.words.len() as u32 - 1
    }

    pub fn derived_words(&self) -> impl Iterator<Item = (u32, &Derived)> {
        ((self.words.len() - self.derived.len()) as u32..).zip(&self.derived)
    }
}

impl Condition {
    /// `word % divisor == 0`
    pub fn multiple(word: u32, divisor: u32) -> Self {
        let term = |coefficient, factor| Term { coefficient, factors: vec![factor] };
        let whole = term(divisor.into(), Uniform::Quotient { word, addend: 0, divisor });
        Self::AnyOf(vec![vec![term(-1, Uniform::Word(word)), whole]])
    }

    /// As a kernel's author would write it.
    pub fn text(&self, interface: &Interface) -> String {
        match self {
            Self::Small(array) => format!("small({})", interface.array(*array).name),
            Self::Hopper => "a Hopper GPU".into(),
            Self::UnitStride(word) => format!("{} == 1", interface.python_name(*word)),
            Self::AnyOf(sums) => match sums.concat().last().map(|term| &term.factors[..]) {
                Some(&[Uniform::Quotient { word, divisor, .. }])
                    if *self == Self::multiple(word, divisor) =>
                {
                    format!("{} % {divisor} == 0", interface.python_name(word))
                }
                _ => Vec::from_iter(sums.iter().map(|sum| inequality(sum, interface))).join(" or "),
            },
        }
    }
}

/// `sum >= 0`, with the negative terms moved to the other side.
fn inequality(sum: &[Term], interface: &Interface) -> String {
    if let [Term { coefficient: -1, factors }] = sum
        && let [Uniform::Word(word)] = factors[..]
        && interface.word_type(word) == Type::Bool
    {
        return format!("not {}", interface.python_name(word));
    }
    let term = |term: &Term| {
        let size = term.coefficient.unsigned_abs();
        let number = (size != 1 || term.factors.is_empty()).then(|| size.to_string());
        let factors = term.factors.iter().map(|factor| match *factor {
            Uniform::Word(word) => interface.python_name(word),
            Uniform::BlockDim(axis) => format!("blockDim.{}", axis.name()),
            Uniform::GridDim(axis) => format!("gridDim.{}", axis.name()),
            Uniform::SharedBytes => "shared_bytes".into(),
            Uniform::Quotient { word, addend, divisor } => {
                format!("(({}{addend:+}) // {divisor})", interface.python_name(word))
            }
        });
        number.into_iter().chain(factors).collect::<Vec<_>>().join(" * ")
    };
    let side = |sign: i64| {
        let terms = sum.iter().filter(|term| term.coefficient.signum() == sign);
        let terms: Vec<_> = terms.map(term).collect();
        if terms.is_empty() { "0".into() } else { terms.join(" + ") }
    };
    format!("{} <= {}", side(-1), side(1))
}

impl Interface {
    fn python_name(&self, word: u32) -> String {
        let Some((array, at)) = self.array_of(word) else {
            return self.words[word as usize].name.clone();
        };
        match (&array.name, at, array.words().rank) {
            (name, 0, _) => format!("address({name})"),
            (name, 1, 1) => format!("len({name})"),
            (name, at, rank) if at <= rank => format!("{name}.shape[{}]", at - 1),
            (name, at, rank) => format!("stride({name}, {})", at - 1 - rank),
        }
    }
}
