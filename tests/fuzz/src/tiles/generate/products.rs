//! Matrix products, alone and in loops.

use chalco_compiler::Dtype::{self, *};

use super::Generator;
use super::loops::{Stream, Tour};
use super::values::convert;
use crate::tiles::tree::Binary::*;
use crate::tiles::tree::{Expr, Op, Shape, Stmt, count};

/// An operand of a product in a loop.
enum Factor {
    Fixed(Expr),
    /// It may be loaded in another type, and if this is true transposed.
    Streamed(Box<Stream>, bool),
}

impl Generator {
    /// The types of a product's operands and sums.
    fn factors(&mut self) -> (Dtype, Dtype) {
        let factors = self
            .pick(&[F16, F16, F16, F16, BF16, BF16, F32, F32, F32, I8, I8, F8E4M3, F8E5M2, F64]);
        let factors = if self.oddity == 0 { self.pick(&[factors, F16, BF16]) } else { factors };
        (
            factors,
            if factors == I8 {
                I32
            } else if factors == F64 {
                F64
            } else {
                F32
            },
        )
    }

    /// The shapes of the operands that give sums of this shape.
    fn operand_shapes(&mut self, shape: &[usize]) -> [Shape; 2] {
        let [batch @ .., m, n] = shape else { unreachable!("it has two axes") };
        let k = self.extent(self.most / count(batch) / m.max(n));
        [[batch, &[*m, k]].concat(), [batch, &[k, *n]].concat()]
    }

    fn dot(&mut self, operands: Vec<Expr>, shape: &[usize], sums: Dtype) -> Expr {
        Expr::new(Op::Dot(operands[0].dtype != F32 || self.chance(65)), operands, shape, sums)
    }

    pub(super) fn product(&mut self, shape: &[usize], depth: usize) -> Expr {
        let ((factors, sums), shapes) = (self.factors(), self.operand_shapes(shape));
        let mut operands = Vec::from(shapes.map(|shape| match self.rng.usize(..6) {
            0..=1 => self.load(&shape, factors),
            2 => self.permuted(&shape, |this, from| this.load(from, factors)),
            _ => self.tile(&shape, factors, depth),
        }));
        operands.extend(self.chance(30).then(|| self.tile(shape, sums, 0)));
        self.dot(operands, shape, sums)
    }

    /// A matrix product or an attention, perhaps inside a loop over more tiles.
    pub(super) fn products(&mut self, fewest_rows: usize) {
        let mut shape = Shape::from_iter(self.strays(12).then_some(2));
        let least = if !self.strays(15) { fewest_rows } else { 1 };
        let rows = self.extent(128).max(least).min(self.most / 16);
        let columns = self.extent(self.most / count(&shape) / rows).max(self.pick(&[1, 8]));
        shape.extend([rows, columns]);
        match self.rng.usize(..10) {
            0..=1 => {
                let product = self.product(&shape, 2);
                let product = self.share(product);
                self.output(product);
            }
            2 => {
                let tour = self.tour(1);
                let body = self.scope(|this| this.product_loop(&shape));
                self.close(&tour, body);
            }
            _ => self.product_loop(&shape),
        }
    }

    /// The loop walks along its `axis`.
    fn factor(&mut self, tour: &Tour, shape: &[usize], dtype: Dtype, axis: usize) -> Factor {
        if self.strays(14) {
            let tile = self.tile(shape, dtype, 0);
            return Factor::Fixed(self.bind(tile));
        }
        let (mut stored, last, is_transposed) =
            (Shape::from(shape), shape.len() - 1, self.chance(25));
        let own = if self.strays(16) { self.dtype() } else { dtype };
        if is_transposed {
            stored.swap(last - 1, last);
        }
        let axis = if is_transposed { 2 * last - 1 - axis } else { axis };
        Factor::Streamed(self.stream(tour, &stored, own, axis).into(), is_transposed)
    }

    fn next_factor(&mut self, tour: &Tour, factor: &Factor, dtype: Dtype) -> Expr {
        let mut tile = match factor {
            Factor::Fixed(tile) => tile.clone(),
            Factor::Streamed(stream, _) => convert(self.next(tour, stream), dtype),
        };
        if let Factor::Streamed(_, true) = factor {
            let (mut shape, last) = (tile.shape.clone(), tile.shape.len() - 1);
            let mut order = Vec::from_iter(0..=last);
            shape.swap(last - 1, last);
            order.swap(last - 1, last);
            tile = tile.then(Op::Permute(order), &shape);
        }
        if self.strays(16) {
            let operand = self.operand(&tile.shape.clone(), dtype, 0);
            tile = self.combined(tile, operand);
        }
        tile
    }

    /// What an attention makes of its queries and keys. It may change the total too.
    fn scores(&mut self, operands: [Expr; 2], shape: &[usize], total: &Expr) -> Expr {
        let factors = operands[0].dtype;
        let scores = self.dot(operands.into(), shape, total.dtype);
        let mut scores = self.share(scores);
        if self.chance(60) {
            let extreme = self.reduced(scores.clone(), Some(shape.len() - 1), true);
            let extreme = self.share(extreme);
            scores = scores.binary(Sub, extreme.clone());
            self.assign(total, total.clone().binary(Add, extreme));
        }
        self.bind(scores.to(factors))
    }

    fn add_product(&mut self, total: &Expr, a: Expr, b: Expr) {
        let Expr { shape, dtype, .. } = total;
        let new = match !self.strays(50) {
            true => self.dot(vec![a, b, total.clone()], shape, *dtype),
            false => total.clone().binary(Add, self.dot(vec![a, b], shape, *dtype)),
        };
        self.assign(total, new);
    }

    /// One left operand goes into one product or two.
    fn product_loop(&mut self, shape: &[usize]) {
        let ((factors, sums), [left, right], last) =
            (self.factors(), self.operand_shapes(shape), shape.len() - 1);
        let tour = self.tour(left[last]);
        let (queries, keys) = if self.chance(30) {
            let [queries, keys] = self.operand_shapes(&left);
            (Some(self.load(&queries, factors)), keys)
        } else {
            (None, left.clone())
        };
        let (first, mut totals) = (self.factor(&tour, &keys, factors, last), Vec::new());
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let zeros = Expr::new(Op::Full(0.0), [], shape, sums);
            let start = if self.strays(19) { self.tile(shape, sums, 0) } else { zeros };
            totals.push((self.carry(start), self.factor(&tour, &right, factors, last - 1)));
        }
        let body = self.scope(|this| {
            this.pool.push(tour.index.clone());
            let mut a = this.next_factor(&tour, &first, factors);
            if let Some(queries) = queries {
                a = this.scores([queries, a], &left, &totals[0].0);
            }
            for (total, factor) in &totals {
                let b = this.next_factor(&tour, factor, factors);
                if this.strays(12) {
                    let (condition, arm) =
                        (this.condition(), this.scope(|it| it.add_product(total, a.clone(), b)));
                    this.out.push(Stmt::If(condition, [arm, Vec::new()]));
                } else {
                    this.add_product(total, a.clone(), b);
                }
            }
            if this.strays(35) {
                this.statement();
            }
        });
        self.close(&tour, body);
        for (total, _) in totals {
            let dtype = self.pick(&[sums, sums, factors, F16]);
            self.output(convert(total, dtype));
        }
    }
}
