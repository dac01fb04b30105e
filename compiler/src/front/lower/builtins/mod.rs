//! The functions that kernels call without defining them.
//!
//! Each file here has a table of [`Builtin`] rows and the code behind them.

mod atomics;
mod bfloat;
mod bits;
mod collectives;
mod constants;
mod cuda;
mod derivatives;
mod halves;
mod isinstance;
mod libdevice;
mod linalg;
mod math;
mod matrix;
mod methods;
mod numpy;
mod print;
mod python;
mod reductions;
mod tiles;
mod ufuncs;
mod vectors;
mod views;
mod warp;

pub(super) use self::matrix::FactorTypes;
pub(super) use self::methods::methods;
use super::arguments::Args;
use super::value::Val;
use super::{Lowerer, Result};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::annotations;
use crate::front::syntax::ast::Name;
use crate::request::Dtype;
use crate::source::Span;

/// The paths that name it, separated by spaces, where `.name` stays in the module before it; its
/// parameters, where `name?` may be left out and `*` takes any number; and its translation.
struct Builtin(&'static str, &'static str, fn(&mut Lowerer, &Call) -> Result<Val>);

const TABLES: &[&[Builtin]] = &[
    python::BUILTINS,
    isinstance::BUILTINS,
    math::BUILTINS,
    cuda::BUILTINS,
    atomics::BUILTINS,
    warp::BUILTINS,
    collectives::OF_WARPS,
    collectives::OF_BLOCKS,
    collectives::SUPPORT,
    derivatives::BUILTINS,
    tiles::BUILTINS,
    matrix::BUILTINS,
    bits::BUILTINS,
    vectors::BUILTINS,
    linalg::BUILTINS,
    numpy::BUILTINS,
    reductions::BUILTINS,
    vectors::OF_VECTORS,
    libdevice::OF_FLOATS,
    libdevice::BUILTINS,
    halves::OF_FLOAT16,
    halves::OF_BFLOAT16,
    bfloat::BUILTINS,
    print::BUILTINS,
];

/// The modules that chalco implements a part of.
const MODULES: [&str; 8] =
    ["builtins", "math", "cmath", "numpy", "numba", "operator", "cuda", "pyccel"];

/// A call of a builtin, with its arguments in the order of its parameters.
struct Call<'a> {
    /// The last part of the path that was called.
    name: &'a str,
    /// One that was left out is `None`.
    args: Vec<Val>,
    spans: Vec<Span>,
}

impl Builtin {
    /// Whether it is a vector's reduction, and has an axis, which an array's own doesn't take.
    fn is_given_axis(&self, args: &Args) -> bool {
        self.1 == "a axis?" && args.positional.len() + args.keywords.len() > 1
    }

    /// Each path as its module and its name.
    fn paths(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.split_whitespace().scan("", |module, path| {
            let (written, name) = path.rsplit_once('.')?;
            *module = if written.is_empty() { module } else { written };
            Some((*module, name))
        })
    }
}

fn builtins() -> impl Iterator<Item = &'static Builtin> {
    TABLES.iter().copied().flatten()
}

fn find(module: &str, name: &str) -> Option<&'static Builtin> {
    let mut candidates = builtins().filter(|builtin| builtin.0.contains(name));
    candidates.find(|builtin| builtin.paths().any(|path| path == (module, name)))
}

pub(super) fn is_builtin(module: &str, name: &str) -> bool {
    find(module, name).is_some()
}

/// Which of these `path` starts with, in any case.
fn launch_index_in(path: &str) -> Option<&'static str> {
    let indices = ["cuda.threadIdx", "cuda.blockIdx", "cuda.blockDim", "cuda.gridDim"];
    indices.into_iter().find(|index| path.to_lowercase().starts_with(&index.to_lowercase()))
}

impl Lowerer {
    pub(super) fn call_builtin(&mut self, path: &Name, args: Args) -> Result<Val> {
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        if let ("builtins" | "operator", "abs" | "len" | "float" | "int", [(only, _)]) =
            (module, name, &args.positional[..])
            && let Some(result) = self.special(only, name, &[])?
        {
            return Ok(result);
        }
        let of_vectors =
            || vectors::OF_VECTORS.iter().find(|it| it.paths().any(|it| it == (module, name)));
        let found = match module {
            _ if (args.positional.first().is_some_and(|it| it.0.is_vector())
                || of_vectors().is_some_and(|it| it.is_given_axis(&args)))
                && of_vectors().is_some() =>
            {
                of_vectors()
            }
            "cuda.libdevice" => libdevice::find(name),
            _ => find(module, name).or_else(|| find(module.strip_prefix("pyccel.")?, name)),
        };
        match found {
            Some(builtin) => self.apply(builtin, module, name, args),
            None if let Some(vector) = self.vector(path, &args) => vector,
            None => Err(self.unknown_external(path).into()),
        }
    }

