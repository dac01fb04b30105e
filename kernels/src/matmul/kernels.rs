//! The kernels of each element type. Every user builds them all, so a type has only those that pay.

use chalco::prelude::*;
use chalco::{F8E4M3, F8E5M2, Result};

use super::plan::{Plan, Tile};
use super::stack::Stack;

/// `c = a @ b`, or `a @ b.T` if `transposed`. What a factor lacks is taken as zero.
pub(super) struct Operands<'a, T: Element, P: Element> {
    pub factors: [Stack<View<'a, T, 2>>; 2],
    pub transposed: bool,
    pub c: Stack<ViewMut<'a, P, 2>>,
    /// Takes the place of `c` if several programs share the depth.
    pub parts: ViewMut<'a, f32>,
}

/// The kernels for factors of one type and products of another.
pub(super) struct Kernels<T: Element, P: Element> {
    pub tiles: &'static [Tile],
    /// Whether they only multiply by `b.T`.
    pub always_transposed: bool,
    /// They are fastest if each row is a whole number of so many elements.
    pub grain: usize,
    pub launch: fn(&Stream, Plan, Operands<'_, T, P>) -> Result<()>,
    /// If programs may share the depth.
    pub add_parts: Option<AddParts<P>>,
    /// If large factors are better converted first: what does that, and the kernels for the result.
    pub widened: Option<(Widen<T>, &'static Kernels<f16, P>)>,
}

pub(super) type Widen<T> = fn(&Stream, View<'_, T>, ViewMut<'_, f16>) -> Result<()>;

#[gpu_kernel(file = "src/matmul/products.py", T = [F8E4M3, F8E5M2], consts(RUN = 2048), grid = "triton.cdiv(count, RUN)")]
fn widen<T>(x: &[T], out: &mut [f16], count: i32);

/// Takes a stack of parts for each matrix of the product.
pub(super) type AddParts<P> = fn(&Stream, View<'_, f32, 4>, ViewMut<'_, P, 2>) -> Result<()>;

#[gpu_kernel(T = [f16, bf16])]
fn add_parts<T>(parts: &Array<f32, 4>, c: &mut Array<T, 2>) {
    py! {
        row, column = divmod(cuda.grid(1), c.shape[1])
        if row < len(c):
            index, within = divmod(row, parts.shape[2])
            total = float32(0)
            for part in parts[index, :, within, column]:
                total += part
            c[row, column] = total
    }
}

#[gpu_kernel(file = "src/matmul/singles.py", TRANSPOSED = [false, true])]
fn multiply_singles<const TRANSPOSED: bool>(
    a: &Array<f32, 2>,
    b: &Array<f32, 2>,
    c: &mut Array<f32, 2>,
);

/// Declares `multiply` of products.py with these constants and options, and launches it.
macro_rules! multiply {
    (($stream:ident, $plan:ident, $it:ident): $T:ty => $P:ty, strided, [$($constant:tt)*] $($option:tt)*) => {{
        #[gpu_kernel(file = "src/matmul/products.py", consts(STRIDED = true, $($constant)*), $($option)*)]
        fn multiply(
            a: &Array<$T, 2>, b: &Array<$T, 2>, c: &mut Array<$P, 2>, parts: &mut [f32],
            of_a: (i64, i64, i64, i64, i64), of_b: (i64, i64, i64, i64, i64), of_c: (i64, i64, i64, i64, i64),
        );
        let Operands { factors: [a, b], mut c, mut parts, .. } = $it;
        let launch = $stream.programs($plan.programs(c.shape));
        let [of_a, of_b, of_c] = [a.layout(), b.layout(), c.layout()].map(Into::into);
        multiply(launch, &a.rows, &b.rows, &mut c.rows, &mut parts, of_a, of_b, of_c)
    }};
    (($stream:ident, $plan:ident, $it:ident): $T:ty => $P:ty, contiguous, [$($constant:tt)*] $($option:tt)*) => {{
        #[gpu_kernel(file = "src/matmul/products.py", consts($($constant)*), $($option)*)]
        fn multiply(
            a: &[$T], b: &[$T], c: &mut Array<$P, 2>, parts: &mut [f32],
            of_a: (i32, i32, i32, i32, i32), of_b: (i32, i32, i32, i32, i32), of_c: (i32, i32, i32, i32, i32),
        );
        let Operands { factors: [a, b], mut c, mut parts, .. } = $it;
        let launch = $stream.programs($plan.programs(c.shape));
        let layouts = [a.layout(), b.layout(), c.layout()];
        let [of_a, of_b, of_c] = layouts.map(|layout| layout.map(|word| word as i32).into());
        let (a, b) = (a.rows.reshape(a.rows.len())?, b.rows.reshape(b.rows.len())?);
        multiply(launch, &a, &b, &mut c.rows, &mut parts, of_a, of_b, of_c)
    }};
}

macro_rules! halves {
    ($T:ty) => {
        Kernels {
            tiles: &[Tile::Thin, Tile::Small, Tile::Square, Tile::Wide],
            always_transposed: false,
            grain: 8,
            launch: |stream, plan, it| match it.transposed {
                false => halves!($T, plan.tile, (stream, plan, it), false),
                true => halves!($T, plan.tile, (stream, plan, it), true),
            },
            add_parts: Some(|stream, parts, mut c| {
                add_parts::<$T>(stream.threads(c.len()), &parts, &mut c)
            }),
            widened: None,
        }
    };
    ($T:ty, $tile:expr, $call:tt, $transposed:tt) => {
        match $tile {
            Tile::Thin => multiply!($call: $T => $T, strided,
                [TILE = (16, 64, 128), TRANSPOSED = $transposed] num_stages = 3),
            Tile::Small => multiply!($call: $T => $T, strided,
                [TILE = (64, 64, 64), TRANSPOSED = $transposed] num_stages = 3),
            Tile::Square => multiply!($call: $T => $T, contiguous,
                [TILE = (128, 128, 64), TRANSPOSED = $transposed] num_stages = 3),
            Tile::Wide => multiply!($call: $T => $T, contiguous,
                [TILE = (128, 256, 64), TRANSPOSED = $transposed] num_stages = 4, num_warps = 8),
        }
    };
}

/// For the types that the tensor cores read only along the depth.
macro_rules! along_depth {
    ($T:ty => $P:ty, $depth:tt, $($constant:tt)*) => {
        Kernels {
            tiles: &[Tile::Small, Tile::Square],
            always_transposed: true,
            grain: 16 / size_of::<$T>(),
            launch: |stream, plan, it| match plan.tile {
                Tile::Square => multiply!((stream, plan, it): $T => $P, contiguous,
                    [TILE = (128, 128, $depth), TRANSPOSED = true, $($constant)*] num_stages = 3),
                _ => multiply!((stream, plan, it): $T => $P, strided,
                    [TILE = (64, 64, $depth), TRANSPOSED = true, $($constant)*] num_stages = 3),
            },
            add_parts: None,
            widened: None,
        }
    };
}

/// The tensor cores would shorten the sums of these, so they go through `f16`.
macro_rules! short_floats {
    ($T:ty) => {
        Kernels {
            tiles: &[Tile::Small],
            always_transposed: true,
            grain: 16,
            launch: |stream, plan, it| multiply!((stream, plan, it): $T => f32, strided,
                [TILE = (64, 64, 64), TRANSPOSED = true] num_stages = 3),
            add_parts: None,
            widened: Some((|stream, x, mut out| widen::<$T>(stream, &x, &mut out, x.len() as i32), &WIDENED)),
        }
    };
}

/// Fused multiply-adds in order.
macro_rules! plain {
    ($T:ty, $transposed:expr, $call:tt) => {
        match $transposed {
            false => multiply!($call: $T => $T, strided, [TILE = (64, 64, 16), TRANSPOSED = false]),
            true => multiply!($call: $T => $T, strided, [TILE = (64, 64, 16), TRANSPOSED = true]),
        }
    };
}

pub(super) const F16: Kernels<f16, f16> = halves!(f16);
pub(super) const BF16: Kernels<bf16, bf16> = halves!(bf16);
pub(super) const I8: Kernels<i8, i32> = along_depth!(i8 => i32, 128,);
pub(super) const E4M3: Kernels<F8E4M3, f32> = short_floats!(F8E4M3);
pub(super) const E5M2: Kernels<F8E5M2, f32> = short_floats!(F8E5M2);
const WIDENED: Kernels<f16, f32> = along_depth!(f16 => f32, 64,);
pub(super) const TF32: Kernels<f32, f32> = along_depth!(f32 => f32, 32, PRECISION = "tf32");

pub(super) const F64: Kernels<f64, f64> = Kernels {
    tiles: &[Tile::Small],
    always_transposed: false,
    grain: 2,
    launch: |stream, plan, it| plain!(f64, it.transposed, (stream, plan, it)),
    add_parts: None,
    widened: None,
};

pub(super) const F32: Kernels<f32, f32> = Kernels {
    tiles: &[Tile::Small],
    always_transposed: false,
    grain: 1,
    launch: |stream, plan, mut it| {
        if it.c.shape[0] != 1 {
            return plain!(f32, it.transposed, (stream, plan, it));
        }
        let kernel =
            if it.transposed { multiply_singles::<true> } else { multiply_singles::<false> };
        let launch = stream.grid(Tile::Square.count(it.c.shape), 256);
        kernel(launch, &it.factors[0].rows, &it.factors[1].rows, &mut it.c.rows)
    },
    add_parts: None,
    widened: None,
};
