//! Prints what the runtime is told of a kernel's derivatives.

use super::Text;
use crate::passes::gradient::{Derivatives, DerivedArray};

/// The item `DERIVATIVES`.
pub(crate) fn print_derivatives(derivatives: &Derivatives) -> String {
    let Derivatives { argument_words, arrays, scalars, first_table_word, depends_on_order, .. } =
        derivatives;
    let mut text = Text::default();
    text.line("pub static DERIVATIVES: rt::Derivatives = rt::Derivatives {");
    emit!(text, "argument_words: {argument_words}, first_table_word: {first_table_word},");
    emit!(text, "scalars: &{scalars:?}, depends_on_order: {depends_on_order},");
    emit!(text, "may_fault: {},", derivatives.may_fault);
    emit!(text, "doubles_shared_bytes: {},", derivatives.doubles_shared_bytes);
    text.line("arrays: &[");
    for DerivedArray { words, floats, shadow, is_read, is_written, kept_by } in arrays {
        let floats =
            String::from_iter(floats.iter().map(|(at, ty)| format!("({at}, rt::Type::{ty:?}), ")));
        let shadow = shadow.map_or("None".into(), |words| format!("Some(rt::{words:?})"));
        let uses = format!("is_read: {is_read}, is_written: {is_written}, kept_by: &{kept_by:?}");
        emit!(
            text,
            "rt::DerivedArray {{ words: rt::{words:?}, floats: &[{floats}], shadow: {shadow}, {uses} }},"
        );
    }
    text.line("],");
    text.line("};");
    text.out
}
