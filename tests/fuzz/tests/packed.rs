//! Kernels on numbers that share a word, each run on many launches.

use chalco_fuzz::{Program, check};

use crate::TARGET;

#[track_caller]
fn survives(signature: &str, body: &str) {
    let tally = check(&Program::new(signature, body), 0, 100, TARGET)
        .unwrap_or_else(|problem| panic!("{problem}"));
    assert!(tally.count("launches that write") > 0, "no launch got through:\n{tally}");
}

#[test]
fn a_wider_view_stays_aligned_and_inside_its_array() {
    let body = "
i = cuda.grid(1)
if i < min(len(a), len(y)):
    row = a[i, :a.shape[1] // 2 * 2]
    y[i] = sum(cuda.vector.load(row.view(uint32), 4))";
    survives("a: &Array<u16,2>, y: &mut [i64]", body);
}

#[test]
fn pairs_bytes_and_short_atomics_agree_in_each_version() {
    let body = "
i = cuda.grid(1)
if i < len(y):
    pair = cuda.bf16.hmax2(cuda.bf16.hfma2(x[i], (i, 0.5), (1, 2)), (0, 0))
    y[i] = cuda.dp4a(cuda.fp16.hmin2(pair, x[i]), int32(x[i]), i)
    cuda.atomic.add(h, i, i % 7)
    cuda.fp16.atomic_add2(z, i, pair)";
    survives("x: &[u32], y: &mut [i32], z: &mut [u32], h: &mut [bf16]", body);
}

#[test]
fn products_of_bytes_agree_in_each_version() {
    let body = "
i, tile = cuda.grid(1), cuda.shared.array((16, 32), int8)
if cuda.threadIdx.x < 32:
    for row in range(16):
        tile[row, cuda.threadIdx.x] = x[(i + row) % len(x)]
cuda.syncthreads()
sums = cuda.mma.multiply(cuda.mma.load_a(tile), cuda.mma.load_b(tile.T), cuda.mma.zeros(int32), int8)
if i < len(y):
    y[i] = sum(sums)";
    survives("x: &[i8], y: &mut [i64]", body);
}
