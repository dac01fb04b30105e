//! Prints the tests of launch conditions.

use super::Text;
use crate::ir::*;

/// Prints an expression: `answer` for the first version whose conditions hold.
pub(super) fn choose(
    text: &mut Text,
    interface: &Interface,
    versions: &[Version],
    answer: impl Fn(usize) -> String,
) {
    for (number, version) in versions.iter().enumerate() {
        if version.conditions.is_empty() {
            return text.line(&answer(number));
        }
        for (at, condition) in version.conditions.iter().enumerate() {
            emit!(text, "{} {}", if at == 0 { "if" } else { "    &&" }, test(interface, condition));
        }
        text.line("{");
        emit!(text, "return {};", answer(number));
        text.line("}");
    }
}

/// The value of an argument word.
pub(super) fn word(interface: &Interface, word: u32) -> String {
    let bits = format!("words[{}]", HEADER_WORDS + word as usize);
    match interface.word_type(word) {
        Type::Bool => format!("({bits} as u8 != 0)"),
        Type::F32 => format!("f32::from_bits({bits} as u32)"),
        Type::F64 => format!("f64::from_bits({bits})"),
        Type::U64 => bits,
        ty @ (Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::U8 | Type::U16 | Type::U32) => {
            format!("{bits} as {}", ty.name())
        }
    }
}

fn test(interface: &Interface, condition: &Condition) -> String {
    match condition {
        Condition::Compact { array, unit } => compact(interface.array(*array), *unit),
        Condition::AnyOf(sums) => {
            let tests: Vec<_> = sums.iter().map(|sum| not_negative(interface, sum)).collect();
            match tests.as_slice() {
                [] => "false".into(),
                [only] => only.clone(),
                [_, _, ..] => format!("({})", tests.join(" || ")),
            }
        }
    }
}

fn compact(array: &Array, unit: u32) -> String {
    let [extents, strides] = [array.words().extents(), array.words().strides()]
        .map(|words| format!("&words[{}..{}]", words.start, words.end));
    format!("rt::cpu::is_compact({extents}, {strides}, {unit}, {COMPACT_SPAN})")
}

fn not_negative(interface: &Interface, sum: &[Term]) -> String {
    let factor = |factor: &Uniform| match *factor {
        Uniform::Word(number) => word(interface, number),
        Uniform::BlockDim(axis) => format!("geometry.block[{}]", axis as usize),
        Uniform::GridDim(axis) => format!("geometry.grid[{}]", axis as usize),
        Uniform::SharedBytes => "geometry.shared_bytes".into(),
        Uniform::Quotient { word: number, addend, divisor } => {
            format!("({} as i128 + {addend}).div_euclid({divisor})", word(interface, number))
        }
    };
    let term = |term: &Term| {
        let factors: String =
            term.factors.iter().flat_map(|f| [", ".into(), factor(f), " as i128".into()]).collect();
        format!("&[{}{factors}]", term.coefficient)
    };
    format!("rt::cpu::is_not_negative(&[{}])", sum.iter().map(term).collect::<Vec<_>>().join(", "))
}
