//! The kernels of `cases/`, against the values that Numba or CPython gave for them.
//!
//! To add one, write it there under `@case`, run `xtask/scripts/record_cases.py` and list it here.

// Many cases widen float32 on purpose, which chalco warns of.
#![expect(deprecated)]

use chalco::prelude::*;

use crate::harness::{cases, replay};

mod integers {
    use super::*;

    cases! {
        (file = "cases/integers.py") recorded in "cases/integers.txt";
        int32_computes_in_64_bits(a: i32[1], b: i32[1] => out: i64[2]);
        uint32_computes_in_64_bits(a: u32[1], b: u32[1] => out: f64[2]);
        uint64_wraps(a: u64[1], b: u64[1] => out: u64[2]);
        floor_division(a: i64[1], b: i64[1] => out: i64[2]);
        floor_division_of_int32(a: i32[1], b: i32[1] => out: i64[2]);
        constant_divisors(a: i64[1] => out: i64[2]);
        true_division_gives_a_float(a: i64[1], b: i64[1] => out: f64[2]);
        shifts(a: i64[1], b: i64[1] => out: i64[2]);
        integer_powers(a: i64[1], b: i64[1] => out: i64[2]);
        comparisons(a: i64[1], b: i64[1] => out: bool[2]);
        casts_truncate(a: i64[1] => out: i64[2]);
        stores_truncate(
            a: i64[1]
            => byte: i8[1], ubyte: u8[1], short: i16[1], ushort: u16[1], word: i32[1], uword: u32[1], flag: bool[1]
        );
        loads_extend(
            byte: i8[1], ubyte: u8[1], short: i16[1], ushort: u16[1], flag: bool[1] => out: i64[2]
        );
        signed_if_either_side_is(a: i64[1], b: i64[1] => out: f64[2]);
        bools(a: i64[1], b: i64[1] => out: i64[2]);
        extremes(a: i64[1], b: i64[1] => out: f64[2]);
        operator_module(a: i64[1], b: i64[1] => out: f64[2]);
        literals_fold_exactly(a: i64[1] => out: i64[2]);
        augmented_assignments(a: i64[1], b: i64[1] => out: i64[2]);
        floats_truncate_to_integers(a: f64[1] => out: i64[2]);
        bit_functions(a: i64[1] => out: i64[2]);
        bit_casts(a: f64[1] => out: u64[2]);
    }
}

mod floats {
    use super::*;

    cases! {
        (file = "cases/floats.py") recorded in "cases/floats.txt";
        ieee_float32(a: f32[1], b: f32[1] => out: f32[2]);
        ieee_float64(a: f64[1], b: f64[1] => out: f64[2]);
        flooring_float32(a: f32[1], b: f32[1] => out: f32[2]);
        flooring_float64(a: f64[1], b: f64[1] => out: f64[2]);
        extremes_ignore_nan(a: f64[1], b: f64[1] => out: f64[2]);
        rounding(a: f64[1] => out: f64[2]);
        rounding_to_digits(a: f64[1], b: i64[1] => out: f64[2]);
        float32_widens(a: f32[1], b: i64[1] => out: f64[2]);
        integer_exponents(a: f32[1], b: i64[1] => out: f64[2]);
        float_exponents_widen(a: f32[1] => out: f64[2]);
        math_keeps_float32(a: f32[1], b: i64[1] => out: f64[2]);
        classification(a: f64[1] => out: bool[2]);
        math_functions(a: f64[1] => out: f64[2]);
        numpy_functions(a: f64[1] => out: f64[2]);
        numpy_comparisons(a: f64[1], b: f64[1] => out: f64[2]);
        integers_round_to_nearest(a: i64[1] => out: f64[2]);
        joins_unify(a: i64[1], b: i64[1] => out: f64[2]);
        accumulators(x: f32[1] => out: f64[2]);
        variables_change_type(a: f32[1] => out: f64[2]);
        fastmath_is_close(a: f32[1] => out: f32[2]);
    }
}

mod corners {
    use super::*;

