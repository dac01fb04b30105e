//! Types a tile kernel by Triton's rules, and translates it to the tile IR.
//!
//! It is one walk over the syntax, with helpers inlined. A `tl.constexpr` is a Python object, so a
//! branch on one is never looked into. Most of `tl` is Python too, in `compiler/library/tiles`.

mod arithmetic;
mod build;
mod builtins;
mod call;
mod collectives;
mod expr;
mod loops;
mod memory;
mod stmt;
mod value;

use std::cell::Cell;
use std::rc::Rc;

use chalco_contract::ArrayWords;
use rustc_hash::FxHashMap;

pub(crate) use self::value::Origin;
use self::value::{Tensor, Val};
use super::consteval::{Entry, Evaluator, Function, Object};
use super::launcher::{Configuration, Given};
use super::lower::Scalars;
use super::syntax::ast::{Def, Name};
use crate::compiled::Argument;
use crate::diagnostic::{Category, Diagnostic};
use crate::ir::{self, ArrayId, Cause, Const, HEADER_WORDS, Half, Site, Type, Value, WordKind};
use crate::limits::{EXPRESSIONS, TILE_OPERATIONS};
use crate::request::{Dtype, Element, Options, ParamType, Request};
use crate::source::Span;
use crate::tile::Tiled;
use crate::tile::ir::{Program, Stmt, Tile};

type Result<T> = std::result::Result<T, Diagnostic>;

struct Translator<'a> {
    scalars: Scalars,
    options: &'a Options,
    program: Program,
    /// The region under construction.
    out: Vec<Stmt>,
    /// The user's code that is being translated. The library's keeps its caller's.
    span: Span,
    frames: Vec<Frame>,
    constants: FxHashMap<Tile, Const>,
    /// The factors of each product that may be fused into a later sum.
    products: FxHashMap<Tile, [Tile; 2]>,
    /// Offsets that are a tile plus a scalar.
    sums: FxHashMap<Tile, [Tile; 2]>,
    /// The 16-bit floats that were rounded from an `F32` without loss.
    exact: FxHashMap<Tile, (Tile, Half)>,
    /// The Rust parameter that each array is part of.
    parameters: FxHashMap<ArrayId, usize>,
    blamed: Cell<Option<Origin>>,
    /// The kernel's own call within which an error arose.
    failed_call: Option<Span>,
    notes: Vec<Note>,
    work: usize,
    /// How many of the user's expressions have been translated.
    expressions: usize,
}

struct Frame {
    function: Rc<Function>,
    variables: FxHashMap<Name, Val>,
    is_library: bool,
    call: Span,
}

/// A tensor that the user's code assigns, for tools to show.
#[derive(Clone)]
#[cfg_attr(not(feature = "inspect"), allow(dead_code))]
pub(crate) struct Note {
    pub function: Span,
    pub span: Span,
    pub name: Name,
    pub type_name: String,
    pub tile: Tile,
}

/// What became of one configuration of a kernel.
#[cfg_attr(not(feature = "inspect"), allow(dead_code))]
pub(crate) struct Translated {
    pub evaluator: Evaluator,
    pub kernel: Result<Tiled>,
    /// The parameter whose type the error may be due to.
    pub blamed: Option<Origin>,
    /// How far into the kernel's text it came, and how much it translated.
    pub progress: (u32, usize),
    pub notes: Vec<Note>,
}

