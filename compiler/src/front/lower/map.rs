//! The kernels of a `#[gpu_map]`. They are the library's, and call the user's function.

use std::rc::Rc;

use chalco_contract::map_share;

use super::params::has_short_floats;
use super::value::Val;
use super::vectors::is_small;
use super::{Lowerer, Result};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::{Function, Object};
use crate::ir::{Inst, Op, each_inst};
use crate::limits::VECTOR_NUMBERS;
use crate::request::{MapKernel, ParamType, Request};
use crate::types::Element;

impl Lowerer {
    pub(super) fn map_kernel(
        &mut self,
        kernel: MapKernel,
        request: &Request,
        function: &Rc<Function>,
    ) -> Result<Val> {
        if request.params.iter().any(|param| has_short_floats(&param.ty)) {
            return Err(Diagnostic::in_declaration("a map can't have 8-bit floats").into());
        }
        let elements = Vec::from_iter(request.params.iter().filter_map(|it| element(&it.ty)));
        if let Some(name) = elements.iter().rev().skip(1).find_map(|it| long_field(it)) {
            let message = format!(
                "a map takes its elements by value, so the field `{name}` can't have over {VECTOR_NUMBERS} numbers"
            );
            return Err(Diagnostic::in_declaration(message).help("write a `#[gpu_kernel]`").into());
        }
        self.interface.is_map = true;
        self.interface.has_padded_result =
            elements.last().is_some_and(|result| result.filled_size() < result.size());
        let mut values: Vec<_> =
            request.params.iter().map(|param| self.parameter(&param.name, &param.ty)).collect();
        let name = match kernel {
            MapKernel::Fold => "fold",
            MapKernel::Apply => {
                let target = values.pop().expect("the last parameter is the target");
                let scalars = Vec::from_iter(values.iter().map(|it| it.as_list()[0].clone()));
                self.check_count(function, scalars.len())?;
                self.check_signatures(function, &scalars)?;
                let largest = elements.iter().map(|element| element.size()).max();
                let (runs, width) = map_share(largest.unwrap_or(0) as usize);
                let [offsets, runs] = [width, runs].map(|end| Val::tuple((0..end).map(Val::int)));
                values = vec![offsets, runs, Val::tuple(values), target];
                "apply"
            }
        };
        values.insert(0, Val::object(Object::Function(Rc::clone(function))));
        let done = self.call_library("maps", name, values);
        self.explain_result(function);
        self.refuse_threads();
        done
    }

    /// The library's errors are blamed on the definition. All that can go wrong there is the store.
    fn explain_result(&mut self, function: &Function) {
        let def = &function.def;
        for error in self.errors.iter_mut().filter(|error| error.span == Some(def.span)) {
            error.message =
                format!("`{}` doesn't return its Rust type: {}", def.name, error.message);
            error.help = Some("a map's function ends with `return` and one value".into());
            // An inline body has no `def` to point at.
            error.span.take_if(|span| span.start == span.end);
        }
    }

    /// Which thread gets an element is the launch's business.
    fn refuse_threads(&mut self) {
        let is_of_threads = |inst: &Inst| match inst.op {
            Op::ThreadIdx(_) | Op::BlockIdx(_) | Op::BlockDim(_) | Op::GridDim(_) => true,
            Op::Call(_) => false,
            op if let Some(array) = op.array() => self.interface.array(array).is_shared(),
            op => op == Op::LaneId || op.is_collective(),
        };
        let mut first = None;
        for function in &self.functions.all {
            each_inst(&function.body.statements, |inst| {
                first = first.or(is_of_threads(inst).then_some(inst.span));
            });
        }
        self.errors.extend(first.map(|span| {
            Diagnostic::at(span, "a map's function sees one element, and no threads or blocks")
                .because(Category::Unsupported)
                .help("pass the indices as an array, or write a `#[gpu_kernel]`")
        }));
    }
}

/// The name of a field of numbers that is too long to be a vector, however deep it lies.
fn long_field(element: &Element) -> Option<&str> {
    let Element::Record(record) = element else { return None };
    record.fields.iter().find_map(|field| match field.element {
        Element::Number(_) => {
            let shape = Vec::from_iter(field.shape.iter().map(|&extent| extent as usize));
            (!is_small(&shape)).then_some(&*field.name)
        }
        _ => long_field(&field.element),
    })
}

/// The elements of an operand or the target.
fn element(ty: &ParamType) -> Option<&Element> {
    match ty {
        ParamType::Tuple(parts) => parts.iter().find_map(element),
        ParamType::Array { element, .. } => Some(element),
        _ => None,
    }
}
