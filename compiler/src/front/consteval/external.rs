//! The modules that are not read from disk: their canonical names and their constants.

use std::f64::consts;

use super::effects::Aliases;
use super::value::Opaque;
use super::words::among;
use super::{Declared, Evaluator, Object, Result, dtype, triton};
use crate::diagnostic::Diagnostic;
use crate::request::{Dtype, Element};

/// The modules that chalco knows, or that every Python has.
const PROVIDED: &str = "numba numba_cuda_mlir pyccel triton numpy math cmath operator functools itertools \
    collections enum typing dataclasses builtins sys os time warnings logging __future__ abc pathlib importlib";

/// Other spellings of modules. Each is rewritten as soon as a path has grown to it.
const ALIASES: &[(&str, &str)] = &[
    ("numba_cuda_mlir", "numba"),
    ("numba.cuda", "cuda"),
    ("numba.core", "numba"),
    ("numba.types", "numba"),
    ("numba.decorators", "numba"),
    ("numba.extending", "numba"),
    ("numba.misc", "numba"),
    ("numba.special", "numba"),
    ("numba.np", "numba"),
    ("numba.numpy_support", "numba"),
    ("cuda.types", "numba"),
    ("cuda.extending", "numba"),
    ("cuda.np", "numba"),
    ("cuda.misc", "numba"),
    ("cuda.literal_unroll", "numba.literal_unroll"),
    ("cuda.api", "cuda"),
    ("cuda.decorators", "cuda"),
    ("cuda.device_init", "cuda"),
    ("cuda.intrinsics", "cuda"),
    ("cuda.stubs", "cuda"),
    ("pyccel.internal", "pyccel"),
    ("pyccel.stdlib", "pyccel"),
    ("triton.runtime.jit", "triton.jit"),
    ("triton.runtime.autotuner", "triton"),
    ("triton.language.core", "triton.language"),
    ("triton.language.math", "triton.language"),
    ("triton.language.random", "triton.language"),
    ("triton.language.standard", "triton.language"),
    ("triton.language.extra.cuda", "triton.language.extra"),
    ("triton.language.extra.intel", "triton.language.extra"),
    ("triton.language.extra.libdevice", "triton.language.libdevice"),
    // Projects choose between these by tests that can't be worked out, and they are the same.
    ("triton.language.libdevice.rsqrt", "triton.language.rsqrt"),
    ("triton.language.tanh", "triton.language.libdevice.tanh"),
    ("triton.language.log1p", "triton.language.libdevice.log1p"),
    ("triton.language.pow", "triton.language.libdevice.pow"),
    ("numpy.math", "math"),
    ("os.sys", "sys"),
];

pub(super) const BUILTINS: &str = "abs all any bin bool bytearray bytes callable chr classmethod \
    complex delattr dict dir divmod enumerate eval exec filter float format frozenset getattr \
    globals hasattr hash hex id input int isinstance issubclass iter len list locals map max min \
    next object oct open ord pow print property range repr reversed round set setattr slice sorted \
    staticmethod str sum super tuple type vars zip ArithmeticError AssertionError AttributeError \
    BaseException Exception FloatingPointError ImportError IndexError KeyError LookupError \
    MemoryError NameError NotImplementedError OSError OverflowError RuntimeError StopIteration \
    SystemError TypeError ValueError ZeroDivisionError ModuleNotFoundError __import__";

const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh \
    degrees e erf erfc exp exp2 expm1 fabs factorial floor fma fmod frexp gamma gcd hypot inf \
    isclose isfinite isinf isnan isqrt lcm ldexp lgamma log log10 log1p log2 modf nan nextafter pi \
    pow prod radians remainder sin sinh sqrt tan tanh tau trunc";
const CMATH: &str = "acos acosh asin asinh atan atanh cos cosh e exp inf infj isfinite isinf isnan \
    log log10 nan nanj phase pi polar rect sin sinh sqrt tan tanh tau";
const NUMBA: &str = "cuda jit njit vectorize guvectorize prange literal_unroll from_dtype typeof \
    types void boolean bool_ byte char uchar short ushort intc uintc int_ uint intp uintp long_ \
    ulong longlong ulonglong float_ double b1 i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16";
