//! Turns the Rust parameters into argument words, and matches them with the Python ones.

use std::ops::Range;

use super::value::{Aggregate, Dim, Num, Val, View};
use super::{Lowerer, Result};
use crate::compiled::{Argument, Part};
use crate::diagnostic::Diagnostic;
use crate::front::consteval::{Declared, Function};
use crate::front::syntax::ast::ParamKind;
use crate::ir::{ArrayId, HEADER_WORDS, Op, Space, Value, Word, WordKind};
use crate::request::{Dtype, Element, ParamType, Request};

impl Lowerer {
    /// The arguments that the kernel's Python function is called with.
    pub(super) fn kernel_arguments(
        &mut self,
        request: &Request,
        kernel: &Function,
    ) -> Result<Vec<Val>> {
        if let Some(param) = request.params.iter().find(|param| has_short_floats(&param.ty)) {
            let message =
                format!("`{}` has 8-bit floats, which only a tile kernel can take", param.name);
            return Err(Diagnostic::in_declaration(message).into());
        }
        let mut values: Vec<_> =
            request.params.iter().map(|param| self.parameter(&param.name, &param.ty)).collect();
        let mut aliases = Vec::new();
        for (python, rust) in &request.same {
            let Some(position) = kernel.def.params.iter().position(|param| *param.name == **python)
            else {
                let error = self.error(format!(
                    "`same` names `{python}`, which is not a parameter of `{}`",
                    kernel.def.name
                ));
                return Err(error
                    .suggest(python, kernel.def.params.iter().map(|param| &*param.name))
                    .into());
            };
            let Some(source) = request.params.iter().position(|param| param.name == *rust) else {
                let message =
                    format!("`same` names `{rust}`, which is not a parameter of the Rust function");
                return Err(Diagnostic::in_declaration(message).into());
            };
            aliases.push((position, values[source].clone()));
        }
        aliases.sort_by_key(|alias| alias.0);
        for (position, val) in aliases {
            values.insert(position.min(values.len()), val);
        }
        self.check_count(kernel, values.len())?;
        self.check_signatures(kernel, &values)?;
        Ok(values)
    }

    pub(super) fn check_count(&self, kernel: &Function, given: usize) -> Result<()> {
        let params = &kernel.def.params;
        let positional = || params.iter().filter(|param| param.kind == ParamKind::Positional);
        let required = positional().filter(|param| param.default.is_none()).count();
        let has_rest = params.iter().any(|param| param.kind == ParamKind::Rest);
        if given >= required && (has_rest || given <= positional().count()) {
            return Ok(());
        }
        let names: Vec<_> = positional().map(|param| &*param.name).collect();
        let (name, count, names) = (&kernel.def.name, names.len(), names.join(", "));
        self.fail(format!(
            "`{name}` has {count} parameters ({names}), but the Rust signature gives it {given}"
        ))
    }

    /// One of the signatures in the kernel's decorator must agree with the Rust types.
    pub(super) fn check_signatures(&self, kernel: &Function, values: &[Val]) -> Result<()> {
        let mut first_error = None;
        for signature in &kernel.jit.signatures {
            let mismatch = signature.params.iter().zip(values).zip(&kernel.def.params).find_map(
                |((declared, val), param)| {
                    let wanted = contradiction(declared, val)?;
                    Some(format!(
                        "`{}` is {val} in Rust, but the signature says {wanted}",
                        param.name
                    ))
                },
            );
            match mismatch {
                Some(message) => first_error.get_or_insert(Diagnostic::at(signature.span, message)),
                None => return Ok(()),
            };
        }
        first_error.map_or(Ok(()), |error| Err(error.into()))
    }

    pub(super) fn parameter(&mut self, name: &str, ty: &ParamType) -> Val {
        self.parameter_part(name, name, ty)
    }

    /// `name` is for its words, and `spelling` is how the kernel writes it.
    fn parameter_part(&mut self, name: &str, spelling: &str, ty: &ParamType) -> Val {
        match ty {
            ParamType::Value(element) => {
                let mut numbers = Vec::new();
                self.note_floats(name, None, element);
                let val = self.by_value(name, element, &[], &[], &mut numbers);
                self.note_scalars(spelling, &numbers);
                self.interface.arguments.push(Argument::Value(numbers));
                val
            }
            ParamType::Optional(inner) => {
                let flag = ParamType::Value(Element::Number(Dtype::Bool));
                let is_present = self.parameter(&format!("{name}_is_some"), &flag).leaves()[0];
                Val::optional(is_present, self.parameter_part(name, spelling, inner))
            }
            ParamType::Tuple(items) => Val::tuple(items.iter().enumerate().map(|(at, item)| {
                // A map passes each operand as a tuple, whose first item is the scalar.
                let index = if self.interface.is_map { String::new() } else { format!("[{at}]") };
                self.parameter_part(&format!("{name}_{at}"), &format!("{spelling}{index}"), item)
            })),
            ParamType::Slice { element, mutable } => self.array(name, element, None, *mutable),
            ParamType::Array { element, rank, mutable } => {
                self.array(name, element, Some(*rank), *mutable)
            }
        }
    }

