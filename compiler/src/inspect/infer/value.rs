//! What an expression may be, when the parameters' types are not known.

use super::evidence::{Class, Number, Place};
use crate::front::syntax::ast::Name;

/// Past this, further things that a variable may be are forgotten.
const MOST_FORMS: usize = 12;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Value {
    /// None if nothing is known.
    pub forms: Vec<Form>,
    /// Whether its type depends on a parameter that has no declared type.
    pub guessed: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Form {
    /// A part of a parameter, with this many sliced axes in front.
    Part(Place, usize),
    /// The extents of a place's axes, but for this many. Sliced axes count below zero.
    Shape(Place, isize),
    Number(Number),
    Int(i64),
    Text(Name),
    None,
    /// A slice that leaves out this many items at the start, and at the end.
    Slice(isize, isize),
    Tuple(Vec<Value>),
    /// Something whose items are all this, such as a range.
    Items(Value),
    /// A shared, local or constant array, or any part of one.
    Scratch(Class),
    /// The number of a build-time object in the reader's list.
    Object(usize),
    /// The number of an inner function in the reader's list.
    Closure(usize),
}

impl From<Form> for Value {
    fn from(form: Form) -> Self {
        Self { forms: vec![form], guessed: false }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Form::Number(number).into()
    }
}

impl From<Class> for Value {
    fn from(class: Class) -> Self {
        Number::of(class).into()
    }
}

/// Any of the values.
impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        values.into_iter().fold(Self::default(), Self::or)
    }
}

impl Value {
    pub fn tuple(items: Vec<Self>) -> Self {
        Self { guessed: items.iter().any(|item| item.guessed), forms: vec![Form::Tuple(items)] }
    }

    pub fn or(mut self, other: Self) -> Self {
        self.guessed |= other.guessed;
        for form in other.forms {
            match (self.forms.iter_mut().find(|old| old.is_like(&form)), form) {
                (Some(Form::Number(old)), Form::Number(new)) => *old = old.clone().with(new),
                (Some(Form::Tuple(old)), Form::Tuple(new)) => {
                    *old = old.drain(..).zip(new).map(|(old, new)| old.or(new)).collect();
                }
                (Some(_), _) => {}
                (None, form) => self.forms.push(form),
            }
        }
        // A constant that changes is a counter.
        if self.forms.iter().filter(|form| matches!(form, Form::Int(_))).count() > 1 {
            self.forms.retain(|form| !matches!(form, Form::Int(_)));
            return self.or(Class::Integer.into());
        }
        self.forms.truncate(MOST_FORMS);
        self
    }

    pub fn guessed_if(self, guessed: bool) -> Self {
        Self { guessed: self.guessed || guessed, ..self }
    }

    /// What it is, if that is one thing.
    pub fn only(&self) -> Option<&Form> {
        if let [form] = &self.forms[..] { Some(form) } else { None }
    }

    pub fn int(&self) -> Option<i64> {
        if let Some(&Form::Int(int)) = self.only() { Some(int) } else { None }
    }

    /// It as a number. A tuple gives all its items as one.
    pub fn number(&self) -> Number {
        let number = |form: &Form| match form {
            Form::Part(place, _) => Number { class: Class::Open, places: vec![place.clone()] },
            Form::Number(number) => number.clone(),
            Form::Scratch(class) => Number::of(*class),
            Form::Tuple(items) => all_as_one(items),
            _ => Number::default(),
        };
        self.forms.iter().map(number).fold(Number::default(), Number::with)
    }

    /// The parts of parameters that it may be, each with its sliced axes.
    pub fn parts(&self) -> impl Iterator<Item = (&Place, usize)> {
        self.forms.iter().filter_map(|form| match form {
            Form::Part(place, axes) => Some((place, *axes)),
            _ => None,
        })
    }

    /// How many values it holds, at any depth.
    pub fn size(&self) -> usize {
        let inner = |form: &Form| match form {
            Form::Tuple(items) => items.iter().map(Self::size).sum(),
            Form::Items(item) => item.size(),
            _ => 0,
        };
        1 + self.forms.iter().map(inner).sum::<usize>()
    }
}

pub(super) fn all_as_one(values: &[Value]) -> Number {
    values.iter().map(Value::number).fold(Number::default(), Number::with)
}

impl Form {
    /// Whether one form can stand for both.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(_), Self::Number(_)) => true,
            (Self::Tuple(a), Self::Tuple(b)) => a.len() == b.len(),
            _ => self == other,
        }
    }
}
