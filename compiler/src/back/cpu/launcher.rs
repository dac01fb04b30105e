//! Prints what the wrapper needs to choose among configurations.

use super::{Text, conditions};
use crate::front::syntax::ast::{BinOp, CmpOp};
use crate::ir::{Formula, HEADER_WORDS, Interface, Launcher};

/// The item `CONFIGURATION`.
pub(super) fn print(text: &mut Text, interface: &Interface) {
    let Launcher { name, tests, grid, zeroed, key } = &interface.launcher;
    let tests =
        String::from_iter(tests.iter().map(|test| format!(" && {}", truth(interface, test))));
    let grid = grid.as_ref().map_or("None".into(), |counts| {
        let count =
            |axis: usize| counts.get(axis).map_or("1".into(), |count| rust(interface, count));
        format!("Some([{}])", [0, 1, 2].map(count).join(", "))
    });
    let key = key.as_ref().map_or("None".into(), |words| format!("Some(&{words:?})"));
    text.line("pub const CONFIGURATION: rt::Configuration = rt::Configuration {");
    emit!(text, "name: {name:?}, applies: |words| Some(true{tests}), grid: |words| {grid},");
    emit!(
        text,
        "zeroed: &{zeroed:?}, key: {key}, words: {},",
        HEADER_WORDS + interface.words.len()
    );
    text.line("};\n");
}

fn truth(interface: &Interface, formula: &Formula) -> String {
    format!("({} != {})", rust(interface, formula), if formula.is_float() { "0.0" } else { "0" })
}

/// An `i128` or an `f64`, in a function that returns `None` where Python raises.
fn rust(interface: &Interface, formula: &Formula) -> String {
    let as_type = |part: &Formula, is_float: bool| {
        format!("({} as {})", rust(interface, part), if is_float { "f64" } else { "i128" })
    };
    match formula {
        Formula::Int(value) => format!("({value}i128)"),
        Formula::Float(value) => format!("f64::from_bits({})", value.to_bits()),
        Formula::Word(word, is_float) => {
            format!(
                "({} as {})",
                conditions::word(interface, (word - HEADER_WORDS) as u32),
                if *is_float { "f64" } else { "i128" }
            )
        }
        Formula::Binary(op, parts) => {
            let [a, b] = parts.each_ref().map(|part| as_type(part, formula.is_float()));
            match op {
                BinOp::Add => format!("{a}.checked_add({b})?"),
                BinOp::Sub => format!("{a}.checked_sub({b})?"),
                BinOp::Mul => format!("{a}.checked_mul({b})?"),
                BinOp::FloorDiv => format!("rt::cpu::divide({a}, {b})?.0"),
                BinOp::Mod => format!("rt::cpu::divide({a}, {b})?.1"),
                BinOp::Shl => {
                    format!("{a}.checked_mul(2i128.checked_pow(u32::try_from({b}).ok()?)?)?")
                }
                BinOp::Shr => format!("{a}.unbounded_shr(u32::try_from({b}).ok()?)"),
                _ => format!("({a} {} {b})", op.symbol()),
            }
        }
        Formula::Compare(op, parts) => {
            let [a, b] =
                parts.each_ref().map(|part| as_type(part, parts.iter().any(Formula::is_float)));
            let symbols = [
                (CmpOp::Eq, "=="),
                (CmpOp::Ne, "!="),
                (CmpOp::Lt, "<"),
                (CmpOp::Le, "<="),
                (CmpOp::Gt, ">"),
            ];
            format!(
                "(({a} {} {b}) as i128)",
                symbols.iter().find(|it| it.0 == *op).map_or(">=", |it| it.1)
            )
        }
        Formula::If(parts) => {
            let [then, otherwise] = [1, 2].map(|at| as_type(&parts[at], formula.is_float()));
            format!("(if {} {{ {then} }} else {{ {otherwise} }})", truth(interface, &parts[0]))
        }
        Formula::Ceiling(part) => {
            format!("(Some({}).filter(|it| it.is_finite())?.ceil() as i128)", as_type(part, true))
        }
        Formula::NextPowerOfTwo(part) => {
            format!("rt::cpu::next_power_of_two({})?", rust(interface, part))
        }
    }
}