    /// The part of an argument that `path` leads to. Adds the word and the path of each number.
    fn by_value(
        &mut self,
        name: &str,
        element: &Element,
        shape: &[u64],
        path: &[Part],
        numbers: &mut Vec<(usize, Vec<Part>)>,
    ) -> Val {
        let inside = |part| [path, &[part]].concat();
        if let Some((&extent, inner)) = shape.split_first() {
            let items = (0..extent).map(|at| {
                self.by_value(
                    &format!("{name}_{at}"),
                    element,
                    inner,
                    &inside(Part::Item(at as usize)),
                    numbers,
                )
            });
            return Val::Compound(Aggregate::of_field(element, shape), items.collect());
        }
        match element {
            Element::Number(dtype) => {
                let mut part = |suffix: &str, path| {
                    numbers.push((HEADER_WORDS + self.interface.words.len(), path));
                    let stored =
                        self.word(format!("{name}{suffix}"), WordKind::Scalar(dtype.storage()));
                    self.scalar_arguments.push(stored);
                    self.decode(stored, *dtype)
                };
                if dtype.is_complex() {
                    let real = part("_real", inside(Part::Real));
                    Num::complex((*dtype).into(), real, part("_imag", inside(Part::Imag))).into()
                } else {
                    Num::new(*dtype, part("", path.to_vec())).into()
                }
            }
            Element::Vector(vector) => {
                self.by_value(name, &Element::Number(vector.dtype), &vector.shape, path, numbers)
            }
            Element::Record(record) => {
                let fields = record.fields.iter();
                let items = fields.map(|field| {
                    let (name, path) =
                        (format!("{name}_{}", field.name), inside(Part::Field(field.name.clone())));
                    self.by_value(&name, &field.element, &field.shape, &path, numbers)
                });
                record.value(items)
            }
        }
    }

    /// An array of `rank` axes with any strides, or else a slice.
    fn array(&mut self, name: &str, element: &Element, rank: Option<usize>, writable: bool) -> Val {
        let word = self.interface.words.len() as u32;
        let space = Space::Global {
            word,
            rank: rank.unwrap_or(1) as u32,
            strided: rank.is_some(),
            writable,
        };
        let array: ArrayId = self.add_array(name, space, element);
        self.note_floats(name, Some(array), element);
        let layout = self.interface.array(array).words();
        self.interface.arguments.push(Argument::Array { word: layout.address });
        self.interface.words.push(Word { name: name.to_owned(), kind: WordKind::Address(array) });
        let mut words = |words: Range<usize>, what, kind| -> Vec<_> {
            (0..words.len()).map(|axis| self.word(format!("{name}_{what}{axis}"), kind)).collect()
        };
        let (extents, strides) = match rank {
            Some(_) => (
                words(layout.extents(), "shape", WordKind::Extent),
                words(layout.strides(), "stride", WordKind::Stride),
            ),
            None => (vec![self.word(format!("{name}_len"), WordKind::Extent)], vec![Value::i64(1)]),
        };
        let axes = extents.into_iter().zip(strides).map(|(extent, stride)| Dim {
            extent,
            stride: self.build.with(Op::Mul, stride, element.units().into()),
        });
        View::whole(array, element.clone(), axes.collect()).into()
    }

    fn word(&mut self, name: String, kind: WordKind) -> Value {
        let word = self.interface.words.len() as u32;
        self.interface.words.push(Word { name, kind });
        self.build.emit(Op::Param(word), &[], self.interface.word_type(word))
    }
}

/// What `declared` says, if `val` is not that.
fn contradiction(declared: &Declared, val: &Val) -> Option<String> {
    match (declared, val) {
        (Declared::Other, _) => None,
        (_, Val::Compound(Aggregate::Optional, parts)) => contradiction(declared, &parts[1]),
        (Declared::Number(dtype), Val::Num(num)) if num.dtype() == *dtype => None,
        (Declared::Array { dtype, rank }, Val::Array(view))
            if view.element == Element::Number(*dtype) && view.axes.len() == *rank =>
        {
            None
        }
        (Declared::Number(dtype), _) => Some(dtype.name().to_owned()),
        (Declared::Array { dtype, rank }, _) => {
            Some(format!("{}[{}]", dtype.name(), vec![":"; *rank].join(", ")))
        }
    }
}

pub(super) fn has_short_floats(ty: &ParamType) -> bool {
    fn within(element: &Element) -> bool {
        match element {
            Element::Number(dtype) => dtype.is_float8(),
            Element::Vector(vector) => vector.dtype.is_float8(),
            Element::Record(record) => record.fields.iter().any(|field| within(&field.element)),
        }
    }
    match ty {
        ParamType::Tuple(items) => items.iter().any(has_short_floats),
        ParamType::Optional(inner) => has_short_floats(inner),
        ParamType::Value(element)
        | ParamType::Slice { element, .. }
        | ParamType::Array { element, .. } => within(element),
    }
}
