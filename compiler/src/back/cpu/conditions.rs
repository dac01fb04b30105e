//! Prints the tests of launch conditions, and the derived words.

use super::Text;
use crate::ir::*;

/// Prints the statements that give the `Choice` of the first version whose conditions hold.
pub(super) fn choose(text: &mut Text, interface: &Interface, versions: &[Version]) {
    let mut tested = Vec::new();
    text.line("let missed = \"\";");
    for (version, Version { name, conditions, is_for_release, .. }) in versions.iter().enumerate() {
        let choice = format!("rt::Choice {{ version: {version}, name: {name:?}, missed }}");
        if conditions.is_empty() {
            return text.line(&choice);
        }
        let in_debug = "if ::core::cfg!(debug_assertions) { \"a release build\" } else ";
        let mut misses = String::from(if *is_for_release { in_debug } else { "" });
        for condition in conditions {
            let number = tested.iter().position(|&it| it == condition).unwrap_or_else(|| {
                let (test, said) = (test(interface, condition), condition.text(interface));
                emit!(text, "let (met{0}, said{0}) = ({test}, {said:?});", tested.len());
                tested.push(condition);
                tested.len() - 1
            });
            misses += &format!("if !met{number} {{ said{number} }} else ");
        }
        emit!(text, "let missed = {misses}{{ return {choice} }};");
    }
}

/// Prints the statements that fill in the derived words.
pub(super) fn derive(text: &mut Text, interface: &Interface) {
    let total = |sum: &[Term]| format!("rt::cpu::wrapping_sum({})", terms(interface, sum));
    for (word, derived) in interface.derived_words() {
        let value = match derived {
            Derived::Blocks(axis) => format!("geometry.grid[{}] as u64", *axis as usize),
            Derived::Multiplier(sum, ty) => {
                format!("rt::multiplier({}, {})", total(sum), ty.bits())
            }
            Derived::Shift(sum) => format!("rt::shift({})", total(sum)),
            Derived::View(array, 0) => {
                let (array, first) =
                    (interface.array(*array).words(), HEADER_WORDS + word as usize);
                emit!(text, "rt::describe_view(words, rt::{array:?}, {first});");
                continue;
            }
            Derived::View(..) => continue,
        };
        emit!(text, "words[{}] = {value};", HEADER_WORDS + word as usize);
    }
}

/// The value of an argument word.
pub(super) fn word(interface: &Interface, word: u32) -> String {
    from_bits(interface.word_type(word), format!("words[{}]", HEADER_WORDS + word as usize))
}

/// The value of type `ty` that the `u64` holds.
pub(super) fn from_bits(ty: Type, bits: String) -> String {
    match ty {
        Type::Bool => format!("({bits} as u8 != 0)"),
        Type::F32 => format!("f32::from_bits({bits} as u32)"),
        Type::F64 => format!("f64::from_bits({bits})"),
        Type::U64 => bits,
        Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::U8 | Type::U16 | Type::U32 => {
            format!("{bits} as {}", ty.name())
        }
    }
}

fn test(interface: &Interface, condition: &Condition) -> String {
    match condition {
        Condition::Small(array) => is_small(interface.array(*array)),
        Condition::Hopper => "geometry.target == rt::Target::Hopper".into(),
        Condition::UnitStride(stride) => format!("{} == 1", word(interface, *stride)),
        Condition::AnyOf(sums) => {
            let test =
                |sum: &Vec<Term>| format!("rt::cpu::is_not_negative({})", terms(interface, sum));
            let tests: Vec<_> = sums.iter().map(test).collect();
            match tests.as_slice() {
                [] => "false".into(),
                [only] => only.clone(),
                [_, _, ..] => format!("({})", tests.join(" || ")),
            }
        }
    }
}

fn is_small(array: &Array) -> String {
    let [extents, strides] = [array.words().extents(), array.words().strides()]
        .map(|words| format!("&words[{}..{}]", words.start, words.end));
    format!("rt::cpu::is_small({extents}, {strides}, {}, {SMALL_SPAN})", array.unit)
}

fn terms(interface: &Interface, sum: &[Term]) -> String {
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
    format!("&[{}]", sum.iter().map(term).collect::<Vec<_>>().join(", "))
}
