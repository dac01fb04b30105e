//! What a `differentiable` kernel's second translation adds, for `passes/gradient`.

use super::value::{Aggregate, Num, Val, View};
use super::{Lowerer, Result};
use crate::compiled::Part;
use crate::diagnostic::Diagnostic;
use crate::front::consteval::Object;
use crate::ir::{
    ArrayId, Body, Cause, Effect, Function, FunctionId, HEADER_WORDS, Ids, Inst, Op, Role, Stmt,
    Type, Value, each_reachable_inst,
};
use crate::request::Element;

impl Lowerer {
    pub(super) fn is_for_gradients(&self) -> bool {
        self.options.differentiable.is_some()
    }

    /// Notes where the floats are in an argument's elements. `array` is `None` for a value.
    pub(super) fn note_floats(&mut self, name: &str, array: Option<ArrayId>, element: &Element) {
        if !self.is_for_gradients() {
            return;
        }
        let mut floats = Vec::new();
        if find_floats(element, 0, &mut floats) {
            let message = format!("`{name}` has 16-bit floats, but gradients need `f32` or `f64`");
            self.errors.push(Diagnostic::in_declaration(message));
        }
        self.interface.floats.extend(array.map(|array| (array, floats)));
    }

    /// Names each float among the `numbers` of a value that is passed, and spelled like this.
    pub(super) fn note_scalars(&mut self, spelling: &str, numbers: &[(usize, Vec<Part>)]) {
        let step = |part: &Part| match part {
            Part::Field(field) => format!(".{field}"),
            Part::Item(at) => format!("[{at}]"),
            Part::Real => ".real".into(),
            Part::Imag => ".imag".into(),
        };
        for (word, path) in numbers {
            let word = (word - HEADER_WORDS) as u32;
            if self.is_for_gradients() && self.interface.word_type(word).is_float() {
                let path = String::from_iter(path.iter().map(step));
                self.named_scalars.push((word, format!("{spelling}{path}")));
            }
        }
    }

    /// Notes that the floats behind `view` are accessed as something else.
    pub(super) fn note_punning(&mut self, view: &View) {
        if self.is_for_gradients() {
            self.interface.punned.extend(view.roots.iter().map(|&root| (root, self.build.span)));
        }
    }

    /// A call that gives its first operand.
    fn marker(&mut self, role: Role, operands: &[Value]) -> Value {
        let (mut ids, span, ty) = (Ids::default(), self.build.span, operands[0].ty());
        let first = ids.var(ty);
        let statements =
            [(Some(first), Op::Argument(0), &[][..]), (None, Op::Return, &[first.into()])];
        let statements =
            statements.map(|(result, op, args)| Stmt::Inst(Inst::new(result, op, args, span)));
        let (params, body) = (
            operands.iter().map(|it| it.ty()).collect(),
            Body { statements: statements.into(), ids },
        );
        let id = FunctionId(self.functions.all.len() as u32);
        self.functions.all.push(Function {
            role,
            params,
            results: vec![ty],
            body,
            span,
            ..Function::default()
        });
        self.build.results_of(Op::Call(id), operands, &[ty])[0]
    }

    /// The same value, whose floats have no derivative.
    pub(super) fn detached(&mut self, val: &Val) -> Val {
        if !self.is_for_gradients() {
            return val.clone();
        }
        val.map_leaves(&mut |leaf| match leaf {
            Value::Var(var) if var.ty.is_float() => self.marker(Role::Detach, &[leaf]),
            _ => leaf,
        })
    }

    /// `result`, with the derivative that `slopes` give: for each of its floats, one for each of the floats
    /// of `args`.
    pub(super) fn chained(&mut self, result: &Val, args: &[Val], slopes: &Val) -> Result<Val> {
        let floats = result.leaves().into_iter().filter(|leaf| leaf.ty().is_float());
        let inputs = Vec::from_iter(args.iter().flat_map(|arg| self.present_floats(arg)));
        let slopes = slopes.leaves();
        let (given, wanted) = (slopes.len(), floats.count() * inputs.len());
        if given != wanted {
            let error = self
                .error(format!("the derivative gives {given} numbers, but {wanted} are needed"));
            return Err(error
                .help("for each float of the result, give one for each float of the arguments")
                .into());
        }
        let mut slopes = slopes.into_iter();
        Ok(result.map_leaves(&mut |mut leaf| {
            let count = if leaf.ty().is_float() { inputs.len() } else { 0 };
            for (&input, slope) in inputs.iter().zip(slopes.by_ref().take(count)) {
                if input.as_var().is_some() {
                    let slope = self.build.cast(slope, leaf.ty());
                    leaf = self.marker(Role::Chain, &[leaf, input, slope]);
                }
            }
            leaf
        }))
    }

    /// The floats of `val`. Those of a `None` are zeros, which take no slope.
    fn present_floats(&mut self, val: &Val) -> Vec<Value> {
        match val {
            Val::Compound(Aggregate::Optional, parts) => {
                let (is_present, floats) = (val.presence().0, self.present_floats(&parts[1]));
                let or_zero = |it: Value| self.build.select(is_present, it, Value::zero(it.ty()));
                floats.into_iter().map(or_zero).collect()
            }
            Val::Compound(_, items) => {
                items.iter().flat_map(|it| self.present_floats(it)).collect()
            }
            _ => val.leaves().into_iter().filter(|leaf| leaf.ty().is_float()).collect(),
        }
    }

