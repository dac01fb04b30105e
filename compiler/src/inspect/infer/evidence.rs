//! What a kernel's code shows about its parameters.

use rustc_hash::FxHashSet;

use crate::front::syntax::ast::Name;
use crate::request::{Dtype, Element};

/// A parameter, or something inside one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub param: usize,
    pub steps: Vec<Step>,
    /// Whether only a real part or a magnitude was taken, so that it is never complex.
    pub real: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// One axis, at any index.
    Item,
    /// One axis at this index, or this item of a tuple.
    At(usize),
    Field(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Use {
    /// The place exists.
    Seen,
    /// A tuple would not do.
    Array,
    Unpacked,
    Written,
    /// It is tested with `is None`.
    Optional,
    Is(Element),
    Number(Hint),
}

/// What suggests a number's type. A later one overrules an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Hint {
    None,
    /// It is tested for truth, or given the result of a test.
    Flag,
    /// It is calculated with.
    Numeric,
    /// It is given integers, or copied to where they are.
    Counted,
    /// It meets a float.
    Scaled,
    /// It is compared with an integer, or divides one.
    Compared,
    /// It is given numbers whose type nothing shows.
    Copied,
    /// It is given a float.
    Fractional,
    /// Only an integer would do.
    Integer,
    Complex,
}

/// What a number is, whatever the parameters' types. Mixing two gives the later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    /// Parameters and integer constants, which may stand for floats.
    #[default]
    Open,
    Bool,
    Integer,
    Float,
    Complex,
}

/// A number, and the places whose types reach it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Number {
    pub class: Class,
    pub places: Vec<Place>,
}

/// A number that says more about a place once its own type is known.
#[derive(PartialEq)]
pub(super) struct Flow {
    pub from: Number,
    pub to: Place,
    /// Otherwise the two are compared.
    pub stored: bool,
}

#[derive(Default)]
pub(super) struct Evidence {
    /// In the order met, which is then the order of a record's fields.
    pub uses: Vec<(Place, Use)>,
    pub flows: Vec<Flow>,
    known: FxHashSet<(Place, Use)>,
}

impl Evidence {
    pub fn note(&mut self, place: &Place, how: Use) {
        if self.known.insert((place.clone(), how.clone())) {
            self.uses.push((place.clone(), how));
        }
    }

    pub fn hint(&mut self, number: &Number, hint: Hint) {
        number.places.iter().for_each(|place| self.note(place, Use::Number(hint)));
    }

    pub fn flow(&mut self, from: &Number, to: &Place, stored: bool) {
        let flow = Flow { from: from.clone(), to: to.clone(), stored };
        if !self.flows.contains(&flow) {
            self.flows.push(flow);
        }
    }

    /// The place one step inside `place`.
    pub fn enter(&mut self, place: &Place, step: Step) -> Place {
        let inner = Place { steps: [&place.steps[..], &[step]].concat(), ..place.clone() };
        self.note(&inner, Use::Seen);
        inner
    }

    /// One more than the greatest constant index that `place` has had.
    pub fn length(&self, place: &Place) -> Option<usize> {
        let inner = self.uses.iter().filter(|(other, _)| other.param == place.param);
        let lengths =
            inner.filter_map(|(other, _)| match other.steps.strip_prefix(&place.steps[..]) {
                Some([Step::At(at)]) => Some(at + 1),
                _ => None,
            });
        lengths.max()
    }

    /// Drops what was noted of records' fields, whose places may have had too few axes.
    pub fn forget_fields(&mut self) {
        let is_outer = |place: &Place| !place.steps.iter().any(|it| matches!(it, Step::Field(_)));
        self.uses.retain(|(place, _)| is_outer(place));
        self.known.retain(|(place, _)| is_outer(place));
        self.flows.retain(|flow| is_outer(&flow.to) && flow.from.places.iter().all(is_outer));
    }

    /// The most axes that `place` has been seen to have.
    pub fn rank(&self, place: &Place) -> usize {
        let is_axis = |step: &&Step| !matches!(step, Step::Field(_));
        let beyond = |(other, _): &(Place, Use)| {
            let (outer, inner) = other.steps.split_at_checked(place.steps.len())?;
            let covers =
                |(any, own): (&Step, &Step)| any == own || *any == Step::Item && is_axis(&own);
            let is_inside =
                other.param == place.param && outer.iter().zip(&place.steps).all(covers);
            is_inside.then(|| inner.iter().take_while(is_axis).count())
        };
        self.uses.iter().filter_map(beyond).max().unwrap_or(0)
    }

    /// Notes that `place` is an array of at least `rank` axes.
    pub fn axes(&mut self, place: &Place, rank: usize) {
        if rank > 0 {
            self.note(place, Use::Array);
        }
        (0..rank).fold(place.clone(), |outer, _| self.enter(&outer, Step::Item));
    }
}

impl Place {
    pub fn of(param: usize) -> Self {
        Self { param, steps: Vec::new(), real: false }
    }
}

impl Number {
    pub fn of(class: Class) -> Self {
        Self { class, places: Vec::new() }
    }

    pub fn with(mut self, other: Self) -> Self {
        self.class = self.class.max(other.class);
        for place in other.places {
            if !self.places.contains(&place) {
                self.places.push(place);
            }
        }
        self
    }
}

impl From<Dtype> for Class {
    fn from(dtype: Dtype) -> Self {
        match dtype {
            Dtype::Bool => Self::Bool,
            Dtype::F16 | Dtype::BF16 | Dtype::F32 | Dtype::F64 => Self::Float,
            Dtype::C64 | Dtype::C128 => Self::Complex,
            _ => Self::Integer,
        }
    }
}