    cases! {
        (file = "cases/corners.py") recorded in "cases/corners.txt";
        uint64_beside_literals(a: u64[1] => out: f64[2]);
        narrow_integers(a: i64[1] => out: f64[2]);
        bools_as_numbers(a: i64[1], b: f32[1] => out: f64[2]);
        math_of_mixed_types(a: f32[1], b: i64[1] => out: f64[2]);
        powers_of_mixed_types(a: f32[1], b: i64[1] => out: f64[2]);
        constant_negative_exponents(a: i64[1] => out: f64[2]);
        integers_beside_floats(a: i64[1] => out: bool[2]);
        unusual_ranges(a: f64[1] => out: f64[2]);
        sums_of_arrays(bytes: u8[1], singles: f32[1] => out: f64[2]);
        complex_beside_reals(a: Complex<f32>[1] => out: Complex<f64>[2]);
    }
}

mod control {
    use super::*;

    cases! {
        (file = "cases/control.py") recorded in "cases/control.txt";
        branches(a: i64[1] => out: i64[2]);
        while_loops(a: i64[1] => out: i64[2]);
        ranges(a: i64[1], b: i64[1] => out: i64[2]);
        ranges_at_the_edges(a: i64[1] => out: i64[2]);
        range_variable_types(a: i64[1] => out: f64[2]);
        nested_loops(a: i64[1] => out: i64[2]);
        loops_keep_their_bounds(a: i64[1] => out: i64[2]);
        short_circuits(a: i64[1], b: i64[1] => out: i64[2]);
        logic_gives_an_operand(a: i64[1], b: f64[1] => out: f64[2]);
        evaluation_order(=> out: i64[2]);
        tuples(a: i64[1] => out: f64[2]);
        helpers(a: i64[1] => out: f64[2]);
        local_functions(a: i64[1] => out: i64[2]);
    }

    #[gpu_kernel(file = "cases/control.py", name = "tuple_and_scalar_arguments")]
    fn with_values(nested: (i64, (f64, f32)), byte: u8, flag: bool, out: &mut Array<f64, 2>);

    #[test]
    fn tuple_and_scalar_arguments() {
        replay(include_str!("../../cases/control.txt"), "tuple_and_scalar_arguments", &|run| {
            let mut out = run.next_array()?;
            with_values(run.launch(), (3, (0.5, 0.1)), 200, true, &mut out.view())?;
            run.check(out)
        });
    }
}

mod arrays {
    use super::*;

    cases! {
        (file = "cases/arrays.py") recorded in "cases/arrays.txt";
        negative_indices(
            positions: i64[1], line: i32[1], table: i32[2], cube: i32[3] => out: i64[2]
        );
        attributes(table: i32[2], cube: i32[3] => out: i64[2]);
        rows_are_views(table: i32[2], cube: i32[3] => out: i32[2]);
        slices_clip(starts: i64[1], stops: i64[1], line: i64[1] => out: i64[2]);
        slices_fill(=> table: f32[2], cube: i32[3]);
        iteration(table: i32[2], line: i32[1] => out: i64[2]);
        helpers_write_through_views(=> table: i32[2]);
        variables_hold_either_array(=> first: i32[2], second: i32[2]);
        stores_are_seen_by_later_loads(=> table: i32[2], positions: i64[1], out: i64[2]);
        local_arrays(table: i32[2] => out: f64[2]);
        guarded_two_dimensions(source: f32[2] => target: f32[2]);
        grid_stride_loop(x: f64[1] => y: f64[1]);
        empty_arrays(line: f32[1], table: f32[2] => out: i64[2]);
    }
}

mod modules {
    use super::*;

    cases! {
        (file = "cases/modules.py") recorded in "cases/modules.txt";
        constants(a: i64[1] => out: f64[2]);
        tables(a: i64[1] => out: f64[2]);
        imports(a: i64[1] => out: f64[2]);
        factory(a: i64[1] => out: f64[2]);
        factory_with_keywords(a: i64[1] => out: f64[2]);
        factory_of_a_lambda(a: i64[1] => out: f64[2]);
        decorator_through_the_package(=> a: f32[1]);
        decorator_through_an_alias(=> a: f32[1]);
    }
}

mod complex_numbers {
    use super::*;