pub(crate) fn translate(
    request: &Request,
    evaluator: Evaluator,
    entry: &Entry,
    configuration: &Configuration,
) -> Translated {
    let (out, frames, constants, products, sums, exact, parameters, blamed, notes, work) =
        Default::default();
    let program =
        Program { warps: configuration.warps, stages: configuration.stages, ..Program::default() };
    let (scalars, options, span) =
        (Scalars::new(request, evaluator, entry), &request.options, entry.function.def.span);
    let mut translator = Translator {
        scalars,
        options,
        program,
        out,
        span,
        frames,
        constants,
        products,
        sums,
        exact,
        parameters,
        blamed,
        failed_call: None,
        expressions: 0,
        notes,
        work,
    };
    let done = translator.kernel(request, &entry.function, configuration);
    let Translator { scalars, mut program, out, blamed, failed_call, notes, expressions, .. } =
        translator;
    let place = failed_call.or_else(|| done.as_ref().err()?.span);
    let progress = (place.map_or(0, |span| span.end), expressions);
    program.body.statements = out;
    let (evaluator, mut module) = scalars.finish();
    let threads = Some(32 * program.warps);
    module.interface = ir::Interface {
        is_tiled: true,
        max_threads: threads,
        launcher: configuration.launcher.clone(),
        ..module.interface
    };
    let kernel = done.map(|()| Tiled { program, module, is_unchecked: options.unchecked });
    Translated { evaluator, kernel, blamed: blamed.get(), progress, notes }
}

