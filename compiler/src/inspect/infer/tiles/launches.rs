//! What the module's own launches, `kernel[grid](..)`, pass. The host code is only looked at.

use super::Guess;
use crate::front::consteval::{Evaluator, triton_type};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Stmt, StmtKind, UnaryOp};
use crate::front::syntax::{Node, walk, walk_deeply};
use crate::request::{Dtype, Literal};

/// The attributes and methods that show their owner to be a tensor.
const OF_TENSORS: &[&str] =
    &["stride", "shape", "dtype", "device", "contiguous", "numel", "view", "reshape", "is_cuda"];

/// A function that launches the kernel.
struct Host<'a> {
    def: &'a Def,
    evaluator: &'a Evaluator,
    float: Dtype,
    int: Dtype,
}

/// For each of the kernel's parameters. A number that is written out is a `Constant` only for a
/// `tl.constexpr`.
pub(super) fn arguments(
    evaluator: &Evaluator,
    kernel: &Def,
    float: Dtype,
    int: Dtype,
) -> Vec<Option<Guess>> {
    let mut found = vec![None; kernel.params.len()];
    let mut read = |host: &Host<'_>, node: Node<'_>| {
        let Node::Expr(Expr { kind: ExprKind::Call { callee, args, keywords }, .. }) = node else {
            return;
        };
        let ExprKind::Subscript { value, .. } = &callee.kind else { return };
        if evaluator.sources.text(value.span).trim_end_matches(')').rsplit('(').next()
            != Some(&kernel.name)
        {
            return;
        }
        let known = args.iter().take_while(|it| !matches!(it.kind, ExprKind::Starred(_)));
        let named = keywords.iter().filter_map(|(name, value)| {
            Some((kernel.params.iter().position(|param| param.name == *name)?, value))
        });
        for (at, argument) in known.enumerate().take(found.len()).chain(named) {
            let is_constant =
                crate::front::launcher::is_constexpr(evaluator, kernel.params[at].annotation);
            let guess = host
                .guess(argument, 0)
                .and_then(|it| if is_constant { Some(it) } else { host.passed(it) });
            found[at] = found[at].take().or(guess);
        }
    };
    evaluator.with_module(|module| {
        walk_deeply(module, &mut |node| {
            if let Some(def) = node.def() {
                walk(&def.body, &mut |node| read(&Host { def, evaluator, float, int }, node));
            }
        })
    });
    found
}

/// A constant that is written out.
pub(super) fn literal(expr: &Expr) -> Option<Literal> {
    Some(match &expr.kind {
        ExprKind::Bool(value) => Literal::Bool(*value),
        ExprKind::Int(value) => Literal::Int(*value),
        ExprKind::Float(value) if value.is_finite() => Literal::Float(*value),
        ExprKind::Str(text) => Literal::Str(text.to_string()),
        ExprKind::Unary { op: UnaryOp::Minus, operand } => match literal(operand)? {
            Literal::Int(value) => Literal::Int(-value),
            Literal::Float(value) => Literal::Float(-value),
            _ => return None,
        },
        ExprKind::Attribute { name, .. } => Literal::Type(number_type(name)?),
        _ => return None,
    })
}

/// As Triton or PyTorch names it.
fn number_type(name: &str) -> Option<Dtype> {
    match name {
        "long" => Some(Dtype::I64),
        "bool" => Some(Dtype::Bool),
        _ => triton_type(name).filter(|dtype| !dtype.is_float8()),
    }
}

impl Host<'_> {
    fn passed(&self, guess: Guess) -> Option<Guess> {
        Some(match guess {
            Guess::Constant(Literal::Bool(_)) => Guess::Number(Dtype::Bool),
            Guess::Constant(Literal::Int(_)) => Guess::Number(self.int),
            Guess::Constant(Literal::Float(_)) => Guess::Number(self.float),
            Guess::Constant(_) => return None,
            other => other,
        })
    }

    fn guess(&self, expr: &Expr, depth: usize) -> Option<Guess> {
        match &expr.kind {
            _ if depth > 4 => None,
            _ if let Some(value) = literal(expr) => Some(Guess::Constant(value)),
            ExprKind::Name(name) => self.variable(name, depth),
            ExprKind::Compare { .. } => Some(Guess::Number(Dtype::Bool)),
            ExprKind::Conditional { then, otherwise, .. } => {
                self.guess(then, depth + 1).or_else(|| self.guess(otherwise, depth + 1))
            }
            ExprKind::Call { callee, args, keywords } => {
                let path = self.evaluator.sources.text(callee.span);
                let dtype = keywords.iter().filter(|it| &*it.0 == "dtype").map(|it| &it.1);
                let dtype = dtype.chain(args).find_map(|it| match literal(it)? {
                    Literal::Type(dtype) => Some(dtype),
                    _ => None,
                });
                match path.rsplit('.').next()? {
                    "stride" | "size" | "numel" | "len" | "int" => Some(Guess::Number(self.int)),
                    _ if path == "float" || path.starts_with("math.sqrt") => {
                        Some(Guess::Number(self.float))
                    }
                    name if path.starts_with("torch.") && !path.contains("cuda")
                        || matches!(
                            name,
                            "contiguous" | "view" | "reshape" | "to" | "new_empty"
                        ) =>
                    {
                        Some(Guess::array(dtype.unwrap_or(self.float)))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn variable(&self, name: &str, depth: usize) -> Option<Guess> {
        let is_it = |expr: &Expr| matches!(&expr.kind, ExprKind::Name(own) if &**own == name);
        let (mut assigned, mut is_tensor) = (None, false);
        walk(&self.def.body, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { targets, value }, .. })
                if assigned.is_none() && targets.iter().any(is_it) =>
            {
                assigned = self.guess(value, depth + 1);
            }
            Node::Expr(Expr { kind: ExprKind::Attribute { value, name }, .. }) => {
                is_tensor |= is_it(value) && OF_TENSORS.contains(&&**name);
            }
            _ => {}
        });
        let declared = || {
            let param = self.def.params.iter().find(|param| &*param.name == name)?;
            let text = param.annotation.map_or("", |span| self.evaluator.sources.text(span));
            match text.trim_start_matches("Optional[").trim_end_matches(']') {
                text if text.contains("Tensor") => Some(Guess::array(self.float)),
                _ if let Some(value) = param.default.as_ref().and_then(literal) => {
                    Some(Guess::Constant(value))
                }
                "float" => Some(Guess::Number(self.float)),
                "int" => Some(Guess::Number(self.int)),
                "bool" => Some(Guess::Number(Dtype::Bool)),
                _ => None,
            }
        };
        assigned.or(is_tensor.then(|| Guess::array(self.float))).or_else(declared)
    }
}
