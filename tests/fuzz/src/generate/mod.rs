//! Writes a random kernel from a seed.
//!
//! A kernel has a common shape (`shapes`) or an `everyday` one, filled with random `statements`,
//! `expressions`, `compounds` and `calls`. What
//! they compute is folded into an integer `u` and a float `f`, which each thread stores at the end.
//! Threads mostly write their own elements and keep within bounds, but nothing relies on that: the
//! interpreter notices races and faults.

mod calls;
mod compounds;
mod everyday;
mod expressions;
mod loops;
mod shapes;
mod statements;

use chalco_compiler::{Dtype, Element, Promotion};
use fastrand::Rng;

use crate::numbers::{FLOATS, INTEGERS, pick, spelling};
use crate::program::{Parameter, Program, Threads};

/// Evaluates one of the arms, with chances in proportion to their weights.
macro_rules! weighted {
    ($generator:expr; $($weight:expr => $arm:expr),+ $(,)?) => {{
        let weights = [$($weight),+];
        let (chosen, mut arms) = ($generator.choose(&weights), 0..);
        $(if arms.next() == Some(chosen) { $arm } else)+ { unreachable!("an arm was chosen") }
    }};
}
use weighted;

const HELPERS: &str = "\
def clamp(v, low, high):
    return low if v < low else high if v > high else v
def first_above(values, limit):
    for at in range(len(values)):
        if values[at] > limit:
            return at
    return -1
def steps(v, most):
    count = 0
    while v > 1 and count < most:
        v = v // 2 if v % 2 == 0 else 3 * v + 1
        count += 1
    return count, v
";

/// What an index must stay below.
#[derive(Clone, PartialEq)]
enum Extent {
    Rows,
    Columns,
    Fixed(u32),
    /// The length of the view of this name.
    Of(String),
}

/// An array with one axis.
#[derive(Clone)]
struct Vector {
    name: String,
    dtype: Dtype,
    extent: Extent,
    /// Whether this thread alone may write it.
    is_own: bool,
}

/// The names that a statement can use.
#[derive(Clone, Default)]
struct Scope {
    /// Signed integers such as indices are made of. Those in `counters` may be assigned again.
    smalls: Vec<String>,
    counters: Vec<String>,
    /// Integers and floats of any type.
    integers: Vec<String>,
    floats: Vec<String>,
    /// Expressions that should be in bounds for an extent.
    indices: Vec<(String, Extent)>,
    vectors: Vec<Vector>,
    /// The subscript of this thread's element of the outputs.
    own: Option<String>,
    loops: u32,
    depth: u32,
    /// Whether this is in a helper, and in one that may call itself.
    in_helper: bool,
    is_recursive: bool,
}

struct Generator {
    rng: Rng,
    params: Vec<Parameter>,
    threads: Threads,
    text: String,
    scope: Scope,
    names: u32,
    /// The percentage of choices that may well fault. With none, every check should be provable.
    daring: u8,
    /// Whether all threads of a block must reach the end.
    collective: bool,
}

/// The kernel of this seed.
pub fn generate(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let threads = Threads { planar: rng.u8(..5) == 0, ..Threads::ONE_A_ROW };
    let (params, daring) =
        (parameters(&mut rng, threads.planar), pick(&mut rng, &[0, 0, 3, 10, 25]));
    let promotion = pick(&mut rng, &[Promotion::Weak, Promotion::Numba]);
    let (text, scope, names, collective) = Default::default();
    let mut generator = Generator { rng, params, threads, text, scope, names, daring, collective };
    generator.kernel();

    let Generator { mut params, threads, text, .. } = generator;
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    params.retain(|param| words.contains(&&*param.name));
    let calls = ["clamp", "first_above", "steps"].iter().any(|helper| words.contains(helper));
    Program {
        params,
        body: format!("{}{text}", if calls { HELPERS } else { "" }),
        promotion,
        threads,
    }
}

fn parameters(rng: &mut Rng, planar: bool) -> Vec<Parameter> {
    use Dtype::*;
    let (sizes, any) =
        ([I64, I64, I64, I32, I32, U32, U64], [&INTEGERS[..], &FLOATS, &[Bool, F32, I32]].concat());
    let own_rank = 1 + usize::from(planar);
    let table: [(&str, &[Dtype], usize, bool); 13] = [
        ("n", &sizes, 0, false),
        ("m", &sizes, 0, false),
        ("s", &INTEGERS, 0, false),
        ("r", &FLOATS, 0, false),
        ("src", &FLOATS, 1, false),
        ("keys", &INTEGERS, 1, false),
        ("w", &any, 1, false),
        ("a", &any, 2, false),
        ("dst", &any, own_rank, true),
        ("b", &any, 2, true),
        ("h", &[I32, U32, I64, U64], 1, true),
        ("ints", &[I64], own_rank, true),
        ("reals", &[F64], own_rank, true),
    ];
    let parameter = |(name, types, rank, mutable): (&str, &[Dtype], usize, bool)| {
        let strided = rank == 2 || rng.u8(..3) == 0;
        Parameter {
            name: name.into(),
            element: Element::Number(pick(rng, types)),
            rank,
            strided,
            mutable,
        }
    };
    [table.map(parameter).into(), compounds::parameters(rng, own_rank)].concat()
}

impl Generator {
    fn choose(&mut self, weights: &[u32]) -> usize {
        let mut ticket = self.rng.u32(..weights.iter().sum::<u32>());
        let wins = |weight: &u32| ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none();
        weights.iter().position(wins).expect("the ticket is below the total")
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    fn dares(&mut self) -> bool {
        self.rng.u8(..100) < self.daring
    }

    /// A weight for what may fault.
    fn risky(&self, weight: u32) -> u32 {
        weight * u32::from(self.daring > 0)
    }

    fn dtype(&self, name: &str) -> Dtype {
        self.params.iter().find(|param| param.name == name).expect("it is a parameter").dtype()
    }

    fn type_name(&mut self, among: &[Dtype]) -> &'static str {
        spelling(self.pick(among)).python
    }

    /// A scalar argument as a signed integer.
    fn signed(&self, name: &str) -> String {
        if matches!(self.dtype(name), Dtype::I32 | Dtype::I64) {
            name.into()
        } else {
            format!("int64({name})")
        }
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.scope.depth as usize), text.as_ref());
    }

    /// Writes `head` and an indented suite, whose names end with it.
    fn suite(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line(format!("{}:", head.as_ref()));
        let outer = self.scope.clone();
        self.scope.depth += 1;
        body(self);
        self.scope = outer;
    }

    fn declare_index(&mut self, index: &str, extent: Extent) {
        self.scope.smalls.push(index.into());
        self.scope.indices.push((index.into(), extent));
    }
}
