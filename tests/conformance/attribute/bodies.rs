//! The three forms of a body, and where a declaration may stand.

use chalco::Result;
use chalco::prelude::*;

use super::run_on;

/// Has docs, and a floor division that Rust takes for a comment.
#[gpu_kernel]
fn halve(x: &mut [i64]) {
    py! {
        # See file:///notes for "why".
        größe = x[cuda.grid(1)]
        x[cuda.grid(1)] = größe // 2
    }
}

#[gpu_kernel]
fn pairs(x: &mut [i64]) {
    r#"
    i = cuda.grid(1)  # Rust can't read this `comment`
    x[i] = (10, 20)[i // 2] + \
        (2 if 'a' != 'b' else 0)
    "#
}

#[gpu_kernel]
fn fourth_power(x: &mut [i64]) {
    py! {
        from settings import square

        def twice(f, value):
            return f(f(value))

        x[cuda.grid(1)] = twice(square, x[cuda.grid(1)])
    }
}

#[gpu_kernel(file = "conformance/attribute/kernels.py")]
fn advance(x: &mut [i64]);

#[gpu_kernel(file = "conformance/attribute/kernels.py", name = "advance")]
fn r#move(x: &mut [i64]);

#[gpu_kernel(file = "conformance/attribute/kernels.py", name = "make_scale(3)")]
fn triple(x: &mut [i64]);

#[test]
fn inline_bodies() -> Result<()> {
    assert_eq!(run_on(&[7, -7], halve)?, [3, -4]);
    assert_eq!(run_on(&[0; 3], pairs)?, [12, 12, 22]);
    assert_eq!(run_on(&[2, 3], fourth_power)?, [16, 81]);
    Ok(())
}

#[test]
fn functions_of_a_file() -> Result<()> {
    assert_eq!(run_on(&[1, 2], advance)?, [2, 3]);
    assert_eq!(run_on(&[1, 2], r#move)?, [2, 3]);
    assert_eq!(run_on(&[1, 2], triple)?, [3, 6]);
    Ok(())
}

#[test]
fn the_name_is_a_type_with_the_printed_code() {
    assert!(halve::PTX.contains(".entry halve_kernel"));
    assert!(r#move::CUDA.contains("extern \"C\" __global__ void move_kernel"));
}

#[test]
fn a_fault_names_the_line_of_the_rust_file() {
    #[gpu_kernel]
    fn overrun(x: &mut [i64]) {
        py! {
            i = len(x)
            x[i] = 1
        }
    }
    #[gpu_kernel]
    fn raw_overrun(x: &mut [i64]) {
        r"
        x[len(x)] = 1
        "
    }
    let here = line!();
    for (outcome, line) in
        [(run_on(&[0], overrun), here - 9), (run_on(&[0], raw_overrun), here - 3)]
    {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(&format!("bodies.rs:{line}")), "{message}");
    }
    assert!(overrun::PTX.contains("attribute/bodies.rs\"\n"));
    assert!(overrun::PTX.contains(&format!(".loc 1 {} 0\n", here - 9)));
}

macro_rules! declare {
    ($name:ident, $ty:ty, $amount:literal) => {
        #[gpu_kernel(consts(AMOUNT = $amount))]
        fn $name(x: &mut [$ty]) {
            py! { x[cuda.grid(1)] += AMOUNT }
        }
    };
    ($name:ident, $code:literal) => {
        #[gpu_kernel]
        fn $name(x: &mut [i64]) {
            $code
        }
    };
    ($name:ident, $body:block) => {
        #[gpu_kernel]
        fn $name(x: &mut [i64]) $body
    };
}

declare!(lower, i8, -3);
declare!(set_from_text, r"x[0] = 5");
declare!(set_from_block, {
    py! { x[0] = 6 }
});

#[test]
fn macro_rules_declares_kernels() -> Result<()> {
    assert_eq!(run_on(&[1], lower)?, [-2]);
    assert_eq!(run_on(&[0], set_from_text)?, [5]);
    assert_eq!(run_on(&[0], set_from_block)?, [6]);
    Ok(())
}

#[test]
fn names_do_not_clash_with_generated_ones() -> Result<()> {
    #[gpu_kernel]
    fn launch(launch: i64, words: i64, values: i64, int: i64, r#type: i64, arrays: &mut [i64]) {
        py! { arrays[0] = (((launch * 10 + words) * 10 + values) * 10 + int) * 10 + type }
    }
    assert_eq!(run_on(&[0], |at, x| launch(at, 1, 2, 3, 4, 5, x))?, [12345]);
    Ok(())
}

#[no_implicit_prelude]
mod without_a_prelude {
    #[::chalco::gpu_kernel]
    pub fn count(x: &mut ::chalco::Array<::core::primitive::i64, 1>) {
        py! {
            cuda.syncthreads()
            x[cuda.grid(1)] = cuda.grid(1)
        }
    }
}

#[test]
fn nothing_needs_importing() -> Result<()> {
    assert_eq!(run_on(&[9, 9], without_a_prelude::count)?, [0, 1]);
    Ok(())
}
