//! `print`.

use super::{Builtin, Call};
use crate::front::lower::value::{Aggregate, Val};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Op, Piece, Type, Value};
use crate::request::Dtype;
use crate::source::Origin;

/// CUDA's `printf` takes no more.
const MOST_OPERANDS: usize = 32;

pub(super) const BUILTINS: &[Builtin] = &[Builtin("builtins.print", "*", Lowerer::print)];

#[derive(Default)]
struct Line {
    /// Whether it is written as Python would, and not as Numba would.
    is_pythons: bool,
    pieces: Vec<Piece>,
    operands: Vec<Value>,
}

impl Line {
    fn text(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Text(before)) => before.push_str(text),
            _ => self.pieces.push(Piece::Text(text.to_owned())),
        }
    }
}

/// The bits of a float's significand, and the power of two of its least value.
fn float_format(dtype: Dtype) -> Option<[i64; 2]> {
    match dtype {
        Dtype::F16 => Some([11, -24]),
        Dtype::BF16 => Some([8, -133]),
        Dtype::F32 => Some([24, -149]),
        Dtype::F64 => Some([53, -1074]),
        _ => None,
    }
}

/// A string as Python shows one inside a tuple.
fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escaped = text.chars().map(|letter| match letter {
        '\n' | '\r' | '\t' | '\\' => letter.escape_default().to_string(),
        _ if letter == quote => format!("\\{quote}"),
        _ if letter.is_control() => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.into(),
    });
    format!("{quote}{}{quote}", String::from_iter(escaped))
}

impl Lowerer {
    fn print(&mut self, call: &Call) -> Result<Val> {
        let is_pythons = self.evaluator.sources.file(self.build.span.file).origin == Origin::Inline;
        let mut line = Line { is_pythons, ..Line::default() };
        for (at, item) in call.args.iter().enumerate() {
            line.text(if at == 0 { "" } else { " " });
            match item.as_str().filter(|text| !text.contains('\0')) {
                Some(text) => line.text(text),
                None => self.show(item, &mut line)?,
            }
        }
        line.text("\n");
        if line.pieces.iter().filter(|piece| !matches!(piece, Piece::Text(_))).count()
            > MOST_OPERANDS
        {
            return self.fail(format!("`print` is past the limit of {MOST_OPERANDS} numbers"));
        }
        self.interface.formats.push(line.pieces);
        self.nothing(Op::Print(self.interface.formats.len() as u32 - 1), &line.operands)
    }

    fn show_all(&mut self, items: &[Val], line: &mut Line) -> Result<()> {
        items.iter().enumerate().try_for_each(|(at, item)| {
            line.text(if at == 0 { "" } else { ", " });
            self.show(item, line)
        })
    }

    fn show(&mut self, val: &Val, line: &mut Line) -> Result<()> {
        match val {
            Val::Num(num)
                if line.is_pythons
                    && let Some(format) = float_format(num.dtype()) =>
            {
                let wide = self.convert(*num, Dtype::F64).into();
                let args = [wide].into_iter().chain(format.map(|it| Value::i64(it).into()));
                line.operands.extend(self.call_library("digits", "text", args.collect())?.leaves());
                line.pieces.push(Piece::Characters);
            }
            Val::Num(num) if !num.dtype().is_complex() => {
                let ty = match num.value.ty() {
                    Type::F32 | Type::F64 => Type::F64,
                    ty @ (Type::Bool | Type::U64) => ty,
                    _ => Type::I64,
                };
                line.operands.push(self.build.cast(num.value, ty));
                line.pieces.push(Piece::Operand(ty));
            }
            _ if let Some(text) = val.as_str().filter(|text| !text.contains('\0')) => {
                line.text(&if line.is_pythons { quoted(text) } else { text.to_string() })
            }
            _ if val.is_none() => line.text("None"),
            Val::Array(view) if view.vector_shape().is_some() || val.is_record() => {
                let copy = self.copied(val)?;
                self.show(&copy, line)?
            }
            Val::Compound(form, items)
                if *form == Aggregate::List || val.is_vector() && line.is_pythons =>
            {
                line.text("[");
                self.show_all(items, line)?;
                line.text("]");
            }
            _ if let Some(items) = val.as_tuple() => {
                line.text("(");
                self.show_all(items, line)?;
                line.text(if items.len() == 1 { ",)" } else { ")" });
            }
            _ => return self.fail(format!("`print` can't show {val}")),
        }
        Ok(())
    }
}