    cases! {
        (file = "cases/complex_numbers.py") recorded in "cases/complex_numbers.txt";
        arithmetic_complex64(a: Complex<f32>[1], b: Complex<f32>[1] => out: Complex<f32>[2]);
        arithmetic_complex128(a: Complex<f64>[1], b: Complex<f64>[1] => out: Complex<f64>[2]);
        complex64_widens(a: Complex<f32>[1] => out: Complex<f64>[2]);
        cmath_complex64(a: Complex<f32>[1] => out: Complex<f32>[2]);
        cmath_complex128(a: Complex<f64>[1] => out: Complex<f64>[2]);
        escape_time(a: Complex<f64>[1] => out: i64[2]);
        parts_are_views(a: Complex<f32>[1] => sums: Complex<f32>[1], out: Complex<f32>[2]);
    }
}

mod random_streams {
    use super::*;

    use chalco::random::{Xoroshiro128p, create_xoroshiro128p_states};

    cases! {
        (file = "cases/random_streams.py") recorded in "cases/random_streams.txt";
        uniform(=> states: Xoroshiro128p[1], bits: u64[2], out: f64[2]);
        normal_float32(=> states: Xoroshiro128p[1], out: f32[2]);
        normal_float64(=> states: Xoroshiro128p[1], out: f64[2]);
    }

    #[gpu_kernel(file = "cases/random_streams.py", name = "normal_float32")]
    fn draw(states: &mut [Xoroshiro128p], out: &mut Array<f32, 2>);

    #[test]
    fn states_made_in_rust_give_the_same_streams() {
        replay(include_str!("../../cases/random_streams.txt"), "normal_float32", &|run| {
            let (mut last_states, mut out) = (run.next_array()?, run.next_array()?);
            let mut states = create_xoroshiro128p_states(run.launch().device(), 4, 42, 3)?;
            draw(run.launch(), &mut states, &mut out.view())?;
            last_states.view().copy_from(&states)?;
            run.check::<Xoroshiro128p, 1>(last_states)?;
            run.check(out)
        });
    }
}

mod blocks {
    use super::*;

    cases! {
        (file = "cases/blocks.py") recorded in "cases/blocks.txt";
        launch_indices(=> out: i64[4]);
        tree_reduction(x: f32[1] => sums: f32[1]);
        tiled_product(a: f32[2], b: f32[2] => c: f32[2]);
        barriers_in_helpers(=> a: i64[1]);
        threads_leave_before_a_barrier(=> a: i32[1]);
        counting_barriers(a: i32[1] => out: i32[2]);
        dynamic_shared_memory(a: f64[1] => out: f64[2]);
        grid_barrier(=> rows: i64[2]);
        fences_publish_results(a: i64[1] => partial: i64[1], state: i64[1]);
        vector_types(a: f32[1] => out: f64[2]);
    }
}

mod warps {
    use super::*;

    cases! {
        (file = "cases/warps.py") recorded in "cases/warps.txt";
        shuffles(a: i32[1] => out: i64[2]);
        shuffles_of_each_type(a: i64[1] => out: f64[2]);
        warp_sums_in_a_square_block(a: f32[2] => sums: f32[1]);
        votes(a: i32[1] => out: i64[2]);
        matches(a: i64[1] => out: i64[2]);
        masks_split_a_warp(a: i32[1] => out: i64[2]);
        a_partial_warp(a: i32[1] => out: i64[2]);
    }
}

mod atomics {
    use super::*;

    cases! {
        (file = "cases/atomics.py") recorded in "cases/atomics.txt";
        arithmetic_int32(operands: i32[1] => cells: i32[2], out: i32[2]);
        arithmetic_int64(operands: i64[1] => cells: i64[2], out: i64[2]);
        arithmetic_uint32(operands: u32[1] => cells: u32[2], out: u32[2]);
        arithmetic_uint64(operands: u64[1] => cells: u64[2], out: u64[2]);
        arithmetic_float32(operands: f32[1] => cells: f32[2], out: f32[2]);
        arithmetic_float64(operands: f64[1] => cells: f64[2], out: f64[2]);
        bitwise_int32(operands: i32[1] => cells: i32[2], out: i32[2]);
        bitwise_int64(operands: i64[1] => cells: i64[2], out: i64[2]);
        bitwise_uint32(operands: u32[1] => cells: u32[2], out: u32[2]);
        bitwise_uint64(operands: u64[1] => cells: u64[2], out: u64[2]);
        counters_uint32(limits: u32[1] => cells: u32[2], out: u32[2]);
        counters_uint64(limits: u64[1] => cells: u64[2], out: u64[2]);
        contended(a: i32[1] => bins: i32[1], floats: f32[1], longs: u64[1]);
        a_lock_excludes(=> lock: i32[1], total: i64[1]);
    }
}

