//! The thirteen jobs of `tile_peers.py`, in each of their configurations.

use anyhow::Result;
use chalco::prelude::*;

use crate::bridge::Batch;
use crate::declare::bind;

/// The batch names its job and its options, without spaces.
macro_rules! jobs {
    ($batch:ident; $($job:ident = $kernel:tt $params:tt { $($options:tt)* })*) => {
        $($(jobs!(@one $batch $job $kernel $params $options);)*)*
    };
    (@one $batch:ident $job:ident $kernel:tt ($($param:tt)*) ($($option:tt)*)) => {
        if $batch.kernel == stringify!($job: $($option)*).replace([' ', '\n'], "") {
            #[gpu_kernel(file = "tiles.py", name = $kernel, $($option)*)]
            fn tile_kernel($($param)*);

            let mut run = || bind!($batch, tile_kernel() $($param)*);
            return Some(run());
        }
    };
}

pub(crate) fn run(batch: &mut Batch) -> Option<Result<f64>> {
    jobs! {
        batch;
        swiglu = "swiglu" (gate: &[bf16], up: &[bf16], out: &mut [bf16], n: i32) {
            (consts(BLOCK = 1024), num_warps = 4)
            (consts(BLOCK = 4096), num_warps = 8)
        }
        softmax = "softmax" (x: &[f32], out: &mut [f32], width: i32) {
            (consts(BLOCK = 4096), num_warps = 4)
            (consts(BLOCK = 4096), num_warps = 8)
        }
        running_sums = "running_sums" (x: &[f32], out: &mut [f32], width: i32) {
            (consts(BLOCK = 1024), num_warps = 4)
            (consts(BLOCK = 4096), num_warps = 8)
        }
        transpose = "transpose" (x: &[f32], out: &mut [f32], height: i32, width: i32) {
            (consts(BLOCK = 32), num_warps = 4)
            (consts(BLOCK = 64), num_warps = 8)
        }
        rms_norm = "rms_norm" (x: &[bf16], gain: &[bf16], out: &mut [bf16], width: i32) {
            (consts(BLOCK = 8192), num_warps = 8)
            (consts(BLOCK = 8192), num_warps = 16)
        }
        cross_entropy = "cross_entropy"
            (logits: &[bf16], labels: &[i64], loss: &mut [f32], classes: i32)
        {
            (consts(BLOCK = 4096), num_warps = 4)
            (consts(BLOCK = 16384), num_warps = 16)
        }
        rotary = "rotary" (x: &[bf16], cos: &[f32], sin: &[f32], out: &mut [bf16]) {
            (consts(HEADS = 32, HALF = 64), num_warps = 4)
            (consts(HEADS = 32, HALF = 64), num_warps = 8)
        }
        product_f16 = "product" (a: &[f16], b: &[f16], c: &mut [f16], m: i32, n: i32, k: i32) {
            (consts(BM = 128, BN = 256, BK = 64), num_warps = 8, num_stages = 3)
            (consts(BM = 128, BN = 128, BK = 64), num_warps = 4, num_stages = 4)
            (consts(BM = 64, BN = 128, BK = 64), num_warps = 4, num_stages = 4)
        }
        product_ragged = "product"
            (a: &[bf16], b: &[bf16], c: &mut [bf16], m: i32, n: i32, k: i32)
        {
            (consts(BM = 128, BN = 256, BK = 64), num_warps = 8, num_stages = 3)
            (consts(BM = 128, BN = 128, BK = 64), num_warps = 4, num_stages = 4)
            (consts(BM = 64, BN = 128, BK = 64), num_warps = 4, num_stages = 4)
        }
        product_int4 = "product_int4"
            (a: &[f16], packed: &[u8], scales: &[f32], c: &mut [f16], n: i32, k: i32)
        {
            (consts(BN = 64, BM = 16, BK = 128), num_warps = 4, num_stages = 4)
            (consts(BN = 128, BM = 16, BK = 128), num_warps = 4, num_stages = 4)
        }
        attention_64 = "attention"
            (q: &[f16], k: &[f16], v: &[f16], out: &mut [f16], length: i32, scale: f32)
        {
            (consts(BM = 128, BN = 128, DIM = 64), num_warps = 8, num_stages = 3)
            (consts(BM = 128, BN = 64, DIM = 64), num_warps = 8, num_stages = 3)
            (consts(BM = 64, BN = 64, DIM = 64), num_warps = 4, num_stages = 3)
        }
        attention_128 = "attention"
            (q: &[f16], k: &[f16], v: &[f16], out: &mut [f16], length: i32, scale: f32)
        {
            (consts(BM = 128, BN = 128, DIM = 128), num_warps = 8, num_stages = 3)
            (consts(BM = 128, BN = 64, DIM = 128), num_warps = 8, num_stages = 3)
            (consts(BM = 64, BN = 64, DIM = 128), num_warps = 4, num_stages = 3)
        }
        paged_decode = "paged_decode" (
            q: &[f16], k: &[f16], v: &[f16], pages: &[i32], out: &mut [f16], length: i32, scale: f32
        ) {
            (consts(BLOCK = 32, DIM = 128, PAGE = 16), num_warps = 2)
            (consts(BLOCK = 64, DIM = 128, PAGE = 16), num_warps = 4)
        }
    }
    None
}
