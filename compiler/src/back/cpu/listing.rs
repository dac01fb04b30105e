//! Prints a kernel as data, which the runtime's sanitizer interprets. Printing it as code once more
//! would double the time that rustc takes.

use super::steps::Steps;
use super::{Text, version};
use crate::ir::*;

/// The item `LISTING`. It refers to the tables that [`super::print`] writes.
pub(crate) fn listing(kernel: &Kernel) -> String {
    let Kernel { interface, unoptimised, .. } = kernel;
    let steps = Steps::of(interface, unoptimised);
    let used = version::used_arrays(&unoptimised.statements);

    let mut text = Text::default();
    text.line("pub static LISTING: rt::cpu::Listing = rt::cpu::Listing {");
    text.line("arrays: &[");
    for (id, Array { name, space, element, unit, shape }) in (0..).zip(&interface.arrays) {
        let space = match space {
            _ if !used.contains(&ArrayId(id)) => "Table(&[])".to_owned(),
            Space::Global { word, rank, strided, writable } => {
                let axes = format!("word: {}, rank: {rank}", HEADER_WORDS + *word as usize);
                format!("Argument {{ {axes}, strided: {strided}, writable: {writable} }}")
            }
            Space::Shared { bytes } => format!("Shared({bytes})"),
            Space::DynamicShared => "DynamicShared".to_owned(),
            Space::Local { bytes } => format!("Local({bytes})"),
            Space::Table(_) => format!("Table(&TABLE{id}.0)"),
        };
        let layout = format!("item_bytes: {}, shape: &{shape:?}", element.bytes() * unit);
        emit!(
            text,
            "rt::cpu::Declared {{ name: {name:?}, {layout}, space: rt::cpu::Space::{space} }},"
        );
    }
    text.line("],");
    emit!(text, "lines: &{:?},", steps.lines);
    emit!(text, "texts: &{:?},", steps.texts);
    emit!(text, "constants: &{:?},", steps.constants);
    emit!(text, "registers: {},", steps.most_registers);
    emit!(text, "steps: \"{}\",", steps.out);
    text.line("};");
    text.out
}