impl Translator<'_> {
    fn kernel(
        &mut self,
        request: &Request,
        function: &Rc<Function>,
        configuration: &Configuration,
    ) -> Result<()> {
        let mut arguments = self.scalars.interface().arguments.clone().into_iter();
        let mut passed = Vec::new();
        for (at, param) in request.params.iter().enumerate() {
            passed.push(self.parameter(&param.ty, at, &mut arguments).ok_or_else(|| {
                Diagnostic::in_declaration(format!(
                    "`{}` has records or complex numbers, which a tile kernel can't take",
                    param.name
                ))
            })?);
        }
        let mut variables = FxHashMap::default();
        for (name, given) in &configuration.arguments {
            let val = match given {
                Given::Constant(object) => self.import(object.clone())?,
                Given::Passed(at) => passed[*at].clone(),
                Given::Descriptor(at, words, shape) => {
                    self.descriptor(function, name, passed[*at].clone(), *words, shape)?
                }
            };
            variables.insert(name.clone(), val);
        }
        // Such as `stride: tl.int64`.
        for param in &function.def.params {
            let text = param
                .annotation
                .map(|span| self.scalars.evaluator().sources.text(span).to_owned())
                .unwrap_or_default();
            let declared = text.strip_prefix("tl.").and_then(super::consteval::triton_type);
            if let Some(Val::Tensor(tensor)) = variables.get_mut(&param.name)
                && let Some(dtype) = declared.filter(|_| !tensor.is_pointer())
            {
                *tensor = self.cast(tensor, dtype)?;
            }
        }
        for param in &function.def.params {
            let val = variables.get(&param.name).cloned().unwrap_or(Val::NONE);
            self.note_in(&function.def, param.span, &param.name, &val);
        }
        self.enter(function, variables).map(drop)
    }

    fn parameter(
        &mut self,
        ty: &ParamType,
        at: usize,
        arguments: &mut impl Iterator<Item = Argument>,
    ) -> Option<Val> {
        let dtype = match ty {
            ParamType::Tuple(items) => {
                return items
                    .iter()
                    .map(|item| self.parameter(item, at, arguments))
                    .collect::<Option<Vec<_>>>()
                    .map(Val::tuple);
            }
            ParamType::Optional(_) => return None,
            ParamType::Value(element)
            | ParamType::Slice { element, .. }
            | ParamType::Array { element, .. } => match element {
                Element::Number(dtype) if !dtype.is_complex() => *dtype,
                _ => return None,
            },
        };
        let (tile, arrays) = match arguments.next()? {
            Argument::Value(numbers) => (
                self.scalar(
                    ir::Op::Param((numbers[0].0 - HEADER_WORDS) as u32),
                    &[],
                    dtype.storage(),
                ),
                None,
            ),
            Argument::Array { word } => {
                let WordKind::Address(array) =
                    self.scalars.interface().words[word - HEADER_WORDS].kind
                else {
                    return None;
                };
                self.parameters.insert(array, at);
                (self.constant(Value::zero(Type::I64)), Some([array].into()))
            }
        };
        Some(
            Tensor { arrays, origin: Some((at, false)), ..Tensor::number(tile, &[], dtype) }.into(),
        )
    }

    /// What `TensorDescriptor.from_tensor` makes of an array.
    fn descriptor(
        &mut self,
        kernel: &Rc<Function>,
        name: &Name,
        base: Val,
        words: ArrayWords,
        block: &Object,
    ) -> Result<Val> {
        let (function, variables) = (kernel.clone(), FxHashMap::default());
        self.frames.push(Frame { function, variables, is_library: false, call: self.span });
        let block = self.import(block.clone())?;
        if block.as_list().len() != words.rank {
            let (axes, rank) = (block.as_list().len(), words.rank);
            return self
                .fail(format!("the block of `{name}` has {axes} axes, but the array has {rank}"));
        }
        let mut read = |word: usize| {
            let tile = self.scalar(ir::Op::Param((word - HEADER_WORDS) as u32), &[], Type::I64);
            Val::from(Tensor::number(tile, &[], Dtype::I64))
        };
        let shape = Val::tuple(words.extents().map(&mut read));
        let strides = if words.strided {
            Val::tuple(words.strides().map(read))
        } else {
            Val::tuple([Val::int(1)])
        };
        let made =
            self.library("blocks", "make_tensor_descriptor", vec![base, shape, strides, block]);
        self.frames.pop();
        made
    }

    fn frame(&self) -> &Frame {
        self.frames.last().expect("a function is being translated")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being translated")
    }

    /// Runs `body` with its code and errors blamed on `span`, unless that is in the library.
    fn at<T>(&mut self, span: Span, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.span;
        if !self.frame().is_library {
            self.span = span;
        }
        let result = body(self);
        self.span = outer;
        result
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.span, message)
    }

    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(self.error(message))
    }

    fn unsupported(&self, what: &str) -> Diagnostic {
        self.error(format!("{what} is not supported in a tile kernel"))
            .because(Category::Unsupported)
    }

    fn blaming(&self, error: Diagnostic, tensor: &Tensor) -> Diagnostic {
        self.blamed.set(tensor.origin);
        error
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work > EXPRESSIONS || self.program.tiles as usize > TILE_OPERATIONS {
            let message = format!(
                "with helpers inlined and static loops unrolled, the kernel is past the limit of {TILE_OPERATIONS} operations or {EXPRESSIONS} expressions"
            );
            return Err(self.error(message).help("use `range` in place of `tl.static_range`"));
        }
        Ok(())
    }

    fn site(&mut self, cause: Cause, shape: &[u32]) -> u32 {
        let calls = Vec::from_iter(
            self.frames.iter().skip(1).filter(|frame| !frame.is_library).map(|frame| frame.call),
        );
        let sources = &self.scalars.evaluator().sources;
        let site =
            Site { tile: Some(shape.into()), ..Site::new(sources, &cause, self.span, &calls) };
        let sites = &mut self.scalars.interface().sites;
        // A loop is translated more than once, so the same site is likely to be among the last.
        let known = sites
            .iter()
            .rev()
            .take(256)
            .position(|old| *old == site)
            .map(|back| sites.len() - 1 - back);
        known.unwrap_or_else(|| {
            sites.push(site);
            sites.len() - 1
        }) as u32
    }

    fn note(&mut self, span: Span, name: &Name, val: &Val) {
        if !self.frame().is_library {
            self.note_in(&self.frame().function.def.clone(), span, name, val);
        }
    }

    fn note_in(&mut self, def: &Def, span: Span, name: &Name, val: &Val) {
        if let Val::Tensor(tensor) = val
            && cfg!(feature = "inspect")
        {
            let function = Span {
                end: def.body.last().map_or(def.span.end, |last| last.span.end),
                ..def.span
            };
            self.notes.push(Note {
                function,
                span,
                name: name.clone(),
                type_name: tensor.type_name(),
                tile: tensor.tile,
            });
        }
    }
}
