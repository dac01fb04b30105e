//! A warp's matrix operations. The lanes write their parts on the warp's board, wait, read what
//! they need, and wait again before the board is reused.

use std::array;
use std::cell::Cell;

use super::halves::widen;
use super::number::Word;
use super::task::Seat;
use crate::abi::Half;

const ALL_LANES: u32 = u32::MAX;

/// What the lanes of one warp show each other.
#[derive(Default)]
pub(super) struct Board {
    /// Each lane's eight halves.
    lines: [Cell<[u16; 8]>; 32],
    /// The 16 rows of the left factor, then the 8 columns of the right.
    factors: [[Cell<f32>; 32]; 24],
}

impl Seat {
    /// Lanes `8 * q` to `8 * q + 7` give the rows of a matrix, or if `transposed` its columns. Word
    /// `q` of the result is the lane's pair of that matrix.
    pub async fn distribute(&self, lane: u32, transposed: bool, line: [u16; 8]) -> [u32; 4] {
        self.1.lines[lane as usize].set(line);
        self.warp_barrier(ALL_LANES).await;
        let words = self.1.pairs(lane as usize, transposed);
        self.warp_barrier(ALL_LANES).await;
        words
    }

    /// [`Seat::distribute`] for rows of bytes.
    pub async fn distribute_bytes(&self, lane: u32, line: [i8; 16]) -> [u32; 4] {
        let half = |at: usize| u16::from_le_bytes([line[2 * at] as u8, line[2 * at + 1] as u8]);
        self.distribute(lane, false, array::from_fn(half)).await
    }

    /// The lane's four sums of `a @ b + c`.
    pub async fn half_product(
        &self,
        half: Half,
        lane: u32,
        a: [u32; 4],
        b: [u32; 2],
        c: [f32; 4],
    ) -> [f32; 4] {
        let numbers = |word: u32| [widen(half, word as u16), widen(half, (word >> 16) as u16)];
        self.1.show_factors(lane as usize, a.map(numbers), b.map(numbers));
        self.sums(lane, 16, c).await
    }

    /// Likewise for signed bytes, whose 32 products add up exactly as `f32`s.
    pub async fn byte_product(&self, lane: u32, a: [u32; 4], b: [u32; 2], c: [i32; 4]) -> [i32; 4] {
        let numbers = |word: u32| word.cast_signed().bytes().map(|byte| byte as f32);
        self.1.show_factors(lane as usize, a.map(numbers), b.map(numbers));
        let sums = self.sums(lane, 32, [0.0; 4]).await;
        array::from_fn(|at| c[at].wrapping_add(sums[at] as i32))
    }

    async fn sums(&self, lane: u32, depth: usize, c: [f32; 4]) -> [f32; 4] {
        self.warp_barrier(ALL_LANES).await;
        let sums = self.1.sums(lane as usize, depth, c);
        self.warp_barrier(ALL_LANES).await;
        sums
    }
}

/// Where the lane's pair starts in each 8 x 8 quarter.
fn position(lane: usize) -> (usize, usize) {
    (lane / 4, lane % 4 * 2)
}

impl Board {
    fn pairs(&self, lane: usize, transposed: bool) -> [u32; 4] {
        let (row, column) = position(lane);
        array::from_fn(|quarter| {
            let half = |column: usize| {
                let (line, item) = if transposed { (column, row) } else { (row, column) };
                u32::from(self.lines[8 * quarter + line].get()[item])
            };
            half(column) | half(column + 1) << 16
        })
    }

    /// Each word has `N` neighbours along the depth.
    fn show_factors<const N: usize>(&self, lane: usize, a: [[f32; N]; 4], b: [[f32; N]; 2]) {
        for (half, words) in [[a[0], a[1], b[0]], [a[2], a[3], b[1]]].into_iter().enumerate() {
            for (part, numbers) in words.into_iter().enumerate() {
                let cells = &self.factors[8 * part + lane / 4][(4 * half + lane % 4) * N..];
                cells.iter().zip(numbers).for_each(|(cell, number)| cell.set(number));
            }
        }
    }

    fn sums(&self, lane: usize, depth: usize, c: [f32; 4]) -> [f32; 4] {
        let (row, column) = position(lane);
        array::from_fn(|at| {
            let (row, column) =
                (&self.factors[row + at / 2 * 8], &self.factors[16 + column + at % 2]);
            row[..depth].iter().zip(column).fold(c[at], |sum, (a, b)| sum + a.get() * b.get())
        })
    }
}
