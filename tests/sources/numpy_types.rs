//! NumPy's functions have the types that `xtask/scripts/record_numpy_types.py` recorded from Numba.

use chalco_compiler::{Options, Promotion};

use crate::{FOLDER, compile_body, inline};

const TABLE: &str = include_str!("numpy_types.txt");

/// The functions that Numba has for complex numbers too, and chalco only for real ones.
const REAL_ONLY: &str = "exp2 expm1 log2 log1p rint sign min max nanmin nanmax fmin fmax minimum maximum \
                         less less_equal greater greater_equal";

/// The type of `call` for each pair of types of `a` and `b`, or `None` where it is refused.
fn result_types(call: &str, pairs: &[[&str; 2]], promotion: Promotion) -> Vec<Option<String>> {
    // The error that `len` makes of a number names its type.
    let line = |[a, b]: &[&str; 2]| {
        format!("a, b, array = np.{a}(1), np.{b}(1), cuda.local.array(1, np.{a}); len({call})\n")
    };
    let options = Options { promotion: Some(promotion), ..Options::default() };
    let outcome =
        compile_body(FOLDER.as_ref(), inline(&String::from_iter(pairs.iter().map(line))), options);
    assert_eq!(outcome.errors.len(), pairs.len(), "{call}");
    let name =
        |message: &str| Some(message.split_once(" has no items")?.0.split_once(' ')?.1.to_owned());
    outcome.errors.iter().map(|error| name(&error.full)).collect()
}

/// Calls `check` with each call, its operands' types, Numba's type for it and chalco's.
fn each_typed_call(promotion: Promotion, check: impl Fn(&str, [&str; 2], &str, Option<&str>)) {
    let mut sections = TABLE.split("\n\n");
    let types = Vec::from_iter(sections.next().unwrap().lines().last().unwrap().split(' '));
    for section in sections {
        let (calls, rows) = section.split_once('\n').unwrap();
        let cells = rows.lines().zip(&types).flat_map(|(row, &b)| {
            row.split(' ').zip(&types).map(move |(result, &a)| ([a, b], result))
        });
        let (pairs, expected): (Vec<_>, Vec<_>) = cells.filter(|cell| cell.1 != "-").unzip();
        for call in calls.split("; ") {
            let name = &call["np.".len()..call.find('(').unwrap()];
            for (at, found) in result_types(call, &pairs, promotion).iter().enumerate() {
                let is_complex = pairs[at].iter().any(|it| it.starts_with("complex"));
                if is_complex && REAL_ONLY.split(' ').any(|it| it == name) {
                    assert_eq!(*found, None, "{call} of {:?}", pairs[at]);
                } else {
                    check(name, pairs[at], expected[at], found.as_deref());
                }
            }
        }
    }
}

#[test]
fn numpy_functions_have_numbas_types() {
    each_typed_call(Promotion::Numba, |name, operands, numba, found| {
        // Numba types this sum, but can't compile it.
        let expected = if (name, numba) == ("sum", "float16") { "float32" } else { numba };
        assert_eq!(found, Some(expected), "{name} of {operands:?}");
    });
}

#[test]
fn weak_promotion_changes_them_only_as_it_does_operators() {
    each_typed_call(Promotion::Weak, |name, [a, b], numba, found| {
        let is_signed = |it: &str| it.starts_with("int");
        let has_no_type = a == "uint64" && is_signed(b) || b == "uint64" && is_signed(a);
        let allowed = match (name, found) {
            (_, None) => has_no_type && numba == "float64",
            (_, Some("float16")) => a == "float16" && numba == "float32",
            ("sum", Some("float32")) => a == "float16" || a == numba,
            ("var" | "std" | "nanvar" | "nanstd", Some("float32")) => {
                a == "float32" || a == "complex64"
            }
            ("nanmean", Some(narrow @ ("float32" | "complex64"))) => a == narrow,
            ("sum" | "prod" | "nansum" | "nanprod", Some("int64")) => {
                a != "uint64" && numba.ends_with("int64")
            }
            ("where", Some(narrow @ ("float32" | "complex64"))) => a == narrow || b == narrow,
            (_, Some(found)) => found == numba,
        };
        assert!(allowed, "{name} of {a} and {b} is {found:?}, not {numba}");
    });
}
