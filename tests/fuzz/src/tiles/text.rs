//! Prints a tree as Triton.

use std::fmt::{self, Write};
use std::ops::Range;

use chalco_compiler::Dtype::{self, *};

use super::numbers::{is_float, names};
use super::tree::{Binary, Combiner, Expr, Kernel, Op, Stmt, Update};

/// What a module of kernels starts with.
pub(super) const PRELUDE: &str = include_str!("prelude.py");

impl Kernel {
    pub(super) fn heading(&self, name: &str) -> String {
        let arrays = (0..self.arrays.len()).map(array_name);
        let params = list(arrays.chain((0..self.scalars.len()).map(|at| format!("n{at}"))));
        format!("\n\n@triton.jit\ndef {name}({params}):\n")
    }

    pub(super) fn function(&self, name: &str) -> String {
        let mut text = self.heading(name);
        block(&self.body, 1, &mut text).expect("a string takes any text");
        text
    }

    /// Its parameters in Rust.
    fn signature(&self) -> String {
        let arrays = self.arrays.iter().enumerate().map(|(at, array)| {
            let (borrow, ty) = (if array.is_written { "&mut " } else { "&" }, names(array.dtype).0);
            match array.rank {
                0 => format!("{}: {borrow}[{ty}]", array_name(at)),
                rank => format!("{}: {borrow}Array<{ty}, {rank}>", array_name(at)),
            }
        });
        list(arrays.chain((0..self.scalars.len()).map(|at| format!("n{at}: i32"))))
    }

    fn options(&self) -> String {
        format!("num_warps = {}, num_stages = {}", self.warps, self.stages)
    }
}

/// A Python module with the kernels of these seeds, and the Rust that declares and tests them.
pub fn sources(seeds: Range<u64>) -> [String; 2] {
    let notice = "Written by `chalco-fuzz tiles write`.";
    let mut python = format!("# {notice}\n{PRELUDE}");
    let mut rust = format!("// {notice}\nconst SEEDS: std::ops::Range<u64> = {seeds:?};\n");
    for seed in seeds {
        let kernel = super::generate(seed);
        let arrays = kernel.arrays.iter().enumerate().map(|(at, array)| {
            let (borrow, ty) = (if array.is_written { "&mut " } else { "&" }, names(array.dtype).0);
            format!("{borrow}it.array::<{ty}, {}>({at})?", array.rank.max(1))
        });
        let scalars = (0..kernel.scalars.len()).map(|at| format!("it.case.scalars[{at}]"));
        let (options, signature, args) =
            (kernel.options(), kernel.signature(), list(arrays.chain(scalars)));
        python += &kernel.function(&format!("k{seed}"));
        rust += &format!(
            "
#[gpu_kernel(file = \"tests/compiled/kernels.py\", {options})]
fn k{seed}({signature});

#[test]
fn seed_{seed}() -> Result<()> {{
    agrees({seed}, |it| k{seed}(it.programs(), {args}))
}}
"
        );
    }
    [python, rust]
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# ({})\n# {}", self.signature(), self.options())?;
        f.write_str(self.function("kernel").trim_start())
    }
}

