//! What a tree means: a plain interpreter, with a loop over the elements for each operation.
//!
//! It shares nothing with the compiler. Its arrays have no ends, and it logs what it touches, so that
//! a launch can then be given arrays that are just long enough, or not quite.

use std::rc::Rc;

use chalco_compiler::Dtype;
use rustc_hash::FxHashMap;

use super::numbers::{Number, Summands, is_float};
use super::tensors::{self, Tensor};
use super::tree::{Binary, Expr, Kernel, Op, Stmt, Update, count};

const MOST_ITERATIONS: usize = 2000;

/// An array, and an offset in it.
pub(super) type Place = (usize, i64);

#[derive(Default)]
pub(super) struct Outcome {
    pub cells: FxHashMap<Place, Cell>,
    pub touches: Vec<Touch>,
    /// The elements that failed an assertion, or were indices out of range.
    pub failures: Vec<usize>,
    /// Whether something depended on an order or a rounding that Triton leaves open.
    pub is_unspecified: bool,
}

pub(super) struct Touch {
    pub place: Place,
    /// Its number in the tile.
    pub element: usize,
    pub writes: bool,
}

/// An element of a writable array.
pub(super) struct Cell {
    pub value: Number,
    /// Whether two stores wrote it in no order.
    pub is_contested: bool,
    /// The last access to it, by its number, and the one program that has touched it.
    access: usize,
    program: Option<[usize; 2]>,
    /// What every access has done, if that is the same.
    only: Option<Effect>,
    summands: Summands,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Read,
    Store,
    /// An atomic whose result is not used.
    Apply(Binary),
}

struct Machine<'a> {
    kernel: &'a Kernel,
    scalars: &'a [i32],
    initial: &'a dyn Fn(Place) -> Number,
    program: [usize; 2],
    variables: FxHashMap<usize, Rc<Tensor>>,
    accesses: usize,
    iterations: usize,
    outcome: Outcome,
}

/// Why a program stops early.
enum Stop {
    Returned,
    TooLong,
}

/// `None` if its loops go on too long.
pub(super) fn run(
    kernel: &Kernel,
    grid: [usize; 2],
    scalars: &[i32],
    initial: &dyn Fn(Place) -> Number,
) -> Option<Outcome> {
    let (program, variables, accesses, iterations, outcome) = Default::default();
    let mut machine =
        Machine { kernel, scalars, initial, program, variables, accesses, iterations, outcome };
    for number in 0..count(&grid) {
        machine.program = [number % grid[0], number / grid[0]];
        if let Err(Stop::TooLong) = machine.block(&kernel.body) {
            return None;
        }
    }
    Some(machine.outcome)
}

