//! `print`.

use super::{Builtin, Call};
use crate::front::lower::value::{Aggregate, Val};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Op, Piece, Type, Value};

/// CUDA's `printf` takes no more.
const MOST_OPERANDS: usize = 32;

pub(super) const BUILTINS: &[Builtin] = &[Builtin("builtins.print", "*", Lowerer::print)];

#[derive(Default)]
struct Line {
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

impl Lowerer {
    fn print(&mut self, call: &Call) -> Result<Val> {
        let mut line = Line::default();
        self.show_all(&call.args, " ", &mut line)?;
        line.text("\n");
        if line.operands.len() > MOST_OPERANDS {
            return self.fail(format!("`print` is past the limit of {MOST_OPERANDS} numbers"));
        }
        self.interface.formats.push(line.pieces);
        self.nothing(Op::Print(self.interface.formats.len() as u32 - 1), &line.operands)
    }

    fn show_all(&mut self, items: &[Val], separator: &str, line: &mut Line) -> Result<()> {
        items.iter().enumerate().try_for_each(|(at, item)| {
            line.text(if at == 0 { "" } else { separator });
            self.show(item, line)
        })
    }

    fn show(&mut self, val: &Val, line: &mut Line) -> Result<()> {
        match val {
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
                line.text(text)
            }
            _ if val.is_none() => line.text("None"),
            Val::Compound(Aggregate::List, items) => {
                line.text("[");
                self.show_all(items, ", ", line)?;
                line.text("]");
            }
            _ if let Some(items) = val.as_tuple() => {
                line.text("(");
                self.show_all(items, ", ", line)?;
                line.text(if items.len() == 1 { ",)" } else { ")" });
            }
            _ => return self.fail(format!("`print` can't show {val}")),
        }
        Ok(())
    }
}
