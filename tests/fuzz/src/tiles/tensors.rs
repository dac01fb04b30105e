//! The plain interpreter's operations that touch no memory.

use std::rc::Rc;

use chalco_compiler::Dtype;

use super::numbers::{Number, Summands, is_float};
use super::tree::{Binary, Combiner, Expr, Op, Shape, count};

/// Its values are in C order.
pub(super) struct Tensor {
    pub shape: Shape,
    pub values: Vec<Number>,
}

fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| count(&shape[axis + 1..])).collect()
}

/// For each element of `shape`, its indices times these strides.
fn offsets(shape: &[usize], strides: &[usize]) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![0], |starts, (&extent, &stride)| {
        starts.iter().flat_map(|start| (0..extent).map(move |at| start + at * stride)).collect()
    })
}

/// The numbers of the elements of each line along an axis, or of the one line of all.
fn lines(shape: &[usize], axis: Option<usize>) -> Vec<Vec<usize>> {
    let Some(axis) = axis else { return vec![(0..count(shape)).collect()] };
    let (mut rest, strides) = (shape.to_vec(), strides(shape));
    let extent = std::mem::replace(&mut rest[axis], 1);
    let line = |start| (0..extent).map(|at| start + at * strides[axis]).collect();
    offsets(&rest, &strides).into_iter().map(line).collect()
}

impl Tensor {
    pub fn new(shape: &[usize], values: Vec<Number>) -> Self {
        Self { shape: shape.into(), values }
    }

    fn strided(&self, shape: &[usize], strides: &[usize]) -> Vec<Number> {
        offsets(shape, strides).into_iter().map(|at| self.values[at]).collect()
    }

    pub fn broadcast(&self, shape: &[usize]) -> Vec<Number> {
        match self.values.len() {
            1 => return vec![self.values[0]; count(shape)],
            length if length == count(shape) => return self.values.clone(),
            _ => {}
        }
        let mut steps = vec![0; shape.len() - self.shape.len()];
        let own = strides(&self.shape).into_iter().zip(&self.shape);
        steps.extend(own.map(|(stride, &extent)| if extent == 1 { 0 } else { stride }));
        self.strided(shape, &steps)
    }
}

/// `None` if Triton leaves some element open. `failures` gets those whose index is out of range.
pub(super) fn compute(
    expr: &Expr,
    args: &[Rc<Tensor>],
    failures: &mut Vec<usize>,
) -> Option<Vec<Number>> {
    let (shape, dtype) = (&expr.shape[..], expr.dtype);
    let each = |function: &dyn Fn(Number) -> Option<Number>| {
        args[0].values.iter().map(|&value| function(value)).collect::<Option<_>>()
    };
    type OfLine<'a> = dyn FnMut(Vec<Number>, &[usize]) -> Vec<Number> + 'a;
    let by_lines = |axis: usize, function: &mut OfLine| {
        let mut values = vec![Number::Int(0); count(shape)];
        for (from, to) in lines(&args[0].shape, Some(axis)).iter().zip(lines(shape, Some(axis))) {
            let line = function(from.iter().map(|&at| args[0].values[at]).collect(), &to);
            to.into_iter().zip(line).for_each(|(at, value)| values[at] = value);
        }
        values
    };
    Some(match &expr.op {
        Op::Literal(value) | Op::Full(value) => vec![Number::of(*value, dtype); count(shape)],
        Op::Arange(start) => (*start..).take(shape[0]).map(|at| Number::Int(at.into())).collect(),
        Op::Binary(op) => {
            let pairs = args[0].broadcast(shape).into_iter().zip(args[1].broadcast(shape));
            pairs.map(|(a, b)| a.binary(*op, b, dtype)).collect::<Option<_>>()?
        }
        Op::Invert => each(&|it| Some(Number::wrapped(!it.int(), dtype)))?,
        Op::Abs if is_float(dtype) => each(&|it| Some(Number::Float(it.float().abs())))?,
        Op::Abs => each(&|it| Some(Number::wrapped(it.int().abs(), dtype)))?,
        Op::Cast => each(&|it| it.cast(dtype))?,
        Op::Bitcast => {
            each(&|it| Some(Number::wrapped(it.bits(expr.args[0].dtype).into(), dtype)))?
        }
        Op::Where => {
            let all = [0, 1, 2].map(|at| args[at].broadcast(shape));
            (0..count(shape)).map(|at| all[2 - all[0][at].int() as usize][at]).collect()
        }
        Op::Broadcast => args[0].broadcast(shape),
        Op::Reshape | Op::Expand(_) => args[0].values.clone(),
        Op::Permute(order) => {
            let strides = strides(&args[0].shape);
            args[0].strided(shape, &Vec::from_iter(order.iter().map(|&axis| strides[axis])))
        }
        Op::Flip(axis) => by_lines(*axis, &mut |line, _| line.into_iter().rev().collect()),
        Op::Split(half) => args[0].values.iter().copied().skip(*half).step_by(2).collect(),
        Op::Join | Op::Interleave => {
            args[0].values.iter().zip(&args[1].values).flat_map(|(&a, &b)| [a, b]).collect()
        }
        Op::Reduce(combiner, axis, _) => {
            let total = |line: Vec<usize>| running(*combiner, args, &line, expr)?.pop();
            lines(&args[0].shape, *axis).into_iter().map(total).collect::<Option<_>>()?
        }
        Op::Scan(combiner, axis, is_reversed) => {
            let mut values = args[0].values.clone();
            for mut line in lines(shape, Some(*axis)) {
                is_reversed.then(|| line.reverse());
                let totals = running(*combiner, args, &line, expr)?;
                line.into_iter().zip(totals).for_each(|(at, total)| values[at] = total);
            }
            values
        }
        Op::ArgExtreme(axis, is_greatest) => {
            let first_best = |line: Vec<usize>| {
                let value = |at: usize| args[0].values[line[at]];
                let wins = |a, b| if *is_greatest { a > b } else { a < b };
                let best = (0..line.len())
                    .fold(0, |best, at| if wins(value(at), value(best)) { at } else { best });
                Number::Int(best as i128)
            };
            lines(&args[0].shape, Some(*axis)).into_iter().map(first_best).collect()
        }
        Op::Gather(axis) => by_lines(*axis, &mut |line, to| {
            let pick = |&at: &usize| {
                let found =
                    usize::try_from(args[1].values[at].int()).ok().and_then(|it| line.get(it));
                failures.extend(found.is_none().then_some(at));
                *found.unwrap_or(&line[0])
            };
            to.iter().map(pick).collect()
        }),
        Op::Histogram => {
            let mut counts = vec![0; shape[0]];
            for (at, number) in args[0].values.iter().enumerate() {
                if let Some(bin) =
                    usize::try_from(number.int()).ok().and_then(|it| counts.get_mut(it))
                {
                    *bin += args.get(1).map_or(1, |mask| mask.values[at].int());
                }
            }
            counts.into_iter().map(Number::Int).collect()
        }
        Op::Sort(is_descending) => by_lines(shape.len() - 1, &mut |mut line, _| {
            line.sort_by(|a, b| a.partial_cmp(b).expect("none is NaN"));
            is_descending.then(|| line.reverse());
            line
        }),
        Op::Dot(is_rough) => {
            dot(args, shape, dtype, *is_rough && expr.args[0].dtype == Dtype::F32)?
        }
        _ => unreachable!("the machine does the rest"),
    })
}