mod libdevice_names {
    use super::*;

    cases! {
        (file = "cases/libdevice_names.py") recorded in "cases/libdevice_names.txt";
        single(a: f32[1] => out: f32[2]);
        double(a: f64[1] => out: f64[2]);
        fast(a: f32[1] => out: f32[2]);
        exact(a: f64[1] => out: f64[2]);
        conversions(a: f64[1] => out: i64[2]);
        integer(a: i64[1], b: i64[1] => out: i64[2]);
    }
}

mod halves {
    use super::*;

    cases! {
        (file = "cases/halves.py") recorded in "cases/halves.txt";
        arithmetic(a: f16[1], b: f16[1] => out: f16[2]);
        functions(a: f16[1] => out: f16[2]);
        conversions(a: f64[1] => out: f64[2]);
        brain_floats(a: f32[1], b: f32[1] => out: f32[2]);
        in_shared_memory(=> a: f16[1]);
    }
}

mod records {
    use super::*;

    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Particle {
        mass: f64,
        position: [f32; 3],
        id: i16,
        level: u8,
        age: i8,
    }

    cases! {
        (
            file = "cases/records.py",
            records(Particle { mass: f64, position: [f32; 3], id: i16, level: u8, age: i8 })
        ) recorded in "cases/records.txt";
        fields(=> particles: Particle[1], out: f64[2]);
        copies_and_atomics(particles: Particle[1] => mirrored: Particle[1], total: Particle[1]);
    }
}

mod weak {
    use super::*;

    cases! {
        (file = "cases/weak.py", promotion = "weak") recorded in "cases/weak.txt";
        python_numbers_keep_float32(a: f32[1], b: i64[1] => out: f64[2]);
        accumulators(singles: f32[1], doubles: f64[1] => out: f64[2]);
        helpers_take_the_promotion(a: f32[1] => out: f64[2]);
        python_numbers_keep_complex64(a: Complex<f32>[1] => out: Complex<f64>[2]);
        python_numbers_keep_float16(a: f16[1] => out: f64[2]);
        narrow_integers_are_signed(a: u32[1], b: u32[1] => out: f64[2]);
        products_of_uint32_fit(a: u32[1], b: u32[1] => out: u64[2]);
        uint64_stays_unsigned(a: u64[1] => out: u64[2]);
        int64_wraps(a: i64[1], b: i64[1] => out: i64[2]);
        long_shifts(a: i32[1], b: i32[1] => out: i64[2]);
    }
}

mod beyond_numba {
    use super::*;

    cases! {
        (file = "cases/beyond_numba.py") recorded in "cases/beyond_numba.txt";
        constants_and_plain_helpers(a: i64[1] => out: f64[2]);
        more_functions(a: f64[1] => out: f64[2]);
        more_array_operations(table: i32[2] => out: i64[2]);
        flooring_at_zero_and_infinity(a: f64[1], b: f64[1] => out: f64[2]);
        more_views(table: f32[2] => out: f64[2]);
        functions_as_values(a: i64[1] => out: f64[2]);
        star_arguments(a: i64[1], b: i64[1] => out: i64[1]);
    }
}

mod pyccel_spelling {
    use super::*;

    cases! {
        (file = "cases/pyccel_spelling.py") recorded in "cases/blocks.txt";
        launch_indices(=> out: i64[4]);
    }

    cases! {
        (file = "cases/pyccel_spelling.py") recorded in "cases/weak.txt";
        helpers_take_the_promotion(a: f32[1] => out: f64[2]);
    }
}
