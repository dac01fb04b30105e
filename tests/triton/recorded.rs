//! The kernels of `cases/tiles/`, against the values that Triton gave for them on a GPU.
//!
//! To add one, write it there under `@case`, run `xtask/scripts/record_cases.py` and list it here.

use chalco::prelude::*;
use chalco::{F8E4M3, F8E5M2};

use crate::harness::{cases, replay};

mod integers {
    use super::*;

    cases! {
        (file = "cases/tiles/integers.py") recorded in "cases/tiles/integers.txt";
        signed(x: i64, y: i64, counts: i64 => out: i64);
        unsigned(x: i64, y: i64, counts: i64 => out: i64);
        other_operators(x: i64, y: i64 => out: i64);
        mixed_signs_and_widths(x: i64, y: i64 => out: i64);
        bools(x: i32, y: i32 => out: i64);
        long_shifts(x: i64, y: i64 => out: i64);
    }
}

mod floats {
    use super::*;

    cases! {
        (file = "cases/tiles/floats.py") recorded in "cases/tiles/floats.txt";
        operators(x: f64, y: f64 => out: f32);
        float64(x: f64, y: f64 => out: f64);
        products_fuse_into_sums(x: f32, y: f32 => out: f32);
        remainders_truncate(x: f32, y: f32 => out: f64);
        division(x: f64, y: f64 => out: f32);
        math_float32(x: f64 => out: f32);
        math_float64(x: f64 => out: f64);
        math_of_special_values(x: f32 => out: f32);
        inline_assembly(x: f32 => out: f32);
    }
}

mod casts {
    use super::*;

    cases! {
        (file = "cases/tiles/casts.py") recorded in "cases/tiles/casts.txt";
        promotion(x: i32 => out: i32);
        types_of_results(x: i32 => out: i32);
        literals_in_memory(=> doubles: f64, halves: f16, longs: i64);
        literals(x: f32 => out: f64);
        from_integers(x: i64, y: i64 => out: f64);
        to_integers(x: f32, y: f32 => out: i64);
        between_floats(x: f64 => out: f64);
        bit_casts(x: f32 => out: i64);
        to_float8(x: f32 => out: f32);
        from_float8(=> out: f32);
    }
}

mod shapes {
    use super::*;

    cases! {
        (file = "cases/tiles/shapes.py") recorded in "cases/tiles/shapes.txt";
        making_and_broadcasting(x: i32 => out: i32);
        rearranging(x: i32 => out: i32);
        rearranging_across_warps(x: i32 => out: i32);
        gathering(x: i32, indices: i32 => out: i32);
    }
}

mod reductions {
    use super::*;

    cases! {
        (file = "cases/tiles/reductions.py") recorded in "cases/tiles/reductions.txt";
        of_integers(x: i32 => out: i64);
        of_floats(x: i32, y: f32 => out: f32);
        indices_of_extremes(x: i32, y: i32 => out: i32);
        custom_reductions(x: i32 => out: i64);
        scans(x: i32 => out: i64);
        across_warps(x: i32 => out: i32);
        softmax_and_rounded_sums(x: i32 => out: f32);
        sorting(x: i32 => out: f32);
        histograms(x: i32 => out: i32);
    }
}

mod memory {
    use super::*;

    cases! {
        (file = "cases/tiles/memory.py") recorded in "cases/tiles/memory.txt";
        loads(x: f32, numbers: i32 => out: f32);
        stores(numbers: i32 => first: i32, second: i32);
        elements(
            x: f32 => flag: bool, byte: i8, short: u16, long: i64, half: f16, brain: bf16, double: f64, e4m3: F8E4M3, e5m2: F8E5M2
        );
        block_pointers(x: f32, sizes: i32 => target: f32, out: f32);
        descriptors(x: f32, sizes: i32 => target: f32, out: f32);
        descriptor_atomics(x: i32 => words: i32, halves: f16, brains: bf16);
    }
}

mod atomics {
    use super::*;

