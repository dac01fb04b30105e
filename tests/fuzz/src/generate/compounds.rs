//! Complex numbers and records.

use chalco_compiler::{Dtype, Element, Field, Record};
use fastrand::Rng;

use super::{Extent, Generator, weighted};
use crate::numbers::{INTEGERS, pick};
use crate::program::Parameter;

/// For each kind, an array to read anywhere, and one in which each thread has its own element.
pub(super) fn parameters(rng: &mut Rng, own_rank: usize) -> Vec<Parameter> {
    let field = |name: &str, dtype, shape| Field {
        name: name.into(),
        element: Element::Number(dtype),
        shape,
    };
    let mut fields = vec![
        field("key", pick(rng, &INTEGERS), Vec::new()),
        field("mass", pick(rng, &[Dtype::F32, Dtype::F64]), Vec::new()),
        field("at", Dtype::F32, vec![pick(rng, &[2, 3, 4])]),
    ];
    rng.shuffle(&mut fields);
    let record = Element::Record(Record { name: "Body".into(), fields });
    let complex = Element::Number(pick(rng, &[Dtype::C64, Dtype::C128]));
    let parameter = |(name, element, mutable): (&str, &Element, bool)| {
        let rank = if mutable { own_rank } else { 1 };
        Parameter {
            name: name.into(),
            element: element.clone(),
            rank,
            strided: rank == 2 || rng.bool(),
            mutable,
        }
    };
    [
        ("waves", &complex, false),
        ("echo", &complex, true),
        ("bodies", &record, false),
        ("own", &record, true),
    ]
    .map(parameter)
    .into()
}

impl Generator {
    pub(super) fn complex_numbers(&mut self) {
        let (own, name) = (self.scope.own.clone().unwrap_or_default(), self.fresh("e"));
        let index = self.index(&Extent::Rows, "len(waves)", 1);
        let other = weighted!(self;
            2 => format!("echo[{own}].conjugate()"),
            2 => format!("complex(float32({}), r)", self.number(1)),
            1 => "(0.5 - 2j)".into(),
            1 => format!("waves.imag[{index}]"),
        );
        let operator = self.pick(&["+", "-", "*", "*"]);
        self.line(format!("{name} = waves[{index}] {operator} {other}"));
        weighted!(self;
            2 => self.line(format!("echo[{own}] = {name}")),
            1 => self.line(format!("echo[{own}] *= {name}")),
            1 => self.line(format!("echo.real[{own}] = {name}.imag")),
        );
        self.line(format!("u = u * 3 + int64({name} == echo[{own}]) + int64({name}.real)"));
    }

    pub(super) fn records(&mut self) {
        let (own, body) = (self.scope.own.clone().unwrap_or_default(), self.fresh("e"));
        let (index, item) =
            (self.index(&Extent::Rows, "len(bodies)", 1), self.index(&Extent::Fixed(2), "2", 1));
        self.line(format!("{body} = bodies[{index}]"));
        for _ in 0..self.rng.u8(1..3) {
            let line = weighted!(self;
                2 => format!("own[{own}].mass += {body}.at[{item}] * {body}.mass"),
                2 => format!("own[{own}].at[:2] = {body}.at[1], {body}.at[0]"),
                2 => format!("own['key'][{own}] = {body}.key + {}", self.integer(1)),
                1 => format!("u = u * 3 + int64(bodies['key'][{index}]) + int64(own[{own}].at[-1])"),
            );
            self.line(line);
        }
    }
}