impl Machine<'_> {
    fn block(&mut self, statements: &[Stmt]) -> Result<(), Stop> {
        for stmt in statements {
            match stmt {
                Stmt::Assign(variable, value) => {
                    let value = self.expr(value);
                    self.variables.insert(*variable, value);
                }
                Stmt::Do(effect) => _ = self.expr(effect),
                Stmt::If(condition, arms) => {
                    let fails = self.int(condition) == 0;
                    self.block(&arms[usize::from(fails)])?;
                }
                Stmt::For(index, bounds, _, body) => {
                    let [mut at, stop, step] = bounds.each_ref().map(|bound| self.int(bound));
                    while (stop - at) * step > 0 {
                        self.variables
                            .insert(*index, Tensor::new(&[], vec![Number::Int(at)]).into());
                        self.iteration(body)?;
                        at += step;
                    }
                }
                Stmt::While(condition, body) => {
                    while self.int(condition) != 0 {
                        self.iteration(body)?;
                    }
                }
                Stmt::Return => return Err(Stop::Returned),
            }
        }
        Ok(())
    }

    fn iteration(&mut self, body: &[Stmt]) -> Result<(), Stop> {
        self.iterations += 1;
        if self.iterations > MOST_ITERATIONS { Err(Stop::TooLong) } else { self.block(body) }
    }

    fn int(&mut self, expr: &Expr) -> i128 {
        self.expr(expr).values[0].int()
    }

    fn expr(&mut self, expr: &Expr) -> Rc<Tensor> {
        let Expr { op, shape, dtype, .. } = expr;
        let args = Vec::from_iter(expr.args.iter().map(|arg| self.expr(arg)));
        let all = |at: usize| args.get(at).map(|arg| arg.broadcast(shape));
        let values = match op {
            Op::Variable(variable) => return self.variables[variable].clone(),
            Op::Scalar(at) => vec![Number::Int(self.scalars[*at].into())],
            Op::Pointer(_) => vec![Number::Int(0)],
            Op::ProgramId(axis) => vec![Number::Int(self.program[*axis] as i128)],
            Op::Load(array) => {
                let zeros = || vec![Number::of(0.0, *dtype); count(shape)];
                self.load(*array, &args[0].broadcast(shape), all(1), all(2).unwrap_or_else(zeros))
            }
            Op::Store(array) => {
                let values = args[1].broadcast(shape);
                self.write(*array, &args[0].values, all(2), Some(Effect::Store), |at, _| {
                    Some(values[at])
                })
            }
            Op::Atomic(array, Update::CompareSwap, ..) => {
                let [expected, new] = [1, 2].map(|at| args[at].broadcast(shape));
                self.write(*array, &args[0].values, None, None, |at, cell| {
                    let is_same = cell.value.bits(*dtype) == expected[at].bits(*dtype);
                    Some(if is_same { new[at] } else { cell.value })
                })
            }
            Op::Atomic(array, update, _, is_used) => {
                let operands = args[1].broadcast(shape);
                let op = if let Update::Apply(op) = *update { Some(op) } else { None };
                let effect = op.filter(|_| !is_used).map(Effect::Apply);
                self.write(*array, &args[0].values, all(2), effect, |at, cell| {
                    op.map_or(Some(operands[at]), |op| cell.updated(op, operands[at], *dtype))
                })
            }
            Op::Assert => {
                let failures = (0..count(shape)).filter(|&at| args[0].values[at].int() == 0);
                self.outcome.failures.extend(failures);
                Vec::new()
            }
            Op::Block => args.iter().map(|arg| arg.values[0]).collect(),
            Op::Advance => {
                let mut parts = args[0].values.clone();
                for (offset, step) in parts[1 + 2 * shape.len()..].iter_mut().zip(&args[1..]) {
                    *offset = Number::wrapped(offset.int() + step.values[0].int(), Dtype::I32);
                }
                parts
            }
            Op::LoadBlock(array, checked) => {
                let (offsets, mask) = window(&args[0], checked);
                self.load(*array, &offsets, Some(mask), vec![Number::of(0.0, *dtype); count(shape)])
            }
            Op::StoreBlock(array, checked) => {
                let ((offsets, mask), values) =
                    (window(&args[0], checked), args[1].broadcast(shape));
                self.write(*array, &offsets, Some(mask), Some(Effect::Store), |at, _| {
                    Some(values[at])
                })
            }
            _ => tensors::compute(expr, &args, &mut self.outcome.failures).unwrap_or_else(|| {
                self.outcome.is_unspecified = true;
                vec![Number::of(0.0, *dtype); count(shape)]
            }),
        };
        Tensor::new(shape, values).into()
    }

    fn load(
        &mut self,
        array: usize,
        offsets: &[Number],
        mask: Option<Vec<Number>>,
        mut values: Vec<Number>,
    ) -> Vec<Number> {
        for (element, place) in self.places(array, offsets, mask, false) {
            values[element] = match self.kernel.arrays[array].is_written {
                true => self.cell(place, Some(Effect::Read)).value,
                false => (self.initial)(place),
            };
        }
        values
    }

    /// Gives the old values.
    fn write(
        &mut self,
        array: usize,
        offsets: &[Number],
        mask: Option<Vec<Number>>,
        effect: Option<Effect>,
        new: impl Fn(usize, &mut Cell) -> Option<Number>,
    ) -> Vec<Number> {
        let mut old = vec![Number::of(0.0, self.kernel.arrays[array].dtype); offsets.len()];
        for (element, place) in self.places(array, offsets, mask, true) {
            let cell = self.cell(place, effect);
            old[element] = cell.value;
            match new(element, cell) {
                Some(value) => cell.value = value,
                None => self.outcome.is_unspecified = true,
            }
        }
        old
    }

    /// Starts an access, and gives its elements whose mask is true.
    fn places(
        &mut self,
        array: usize,
        offsets: &[Number],
        mask: Option<Vec<Number>>,
        writes: bool,
    ) -> Vec<(usize, Place)> {
        self.accesses += 1;
        let active =
            (0..offsets.len()).filter(|&at| mask.as_ref().is_none_or(|it| it[at].int() != 0));
        let places = Vec::from_iter(active.map(|at| (at, (array, offsets[at].int() as i64))));
        let touches = places.iter().map(|&(element, place)| Touch { place, element, writes });
        self.outcome.touches.extend(touches);
        places
    }

    /// Nothing orders two programs, nor two elements of one access.
    fn cell(&mut self, place: Place, effect: Option<Effect>) -> &mut Cell {
        let (program, initial) = (Some(self.program), self.initial);
        let cell = self.outcome.cells.entry(place).or_insert_with(|| {
            let (value, summands) = (initial(place), Summands::default());
            Cell { value, is_contested: false, access: 0, program, only: effect, summands }
        });
        cell.only = cell.only.filter(|_| cell.only == effect);
        cell.program = cell.program.filter(|_| cell.program == program);
        let is_repeated = std::mem::replace(&mut cell.access, self.accesses) == self.accesses;
        cell.is_contested |=
            effect == Some(Effect::Store) && (is_repeated || cell.program.is_none());
        self.outcome.is_unspecified |= is_repeated && effect.is_none()
            || (cell.is_contested || cell.program.is_none()) && cell.only.is_none();
        cell
    }
}

impl Cell {
    fn updated(&mut self, op: Binary, operand: Number, dtype: Dtype) -> Option<Number> {
        if op == Binary::Add && is_float(dtype) {
            let mut own = self.summands;
            own.add(self.value.float());
            own.add(operand.float());
            self.summands.add(operand.float());
            own.are_exact_in(dtype).then_some(())?;
        }
        self.value.binary(op, operand, dtype)
    }
}

/// The offsets and the mask of a block pointer's elements.
fn window(Tensor { shape, values }: &Tensor, checked: &[usize]) -> (Vec<Number>, Vec<Number>) {
    let part = |which: usize, axis: usize| values[1 + which * shape.len() + axis].int();
    let element = |number: usize| {
        let (mut offset, mut is_inside) = (values[0].int(), true);
        for axis in 0..shape.len() {
            let index = part(2, axis) + (number / count(&shape[axis + 1..]) % shape[axis]) as i128;
            offset += index * part(1, axis);
            is_inside &= !checked.contains(&axis) || (0..part(0, axis)).contains(&index);
        }
        (Number::Int(offset), Number::Int(is_inside.into()))
    };
    (0..count(shape)).map(element).unzip()
}
