//! Reads the tables that `xtask/scripts/math_cases` writes, and measures results against them.

use std::collections::HashMap;
use std::fmt::Debug;
use std::io::{BufRead, Read};
use std::sync::LazyLock;

use chalco::Element;

/// `f32` or `f64`.
pub trait Float: Element + Debug + Into<f64> {
    const NAME: &str;

    fn narrow(value: f64) -> Self;

    /// The float's place on the number line, where neighbours differ by one.
    fn rank(self) -> i128;
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Float for $float {
            const NAME: &str = stringify!($float);

            fn narrow(value: f64) -> Self {
                value as Self
            }

            fn rank(self) -> i128 {
                i128::from(self.abs().to_bits()) * if self < 0.0 { -1 } else { 1 }
            }
        }
    )*};
}
floats!(f32 f64);

/// A correctly rounded result.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    pub value: f64,
    /// The true value's excess over it, in ulps.
    excess: f64,
}

/// How far a result is from the truth.
pub struct Miss {
    /// The distance from the correctly rounded result, which is what CUDA bounds.
    pub steps: u128,
    /// The distance from the true value.
    pub ulps: f64,
}

impl Expected {
    /// `None` if a NaN, an infinity, an exact zero or a sign is wrong, which no bound excuses.
    pub fn miss<T: Float>(self, result: T) -> Option<Miss> {
        let found: f64 = result.into();
        let steps = if found.is_nan() || self.value.is_nan() {
            (found.is_nan() && self.value.is_nan()).then_some(0)
        } else if found.is_sign_negative() != self.value.is_sign_negative() {
            None
        } else if found.is_infinite() || self.is_exact_limit() {
            (found == self.value).then_some(0)
        } else {
            Some(result.rank() - T::narrow(self.value).rank())
        }?;
        Some(Miss { steps: steps.unsigned_abs(), ulps: (steps as f64 - self.excess).abs() })
    }

    fn is_exact_limit(self) -> bool {
        self.value.is_infinite() || (self.value == 0.0 && self.excess == 0.0)
    }
}

pub struct Case {
    pub arguments: Vec<f64>,
    pub results: Vec<Expected>,
}

/// The cases of a function in the width `T`.
pub fn of<T: Float>(function: &str) -> &'static [Case] {
    static TABLES: LazyLock<HashMap<String, Vec<Case>>> =
        LazyLock::new(|| match std::env::var_os("CHALCO_MATH_CASES") {
            Some(path) => parse(&std::fs::read(path).expect("CHALCO_MATH_CASES names a file")),
            None => parse(include_bytes!("cases.bin")),
        });
    &TABLES[&format!("{function} {}", T::NAME)]
}

fn parse(mut bytes: &[u8]) -> HashMap<String, Vec<Case>> {
    let mut tables = HashMap::new();
    while !bytes.is_empty() {
        let mut header = String::new();
        bytes.read_line(&mut header).unwrap();
        let words: Vec<_> = header.split_whitespace().collect();
        let [arguments, results, rows] = [2, 3, 4].map(|i| words[i].parse().unwrap());
        let cases = (0..rows).map(|_| parse_case(&mut bytes, words[1], arguments, results));
        tables.insert(words[..2].join(" "), cases.collect());
    }
    tables
}

fn parse_case(bytes: &mut &[u8], width: &str, arguments: usize, results: usize) -> Case {
    let mut float = |_| match width {
        "f32" => f32::from_le_bytes(take(bytes)).into(),
        _ => f64::from_le_bytes(take(bytes)),
    };
    let arguments = (0..arguments).map(&mut float).collect();
    let values: Vec<f64> = (0..results).map(&mut float).collect();
    let expected =
        |value| Expected { value, excess: f64::from(i8::from_le_bytes(take(bytes))) / 128.0 };
    Case { arguments, results: values.into_iter().map(expected).collect() }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let mut taken = [0; N];
    bytes.read_exact(&mut taken).unwrap();
    taken
}
