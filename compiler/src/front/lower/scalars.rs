//! What a tile kernel takes from this front end: its argument words, and the math library.

use super::builder::Builder;
use super::value::Num;
use super::{Entry, Evaluator, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, FunctionId, Interface, Module, Op, Role, Type, Value, Var};
use crate::request::{Options, Promotion, Request};

pub(crate) struct Scalars(Lowerer);

impl Scalars {
    /// With words for each of the request's parameters.
    pub fn new(request: &Request, evaluator: Evaluator, entry: &Entry) -> Self {
        let options = Options { promotion: Some(Promotion::Weak), ..Options::default() };
        let mut lowerer = Lowerer::new(&Request { options, ..request.clone() }, evaluator, entry);
        request.params.iter().for_each(|param| _ = lowerer.parameter(&param.name, &param.ty));
        Self(lowerer)
    }

    pub fn evaluator(&mut self) -> &mut Evaluator {
        &mut self.0.evaluator
    }

    pub fn interface(&mut self) -> &mut Interface {
        &mut self.0.interface
    }

    /// A function of the library's `math`, for operands of these types. Its result has the first.
    pub fn math(&mut self, name: &str, params: &[Type]) -> Result<FunctionId, Diagnostic> {
        let (this, name) = (&mut self.0, format!("math.{name}"));
        let is_it = |it: &Function| it.role == Role::User && it.name == name && it.params == params;
        if let Some(known) = this.functions.all.iter().position(is_it) {
            return Ok(FunctionId(known as u32));
        }
        let span = this.build.span;
        let outer =
            std::mem::replace(&mut this.build, Builder::of_function(params, &Vec::new(), span));
        let args =
            Vec::from_iter((0..).zip(params).map(|(id, &ty)| Num::of(Var { id, ty }.into())));
        let result = this.library_number("math", &name["math.".len()..], &args, args[0].kind);
        result.as_ref().inspect(|num| this.build.perform(Op::Return, &[num.value])).ok();
        let body = std::mem::replace(&mut this.build, outer).finish();
        if let Some(error) =
            result.err().and_then(|stop| stop.into_diagnostic()).or(this.errors.pop())
        {
            return Err(error);
        }
        let (id, results) = (FunctionId(this.functions.all.len() as u32), vec![params[0]]);
        this.build.results_of(
            Op::Call(id),
            &Vec::from_iter(params.iter().map(|&ty| Value::zero(ty))),
            &results,
        );
        this.functions.all.push(Function {
            name,
            params: params.into(),
            results,
            body,
            span,
            ..Function::default()
        });
        Ok(id)
    }

    /// The module's body calls each of the math functions once.
    pub fn finish(self) -> (Evaluator, Module) {
        self.0.finish()
    }
}
