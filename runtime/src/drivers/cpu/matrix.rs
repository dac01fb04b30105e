//! A warp's matrix operations. The lanes write their parts on the warp's board, wait, read what
//! they need, and wait again before the board is reused.

use std::array;
use std::cell::Cell;

use super::number::from_half;
use super::task::Seat;

const ALL_LANES: u32 = u32::MAX;

/// What the lanes of one warp show each other.
#[derive(Default)]
pub(super) struct Board {
    /// Each lane's eight halves.
    lines: [Cell<[u16; 8]>; 32],
    /// The rows of the left factor, then the columns of the right.
    factors: [[[Cell<f32>; 16]; 16]; 2],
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

    /// The lane's eight sums of `a @ b + c`.
    pub async fn matrix_product(
        &self,
        lane: u32,
        a: [u32; 4],
        b: [u32; 4],
        c: [f32; 8],
    ) -> [f32; 8] {
        self.1.show_factors(lane as usize, a, b);
        self.warp_barrier(ALL_LANES).await;
        let sums = self.1.sums(lane as usize, c);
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

    fn show_factors(&self, lane: usize, a: [u32; 4], b: [u32; 4]) {
        let (line, depth) = position(lane);
        let words = [a, [b[0], b[2], b[1], b[3]]];
        for (factor, words) in self.factors.iter().zip(words) {
            for (quarter, word) in words.into_iter().enumerate() {
                let pair = &factor[quarter % 2 * 8 + line][quarter / 2 * 8 + depth..];
                pair[0].set(from_half(word as u16));
                pair[1].set(from_half((word >> 16) as u16));
            }
        }
    }

    fn sums(&self, lane: usize, c: [f32; 8]) -> [f32; 8] {
        let ((row, column), [rows, columns]) = (position(lane), &self.factors);
        array::from_fn(|at| {
            let (row, column) =
                (&rows[row + at / 2 % 2 * 8], &columns[column + at / 4 * 8 + at % 2]);
            row.iter().zip(column).fold(c[at], |sum, (a, b)| sum + a.get() * b.get())
        })
    }
}