/// The first element of a line, then the first two combined, and so on.
fn running(
    combiner: Combiner,
    args: &[Rc<Tensor>],
    line: &[usize],
    expr: &Expr,
) -> Option<Vec<Number>> {
    let (dtype, mut summands, mut totals) = (expr.dtype, Summands::default(), Vec::new());
    let pair = |at: usize| [args[0].values[at], args[args.len() - 1].values[at]];
    let mut total = pair(line[0]);
    for (step, &at) in line.iter().enumerate() {
        let ([a, b], [c, d]) = (total, pair(at));
        total = match combiner {
            _ if step == 0 => total,
            Combiner::Builtin(op) | Combiner::Helper(op) => [a.binary(op, c, dtype)?; 2],
            Combiner::Compose(_) => {
                let scaled = b.binary(Binary::Mul, c, dtype)?;
                [a.binary(Binary::Mul, c, dtype)?, scaled.binary(Binary::Add, d, dtype)?]
            }
            Combiner::Best(_) if [c, d] > total => [c, d],
            Combiner::Best(_) => total,
        };
        match combiner {
            Combiner::Compose(half) | Combiner::Best(half) => totals.push(total[half]),
            Combiner::Builtin(op) | Combiner::Helper(op) => {
                if op == Binary::Add && is_float(dtype) {
                    summands.add(c.float());
                }
                totals.push(total[0]);
            }
        }
    }
    (!is_float(dtype) || summands.are_exact_in(dtype)).then_some(totals)
}

fn dot(args: &[Rc<Tensor>], shape: &[usize], dtype: Dtype, is_tf32: bool) -> Option<Vec<Number>> {
    let ([.., m, n], [.., k]) = (shape, &args[0].shape[..]) else {
        unreachable!("they are matrices")
    };
    let [a, b] = [0, 1].map(|at| Vec::from_iter(args[at].values.iter().map(|it| it.float())));
    let (mut places, mut values) = (0, Vec::new());
    for factors in [&a, &b] {
        let mut all = Summands::default();
        factors.iter().for_each(|&factor| all.add(factor));
        places += all.places;
        // A tf32 has 10 bits of fraction.
        if is_tf32 && factors.iter().any(|&it| (it as f32).to_bits() & 0x1FFF != 0) {
            return None;
        }
    }
    for number in 0..count(shape) {
        let (row, column) = (&a[number / n * k..][..*k], &b[number / n / m * k * n + number % n..]);
        let first = args.get(2).map_or(Number::of(0.0, dtype), |sums| sums.values[number]);
        let (mut sum, mut summands) = (first.float(), Summands { total_size: 0.0, places });
        summands.add(sum);
        for at in 0..*k {
            let product = row[at] * column[at * n];
            (sum, summands.total_size) = (sum + product, summands.total_size + product.abs());
        }
        if is_float(dtype)
            && (!summands.are_exact_in(dtype) || sum == 0.0 && sum.is_sign_negative())
        {
            return None;
        }
        values.push(Number::of(sum, dtype));
    }
    Some(values)
}
