//! `print`, through the driver's `vprintf`.

use std::fmt::Write;

use super::memory::global_bytes;
use super::registers::held;
use super::{Printer, emit};
use crate::ir::{Piece, Type, Value};

const VPRINTF: &str =
    ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 items);";

impl Printer<'_> {
    pub(super) fn print_line(&mut self, number: u32, args: &[Value]) {
        self.module.insert(VPRINTF.into());
        let conversion = |piece: &Piece| match piece {
            Piece::Text(text) => text.replace('%', "%%"),
            Piece::Operand(Type::Bool) => "%s".into(),
            Piece::Operand(Type::F64) => "%f".into(),
            Piece::Operand(Type::U64) => "%llu".into(),
            Piece::Operand(_) => "%lld".into(),
        };
        let format: String =
            self.interface.formats[number as usize].iter().map(conversion).collect();
        let (format, items) =
            (self.string(&format!("format{number}"), &format), self.new_label("items"));
        let _ = writeln!(
            self.declarations,
            "  .local .align 8 .b8 {items}[{}];",
            8 * args.len().max(1)
        );
        for (at, &arg) in args.iter().enumerate() {
            let (mut item, mut ty) = (self.register(arg), arg.ty());
            if ty == Type::Bool {
                let (yes, no) =
                    (self.string("text_true", "True"), self.string("text_false", "False"));
                (item, ty) = (self.select(Type::U64, &item, &yes, &no), Type::U64);
            }
            emit!(self, "st.local.{} [{items}+{}], {item}", held(ty), 8 * at);
        }
        let items = self.compute(Type::U64, "cvta.local.u64", &items);
        self.code += "  {\n";
        emit!(self, ".param .b64 format, items");
        emit!(self, ".param .b32 count");
        emit!(self, "st.param.b64 [format], {format}");
        emit!(self, "st.param.b64 [items], {items}");
        emit!(self, "call (count), vprintf, (format, items)");
        self.code += "  }\n";
    }

    /// The generic address of a C string.
    fn string(&mut self, name: &str, text: &str) -> String {
        self.module.insert(global_bytes(name, format!("{text}\0").as_bytes()));
        self.compute(Type::U64, "cvta.global.u64", name)
    }
}
