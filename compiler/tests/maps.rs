//! What the compiler tells the runtime of a map.

use chalco_compiler::Dtype::{F32, I32};
use chalco_compiler::Element::Number;
use chalco_compiler::{Element, Field, MapKernel, Options, Outcome, ParamType, Record, Vector};

use crate::project::{compile_params, module_of};

/// A function of `a` and `b` with this body.
fn compile(operand: Element, result: Element, body: &str) -> Outcome {
    let array = |element, mutable| ParamType::Array { element, rank: 3, mutable };
    let input = array(operand.clone(), false);
    let operand = ParamType::Tuple(vec![ParamType::Value(operand), input.clone(), input]);
    let target = ParamType::Tuple(vec![array(result, true)]);
    let params = [("a", operand.clone()), ("b", operand), ("out", target)];
    let options = Options { map: Some(MapKernel::Apply), ..Options::default() };
    let source = module_of("a, b", "TABLE = np.arange(4)", body);
    compile_params(&[("k.py", &source)], params, options)
}

/// Whether a new result needs zeros first.
fn leaves_gaps(operand: Element, result: Element, body: &str) -> bool {
    let outcome = compile(operand, result, body);
    outcome.kernel.unwrap_or_else(|| panic!("{:#?}", outcome.errors)).leaves_gaps
}

#[test]
fn only_a_fault_or_padding_leaves_gaps() {
    for (dtype, body, expected) in [
        (F32, "return a + b", false),
        (F32, "return np.sin(a) * np.exp(b) / a**b", false),
        (I32, "return a // 3 + TABLE[b & 3]", false),
        (I32, "return a // b", true),
        (I32, "return TABLE[b]", true),
        (I32, "return np.array([a, 1])[b]", true),
        (F32, "assert a < b\nreturn a", true),
    ] {
        assert_eq!(leaves_gaps(Number(dtype), Number(dtype), body), expected, "{body}");
    }
    let packed = Vector::contiguous(F32, vec![3]);
    let padded = Vector { size: 16, alignment: 16, ..packed.clone() };
    assert!(!leaves_gaps(Number(F32), Element::Vector(packed), "return a, b, a"));
    assert!(leaves_gaps(Number(F32), Element::Vector(padded), "return a, b, a"));

    let field = |name: &str, shape| Field { name: name.into(), element: Number(I32), shape };
    let fields = vec![field("at", vec![]), field("items", vec![3])];
    let record = Element::Record(Record { name: "Row".into(), fields });
    assert!(!leaves_gaps(record.clone(), Number(I32), "return a.items[1] + b.at"));
    assert!(leaves_gaps(record, Number(I32), "return a.items[b.at]"));
}

#[test]
fn a_field_that_is_too_long_for_a_value_is_named() {
    let errors = |length| {
        let items = Field { name: "items".into(), element: Number(I32), shape: vec![length] };
        let row = Element::Record(Record { name: "Row".into(), fields: vec![items] });
        compile(row, Number(I32), "return a.items[1] + b.items[0]").errors
    };
    assert_eq!(errors(256), []);
    assert!(errors(257)[0].full.contains("the field `items` can't have over 256 numbers"));
}
