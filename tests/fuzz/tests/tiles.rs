//! A fixed sample of the random tile kernels, and what they have found.

use chalco_compiler::Dtype::*;
use chalco_fuzz::campaign;
use chalco_fuzz::tiles::{Example, check, generate};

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
fn holds(example: Example, body: &str) {
    example.check(body, TARGET).unwrap_or_else(|problem| panic!("{problem}"));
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
