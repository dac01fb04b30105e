//! `device_print`.

use crate::front::triton::value::{Tensor, Val};
use crate::front::triton::{Result, Translator};
use crate::ir::{self, Axis, Piece, Type};
use crate::request::Dtype::I32;
use crate::tile::ir::{Op, Tile};

impl Translator<'_> {
    /// A line for each element, such as `pid (0, 0, 0) idx (3) x: 1.500000`.
    pub(super) fn print(&mut self, args: &[Val]) -> Result<()> {
        let Some(prefix) = args[0].as_str() else {
            return self.fail(format!("the prefix must be a string, but it is {}", args[0]));
        };
        if self.is_true(&args[2])? {
            return Err(self.unsupported("`hex`"));
        }
        let values = args[1]
            .as_list()
            .iter()
            .map(|it| self.numbers(it).map(Some))
            .collect::<Result<Vec<_>>>()?;
        for value in if values.is_empty() { vec![None] } else { values } {
            let shape = value.as_ref().map(|it| it.shape.clone()).unwrap_or_default();
            let (mut pieces, mut operands) = (Vec::new(), Vec::new());
            let mut show = |this: &mut Self, text: &str, tile: Tile| {
                let ty = if tile.ty.is_float() {
                    Type::F64
                } else if tile.ty == Type::U64 {
                    tile.ty
                } else {
                    Type::I64
                };
                pieces.extend([Piece::Text(text.into()), Piece::Operand(ty)]);
                operands.push(this.convert(tile, ty));
            };
            for (axis, text) in Axis::ALL.into_iter().zip(["pid (", ", ", ", "]) {
                let index = self.scalar(ir::Op::BlockIdx(axis), &[], Type::I32);
                show(self, text, index);
            }
            for (axis, &extent) in shape.iter().enumerate() {
                let along = Tensor::number(
                    self.define(Op::Iota, &[], Type::I32, &[extent]),
                    &[extent],
                    I32,
                );
                let index = self.reindex(&along, &shape, &[(axis, 0)]).tile;
                show(self, if axis == 0 { ") idx (" } else { ", " }, index);
            }
            let index = if value.is_some() && shape.is_empty() { " idx ()" } else { "" };
            let text = format!("){index} {}", prefix.trim_end_matches([' ', ':']));
            if let Some(value) = &value {
                let wide = value.with(self.widened(value)?);
                let whole = self.full(&wide);
                show(self, &format!("{text}: "), whole);
            }
            pieces.push(Piece::Text(if value.is_some() { "\n".into() } else { text + "\n" }));
            let formats = &mut self.scalars.interface().formats;
            formats.push(pieces);
            let number = formats.len() as u32 - 1;
            self.perform(Op::Print(number), &operands, &[]);
        }
        Ok(())
    }
}