pub(super) fn array_name(array: usize) -> String {
    format!("x{array}")
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

fn tuple<T: ToString>(items: &[T]) -> String {
    format!("({}{})", list(items.iter().map(T::to_string)), if items.len() == 1 { "," } else { "" })
}

fn truth(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

fn block(statements: &[Stmt], depth: usize, out: &mut String) -> fmt::Result {
    let indent = "    ".repeat(depth);
    if statements.is_empty() {
        writeln!(out, "{indent}pass")?;
    }
    for stmt in statements {
        match stmt {
            Stmt::Assign(variable, value) => writeln!(out, "{indent}v{variable} = {value}")?,
            Stmt::Do(effect) => writeln!(out, "{indent}{effect}")?,
            Stmt::If(condition, [then, otherwise]) => {
                writeln!(out, "{indent}if {condition}:")?;
                block(then, depth + 1, out)?;
                if !otherwise.is_empty() {
                    writeln!(out, "{indent}else:")?;
                    block(otherwise, depth + 1, out)?;
                }
            }
            Stmt::For(index, bounds, stages, body) => {
                let (module, stages) =
                    stages.map_or(("", String::new()), |it| ("tl.", format!(", num_stages={it}")));
                writeln!(
                    out,
                    "{indent}for v{index} in {module}range({}{stages}):",
                    list(&**bounds)
                )?;
                block(body, depth + 1, out)?;
            }
            Stmt::While(condition, body) => {
                writeln!(out, "{indent}while {condition}:")?;
                block(body, depth + 1, out)?;
            }
            Stmt::Return => writeln!(out, "{indent}return")?,
        }
    }
    Ok(())
}

fn number(value: f64, dtype: Dtype) -> String {
    match dtype {
        Bool => truth(value != 0.0).into(),
        _ if value.is_infinite() => format!("float(\"{value}\")"),
        _ if is_float(dtype) => format!("{value:?}"),
        _ => value.to_string(),
    }
}

impl Binary {
    /// Its operator, and its name in those of functions.
    fn spellings(self) -> (&'static str, &'static str) {
        use Binary::*;
        match self {
            Add => ("+", "add"),
            Sub => ("-", ""),
            Mul => ("*", "mul"),
            Quotient => ("//", ""),
            Remainder => ("%", ""),
            And => ("&", "and"),
            Or => ("|", "or"),
            Xor => ("^", "xor"),
            Shl => ("<<", ""),
            Shr => (">>", ""),
            Min => ("", "min"),
            Max => ("", "max"),
            Lt => ("<", ""),
            Le => ("<=", ""),
            Gt => (">", ""),
            Ge => (">=", ""),
            Eq => ("==", ""),
            Ne => ("!=", ""),
        }
    }
}

impl Expr {
    /// As the operand of an operator or a method.
    fn tight(&self) -> String {
        match self.op {
            Op::Binary(Binary::Min | Binary::Max) => self.to_string(),
            Op::Binary(_) | Op::Invert => format!("({self})"),
            _ => self.to_string(),
        }
    }

    /// A call of `tl.reduce` or `tl.associative_scan`.
    fn combined(&self, function: &str, combiner: Combiner, axis: &str, option: &str) -> String {
        let (operands, helper, half) = match combiner {
            Combiner::Compose(half) => (tuple(&self.args), "compose".into(), format!("[{half}]")),
            Combiner::Best(half) => (tuple(&self.args), "best".into(), format!("[{half}]")),
            Combiner::Helper(op) | Combiner::Builtin(op) => {
                (list(&self.args), format!("{}_of", op.spellings().1), String::new())
            }
        };
        format!("tl.{function}({operands}, {axis}, {helper}{option}){half}")
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { op, args, shape, dtype } = self;
        let (all, ty, tight) = (list(args), names(*dtype).1, |at: usize| args[at].tight());
        let option = |name: &str, is_set: bool| {
            if is_set { format!(", {name}=True") } else { String::new() }
        };
        match op {
            Op::Variable(variable) => write!(f, "v{variable}"),
            Op::Scalar(at) => write!(f, "n{at}"),
            Op::Pointer(array) => f.write_str(&array_name(*array)),
            Op::Literal(value) => f.write_str(&number(*value, *dtype)),
            Op::Full(value) => {
                write!(f, "tl.full({}, {}, {ty})", tuple(shape), number(*value, *dtype))
            }
            Op::ProgramId(axis) => write!(f, "tl.program_id({axis})"),
            Op::Arange(start) => write!(f, "tl.arange({start}, {})", start + shape[0] as i64),
            Op::Binary(op @ (Binary::Min | Binary::Max)) => {
                write!(f, "tl.{}imum({all})", op.spellings().1)?;
                if *dtype == BF16 { write!(f, ".to({ty})") } else { Ok(()) }
            }
            Op::Binary(op) => write!(f, "{} {} {}", tight(0), op.spellings().0, tight(1)),
            Op::Invert => write!(f, "~{}", tight(0)),
            Op::Abs => write!(f, "tl.abs({all})"),
            Op::Cast => write!(f, "{}.to({ty})", tight(0)),
            Op::Bitcast => write!(f, "{}.to({ty}, bitcast=True)", tight(0)),
            Op::Where => write!(f, "tl.where({all})"),
            Op::Broadcast => write!(f, "tl.broadcast_to({all}, {})", tuple(shape)),
            Op::Reshape => write!(f, "tl.reshape({all}, {})", tuple(shape)),
            Op::Expand(kept) => {
                let axes = (0..shape.len()).map(|at| if kept.contains(&at) { ":" } else { "None" });
                write!(f, "{}[{}]", tight(0), list(axes))
            }
            Op::Permute(order) if order == &[1, 0] => write!(f, "tl.trans({all})"),
            Op::Permute(order) => write!(f, "tl.permute({all}, {})", tuple(order)),
            Op::Flip(axis) => write!(f, "tl.flip({all}, {axis})"),
            Op::Split(half) => write!(f, "tl.split({all})[{half}]"),
            Op::Join => write!(f, "tl.join({all})"),
            Op::Interleave => write!(f, "tl.interleave({all})"),
            Op::Reduce(combiner, axis, keeps) => {
                let axis = axis.map_or("None".into(), |axis| axis.to_string());
                let keeps = option("keep_dims", *keeps);
                let name = match combiner {
                    Combiner::Builtin(Binary::Add) => "sum",
                    Combiner::Builtin(Binary::Xor) => "xor_sum",
                    Combiner::Builtin(op) => op.spellings().1,
                    _ => return f.write_str(&self.combined("reduce", *combiner, &axis, &keeps)),
                };
                write!(f, "tl.{name}({all}, {axis}{keeps})")
            }
            Op::Scan(combiner, axis, is_reversed) => {
                let (axis, reverse) = (axis.to_string(), option("reverse", *is_reversed));
                match combiner {
                    Combiner::Builtin(Binary::Add) => {
                        write!(f, "tl.cumsum({all}, {axis}{reverse})")
                    }
                    _ => {
                        f.write_str(&self.combined("associative_scan", *combiner, &axis, &reverse))
                    }
                }
            }
            Op::ArgExtreme(axis, true) => write!(f, "tl.argmax({all}, {axis})"),
            Op::ArgExtreme(axis, false) => write!(f, "tl.argmin({all}, {axis})"),
            Op::Gather(axis) => write!(f, "tl.gather({all}, {axis})"),
            Op::Histogram => {
                let mask = args.get(1).map_or(String::new(), |mask| format!(", mask={mask}"));
                write!(f, "tl.histogram({}, {}{mask})", args[0], shape[0])
            }
            Op::Sort(is_descending) => {
                write!(f, "tl.sort({all}{})", option("descending", *is_descending))
            }
            Op::Dot(true) => write!(f, "tl.dot({all})"),
            Op::Dot(false) => write!(f, "tl.dot({all}, input_precision=\"ieee\")"),
            Op::Load(_) => write!(f, "tl.load({all})"),
            Op::Store(_) => write!(f, "tl.store({all})"),
            Op::Atomic(_, update, sem, _) => {
                let name = match update {
                    Update::Apply(op) => op.spellings().1,
                    Update::Exchange => "xchg",
                    Update::CompareSwap => "cas",
                };
                write!(f, "tl.atomic_{name}({all}, sem=\"{sem}\")")
            }
            Op::Assert => write!(f, "tl.device_assert({all})"),
            Op::Block => {
                let parts = list(args[1..].chunks(shape.len()).map(tuple));
                let order = tuple(&Vec::from_iter((0..shape.len()).rev()));
                write!(f, "tl.make_block_ptr({}, {parts}, {}, {order})", args[0], tuple(shape))
            }
            Op::Advance => write!(f, "tl.advance({}, {})", args[0], tuple(&args[1..])),
            Op::LoadBlock(_, checked) => {
                write!(f, "tl.load({all}, boundary_check={})", tuple(checked))
            }
            Op::StoreBlock(_, checked) => {
                write!(f, "tl.store({all}, boundary_check={})", tuple(checked))
            }
        }
    }
}
