//! Products, norms, determinants and inverses of vectors and matrices.

use super::{Builtin, Call};
use crate::front::lower::value::{Num, Val};
use crate::front::lower::vectors::{Dense, indices, shown};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::{BinOp, CmpOp, UnaryOp};
use crate::ir::{Op, Value};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("numpy.dot vector.dot", "a b", |this, call| match &call.args[..] {
        [a @ Val::Num(_), b] | [a, b @ Val::Num(_)] => this
            .elementwise(&[a.clone(), b.clone()], &|this, it| {
                this.binary(BinOp::Mul, &it[0], &it[1])
            }),
        both => this.matmul(&both[0], &both[1]),
    }),
    Builtin("numpy.matmul operator.matmul", "a b", |this, call| {
        this.matmul(&call.args[0], &call.args[1])
    }),
    Builtin("numpy.cross numpy.linalg.cross", "a b", Lowerer::cross),
    Builtin("numpy.outer numpy.linalg.outer", "a b", |this, call| {
        let (a, b) = (this.dense(&call.args[0])?, this.dense(&call.args[1])?);
        let column = Dense { shape: vec![a.items.len(), 1], ..a };
        let row = Dense { shape: vec![b.items.len()], ..b };
        let (column, row) = (this.uniform(column)?.value(), this.uniform(row)?.value());
        this.binary(BinOp::Mul, &column, &row)
    }),
    Builtin("numpy.trace vector.trace", "a", |this, call| {
        let rows = this.rows(call, false)?;
        let diagonal = rows.iter().enumerate().filter_map(|(at, row)| row.get(at).copied());
        this.folded(BinOp::Add, &Vec::from_iter(diagonal)).map(Val::from)
    }),
    Builtin("numpy.linalg.norm", "x ord? axis?", Lowerer::norm),
    Builtin("numpy.linalg.det", "a", |this, call| {
        let rows = this.rows(call, true)?;
        this.determinant(rows).map(Val::from)
    }),
    Builtin("numpy.linalg.inv", "a", |this, call| {
        let rows = this.rows(call, true)?;
        let shape = vec![rows.len(); 2];
        let item =
            |at: Vec<usize>| this.convert(Num::of(Value::bool(at[0] == at[1])), rows[0][0].kind);
        let identity = Dense { items: indices(&shape).map(item).collect(), shape };
        this.solve(rows, identity)
    }),
    Builtin("numpy.linalg.solve", "a b", |this, call| {
        let rows = this.rows(call, true)?;
        let known = this.dense(&call.args[1])?;
        if known.shape.first() != Some(&rows.len()) || known.shape.len() > 2 {
            let (a, b) = (shown(&[rows.len(); 2]), shown(&known.shape));
            return this.fail(format!("`solve` can't be used on the shapes {a} and {b}"));
        }
        this.solve(rows, known)
    }),
];

type Rows = Vec<Vec<Num>>;

impl Lowerer {
    /// `left @ right`
    pub(in crate::front::lower) fn matmul(&mut self, left: &Val, right: &Val) -> Result<Val> {
        let is_open = matches!(left, Val::Array(it) if it.constant_shape().is_none());
        let (a, b) = if is_open {
            let b = self.dense(right)?;
            (self.dense_like(left, &b.shape[..b.shape.len().min(1)])?, b)
        } else {
            let a = self.dense(left)?;
            let is_line = matches!(right, Val::Array(it) if it.axes.len() == 1);
            let depth = a.shape.last().filter(|_| is_line).map_or(&[][..], std::slice::from_ref);
            let b = self.dense_like(right, depth)?;
            (a, b)
        };
        let are_matrices = [&a, &b].iter().all(|it| (1..=2).contains(&it.shape.len()));
        if !are_matrices || a.shape.last() != b.shape.first() {
            let (a, b) = (shown(&a.shape), shown(&b.shape));
            return self.fail(format!("the shapes {a} and {b} have no matrix product"));
        }
        let (depth, columns) = (b.shape[0], b.transposed());
        let shape = [&a.shape[..a.shape.len() - 1], &b.shape[1..]].concat();
        self.spend(depth.saturating_mul(shape.iter().product()))?;
        let mut items = Vec::new();
        for row in a.items.chunks(depth) {
            for column in columns.items.chunks(depth) {
                items.push(self.inner_product(row, column)?);
            }
        }
        self.typed(Dense { shape, items }, &Val::NONE)
    }

