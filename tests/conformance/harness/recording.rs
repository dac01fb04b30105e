//! Reads the text that `xtask/scripts/record_cases.py` writes, and compares results with it.

use std::fmt::Debug;
use std::str::FromStr;

use chalco::{Device, Launch, f16};

use super::Layout;

/// One launch of a kernel by Numba, CPython or Triton.
pub struct Recording {
    /// The blocks, the threads of each, and the bytes of dynamic shared memory. Or else the programs.
    launch: Vec<usize>,
    pub arrays: Vec<RecordedArray>,
}

/// An array argument. Its elements are made of one or more numbers of type `dtype`.
pub struct RecordedArray {
    dtype: &'static str,
    pub shape: Vec<usize>,
    before: Vec<&'static str>,
    after: Vec<&'static str>,
    tolerance: f64,
}

impl Recording {
    pub fn find(text: &'static str, name: &str) -> Self {
        let heading = format!("case {name}");
        let mut lines = text.lines().skip_while(|line| *line != heading).skip(1);
        let mut field = || {
            let line = lines.next().unwrap_or_else(|| panic!("`{name}` is not recorded yet"));
            line.split_once(' ').expect("a field has a name").1
        };
        let tolerance = parse(field());
        let launch = field().split(' ').map(parse).collect();

        let mut words = lines.take_while(|line| !line.is_empty()).peekable();
        let mut arrays = Vec::new();
        while let Some(header) = words.next() {
            let mut header = header.split(' ').skip(1);
            let dtype = header.next().expect("an array has a type");
            let before = numbers(&mut words);
            let after =
                words.next_if_eq(&"becomes").map_or(before.clone(), |_| numbers(&mut words));
            let shape = header.map(parse).collect();
            arrays.push(RecordedArray { dtype, shape, before, after, tolerance });
        }
        Self { launch, arrays }
    }

    pub fn launch<'a>(&self, device: &'a Device) -> Launch<'a> {
        match self.launch[..] {
            [x, y, z] => device.programs([x, y, z]),
            [x, y, z, width, height, depth, shared_bytes] => {
                device.grid([x, y, z], [width, height, depth]).shared_bytes(shared_bytes)
            }
            _ => panic!("a launch has three numbers or seven"),
        }
    }

    pub fn layouts(&self) -> &'static [Layout] {
        if self.launch.len() == 3 { &Layout::ADJACENT } else { &Layout::ALL }
    }
}

/// The numbers on the indented lines ahead, with each `value*count` written out.
fn numbers(
    lines: &mut std::iter::Peekable<impl Iterator<Item = &'static str>>,
) -> Vec<&'static str> {
    let rows = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' ')));
    let runs =
        rows.flat_map(str::split_whitespace).map(|run| run.split_once('*').unwrap_or((run, "1")));
    runs.flat_map(|(value, count)| std::iter::repeat_n(value, parse(count))).collect()
}

fn parse<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().expect(text)
}

/// A number of any recorded type, held exactly.
#[derive(Clone, Copy, Debug)]
enum Number {
    Integer(i128),
    Float(f64),
}

impl RecordedArray {
    pub fn bytes_before(&self) -> Vec<u8> {
        self.before.iter().flat_map(|text| self.encode(text)).collect()
    }

    /// A line for each number in `bytes` that is not the recorded result.
    pub fn differences(&self, bytes: &[u8]) -> Vec<String> {
        let pairs = bytes.chunks(self.width()).zip(&self.after).enumerate();
        let wrong = pairs.filter_map(|(at, (found, text))| {
            let found = self.decode(found);
            let is_right = self.agree(found, self.decode(&self.encode(text)));
            (!is_right).then(|| format!("{:?} is {found:?}, not {text}", self.index(at)))
        });
        wrong.collect()
    }

    fn agree(&self, found: Number, wanted: Number) -> bool {
        match (found, wanted) {
            (Number::Integer(found), Number::Integer(wanted)) => found == wanted,
            (Number::Float(found), Number::Float(wanted)) => {
                let is_same =
                    found.to_bits() == wanted.to_bits() || (found.is_nan() && wanted.is_nan());
                is_same || (found - wanted).abs() / wanted.abs().max(1.0) < self.tolerance
            }
            _ => false,
        }
    }

    /// The index of the element that holds number `at`.
    fn index(&self, at: usize) -> Vec<usize> {
        let mut rest = at * self.shape.iter().product::<usize>() / self.after.len();
        let mut index = self.shape.clone();
        for position in index.iter_mut().rev() {
            (*position, rest) = (rest % *position, rest / *position);
        }
        index
    }

    fn width(&self) -> usize {
        let bits = self.dtype.trim_start_matches(char::is_alphabetic);
        bits.parse().unwrap_or(8) / 8
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        match self.dtype {
            "float16" => f16::from_f64(parse(text)).to_le_bytes().into(),
            "float32" => parse::<f32>(text).to_le_bytes().into(),
            "float64" => parse::<f64>(text).to_le_bytes().into(),
            _ => parse::<i128>(text).to_le_bytes()[..self.width()].into(),
        }
    }

    fn decode(&self, bytes: &[u8]) -> Number {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 128 - 8 * bytes.len();
        match self.dtype {
            "float16" => Number::Float(f16::from_bits(bits as u16).into()),
            "float32" => Number::Float(f32::from_bits(bits as u32).into()),
            "float64" => Number::Float(f64::from_bits(bits)),
            signed if signed.starts_with("int") => {
                Number::Integer(i128::from(bits) << unused >> unused)
            }
            _ => Number::Integer(bits.into()),
        }
    }
}

#[test]
fn wrong_numbers_are_found() {
    let text = "case c\ntolerance 0\nlaunch 1 1 1 1 1 1 0\narray float32 2 2\n 0*4\nbecomes\n nan -0\n 0.1*2\n";
    let array = &Recording::find(text, "c").arrays[0];
    let differences = |values: [f32; 4]| array.differences(bytemuck::bytes_of(&values));
    assert_eq!(differences([f32::NAN, -0.0, 0.1, 0.1]), [""; 0]);
    assert_eq!(differences([f32::NAN, 0.0, 0.1, 0.1]), ["[0, 1] is Float(0.0), not -0"]);
    assert_eq!(differences([0.0, -0.0, 0.1f32.next_up(), f32::NAN]).len(), 3);
}