    cases! {
        (file = "cases/tiles/atomics.py") recorded in "cases/tiles/atomics.txt";
        on_integers(
            x: i64 => words: i32, unsigned_words: u32, longs: i64, unsigned_longs: u64, out: i64
        );
        on_floats_and_shorts(
            x: f32 => singles: f32, doubles: f64, halves: f16, brains: bf16, shorts: i16, out: f64
        );
        contended(x: i32 => counts: i32, sums: f32, halves: f16);
        locks_and_tickets(x: i32 => state: i32, total: i32, partial: i32);
    }
}

mod products {
    use super::*;

    cases! {
        (file = "cases/tiles/products.py") recorded in "cases/tiles/products.txt";
        each_type(x: f32 => out: i32);
        tf32_drops_bits(x: f32 => out: f32);
        precisions(x: f32 => out: f32);
        shapes(x: f16 => out: i32);
        chained_in_a_loop(x: bf16, sizes: i32 => out: i32);
        pipelined(halves: f16, bytes: i8, sizes: i32 => out: i32);
        scaled(bytes: u8, x: f32 => out: f32);
    }
}

mod streams {
    use super::*;

    cases! {
        (file = "cases/tiles/streams.py") recorded in "cases/tiles/streams.txt";
        random_bits(seeds: i64, offsets: i64 => out: i64);
        uniform(seeds: i64, offsets: i64 => out: f32);
        normal(seeds: i64, offsets: i64 => out: f32);
    }
}

mod control {
    use super::*;

    cases! {
        (file = "cases/tiles/control.py") recorded in "cases/tiles/control.txt";
        programs(=> out: i32);
        branches(x: i32 => out: i32);
        loops(x: i32 => out: i64);
        helpers_and_tuples(x: i32 => out: i32);
        questions_about_types(x: i32 => out: i64);
    }

    #[gpu_kernel(file = "cases/tiles/control.py", name = "scalar_arguments")]
    fn with_values(word: i32, long: i64, single: f32, flag: bool, out: &mut [f64]);

    #[test]
    fn scalar_arguments() {
        replay(include_str!("../cases/tiles/control.txt"), "scalar_arguments", &|run| {
            let mut out = run.next_array()?;
            with_values(run.launch(), -7, (1 << 40) + 3, 0.1, true, &mut out.view())?;
            run.check(out)
        });
    }
}

mod libdevice_exact {
    use super::*;

    cases! {
        (file = "cases/tiles/libdevice_exact.py") recorded in "cases/tiles/libdevice_exact.txt";
        of_integers(x: i64, y: i64 => out: i64);
        of_floats(x: f64, y: f64 => out: f64);
        to_integers(x: f64, y: i64 => out: i64);
    }
}

mod libdevice_rounded {
    use super::*;

    cases! {
        (file = "cases/tiles/libdevice_rounded.py") recorded in "cases/tiles/libdevice_rounded.txt";
        float32(x: f32, y: f32 => out: f32);
        float64(x: f64, y: f64 => out: f64);
        conversions(x: f64, y: i64 => out: f64);
    }
}

mod libdevice_math {
    use super::*;

    cases! {
        (file = "cases/tiles/libdevice_math.py") recorded in "cases/tiles/libdevice_math.txt";
        float32(x: f64 => out: f32);
        float64(x: f64 => out: f64);
        fast(x: f32 => out: f32);
        bessel_float64(x: f64 => out: f64);
        bessel_float32(x: f32 => out: f32);
    }
}

/// A result doesn't depend on how many threads share the tiles.
mod other_warps {
    use super::*;

    cases! {
        (file = "cases/tiles/reductions.py", num_warps = 16) recorded in "cases/tiles/reductions.txt";
        across_warps(x: i32 => out: i32);
    }

    cases! {
        (file = "cases/tiles/shapes.py", num_warps = 1) recorded in "cases/tiles/shapes.txt";
        rearranging_across_warps(x: i32 => out: i32);
    }

    cases! {
        (file = "cases/tiles/products.py", num_warps = 8, num_stages = 2) recorded in "cases/tiles/products.txt";
        chained_in_a_loop(x: bf16, sizes: i32 => out: i32);
        pipelined(halves: f16, bytes: i8, sizes: i32 => out: i32);
    }
}