    /// As any sum, it is float32 for 16-bit floats.
    fn inner_product(&mut self, a: &[Num], b: &[Num]) -> Result<Num> {
        let wide = |num: &Num| Num { kind: num.kind.widened(), ..*num };
        let terms = a.iter().zip(b).map(|(x, y)| self.operate(BinOp::Mul, wide(x), wide(y)));
        let terms = terms.collect::<Result<Vec<_>>>()?;
        let total = self.folded(BinOp::Add, &terms)?;
        let are_bools = a.iter().chain(b).all(|it| it.value.ty() == crate::ir::Type::Bool);
        if are_bools { self.truth(&total.into()).map(Num::of) } else { Ok(total) }
    }

    /// `a * b - c * d`, with neither product fused, so that it is 0 if they are equal. That makes
    /// `cross(v, v)` zero, and `cross(a, b)` the opposite of `cross(b, a)`.
    fn difference_of_products(&mut self, [a, b, c, d]: [Num; 4]) -> Result<Num> {
        let fuses = std::mem::replace(&mut self.frame_mut().mode.fuse, false);
        let difference = self.operate(BinOp::Mul, a, b).and_then(|first| {
            let second = self.operate(BinOp::Mul, c, d)?;
            self.operate(BinOp::Sub, first, second)
        });
        self.frame_mut().mode.fuse = fuses;
        difference
    }

    fn cross_product(&mut self, a: &[Num], b: &[Num]) -> Result<Vec<Num>> {
        let pairs = [(1, 2), (2, 0), (0, 1)].into_iter();
        pairs.map(|(i, j)| self.difference_of_products([a[i], b[j], a[j], b[i]])).collect()
    }

    fn cross(&mut self, call: &Call) -> Result<Val> {
        let (a, b) = (self.dense_like(&call.args[0], &[3])?, self.dense_like(&call.args[1], &[3])?);
        match (&a.shape[..], &b.shape[..], &a.items[..], &b.items[..]) {
            ([2], [2], a, b) => {
                self.difference_of_products([a[0], b[1], a[1], b[0]]).map(Val::from)
            }
            ([3], [3], a, b) => {
                let items = self.cross_product(a, b)?;
                self.typed(Dense { shape: vec![3], items }, &Val::NONE)
            }
            (a, b, ..) => self.fail(format!(
                "`cross` needs two vectors of 3, or of 2, but the shapes are {} and {}",
                shown(a),
                shown(b)
            )),
        }
    }

    /// In the float type that NumPy's linear algebra gives, but at least 32 bits.
    fn as_floats(&mut self, all: Dense) -> Result<Dense> {
        let all = self.uniform(all)?;
        let kind = all.kind().inexact().widened();
        Ok(Dense { items: all.items.iter().map(|&it| self.convert(it, kind)).collect(), ..all })
    }

    /// The rows of the first argument. A square one is made floats.
    fn rows(&mut self, call: &Call, is_square: bool) -> Result<Rows> {
        let mut all = self.dense(&call.args[0])?;
        let columns = match all.shape[..] {
            [rows, columns] if rows == columns || !is_square => columns,
            _ => {
                let (name, shape) = (call.name, shown(&all.shape));
                let square = if is_square { "square " } else { "" };
                return self
                    .fail(format!("`{name}` needs a {square}matrix, but the shape is {shape}"));
            }
        };
        if is_square {
            self.spend(all.items.len().saturating_mul(columns))?;
            all = self.as_floats(all)?;
        }
        Ok(all.items.chunks(columns).map(<[Num]>::to_vec).collect())
    }