    fn bind_builtin<'a>(
        &mut self,
        builtin: &Builtin,
        name: &'a str,
        args: Args,
    ) -> Result<Call<'a>> {
        let (subject, params) = (format!("`{name}`"), builtin.1.split_whitespace());
        let given = if builtin.1 == "*" {
            if let Some((keyword, ..)) = args.keywords.first() {
                return self.unsupported(&format!("the keyword `{keyword}` of {subject}"));
            }
            args.positional
        } else {
            let names: Vec<_> = params.clone().map(|param| param.trim_end_matches('?')).collect();
            let given = self.match_arguments(&subject, &names, args)?.into_iter().zip(params);
            let given = given.map(|(arg, param)| match arg {
                Some(arg) => Ok(arg),
                None if param.ends_with('?') => Ok((Val::NONE, self.build.span)),
                None => Err(self.missing(&subject, param, &names)),
            });
            given.collect::<Result<_>>()?
        };
        let (args, spans) = given.into_iter().unzip();
        Ok(Call { name, args, spans })
    }

    /// `float32(x)` and the like.
    pub(super) fn call_type(&mut self, dtype: Dtype, args: Args) -> Result<Val> {
        if !args.keywords.is_empty() {
            return self.fail(format!("`{}` takes no keywords", dtype.name()));
        }
        let val = match &args.positional[..] {
            [] => Val::int(0),
            [(val, _)] if val.as_str().is_some() && !dtype.is_integral() => {
                self.parse_float(val)?
            }
            [(val, _)] if val.is_array_like() || val.as_sequence().is_some() => {
                let all = self.dense(val)?;
                return Ok(self.as_type(all, dtype)?.value());
            }
            [(val, _)] => val.clone(),
            [(real, _), (imag, _)] if dtype.is_complex() => self.make_complex(real, imag)?,
            _ => return self.fail(format!("`{}` takes one number", dtype.name())),
        };
        Ok(self.coerce(&val, dtype)?.into())
    }

    pub(super) fn unknown_external(&self, path: &str) -> Diagnostic {
        if annotations::is_annotation(path) {
            return annotations::refusal(self.build.span);
        }
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        let (top, shown) =
            (path.split('.').next().unwrap_or(path), path.trim_start_matches("builtins."));
        if !MODULES.contains(&top) {
            return self
                .error(format!("`{shown}` is not known, as the module `{top}` was not found"))
                .because(Category::Unsupported)
                .help(format!(
                    "put the module beside this file, or give a value with `consts({shown} = ..)`"
                ));
        }
        if find(module, name).is_some() {
            return self.error(format!("`{shown}` is a function")).help("call it with parentheses");
        }
        if let Some(index) = launch_index_in(path) {
            let error = self
                .error(format!("`{shown}` is not one of the launch's indices"))
                .because(Category::Unsupported);
            return error.help(format!("write `{index}.x`, `.y` or `.z`"));
        }
        let error = self
            .error(format!("`{shown}` is not available in a kernel"))
            .because(Category::Unsupported);
        match (module, name) {
            ("cuda", "synchronize") => {
                error.help("that is for the host: a block's barrier is `cuda.syncthreads()`")
            }
            ("cuda", _)
                if let Some(operation) = name.strip_prefix("atomic")
                    && is_builtin("cuda.atomic", &operation.to_lowercase()) =>
            {
                error.help(format!("write `cuda.atomic.{}`", operation.to_lowercase()))
            }
            ("numpy.random", _) => error.help("draw random numbers with `numba.cuda.random`"),
            ("builtins", "list") => {
                error.help("kernels can't allocate: use `cuda.local.array(shape, dtype)`")
            }
            _ if python::is_spelt_right(module, name) => error,
            _ => {
                let siblings = builtins().flat_map(Builtin::paths).filter(|path| path.0 == module);
                error.suggest(name, siblings.map(|path| path.1))
            }
        }
    }

    /// Looks at argument `at`, which any error points to.
    fn argument<T>(
        &mut self,
        call: &Call,
        at: usize,
        look: impl FnOnce(&mut Self, &Val) -> Result<T>,
    ) -> Result<T> {
        self.at(call.spans[at], |this| look(this, &call.args[at]))
    }

    /// An argument that decides a type or a size.
    fn constant(&self, val: &Val, what: &str) -> Result<i128> {
        self.integer(val)?.value.as_int().ok_or_else(|| {
            let written = self.evaluator.sources.text(self.build.span);
            let error = self.error(format!(
                "{what} must be a constant, but `{written}` is only known at run time"
            ));
            error.help("use a literal, a module constant, `consts(..)` or a const generic").into()
        })
    }
}
