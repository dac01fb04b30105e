//! A fixed sample of the random tile kernels, and what they have found.

use chalco_compiler::Dtype::*;
use chalco_fuzz::tiles::{Example, check, generate};
use chalco_fuzz::{Tally, campaign};

use crate::TARGET;

const SEEDS: u64 = 24;
/// Small kernels whose products by warpgroups run on into the next iteration, which few do.
const FOR_HOPPER: [u64; 2] = [175, 208];

#[test]
fn random_tile_kernels_agree_with_a_plain_interpreter() {
    let (tally, failures) =
        campaign((0..SEEDS).chain(FOR_HOPPER), |seed| check(&generate(seed), seed, TARGET));
    if let Some((seed, failure)) = failures.first() {
        panic!("{} kernels failed. Seed {seed}: {failure}\n{}", failures.len(), generate(*seed));
    }
    let instructions = [
        "wgmma",
        "a producer",
        "persistent blocks",
        "cp.async.bulk",
        "mma.sync",
        "ldmatrix",
        "cp.async",
        "shfl.sync",
        "bar.sync",
        "atom",
    ];
    let instructions = instructions.map(|name| format!("kernels with {name}"));
    let versions = ["aligned", "general"].map(|name| format!("runs of the {name} version"));
    let launches = ["write", "fault"].map(|verb| format!("launches that {verb}"));
    for what in instructions.iter().chain(&versions).chain(&launches) {
        assert!(tally.count(what) >= 2, "the sample has too few {what}:\n{tally}");
    }
    let (open, exact) = (tally.count("launches with an open result"), tally.count(&launches[0]));
    assert!(10 * open < exact, "too few results are compared:\n{tally}");
}

#[track_caller]
fn holds(example: Example, body: &str) -> Tally {
    example.check(body, TARGET).unwrap_or_else(|problem| panic!("{problem}"))
}

fn numbers(count: i32) -> Vec<i32> {
    (0..count).map(|at| at * at / 3 % 7 - 3).collect()
}

/// `a @ b`, where `b` has `n` columns.
fn product(a: &[i32], b: &[i32], n: usize) -> Vec<i32> {
    let element = |row: &[i32], column| {
        row.iter().zip(b.chunks(n)).map(|(a, b): (_, &[i32])| a * b[column]).sum()
    };
    a.chunks(b.len() / n).flat_map(|row| (0..n).map(move |column| element(row, column))).collect()
}

#[test]
fn the_second_operand_of_a_product_is_read_from_any_layout() {
    let (a, b) = (numbers(16 * 32), numbers(32 * 32));
    for warps in [1, 8] {
        holds(
            Example::new(warps, 1).input(F16, &a).input(I32, &b).output(F32, &product(&a, &b, 32)),
            "
rows, all = tl.arange(0, 16)[:, None], tl.arange(0, 32)
b = tl.load(x1 + all[:, None] * 32 + all[None, :]).to(tl.float16)
tl.store(x2 + rows * 32 + all, tl.dot(tl.load(x0 + rows * 32 + all), b))",
        );
    }
}

#[test]
fn an_atomic_need_not_be_used() {
    let example = Example::new(1, 1).output(I32, &[12, 16]);
    holds(example, "at = tl.arange(0, 8)\ntl.atomic_add(x0 + at % 2, at)");
}

#[test]
fn a_pipelined_loop_loads_nothing_for_the_iterations_after_a_return() {
    let a = numbers(256);
    holds(
        Example::new(1, 3).input(F16, &a).output(F32, &product(&a, &a, 16)).scalar(4),
        "
at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
for step in range(n0):
    a = tl.load(x0 + step * 256 + at)
    tl.store(x1 + at, tl.dot(a, a))
    if step == 0:
        return",
    );
}

#[test]
fn the_same_bits_are_widened_again_as_either_short_float() {
    // As a bfloat16, the bits of the float16 8 are 2^17.
    let (eights, sums) = ([8; 512], [8 * 512 + (1 << 26) + 8 + (1 << 17); 512]);
    holds(
        Example::new(1, 1).input(F16, &eights).output(I32, &sums),
        "
x = tl.load(x0 + tl.arange(0, 512))
a, b = x.to(tl.float32), x.to(tl.bfloat16, bitcast=True).to(tl.float32)
total = tl.sum(a.to(tl.int32) + b.to(tl.int32))
tl.store(x1 + tl.arange(0, 512), total + (a + b).to(tl.int32))",
    );
}