const NUMPY: &str = "all any divmod pow abs absolute arange arccos arccosh arcsin arcsinh arctan arctan2 arctanh \
    array asarray bool_ cbrt ceil concatenate copysign cos cosh cumsum deg2rad degrees double \
    dtype e empty empty_like euler_gamma exp exp2 expm1 eye fabs finfo floor fmax fmin fmod full \
    hypot identity iinfo inf intc intp isfinite isinf isnan linspace log log10 log1p log2 \
    logical_and logical_not logical_or logical_xor maximum minimum nan ones ones_like pi power \
    prod rad2deg radians rint sign sin single sinh sqrt square sum tan tanh trunc uintp zeros \
    zeros_like";
const CUDA: &str = "jit grid gridsize threadIdx blockIdx blockDim gridDim laneid warpsize shared \
    local const atomic syncthreads syncthreads_count syncthreads_and syncthreads_or syncwarp \
    threadfence threadfence_block threadfence_system shfl_sync shfl_up_sync shfl_down_sync \
    shfl_xor_sync all_sync any_sync eq_sync ballot_sync match_any_sync match_all_sync activemask \
    lanemask_lt popc brev clz ffs fma cbrt selp nanosleep cg libdevice is_available";

/// The modules that Python has before it looks at any file.
const PRELOADED: &str = "atexit codecs encodings errno gc genericpath io marshal posix posixpath site \
    stat zipimport";

pub(super) fn is_preloaded(dotted: &str) -> bool {
    among(PRELOADED, dotted.split('.').next().unwrap_or_default())
}

/// Whether `import *` from a provided module may bring `name`, though [`exports`] lacks it.
pub(super) fn may_export(module: &str, name: &str) -> bool {
    match module {
        "math" | "cmath" | "cuda" | "numba" | "pyccel.decorators" => false,
        "numpy" => !name.starts_with('_') && !name.contains(char::is_uppercase),
        _ => !name.starts_with('_'),
    }
}

pub(super) fn is_provided(dotted: &str) -> bool {
    let top = dotted.split('.').next().unwrap_or_default();
    among(PROVIDED, top)
}

/// Whether `path` is surely a module, a class or a function, and so is no plain data.
pub(super) fn is_code(path: &str) -> bool {
    match path.rsplit_once('.') {
        None => is_provided(path) || path == "cuda",
        Some(("builtins", name)) => among(BUILTINS, name),
        Some(("operator", name)) => super::operators::named_operator(name).is_some(),
        Some((module, name)) => name != "warpsize" && among(functions_of(module), name),
    }
}

/// Whether every Python with Numba has `path`.
pub(super) fn is_present(path: &str) -> bool {
    const OTHERS: &str = "os.path sys.path sys.modules sys.path.insert sys.path.append os.path.join \
        os.path.dirname os.path.abspath pathlib.Path importlib.import_module enum.Enum enum.IntEnum \
        enum.Flag enum.IntFlag enum.auto collections.namedtuple typing.NamedTuple functools.partial \
        functools.reduce functools.wraps functools.lru_cache dataclasses.dataclass";
    /// What only some versions or installations have.
    const OPTIONAL: &str = "pyccel numba_cuda_mlir math.fma numpy.Inf numpy.Infinity numpy.infty \
        numpy.PINF numpy.NINF numpy.NaN numpy.NAN numpy.float_ numpy.complex_ numpy.cfloat \
        numpy.float numpy.int numpy.complex numpy.bool8 numpy.bfloat16";
    if among(OPTIONAL, path) {
        return false;
    }
    let path = canonical(path);
    let is_constant =
        path.rsplit_once('.').is_some_and(|(module, name)| constant(module, name).is_some());
    is_code(&path)
        || is_constant && !path.starts_with("cupy")
        || path.starts_with("pyccel.")
        || path.starts_with("triton.language")
        || among(
            "triton.jit triton.autotune triton.heuristics triton.Config triton.cdiv triton.next_power_of_2",
            &path,
        )
        || among(OTHERS, &path)
}

pub(super) fn builtin(name: &str) -> Option<Object> {
    if name == "__debug__" {
        return Some(Object::Bool(true));
    }
    if name == "__builtins__" {
        return Some(Object::External("builtins".into()));
    }
    among(BUILTINS, name).then(|| Object::External(format!("builtins.{name}").into()))
}

/// What `from module import *` binds.
pub(super) fn exports(module: &str) -> Vec<&'static str> {
    let types = dtype::NAMES.iter().map(|&(name, _)| name);
    let has_types = matches!(module, "numba" | "numpy");
    functions_of(module).split_ascii_whitespace().chain(types.filter(|_| has_types)).collect()
}

