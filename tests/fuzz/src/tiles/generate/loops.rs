//! Branches and loops, and the tiles that a loop streams through.

use chalco_compiler::Dtype::{self, *};

use super::Generator;
use super::places::{Place, Purpose, Walk, both, times};
use crate::tiles::tree::Binary::*;
use crate::tiles::tree::{Expr, Op, Scalar, Shape, Stmt};

/// A loop that walks along an axis, a tile at a time.
pub(super) struct Tour {
    extent: i64,
    size: Expr,
    reach: i64,
    /// The first index of this iteration's tile.
    start: Expr,
    pub index: Expr,
    bounds: [Expr; 3],
}

/// A tile that each iteration loads.
pub(super) struct Stream {
    shape: Shape,
    dtype: Dtype,
    walk: Walk,
    source: Source,
}

enum Source {
    /// The loop advances these pointers.
    Carried(Place),
    /// It adds its index to them.
    Fixed(Place),
    /// It advances this block pointer.
    Block(usize, Expr, Vec<usize>),
    /// It works them out from its index, or from a table of pages.
    Computed(bool),
}

impl Generator {
    pub(super) fn carry(&mut self, first: Expr) -> Expr {
        let variable = self.share(first);
        self.carried.push(variable.clone());
        variable
    }

    /// Makes some variables for `write` to change, and stores them after it.
    fn carrying(&mut self, write: impl FnOnce(&mut Self)) {
        let mut variables = Vec::<Expr>::new();
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            let (shape, dtype) = match variables.last() {
                Some(last) if self.chance(50) => (last.shape.clone(), last.dtype),
                _ => (self.shape(), self.dtype()),
            };
            let first = match self.rng.usize(..4) {
                0 => Expr::new(Op::Full(0.0), [], &shape, dtype),
                1 => self.arithmetic_of_indices(&shape, 1),
                _ => self.tile(&shape, dtype, 0),
            };
            variables.push(self.carry(first));
        }
        write(self);
        variables.into_iter().for_each(|variable| self.output(variable));
    }

    /// Some statements, and changes to the carried variables.
    fn changes(&mut self) {
        self.statements(0..2);
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            let latest = self.carried[self.carried.len().saturating_sub(3)..].to_vec();
            let (variable, other) = (self.pick(&latest), self.pick(&latest));
            let Expr { shape, dtype, .. } = &variable;
            let value = match self.rng.usize(..8) {
                0 => self.tile(shape, *dtype, 1),
                1 if other.shape == *shape && other.dtype == *dtype => {
                    let old = self.bind(other.clone());
                    self.assign(&other, variable.clone());
                    old
                }
                2..=3 if matches!(dtype, I32 | I64 | U32 | U64) => {
                    let step = self.arithmetic_of_indices(&[], 0).to(*dtype);
                    variable.clone().binary(Add, step)
                }
                _ => {
                    let depth = self.pick(&[0, 0, 1]);
                    let operand = self.operand(shape, *dtype, depth);
                    self.combined(variable.clone(), operand)
                }
            };
            self.assign(&variable, value);
        }
    }

    pub(super) fn branch(&mut self) {
        self.carrying(|this| {
            let (condition, then) = (this.condition(), this.scope(Self::changes));
            let otherwise = if this.chance(50) { this.scope(Self::changes) } else { Vec::new() };
            this.out.push(Stmt::If(condition, [then, otherwise]));
        });
    }

    pub(super) fn while_loop(&mut self) {
        self.carrying(|this| {
            let counter = this.share(this.program.clone());
            let mut goes_on = counter.clone().binary(Lt, this.scalar(Scalar::Size(4)));
            if this.chance(50) {
                let watched = this.carried[this.carried.len() - 1].clone();
                goes_on =
                    goes_on.binary(And, this.adapted(watched, &[], I32).with(And, 7).with(Ne, 5));
            }
            let body = this.scope(|this| {
                this.changes();
                this.assign(&counter, counter.clone().with(Add, 1));
            });
            this.out.push(Stmt::While(goes_on, body));
        });
    }

    pub(super) fn tour(&mut self, extent: usize) -> Tour {
        let (extent, index) = (extent as i64, self.variable(&[], I32));
        let most = extent * if self.nesting == 0 { self.pick(&[1, 2, 3, 4, 6]) } else { 2 };
        let size = match self.chance(15) {
            true => Expr::new(Op::Full(most as f64), [], &[], I32),
            false => self.scalar(Scalar::Size(most)),
        };
        let tiles = size.clone().with(Add, extent - 1).with(Quotient, extent);
        let (bounds, start) = match self.rng.usize(..8) {
            0..=3 => ([Expr::int(0), size.clone(), Expr::int(extent)], index.clone()),
            4 => (
                [tiles.with(Sub, 1), Expr::int(-1), Expr::int(-1)],
                index.clone().with(Mul, extent),
            ),
            5 => ([self.program.clone(), tiles, Expr::int(1)], index.clone().with(Mul, extent)),
            _ => ([Expr::int(0), tiles, Expr::int(1)], index.clone().with(Mul, extent)),
        };
        Tour { extent, size, reach: (most + 15) / 16 * 16, start, index, bounds }
    }

    pub(super) fn close(&mut self, tour: &Tour, body: Vec<Stmt>) {
        let stages = self.chance(20).then(|| self.rng.u32(1..6));
        self.out.push(Stmt::For(tour.index.number(), tour.bounds.clone().into(), stages, body));
    }

    /// Does what must come before the loop.
    pub(super) fn stream(
        &mut self,
        tour: &Tour,
        shape: &[usize],
        dtype: Dtype,
        axis: usize,
    ) -> Stream {
        let walk = Walk { axis, size: tour.size.clone(), reach: tour.reach, start: None };
        let source = match self.rng.usize(..10) {
            choice @ 0..=4 => {
                let mut place = self.place(shape, dtype, Purpose::Load, Some(walk.clone()));
                place.pointers = self.bind(place.pointers.clone());
                if choice < 4 { Source::Carried(place) } else { Source::Fixed(place) }
            }
            5..=6 => {
                let (array, block, checked) =
                    self.block_pointer(shape, dtype, Purpose::Load, Some(walk.clone()));
                Source::Block(array, self.bind(block), checked)
            }
            choice => Source::Computed(choice == 9),
        };
        Stream { shape: shape.into(), dtype, walk, source }
    }

    /// Loads this iteration's tile.
    pub(super) fn next(
        &mut self,
        tour: &Tour,
        Stream { shape, dtype, walk, source }: &Stream,
    ) -> Expr {
        let mut place = match source {
            Source::Block(array, block, checked) => {
                let tile = self.share(Expr::new(
                    Op::LoadBlock(*array, checked.clone()),
                    [block.clone()],
                    shape,
                    *dtype,
                ));
                let steps = (0..shape.len())
                    .map(|axis| Expr::int(if axis == walk.axis { tour.extent } else { 0 }));
                let args = Vec::from_iter([block.clone()].into_iter().chain(steps));
                self.assign(block, Expr::new(Op::Advance, args, shape, *dtype));
                return tile;
            }
            Source::Carried(place) => place.clone(),
            Source::Fixed(place) => {
                let pointers = place
                    .pointers
                    .clone()
                    .binary(Add, times(tour.start.clone(), place.step.clone()));
                Place { pointers, ..place.clone() }
            }
            Source::Computed(is_paged) => {
                let mut start = tour.start.clone();
                if *is_paged {
                    start = self
                        .loaded_indices(tour.index.clone(), tour.reach / tour.extent)
                        .with(Mul, tour.extent);
                }
                self.place(
                    shape,
                    *dtype,
                    Purpose::Load,
                    Some(Walk { start: Some(start), ..walk.clone() }),
                )
            }
        };
        if self.chance(65) {
            let within = Expr::arange(shape[walk.axis]).along(walk.axis, shape.len());
            place.mask = both(
                place.mask,
                Some(self.below(Some(tour.start.clone()), within, tour.size.clone())),
            );
        }
        let tile = self.load_from(&place, *dtype);
        if let Source::Carried(Place { pointers, step, .. }) = source {
            self.assign(
                pointers,
                pointers.clone().binary(Add, times(Expr::int(tour.extent), step.clone())),
            );
        }
        tile
    }

    pub(super) fn counted_loop(&mut self) {
        self.carrying(|this| {
            let Expr { shape, dtype, .. } = this.carried[this.carried.len() - 1].clone();
            let shape = if shape.is_empty() { vec![this.extent(this.most)] } else { shape };
            let axis = this.rng.usize(..shape.len());
            let tour = this.tour(shape[axis]);
            let stream = this.chance(70).then(|| this.stream(&tour, &shape, dtype, axis));
            let body = this.scope(|this| {
                this.pool.push(tour.index.clone());
                if let Some(stream) = &stream {
                    let (tile, total) =
                        (this.next(&tour, stream), this.carried[this.carried.len() - 1].clone());
                    let tile = this.adapted(tile, &total.shape, total.dtype);
                    let sum = this.combined(total.clone(), tile);
                    this.assign(&total, sum);
                }
                this.changes();
            });
            this.close(&tour, body);
        });
    }
}