/// What the kernels for a producer start with: the offsets of both factors, and the sums.
const FACTORS: &str = "
columns = tl.arange(0, 16)
left, right = tl.arange(0, 64)[:, None] * 16 + columns, columns[:, None] * 16 + columns
sums = tl.zeros((64, 16), tl.float32)";

fn with_factors(warps: u32, stages: u32) -> Example {
    Example::new(warps, stages).input(F16, &[1; 1024]).input(F16, &[1; 256])
}

#[test]
fn an_attention_makes_its_second_product_an_iteration_late() {
    let (queries, keys) = (numbers(1024), numbers(4 * 256));
    let body = "
queries, most = tl.load(x0 + left), tl.zeros((64,), tl.float32)
for step in range(tl.program_id(0) * 3 // 2):
    scores = tl.dot(queries, tl.load(x1 + step * 256 + right))
    most = tl.maximum(most, tl.max(scores, 1))
    weights = (scores - most[:, None]).to(tl.float16)
    sums = tl.dot(weights, tl.load(x1 + 256 + step * 256 + right), sums * 2)
tl.store(x2 + tl.program_id(0) * 1024 + left, sums)";
    let after = |steps| {
        let (mut sums, mut most) = (vec![0; 1024], [0; 64]);
        for both in keys.windows(512).step_by(256).take(steps) {
            let mut weights = product(&queries, &both[..256], 16);
            for (row, most) in weights.chunks_mut(16).zip(&mut most) {
                *most = row.iter().copied().fold(*most, i32::max);
                row.iter_mut().for_each(|it| *it -= *most);
            }
            let added = product(&weights, &both[256..], 16);
            sums.iter_mut().zip(added).for_each(|(sum, added)| *sum = *sum * 2 + added);
        }
        sums
    };
    let example = Example::new(4, 2).input(F16, &queries).input(F16, &keys).programs(3);
    let example = example.output(F32, &[0, 1, 3].map(after).concat());
    assert_eq!(holds(example, &[FACTORS, body].concat()).count("kernels with a producer"), 1);
}

#[test]
fn a_combining_function_knows_its_program() {
    let helpers = "
@triton.jit
def add_place(a, b):
    return a + b + tl.program_id(0) + tl.num_programs(0)";
    let body = "
for step in range(n0):
    sums += tl.dot(tl.load(x0 + left), tl.load(x1 + right))
tl.store(x2 + tl.program_id(0) * 64 + tl.arange(0, 64), tl.reduce(sums, 1, add_place))";
    let totals = [0, 1, 2].map(|program| [256 + 15 * (program + 3); 64]).concat();
    let example = with_factors(4, 2).output(F32, &totals).scalar(1).programs(3);
    holds(example.helpers(helpers), &[FACTORS, body].concat());
}

#[test]
fn a_sum_of_floats_steers_all_warps_alike() {
    let body = "
at = tl.arange(0, 1024)
steps = tl.sum(tl.load(x2 + at) * 1.37e6 + at * 0.37).to(tl.int32, bitcast=True) & 7
for step in range(steps):
    sums += tl.dot(tl.load(x0 + left), tl.load(x1 + right))
tl.store(x3 + left, sums - 16 * steps + 1)";
    let example = with_factors(8, 2).input(F32, &numbers(1024)).output(F32, &[1; 1024]);
    assert_eq!(holds(example, &[FACTORS, body].concat()).count("kernels with a producer"), 0);
}

#[test]
fn an_assert_guards_the_unchecked_loads_of_a_product() {
    let body = "
for step in range(n0):
    assert step < 1
    sums += tl.dot(tl.load(x0 + step * 1024 + left), tl.load(x1 + right))
tl.store(x2 + left, sums)";
    holds(
        with_factors(4, 2).output(F32, &[0; 1024]).scalar(2).guarded(),
        &[FACTORS, body].concat(),
    );
}

#[test]
fn a_product_needs_no_room_for_rings() {
    let plain = "
for step in range(n0):
    sums += tl.dot(tl.load(x0 + left), tl.load(x1 + right))
tl.store(x2 + left, sums)";
    // Eight slots for these would be more than all shared memory.
    let crowding = "
deep = tl.arange(0, 256)
for step in range(n0):
    if step > 0:
        a = tl.load(x0 + tl.arange(0, 64)[:, None] * 256 + deep)
        sums += tl.dot(a, tl.load(x1 + deep[:, None] * 16 + columns))";
    for (stages, first) in [(0, ""), (8, crowding)] {
        let example = with_factors(4, stages).output(F32, &[16; 1024]).scalar(1);
        holds(example, &[FACTORS, first, plain].concat());
    }
}
