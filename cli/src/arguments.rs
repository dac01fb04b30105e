//! The command line.

use std::num::ParseIntError;
use std::path::PathBuf;
use std::str::FromStr;

use chalco_compiler::Dtype;
use chalco_compiler::inspect::{Argument, Defaults};
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};

const EXIT_CODES: &str = "\
Exit codes:
  0  all is well
  1  a file or a kernel has errors, a file has no kernels, or a device failed
  2  the command line is wrong, or a file can't be opened or written
  3  a kernel doesn't compile with the guessed types, but may with others";

/// Checks, binds, prints and explains GPU kernels written in Python.
#[derive(Parser)]
#[command(name = "chalco", version, after_help = EXIT_CODES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// When to use colour; `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the kernels of each file, and what stops any from compiling
    Check(Check),
    /// Print Rust declarations for the kernels of a Python module
    Bind(Bind),
    /// Print a kernel's PTX, CUDA C++, Rust or intermediate form
    Emit(Emit),
    /// Show a kernel's types, remaining checks and launch conditions, line by line
    Explain(Explain),
    /// Report the driver and the GPUs, and run a kernel on each
    Doctor,
}

#[derive(Args)]
pub struct Check {
    /// Python modules, or Rust files with `#[gpu_kernel]` items
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub choice: Choice,
    #[command(flatten)]
    pub signature: Signature,
}

#[derive(Args)]
pub struct Bind {
    /// A Numba, Pyccel or Triton module
    pub file: PathBuf,
    #[command(flatten)]
    pub choice: Choice,
}

#[derive(Args)]
pub struct Emit {
    #[command(flatten)]
    pub one: One,
    /// What to print
    #[arg(long, value_name = "FORM", default_value = "ptx")]
    pub to: Form,
    /// The version whose PTX to print, such as `general` [default: the fastest]
    #[arg(long, value_name = "NAME")]
    pub kernel_version: Option<String>,
    /// Print this derivative of a `differentiable` kernel, in its place
    #[arg(long, value_name = "MODE")]
    pub derivative: Option<Derivative>,
}

/// In the compiler's order.
#[derive(Clone, Copy, ValueEnum)]
pub enum Derivative {
    Adjoint,
    Tangent,
}

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    pub one: One,
    /// Say which version a launch of this many threads runs
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = counts, group = "launch")]
    pub threads: Option<[usize; 3]>,
    /// The same for a launch of this many blocks
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = counts, group = "launch", requires = "block")]
    pub grid: Option<[usize; 3]>,
    /// The threads of each of those blocks
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = counts, requires = "grid")]
    pub block: Option<[usize; 3]>,
    /// The same for a launch of this many programs of a tile kernel
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = counts, group = "launch")]
    pub programs: Option<[usize; 3]>,
    /// That launch's dynamic shared memory, or the most that the card gives a program
    #[arg(long, value_name = "BYTES", requires = "launch")]
    pub shared_bytes: Option<u32>,
    /// The compute capability of the card that runs those programs
    #[arg(long, value_name = "X.Y", default_value = "9.0", value_parser = capability, requires = "programs")]
    pub capability: (usize, usize),
    /// One of its integers or shapes, such as n=5, a=300,200 or, with strides, a=300,200:1,300
    #[arg(short, long = "argument", value_name = "NAME=VALUE", value_parser = argument, requires = "launch")]
    pub arguments: Vec<Argument>,
}

fn numbers<T: FromStr<Err = ParseIntError>>(list: &str) -> Result<Vec<T>, String> {
    list.split(',').map(|item| item.trim().parse().map_err(|error| format!("{error}"))).collect()
}

fn counts(list: &str) -> Result<[usize; 3], String> {
    match numbers(list)?[..] {
        ref counts if counts.contains(&0) => Err("a launch of no threads runs nothing".into()),
        [x] => Ok([x, 1, 1]),
        [x, y] => Ok([x, y, 1]),
        [x, y, z] => Ok([x, y, z]),
        _ => Err("a launch has at most three axes".into()),
    }
}

fn capability(text: &str) -> Result<(usize, usize), String> {
    match numbers(&text.replace('.', ","))?[..] {
        [major, minor] if (major, minor) >= (7, 5) => Ok((major, minor)),
        _ => Err("it is written like 8.6, and is at least 7.5".into()),
    }
}

fn argument(text: &str) -> Result<Argument, String> {
    let (name, value) = text.split_once('=').ok_or("it needs a name, `=` and a value")?;
    let (value, strides) = value.split_once(':').map_or((value, None), |(a, b)| (a, Some(b)));
    let (name, strides) = (name.trim().into(), strides.map(numbers).transpose()?);
    Ok(Argument { name, numbers: numbers(value)?, strides })
}

/// Names one instance of one kernel.
#[derive(Args)]
pub struct One {
    /// A Python module, or a Rust file with `#[gpu_kernel]` items
    pub file: PathBuf,
    #[command(flatten)]
    pub choice: Choice,
    #[command(flatten)]
    pub signature: Signature,
    /// The instance of a generic kernel, such as 'T = f32, TILE = 16' [default: the first]
    #[arg(long, value_name = "VALUES")]
    pub instance: Option<String>,
    /// The configuration of a tuned kernel, such as 'BLOCK=64 num_warps=4' [default: the first]
    #[arg(long, value_name = "VALUES")]
    pub configuration: Option<String>,
}

/// Which kernels of a file are meant, and how to read them.
#[derive(Args)]
pub struct Choice {
    /// Only this kernel: a name, `outer.inner`, or a call such as 'make_blur(3)'
    #[arg(short, long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Arguments of `#[gpu_kernel(…)]`, such as 'consts(N = 128), fastmath'
    #[arg(long, value_name = "LIST")]
    pub options: Option<String>,
    /// The type of a float whose width is not declared [default: f64, and f32 for Triton]
    #[arg(long, value_name = "TYPE")]
    float: Option<Float>,
    /// The type of an integer whose width is not declared [default: i64, and i32 for Triton]
    #[arg(long, value_name = "TYPE")]
    int: Option<Int>,
}

#[derive(Args)]
pub struct Signature {
    /// The Rust parameters, such as '(a: f32, x: &[f32], y: &mut [f32])' [default: inferred]
    #[arg(short = 's', long = "signature", value_name = "PARAMETERS")]
    pub text: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Form {
    /// What the GPU runs
    Ptx,
    /// The same kernel as CUDA C++
    Cuda,
    /// What the CPU runs
    Rust,
    /// The compiler's own form of each version
    Ir,
}

#[derive(Clone, Copy, ValueEnum)]
enum Float {
    F32,
    F64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Int {
    I32,
    I64,
}

impl Choice {
    pub fn defaults(&self) -> Defaults {
        let float = self.float.map(|float| match float {
            Float::F32 => Dtype::F32,
            Float::F64 => Dtype::F64,
        });
        let int = self.int.map(|int| match int {
            Int::I32 => Dtype::I32,
            Int::I64 => Dtype::I64,
        });
        Defaults { float, int }
    }
}