    /// Calls a user's function by `call`, and gives its result the slopes that `derivative` returns. Those
    /// are along the floats of `inputs`, which are `args` with zeros for any `None`.
    pub(super) fn with_derivative(
        &mut self,
        derivative: &Val,
        args: &[Val],
        inputs: &[Val],
        call: impl FnOnce(&mut Self, &[Val]) -> Result<Val>,
    ) -> Result<Val> {
        if !self.is_for_gradients() || self.users_mode().is_derivative {
            return call(self, args);
        }
        let plain = Vec::from_iter(args.iter().map(|arg| self.detached(arg)));
        let first = self.build.statements().len();
        let result = call(self, &plain)?;
        let middle = self.build.statements().len();
        self.frame_mut().mode.is_derivative = true;
        let slopes = self.call(derivative, self.plain_args(plain), true);
        self.frame_mut().mode.is_derivative = false;
        let slopes = slopes?;
        if self.writes_from(first) || is_in_memory(&result) || is_in_memory(&slopes) {
            return self.fail("a function with a derivative of its own must only return numbers, and write no array");
        }
        self.note_derivative_causes(middle);
        if result.is_none() { Ok(result) } else { self.chained(&result, inputs, &slopes) }
    }

    /// Whether the statements from `first` on write any array but the local ones that they make.
    fn writes_from(&self, first: usize) -> bool {
        let (mut own, mut written) = (Vec::new(), Vec::new());
        each_reachable_inst(&self.functions.all, &self.build.statements()[first..], |inst| {
            match inst.op {
                Op::Clear(array) => own.push(array),
                op => written.extend(op.array().filter(|_| op.effect() != Effect::Read)),
            }
        });
        written.iter().any(|array| !own.contains(array))
    }

    /// Notes the faults that the statements from `first` on can have.
    fn note_derivative_causes(&mut self, first: usize) {
        let (functions, found) = (&self.functions.all, &mut self.derivative_causes);
        each_reachable_inst(functions, &self.build.statements()[first..], |inst| match inst.op {
            Op::Check(number) => {
                found.extend(self.causes.iter().find(|it| *it.1 == number).map(|it| it.0.clone()))
            }
            Op::Call(id) if functions[id.index()].is_recursive => found.push(Cause::recursion()),
            _ => {}
        });
    }

    /// Calls a math function by `call`, and gives its result the derivative that the library has for it.
    pub(super) fn with_math_derivative(
        &mut self,
        (module, name): (&str, &str),
        args: Vec<Val>,
        call: impl FnOnce(&mut Self, Vec<Val>) -> Result<Val>,
    ) -> Result<Val> {
        let name = if module == "cmath" { format!("complex_{name}") } else { name.into() };
        let rule = match self.is_for_gradients() {
            true => self.evaluator.library("derivatives", &format!("of_{name}"))?,
            false => None,
        };
        let Some(Object::Function(rule)) = rule else { return call(self, args) };
        let mut plain = Vec::from_iter(args.iter().map(|arg| self.detached(arg)));
        let result = call(self, plain.clone())?;
        plain.push(result.clone());
        let slopes = self.call_as(
            &rule,
            &format!("derivatives.of_{name}"),
            Role::Math,
            self.plain_args(plain),
            true,
        )?;
        self.chained(&result, &args, &slopes)
    }

    /// The sum of a float over a warp or a block, as one operation.
    pub(super) fn linear_sum(&mut self, value: Num, whole_block: Value) -> Result<Val> {
        let role = if whole_block == Value::TRUE { Role::BlockSum } else { Role::WarpSum };
        let function = self.library_function("derivatives", "sum_of_all")?;
        self.call_as(
            &function,
            "sum",
            role,
            self.plain_args([value.into(), whole_block.into()]),
            true,
        )
    }
}

fn is_in_memory(val: &Val) -> bool {
    match val {
        Val::Array(_) => true,
        Val::Compound(_, items) => items.iter().any(is_in_memory),
        Val::Num(_) | Val::Static(_) => false,
    }
}

/// Adds the offset and the type of each float, and says whether there are any of 16 bits.
fn find_floats(element: &Element, start: u64, floats: &mut Vec<(u32, Type)>) -> bool {
    match element {
        Element::Number(dtype) => {
            let (part, ty) = (dtype.part(), dtype.storage());
            let offsets = (start..start + dtype.size()).step_by(part.size() as usize);
            floats.extend(offsets.filter(|_| ty.is_float()).map(|at| (at as u32, ty)));
            dtype.is_half()
        }
        Element::Vector(vector) => {
            let mut places = vec![0];
            for (&extent, &stride) in vector.shape.iter().zip(&vector.strides) {
                places = places
                    .iter()
                    .flat_map(|first| (0..extent).map(move |at| first + at * stride))
                    .collect();
            }
            let (number, size) = (Element::Number(vector.dtype), vector.dtype.size());
            places.into_iter().any(|at| find_floats(&number, start + at * size, floats))
        }
        Element::Record(record) => record.layout().any(|(field, at)| {
            let count: u64 = field.shape.iter().product();
            (0..count).any(|item| {
                find_floats(&field.element, start + at + item * field.element.size(), floats)
            })
        }),
    }
}
