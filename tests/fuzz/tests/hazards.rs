//! Kernels that tempt a pass into a mistake, each run on many launches.

use chalco_fuzz::{Program, check};

use crate::TARGET;

const LAUNCHES: usize = 24;
const SIGNATURE: &str =
    "n: i64, m: i32, s: i64, x: &[i32], a: &Array<i32,2>, y: &mut [i64], b: &mut Array<i32,2>";

/// `work` runs for each row `i`.
#[track_caller]
fn survives(work: &str) {
    let lines: String = work.lines().map(|line| format!("    {line}\n")).collect();
    let body = format!("i = cuda.grid(1)\nif i < len(y):\n{lines}");
    let tally = check(&Program::new(SIGNATURE, &body), 0, LAUNCHES, TARGET)
        .unwrap_or_else(|problem| panic!("{problem}"));
    assert!(tally.count("launches that write") > 0, "no launch got through:\n{tally}");
}

#[test]
fn a_constant_loop_with_a_long_step_keeps_its_iterations_when_unrolled() {
    // Only range analysis finds the bound, by when short constant loops have been written out.
    survives(
        "
stop = min(3 * 2**30 + 1, len(x) + 2**40)
for k in range(0, stop, 2**30):
    y[i] = y[i] * 3 + k",
    );
}

#[test]
fn a_counter_stops_before_it_wraps() {
    survives(
        "
for k in range(2**31 - 20 + (s & 15), 2**31 - 1, 7):
    y[i] += k
for k in range(2**63 - 20 + (s & 15), 2**63 - 1, 7):
    y[i] ^= k
for k in range(-2**63 + (s & 15), -2**63, -7):
    y[i] -= k
for k in range(-2**63 + (s & 15), 2**63 - 1, 2**61):
    y[i] = y[i] * 3 + k",
    );
}

#[test]
fn an_index_that_wraps_is_still_checked() {
    survives(
        "
j = i * 2**62
if j < len(x):
    y[i] = x[j >> 62] if j >= 0 else 7
k = int32(i + 2**31 - 4)
if k < len(x) and i == 9:
    y[i] += x[k]",
    );
}

