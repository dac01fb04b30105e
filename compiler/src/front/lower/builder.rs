//! Appends statements to the region under construction, folding constants on the way.

use rustc_hash::FxHashMap;

use crate::ir::{self, Body, Ids, Inst, Label, Op, Region, Stmt, Type, Value, Var};
use crate::source::Span;

/// Variables that are fusable products, with their factors.
pub(super) type Products = Vec<(Var, [Value; 2])>;

/// The body of the kernel or of one function.
#[derive(Default)]
pub(super) struct Builder {
    pub ids: Ids,
    /// The user's code that is being translated. Library code keeps its caller's.
    pub span: Span,
    region: Region,
    /// What replaces each placeholder jump.
    patches: FxHashMap<Label, Region>,
    /// The factors of each product that may be fused into a later sum.
    products: FxHashMap<Var, [Value; 2]>,
    /// Each test for `None`: the flag of the value that it tests, and its outcome if that is there.
    pub none_tests: FxHashMap<Value, (Value, bool)>,
    diverged: bool,
}

/// The region that was under construction before [`Builder::open`].
pub(super) struct Outer(Region, bool);

impl Builder {
    /// Starts a function, whose first variables and statements are its arguments.
    pub fn of_function(params: &[Type], products: &Products, span: Span) -> Self {
        let mut build =
            Self { span, products: products.iter().copied().collect(), ..Self::default() };
        for (at, &ty) in (0..).zip(params) {
            build.emit(Op::Argument(at), &[], ty);
        }
        build
    }

    pub fn is_reachable(&self) -> bool {
        !self.diverged
    }

    /// Appends `stmt`, unless it could not be reached.
    pub fn push(&mut self, stmt: Stmt) {
        if !self.diverged {
            self.diverged = stmt.diverges();
            self.region.push(stmt);
        }
    }

    pub fn extend(&mut self, region: Region) {
        region.into_iter().for_each(|stmt| self.push(stmt));
    }

    pub fn statements(&self) -> &[Stmt] {
        &self.region
    }

    /// Starts the region again, and returns what it held.
    pub fn take_statements(&mut self) -> Region {
        self.diverged = false;
        std::mem::take(&mut self.region)
    }

    pub fn open(&mut self) -> Outer {
        Outer(std::mem::take(&mut self.region), self.diverged)
    }

    pub fn close(&mut self, outer: Outer) -> Region {
        self.diverged = outer.1;
        std::mem::replace(&mut self.region, outer.0)
    }

    /// Ends the region with a jump whose target's types are not known yet.
    pub fn placeholder(&mut self) -> Label {
        let label = self.ids.label();
        self.push(Stmt::Jump { label, args: Default::default() });
        label
    }

    pub fn patch(&mut self, placeholder: Label, ending: Region) {
        self.patches.insert(placeholder, ending);
    }

    pub fn finish(mut self) -> Body {
        apply(&mut self.region, &mut self.patches);
        Body { statements: self.region, ids: self.ids }
    }

    /// An operation with one result, of type `ty`.
    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        if let Some(known) = ir::evaluate(op, args, ty).or_else(|| ir::identity(op, args, ty)) {
            return known;
        }
        let result = self.ids.var(ty);
        self.push(Stmt::Inst(Inst::new(Some(result), op, args, self.span)));
        result.into()
    }

    /// An operation with all the results of its row, each of type `ty`.
    pub fn several(&mut self, op: Op, args: &[Value], ty: Type) -> Vec<Value> {
        self.results_of(op, args, &vec![ty; op.row().results.len()])
    }

    /// An operation with results of these types.
    pub fn results_of(&mut self, op: Op, args: &[Value], types: &[Type]) -> Vec<Value> {
        let mut inst = Inst::new(None, op, args, self.span);
        inst.results.extend(types.iter().map(|&ty| self.ids.var(ty)));
        let results = inst.results.iter().map(|&var| var.into()).collect();
        self.push(Stmt::Inst(inst));
        results
    }

    /// An operation with no result.
    pub fn perform(&mut self, op: Op, args: &[Value]) {
        self.push(Stmt::Inst(Inst::new(None, op, args, self.span)));
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        let result = self.emit(op, &[a], a.ty());
        if op == Op::Not
            && let Some(&(flag, outcome)) = self.none_tests.get(&a)
        {
            self.none_tests.insert(result, (flag, !outcome));
        }
        result
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, &[a, b], a.ty())
    }

    /// `op` with a constant of `a`'s integer type.
    pub fn with(&mut self, op: Op, a: Value, constant: i128) -> Value {
        let ty = if matches!(op, Op::Shl | Op::Shr) { Type::U32 } else { a.ty() };
        self.binary(op, a, Value::int(ty, constant))
    }

    pub fn test(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, &[a, b], Type::Bool)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, &[condition, then, otherwise], then.ty())
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        self.emit(Op::Cast, &[value], ty)
    }

    /// The same bits as a type of the same size.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let op = if value.ty().is_float() == ty.is_float() { Op::Cast } else { Op::Bitcast };
        self.emit(op, &[value], ty)
    }

    pub fn fusable_product(&mut self, a: Value, b: Value) -> Value {
        let product = self.binary(Op::Mul, a, b);
        if product != a {
            self.note_product(product, [a, b]);
        }
        product
    }

    pub fn note_product(&mut self, product: Value, factors: [Value; 2]) {
        self.products.extend(product.as_var().map(|var| (var, factors)));
    }

    /// The factors of `value`, if it is a fusable product.
    pub fn factors(&self, value: Value) -> Option<[Value; 2]> {
        self.products.get(&value.as_var()?).copied()
    }

    /// `a + b` or `a - b`, as one `Fma` if either is a fusable product. Fusing here, before any
    /// pass, gives every version on every device the same roundings.
    pub fn fused_sum(&mut self, op: Op, a: Value, b: Value) -> Value {
        let (first, second) = (self.factors(a), self.factors(b));
        let mut signed = |value| if op == Op::Sub { self.unary(Op::Neg, value) } else { value };
        let args = match (first, second) {
            (Some([x, y]), _) => [x, y, signed(b)],
            (None, Some([x, y])) => [signed(x), y, a],
            (None, None) => return self.binary(op, a, b),
        };
        self.emit(Op::Fma, &args, a.ty())
    }
}

fn apply(region: &mut Region, patches: &mut FxHashMap<Label, Region>) {
    for inner in region.iter_mut().flat_map(Stmt::regions_mut) {
        apply(inner, patches);
    }
    if let Some(Stmt::Jump { label, .. }) = region.last()
        && let Some(ending) = patches.remove(label)
    {
        region.pop();
        region.extend(ending);
    }
}