fn functions_of(module: &str) -> &'static str {
    match module {
        "math" => MATH,
        "cmath" => CMATH,
        "cuda" => CUDA,
        "numba" => NUMBA,
        "numpy" => NUMPY,
        "pyccel.decorators" => "kernel device inline pure elemental types template",
        _ => "",
    }
}

/// The error for needing the value of something that chalco only knows by name.
pub(super) fn no_value(path: &str) -> Diagnostic {
    let shown = path.trim_start_matches("builtins.");
    Diagnostic::in_declaration(format!("`{shown}` can't be worked out at build time")).help(
        format!("if it is a constant, give its value in the attribute: `consts({shown} = ...)`"),
    )
}

impl Evaluator {
    /// The object at a dotted path outside the user's files.
    pub(super) fn external(&mut self, dotted: &str) -> Result<Object> {
        if let Some(value) = self.const_at(dotted)? {
            return Ok(value);
        }
        let path = canonical(dotted);
        if let Some(why) = self.patch_of(&path).filter(|_| path.contains('.')) {
            let original = Object::External(path.into());
            return Ok(Object::aliasing(why, Aliases::foreign().with(&Aliases::of([&original]))));
        }
        if path == "cuda.random"
            && let Some(module) = self.library_module("random")?
        {
            return Ok(Object::Namespace(module));
        }
        let value = path.rsplit_once('.').and_then(|(module, name)| constant(module, name));
        Ok(value.unwrap_or_else(|| Object::External(path.into())))
    }
}

pub(super) fn canonical(dotted: &str) -> String {
    dotted.split('.').fold(String::new(), |path, part| {
        let path = if path.is_empty() { part.to_owned() } else { format!("{path}.{part}") };
        ALIASES.iter().find(|&&(alias, _)| alias == path).map_or(path, |&(_, name)| name.to_owned())
    })
}

fn constant(module: &str, name: &str) -> Option<Object> {
    let number_type = |dtype: Option<Dtype>| {
        let element = Element::Number(dtype?);
        Some(match module {
            "numba" | "cuda" => dtype::Spelling::Numba.of(element),
            "numpy" => dtype::Spelling::Scalar.of(element),
            _ => Object::Type(element),
        })
    };
    Some(match (module, name) {
        ("math" | "cmath" | "numpy", "pi") => Object::Float(consts::PI),
        ("math" | "cmath" | "numpy", "e") => Object::Float(consts::E),
        ("math" | "cmath", "tau") => Object::Float(consts::TAU),
        ("math" | "cmath" | "numpy" | "intrinsics", "inf")
        | ("numpy", "Inf" | "Infinity" | "infty" | "PINF") => Object::Float(f64::INFINITY),
        ("math" | "cmath" | "numpy" | "intrinsics", "nan") | ("numpy", "NaN" | "NAN") => {
            Object::Float(f64::NAN)
        }
        _ if triton::is_known(module) => return triton::constant(module, name),
        ("numpy", "NINF") => Object::Float(f64::NEG_INFINITY),
        ("numpy", "euler_gamma") => Object::Float(consts::EULER_GAMMA),
        ("numpy", "True_" | "False_") => {
            Object::Typed(Dtype::Bool, Object::Bool(name == "True_").into())
        }
        ("numpy", "newaxis") => Object::None,
        ("cmath", "infj") => Object::Complex(0.0, f64::INFINITY),
        ("cmath", "nanj") => Object::Complex(0.0, f64::NAN),
        ("sys", "float_info") => dtype::float_info(),
        ("numba", "__version__") => Object::Str("0.68.1".into()),
        ("cuda", "__version__") => Object::Str("0.30.4".into()),
        ("cuda", "bool" | "boolean") => return number_type(Some(Dtype::Bool)),
        ("torch.version", "hip") => Object::None,
        ("sys", "maxsize") => Object::Int(i64::MAX.into()),
        ("typing", "TYPE_CHECKING") | ("numba.config" | "cuda.config", "ENABLE_CUDASIM") => {
            Object::Bool(false)
        }
        // CuPy's constants and number types are NumPy's own.
        ("cupy", _) => return constant("numpy", name),
        ("numba", "void" | "none") => Opaque::Declared(Declared::Other).into(),
        ("numba", _) => return number_type(dtype::in_numba(name)),
        ("numpy", _) => return number_type(dtype::in_numpy(name)),
        ("intrinsics", "bool" | "bool_" | "boolean") => return number_type(Some(Dtype::Bool)),
        ("intrinsics" | "cuda" | "cuda.bf16" | "ml_dtypes", _) => {
            return number_type(dtype::named(name));
        }
        _ => return None,
    })
}