#[test]
fn a_check_that_failed_proves_nothing() {
    survives(
        "
t = cuda.local.array(4, int32)
j = x[i] + 1
assert 0 <= j < 10
t[j % 4 if s % 2 == 0 else j // 3] = 1
y[i] = t[0] + t[3]",
    );
}

#[test]
fn a_variable_outgrows_32_bits_in_a_late_iteration() {
    survives(
        "
p, q, r = i, 0, 0
for k in range(m & 15):
    r = q
    q = p
    p = p * 1024 + 1
y[i] = r // 3",
    );
}

#[test]
fn a_loop_without_iterations_loads_and_checks_nothing() {
    survives(
        "
for k in range(a.shape[1] - 8):
    y[i] += a[i, 8] + x[20]",
    );
}

#[test]
fn a_check_stays_behind_the_stores_before_it() {
    survives(
        "
for k in range(a.shape[1]):
    b[i, k] = k
    y[i] += x[i + 1] if s == 3 else 0
    y[i] += x[len(x) // 8 * 9 - 1]",
    );
}

#[test]
fn an_accumulator_is_seen_through_another_index() {
    survives(
        "
for k in range(b.shape[1]):
    b[i, 0] += b[i, k] + 1",
    );
}

#[test]
fn an_iteration_reads_what_the_one_before_wrote() {
    survives(
        "
for k in range(1, b.shape[1]):
    b[i, k] += b[i, k - 1] * 3
for k in range(b.shape[1]):
    b[i, k // 2] += k",
    );
}

#[test]
fn neighbours_do_not_pass_an_access_that_may_touch_them() {
    survives(
        "
first = b[i, 0]
b[i, i % 2] = 5
second = b[i, 1]
y[i] = first - second
cuda.threadfence()
b[i, 0] = second
y[i] += b[i, i % 2]
b[i, 1] = first",
    );
}

#[test]
fn merged_blocks_do_not_repeat_a_store_when_they_part() {
    survives(
        "
y[i] += 1
if i % 3 == 0:
    return
y[i] *= x[i]",
    );
}

#[test]
fn division_keeps_its_edge_cases_in_32_bits() {
    survives(
        "
least = int32(-2**31 + (i & 1))
y[i] = least // (x[i] | 1) + least % (x[i] | 1) + abs(least) + (uint32(least) >> (i & 63))",
    );
}

#[test]
fn an_accumulator_is_not_part_of_a_wide_store() {
    survives(
        "
for k in range(a.shape[1]):
    b[i, 0] = k
    b[i, 1] = k + 1
    y[i] += 1
    b[i, 0] = 7",
    );
}

#[test]
fn an_accumulator_is_not_part_of_a_wide_load() {
    survives(
        "
for k in range(a.shape[1]):
    b[i, 0] += b[i, 1]",
    );
}

#[test]
fn a_load_is_guarded_by_a_test_that_its_branch_makes_later() {
    survives(
        "
big = float(x[i]) > 2
y[i] = a[i, 0] + int64(big) if big else a[i, 1] + int64(not big)",
    );
}

#[test]
fn a_load_after_an_atomic_is_made_again() {
    survives(
        "
before = y[i]
cuda.atomic.add(y, i, 5)
b[i, 0] = y[i] - before",
    );
}

#[test]
fn threads_that_share_an_element_do_not_own_it() {
    survives(
        "
y[i] = 1
for k in range(min(m, 3)):
    b[i // 2, k] = k",
    );
}

#[test]
fn a_clamped_number_equals_its_limit() {
    survives(
        "
clamped = max(min(x[i], 2), 0)
y[i] = clamped + (7 if clamped == 2 else 90)",
    );
}

#[test]
fn a_shift_keeps_the_extension_of_its_operand() {
    survives(
        "
y[i] += (int64(uint32(x[i])) << 3) * 31
y[i] ^= int64((uint64(x[i]) << 5) * 29)",
    );
}

#[test]
fn a_test_that_allows_equality_proves_no_more() {
    survives(
        "
if i + 1 <= len(x):
    y[i] = int64(i + 1 < len(x)) + 2 * int64(i + 1 == len(x))",
    );
}

#[test]
fn a_choice_keeps_its_high_half() {
    survives(
        "
size = len(x)
y[i] = (i if size < i else n if size > n else size) > i",
    );
}

#[test]
fn a_vector_is_joined_only_where_its_guards_agree() {
    survives(
        "
for k in range(0, min(a.shape[1], 24), 4):
    cuda.vector.store(b[i, k:], cuda.vector.load(a[i, k:k + (s & 7)], 4, 9)[::-1])
    y[i] += sum(cuda.vector.load(a[i, k:], 8)) + sum(cuda.vector.load(x[k + 2:], 2))",
    );
}

#[test]
fn a_position_that_a_loop_carries_is_aligned_only_if_every_iteration_keeps_it_so() {
    survives(
        "
p = q = 0
for k in range(s & 3):
    y[i] += sum(cuda.vector.load(a[i, p:], 4)) - sum(cuda.vector.load(a[i, q:], 4))
    p, q = (q + 4, p + 2) if x[k] > 0 else (p + 4, q + 8)",
    );
}

#[test]
fn a_copy_takes_what_its_source_held_when_it_began() {
    survives(
        "
mine = cuda.shared.array((1024, 8), int32)[cuda.threadIdx.x]
for k in range(s & 3):
    cuda.pipeline.copy(mine, b[i, 4 * k:])
    cuda.pipeline.commit()
    cuda.pipeline.wait()
    cuda.vector.store(b[i, 4:], tuple(mine)[::-1])",
    );
}

#[test]
fn permuted_bytes_are_signed_whatever_their_sources_were() {
    survives(
        "
j = cuda.libdevice.byte_perm(x[i] & 255, s & 127, 0x0444 ^ (m & 0x8888))
y[i] = j if j < 0 else j // 3",
    );
}
