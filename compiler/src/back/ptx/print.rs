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
            Piece::Operand(Type::Bool) | Piece::Characters => "%s".into(),
            Piece::Operand(Type::F64) => "%f".into(),
            Piece::Operand(Type::U64) => "%llu".into(),
            Piece::Operand(_) => "%lld".into(),
        };
        let format: String =
            self.interface.formats[number as usize].iter().map(conversion).collect();
        let (format, items) =
            (self.string(&format!("format{number}"), &format), self.new_label("items"));
        let shown = self.interface.formats[number as usize].iter();
        let are_texts = Vec::from_iter(
            shown
                .filter(|piece| !matches!(piece, Piece::Text(_)))
                .map(|piece| *piece == Piece::Characters),
        );
        self.declare_words(&items, are_texts.len().max(1));
        let mut args = args.iter().copied();
        for (at, is_text) in are_texts.into_iter().enumerate() {
            let (mut item, mut ty) = if is_text {
                (self.characters(args.by_ref().take(3)), Type::U64)
            } else {
                let arg = args.next().expect("a print has an operand for each piece");
                (self.register(arg), arg.ty())
            };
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

    fn declare_words(&mut self, name: &str, count: usize) {
        let _ = writeln!(self.declarations, "  .local .align 8 .b8 {name}[{}];", 8 * count);
    }

    /// The generic address of a C string that holds the bytes of these three words.
    fn characters(&mut self, words: impl Iterator<Item = Value>) -> String {
        let text = self.new_label("characters");
        self.declare_words(&text, 4);
        for (at, word) in words.chain([Value::zero(Type::U64)]).enumerate() {
            let word = self.register(word);
            emit!(self, "st.local.{} [{text}+{}], {word}", held(Type::U64), 8 * at);
        }
        self.compute(Type::U64, "cvta.local.u64", &text)
    }

    /// The generic address of a C string.
    fn string(&mut self, name: &str, text: &str) -> String {
        self.module.insert(global_bytes(name, format!("{text}\0").as_bytes()));
        self.compute(Type::U64, "cvta.global.u64", name)
    }
}
