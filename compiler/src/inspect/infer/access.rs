//! What subscripts, attributes and stores show.

use super::evidence::{Class, Hint, Number, Place, Step, Use};
use super::reader::Reader;
use super::value::{Form, Value};
use crate::front::consteval::Object;
use crate::front::syntax::ast::Name;
use crate::source::Span;

/// The most axes that an array has, which also ends a descent such as `a = a[0]`.
const DEEPEST: usize = 32;
/// A larger constant index is an array's.
const LONGEST_TUPLE: i64 = 64;

impl Reader<'_> {
    fn part(&mut self, place: &Place, step: Step, axes: usize) -> Form {
        if place.steps.len() >= DEEPEST {
            return Form::Part(place.clone(), axes);
        }
        Form::Part(self.evidence.enter(place, step), axes)
    }

    /// The item of `container` at a constant index, or at any.
    pub fn item(&mut self, container: &Value, at: Option<i64>) -> Value {
        let mut item = |form: &Form| match form {
            Form::Part(place, 0) => {
                let at = at.filter(|at| (0..LONGEST_TUPLE).contains(at));
                self.part(place, at.map_or(Step::Item, |at| Step::At(at as usize)), 0).into()
            }
            Form::Part(place, axes) => Form::Part(place.clone(), axes - 1).into(),
            Form::Shape(place, first) => {
                let axis = at.map_or(0, |at| if at < 0 { !at } else { at });
                let rank = first + axis.min(DEEPEST as i64) as isize + 1;
                self.evidence.axes(place, rank.clamp(0, DEEPEST as isize) as usize);
                Class::Integer.into()
            }
            Form::Tuple(items) => match at.and_then(|at| items.get(usize::try_from(at).ok()?)) {
                Some(item) => item.clone(),
                None => items.iter().cloned().collect(),
            },
            Form::Items(item) => item.clone(),
            Form::Scratch(_) => form.clone().into(),
            _ => Value::default(),
        };
        let found: Value = container.forms.iter().map(&mut item).collect();
        match container.only() {
            Some(Form::Tuple(_)) => found,
            Some(Form::Shape(..)) => Value { guessed: false, ..found },
            _ => found.guessed_if(container.guessed),
        }
    }

    pub fn unpack(&mut self, value: &Value, count: usize) -> Vec<Value> {
        value.parts().for_each(|(place, _)| self.evidence.note(place, Use::Unpacked));
        (0..count as i64).map(|at| self.item(value, Some(at))).collect()
    }

    pub fn subscript(&mut self, container: &Value, index: &Value) -> Value {
        let indices = match index.only() {
            // As in `particles["mass"][i]`.
            Some(Form::Text(name)) if container.parts().any(|(it, _)| it.steps.is_empty()) => {
                let all = self.subscript(container, &Form::Slice(0, 0).into());
                return self.field(&all, name);
            }
            Some(Form::Text(name)) => return self.field(container, name),
            Some(Form::Part(place, 0)) if let Some(length) = self.evidence.length(place) => {
                let items = self.unpack(index, length);
                return self.subscript(container, &Value::tuple(items));
            }
            Some(Form::Tuple(indices)) => {
                container.parts().for_each(|(place, _)| self.evidence.note(place, Use::Array));
                indices.clone()
            }
            _ => vec![index.clone()],
        };
        let (mut rest, mut kept) = (container.clone(), 0);
        for index in &indices {
            match (index.only(), rest.only()) {
                (Some(Form::None), _) => kept += 1,
                (Some(Form::Slice(start, dropped)), Some(Form::Shape(place, first))) => {
                    return Form::Shape(place.clone(), first + start + dropped).into();
                }
                (Some(Form::Slice(..)), Some(Form::Tuple(_))) => {
                    return Form::Items(self.item(&rest, None)).into();
                }
                (Some(Form::Slice(..)), _) => (rest, kept) = (self.item(&rest, None), kept + 1),
                _ => {
                    self.require_integer(index);
                    rest = self.item(&rest, index.int());
                }
            }
        }
        for form in &mut rest.forms {
            if let Form::Part(_, axes) = form {
                *axes += kept;
            }
        }
        rest
    }

    fn field(&mut self, owner: &Value, name: &Name) -> Value {
        // The field of an array of records has that array's axes.
        let field = |(place, axes): (&Place, usize)| {
            let rank = self.evidence.rank(place);
            let record =
                (0..rank).fold(place.clone(), |outer, _| self.evidence.enter(&outer, Step::Item));
            self.part(&record, Step::Field(name.clone()), axes + rank)
        };
        Value { forms: owner.parts().map(field).collect(), guessed: owner.guessed }
    }

    /// Notes that each part of a parameter that `value` may be has an axis.
    pub fn require_array(&mut self, value: &Value) {
        for (place, axes) in value.parts() {
            self.evidence.axes(place, 1usize.saturating_sub(axes));
        }
    }

    pub fn attribute(&mut self, owner: &Value, name: &Name, span: Span) -> Value {
        if let Some(&Form::Object(at)) = owner.only() {
            let found = self.evaluator.attribute(&self.objects[at], name, span);
            return found.map(|object| self.object(object)).unwrap_or_default();
        }
        let value = match &**name {
            "shape" | "strides" => {
                self.require_array(owner);
                let shape =
                    |(place, axes): (&Place, _)| Form::Shape(place.clone(), -(axes as isize));
                let forms: Vec<_> = owner.parts().map(shape).collect();
                let unknown = || Form::Items(Class::Integer.into()).into();
                if forms.is_empty() { unknown() } else { Value { forms, guessed: true } }
            }
            "size" | "ndim" | "itemsize" => {
                self.require_array(owner);
                return Class::Integer.into();
            }
            "T" => {
                self.require_array(owner);
                owner.clone()
            }
            "dtype" => Value::default(),
            "value" if owner.parts().next().is_none() => owner.clone(),
            "real" | "imag" => {
                owner
                    .parts()
                    .for_each(|(it, _)| self.evidence.note(it, Use::Number(Hint::Complex)));
                let part =
                    |(it, axes): (&Place, _)| Form::Part(Place { real: true, ..it.clone() }, axes);
                let forms = owner.parts().map(part).chain([Form::Number(Number::of(Class::Float))]);
                Value { forms: forms.collect(), guessed: false }
            }
            _ => self.field(owner, name),
        };
        value.guessed_if(owner.guessed)
    }

    pub fn store(&mut self, target: &Value, number: &Number) {
        for (place, _) in target.parts() {
            self.evidence.note(place, Use::Written);
            self.evidence.flow(number, place, true);
        }
        let holds_integers = target.only() == Some(&Form::Scratch(Class::Integer));
        let is_copy = number.class == Class::Open && number.places.len() == 1;
        let hint = if holds_integers && is_copy { Hint::Counted } else { Hint::Numeric };
        self.evidence.hint(number, hint);
    }

    pub fn object_of(&self, value: &Value) -> Option<&Object> {
        if let Some(&Form::Object(at)) = value.only() { self.objects.get(at) } else { None }
    }
}
