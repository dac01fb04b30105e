//! Calls, and the statements of the functions that they run.

use super::{Effect, Host, Interpreter, Names, Result};
use crate::front::consteval::{Function, Object};
use crate::front::syntax::ast::{BinOp, CmpOp, Expr, ExprKind, ParamKind, Stmt, StmtKind};
use crate::ir::Formula;
use crate::limits::CALL_DEPTH;

impl Interpreter<'_> {
    pub fn call(&mut self, callee: &Host, args: Vec<Host>) -> Result<Host> {
        let (one, objects) = (
            Host::Const(Object::Int(1)),
            args.iter().map(Host::to_object).collect::<Option<Vec<_>>>(),
        );
        let path = match (callee, objects) {
            (Host::Const(callee), Some(args)) => {
                return self.evaluator.call(callee, args, Vec::new(), self.span).map(Host::Const);
            }
            (Host::Const(Object::Function(function)), _) => {
                return self.call_function(function, args, None);
            }
            (Host::Const(Object::External(path)), _) => path,
            (Host::Method(owner, name), _) => return self.method(owner, name, &args),
            _ => return self.refuse(),
        };
        Ok(match (&**path, &args[..]) {
            ("triton.cdiv", [a, b]) => {
                let slack = self.binary(BinOp::Sub, b, &one)?;
                self.binary(BinOp::Add, a, &slack)
                    .and_then(|raised| self.binary(BinOp::FloorDiv, &raised, b))?
            }
            ("triton.next_power_of_2", [a]) if !self.formula(a)?.is_float() => {
                Host::Number(Formula::NextPowerOfTwo(self.formula(a)?.into()))
            }
            ("math.ceil", [a]) => Host::Number(Formula::Ceiling(self.formula(a)?.into())),
            ("builtins.int", [a]) if !self.formula(a)?.is_float() => a.clone(),
            ("builtins.bool", [a]) => {
                self.truth(a)?.map_or_else(Host::Number, |holds| Host::Const(Object::Bool(holds)))
            }
            ("builtins.min" | "builtins.max", [first, rest @ ..]) if !rest.is_empty() => {
                rest.iter().try_fold(first.clone(), |best, next| {
                    let is_better = self.compare(
                        if path.ends_with("min") { CmpOp::Lt } else { CmpOp::Gt },
                        next,
                        &best,
                    )?;
                    self.choose(&is_better, |_, holds| {
                        Ok(if holds { next.clone() } else { best.clone() })
                    })
                })?
            }
            ("builtins.len", [Host::Array(words, _)]) => {
                Host::Number(Formula::Word(words.extents().start, false))
            }
            ("builtins.isinstance", [Host::Array(..), Host::Const(Object::External(class))])
                if class.ends_with(".TensorDescriptor") || &**class == "torch.Tensor" =>
            {
                Host::Const(Object::Bool(&**class == "torch.Tensor"))
            }
            _ => return self.refuse(),
        })
    }

    fn method(&mut self, owner: &Host, name: &str, args: &[Host]) -> Result<Host> {
        let words = |range: std::ops::Range<usize>| {
            Vec::from_iter(range.map(|it| Host::Number(Formula::Word(it, false))))
        };
        let one = Host::Const(Object::Int(1));
        match (owner, name, args) {
            (Host::Arguments(names), "get", [Host::Const(Object::Str(key)), rest @ ..]) => {
                Ok(names.get(key).or(rest.first()).cloned().unwrap_or(Host::Const(Object::None)))
            }
            (Host::Array(array, _), "size", [axis]) => {
                self.item(&Host::list(words(array.extents())), axis)
            }
            (Host::Array(array, _), "stride", [axis]) => self.item(
                &Host::list(if array.strided { words(array.strides()) } else { vec![one] }),
                axis,
            ),
            (Host::Array(array, _), "numel", []) => words(array.extents())
                .iter()
                .try_fold(one, |count, extent| self.binary(BinOp::Mul, &count, extent)),
            (Host::Array(_, dtype), "element_size", []) => {
                Ok(Host::Const(Object::Int(dtype.size().into())))
            }
            (Host::Array(array, _), "zero_", []) => {
                self.effects.push(Effect::Zero(array.address));
                Ok(owner.clone())
            }
            _ => self.refuse(),
        }
    }

    /// `keywords` is for a `**kwargs`.
    pub fn call_function(
        &mut self,
        function: &Function,
        args: Vec<Host>,
        keywords: Option<Host>,
    ) -> Result<Host> {
        let (mut args, mut variables) = (args.into_iter(), Names::default());
        for (param, default) in function.def.params.iter().zip(&function.defaults) {
            let given = match param.kind {
                ParamKind::Positional => args.next(),
                ParamKind::RestKeywords => keywords.clone(),
                ParamKind::Rest | ParamKind::KeywordOnly => None,
            };
            let Some(value) = given.map(Ok).or_else(|| Some(default.clone()?.map(Host::Const)))
            else {
                return self.refuse();
            };
            variables.insert(param.name.clone(), value?);
        }
        if args.next().is_some() || self.depth > CALL_DEPTH / 8 || function.jit.decorated {
            return self.refuse();
        }
        let outer = (
            std::mem::replace(&mut self.variables, variables),
            std::mem::replace(&mut self.scope, function.scope.clone()),
        );
        self.depth += 1;
        let result = self.run(&Vec::from_iter(&function.def.body));
        (self.variables, self.scope, self.depth) = (outer.0, outer.1, self.depth - 1);
        result
    }

    /// Runs the rest of a function.
    fn run(&mut self, statements: &[&Stmt]) -> Result<Host> {
        for (at, stmt) in statements.iter().enumerate() {
            self.span = stmt.span;
            match &stmt.kind {
                StmtKind::Return(value) => {
                    return value
                        .as_ref()
                        .map_or(Ok(Host::Const(Object::None)), |it| self.expr(it));
                }
                StmtKind::Expr(expr) => _ = self.expr(expr)?,
                StmtKind::Assign { targets, value }
                    if let [Expr { kind: ExprKind::Name(name), .. }] = &targets[..] =>
                {
                    let value = self.expr(value)?;
                    self.variables.insert(name.clone(), value);
                }
                StmtKind::Assign { targets, value }
                    if let [Expr { kind: ExprKind::Attribute { value: owner, name }, .. }] =
                        &targets[..]
                        && &**name == "block_shape" =>
                {
                    match (self.expr(value)?.to_object(), self.expr(owner)?) {
                        (Some(shape), Host::Array(words, _)) => {
                            self.effects.push(Effect::Describe(words.address, shape))
                        }
                        _ => return self.refuse(),
                    }
                }
                StmtKind::If { arms, otherwise } => {
                    return self.branch(arms, otherwise, &statements[at + 1..]);
                }
                StmtKind::Pass => {}
                _ => return self.refuse(),
            }
        }
        Ok(Host::Const(Object::None))
    }

    fn branch(
        &mut self,
        arms: &[(Expr, Vec<Stmt>)],
        otherwise: &[Stmt],
        after: &[&Stmt],
    ) -> Result<Host> {
        let run = |this: &mut Self, block: &[Stmt]| {
            this.run(&Vec::from_iter(block.iter().chain(after.iter().copied())))
        };
        let Some(((test, body), rest)) = arms.split_first() else { return run(self, otherwise) };
        let test = self.expr(test)?;
        self.choose(&test, |this, holds| {
            if holds { run(this, body) } else { this.branch(rest, otherwise, after) }
        })
    }
}