    fn norm(&mut self, call: &Call) -> Result<Val> {
        let (all, order, axis) = (self.dense(&call.args[0])?, &call.args[1], &call.args[2]);
        let all = self.as_floats(all)?;
        let is_line = all.shape.len() == 1 || !axis.is_none();
        let number = match order {
            Val::Num(num) if is_line && num.imag.is_none() => {
                self.convert(*num, crate::request::Dtype::F64).value.as_const().map(|it| it.float())
            }
            _ => None,
        };
        let is_frobenius = !is_line && order.as_str().is_some_and(|name| &**name == "fro");
        let reduction = match number {
            _ if order.is_none() || is_frobenius => None,
            Some(2.0) => None,
            Some(1.0) => Some("sum"),
            Some(f64::INFINITY) => Some("max"),
            Some(f64::NEG_INFINITY) => Some("min"),
            _ => {
                let error = self.error("this `ord` is not supported in a kernel");
                let help = "a vector has the norms 1, 2 and `np.inf`, and a matrix has \"fro\"";
                return Err(error.help(help).into());
            }
        };
        self.along(&all, axis, &|this, items| {
            if let Some(reduction) = reduction {
                let sizes = items.iter().map(|&it| this.size_of(it)).collect::<Result<Vec<_>>>()?;
                return this.reduced(reduction, &sizes);
            }
            let imaginary = items.iter().filter(|it| it.imag.is_some()).map(|it| it.imag_part());
            let parts = Vec::from_iter(items.iter().map(|it| it.real_part()).chain(imaginary));
            let square = this.inner_product(&parts, &parts)?;
            let root = this.math("sqrt", &[square.into()])?;
            this.number(&root)
        })
    }

    fn size_of(&mut self, num: Num) -> Result<Num> {
        let size = self.abs(&num.into())?;
        self.number(&size)
    }

    /// Small ones are expanded by cofactors, which is exact for small integers and never divides.
    fn determinant(&mut self, mut rows: Rows) -> Result<Num> {
        match &rows[..] {
            [only] => return Ok(only[0]),
            [a, b] => return self.difference_of_products([a[0], b[1], a[1], b[0]]),
            [a, b, c] => {
                let cofactors = self.cross_product(b, c)?;
                return self.inner_product(a, &cofactors);
            }
            _ => {}
        }
        let smooth =
            self.is_for_gradients().then(|| self.polynomial_determinant(&rows)).transpose()?;
        let (is_odd, is_regular) = self.eliminate(&mut rows)?;
        let pivots = Vec::from_iter(rows.iter().enumerate().map(|(at, row)| row[at]));
        let product = self.folded(BinOp::Mul, &pivots)?;
        let negated = self.unary(UnaryOp::Minus, &product.into())?;
        let signed = self.either(is_odd, self.number(&negated)?, product);
        let zero = self.convert(Num::of(Value::i64(0)), signed.kind);
        let value = self.either(is_regular, signed, zero);
        let Some(smooth) = smooth else { return Ok(value) };
        let parts = 1 + usize::from(value.imag.is_some());
        let identity =
            (0..parts * parts).map(|at| Num::python_float(f64::from(at % (parts + 1) == 0)));
        let value = self.detached(&value.into());
        let value = self.chained(&value, &[smooth.into()], &Val::tuple(identity))?;
        self.number(&value)
    }

    /// By Bird's method, which never divides, and so has the right derivative for a singular matrix too.
    fn polynomial_determinant(&mut self, rows: &Rows) -> Result<Num> {
        let (size, mut product) = (rows.len(), rows.clone());
        let zero = self.convert(Num::of(Value::i64(0)), rows[0][0].kind);
        for _ in 1..size {
            // The factor is the product's upper triangle, with minus the sum of those below on its diagonal.
            let mut diagonal = zero;
            for at in (0..size).rev() {
                let factor = [&[diagonal], &product[at][at + 1..]].concat();
                diagonal = self.operate(BinOp::Sub, diagonal, product[at][at])?;
                let columns = (0..size)
                    .map(|column| Vec::from_iter(rows[at..].iter().map(|row| row[column])));
                product[at] = columns
                    .map(|column| self.inner_product(&factor, &column))
                    .collect::<Result<_>>()?;
            }
        }
        if size % 2 == 1 {
            Ok(product[0][0])
        } else {
            self.operate(BinOp::Sub, zero, product[0][0])
        }
    }

    fn either(&mut self, condition: Value, then: Num, otherwise: Num) -> Num {
        let mut select = |a, b| self.build.select(condition, a, b);
        let value = select(then.value, otherwise.value);
        Num { value, imag: then.imag.zip(otherwise.imag).map(|(a, b)| select(a, b)), ..then }
    }

    /// Gaussian elimination with partial pivoting, as LAPACK's, but with no branch. It makes the
    /// leading square upper triangular, and tells whether it swapped an odd number of rows and
    /// whether no pivot was zero.
    fn eliminate(&mut self, rows: &mut Rows) -> Result<(Value, Value)> {
        let (mut is_odd, mut is_regular) = (Value::FALSE, Value::TRUE);
        for step in 0..rows.len() {
            let (done, below) = rows.split_at_mut(step + 1);
            let top = &mut done[step];
            for row in below.iter_mut() {
                let (size, best) = (self.size_of(row[step])?, self.size_of(top[step])?);
                let swaps = self.compare(CmpOp::Gt, &size.into(), &best.into())?;
                is_odd = self.build.binary(Op::Xor, is_odd, swaps);
                for (upper, lower) in top.iter_mut().zip(row).skip(step) {
                    (*upper, *lower) =
                        (self.either(swaps, *lower, *upper), self.either(swaps, *upper, *lower));
                }
            }
            let is_nonzero = self.truth(&top[step].into())?;
            is_regular = self.build.binary(Op::And, is_regular, is_nonzero);
            let one = self.convert(Num::of(Value::i64(1)), top[step].kind);
            top[step] = self.either(is_nonzero, top[step], one);
            for row in below {
                let factor = self.operate(BinOp::Div, row[step], top[step])?;
                for (&upper, lower) in top.iter().zip(row).skip(step + 1) {
                    let part = self.operate(BinOp::Mul, factor, upper)?;
                    *lower = self.operate(BinOp::Sub, *lower, part)?;
                }
            }
        }
        Ok((is_odd, is_regular))
    }

    /// The `x` of `rows @ x == known`.
    fn solve(&mut self, rows: Rows, known: Dense) -> Result<Val> {
        let (size, width) = (rows.len(), known.items.len() / rows.len());
        let joined =
            rows.iter().zip(known.items.chunks(width)).flat_map(|(a, b)| [&a[..], b].concat());
        let joined =
            self.as_floats(Dense { shape: vec![size, size + width], items: joined.collect() })?;
        let mut rows = Vec::from_iter(joined.items.chunks(size + width).map(<[Num]>::to_vec));
        let (_, is_regular) = self.eliminate(&mut rows)?;
        self.raise_unless(is_regular, "LinAlgError", "Singular matrix");
        for step in (0..size).rev() {
            for column in size..size + width {
                let mut rest = rows[step][column];
                for (later, solved) in rows.iter().enumerate().skip(step + 1) {
                    let part = self.operate(BinOp::Mul, rows[step][later], solved[column])?;
                    rest = self.operate(BinOp::Sub, rest, part)?;
                }
                rows[step][column] = self.operate(BinOp::Div, rest, rows[step][step])?;
            }
        }
        let items = rows.iter().flat_map(|row| &row[size..]).copied().collect();
        self.typed(Dense { items, ..known }, &Val::NONE)
    }
}
