//! The library functions whose effects are known. Any other lets its arguments escape.

use super::calls::values;
use super::objects::classes;
use super::{Aliases, Analysis, Argument, Effect};
use crate::front::consteval::words::among;
use crate::front::consteval::{Object, external, jit, numpy};
use crate::front::syntax::ast::UNPACKED;

/// A function that neither keeps nor changes its arguments, apart from its outputs.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    /// The position from which arguments are outputs.
    inputs: usize,
    gives: Gives,
}

#[derive(Clone, Copy, PartialEq)]
enum Gives {
    /// A number or a string.
    Scalar,
    /// Something that shares nothing with the arguments.
    New,
    /// A new container of their items, but not of an array's rows.
    Copy,
    /// A new container of their items.
    Items,
    /// Perhaps one of them, a view of one, or an item.
    Part,
}

use Gives::*;
const ANY: usize = usize::MAX;

/// The owner, the number of inputs, the result, and the names. A method counts its receiver.
const READERS: &[(&str, usize, Gives, &str)] = &[
    (
        "builtins",
        ANY,
        Scalar,
        "len int float bool complex str repr ascii format range round print \
        isinstance issubclass callable hasattr id hash ord chr bin hex oct any all dir",
    ),
    ("builtins", ANY, New, "abs pow divmod bytes bytearray open input"),
    ("builtins", ANY, Items, "list tuple set frozenset dict sorted reversed enumerate zip iter"),
    ("builtins", ANY, Part, "sum min max next property staticmethod"),
    ("copy", 1, Copy, "copy deepcopy"),
    ("collections", ANY, Items, "OrderedDict Counter deque"),
    ("itertools", ANY, Items, "product chain combinations permutations islice cycle zip_longest"),
    ("operator", ANY, Items, "add sub mul truediv floordiv mod pow neg lt le eq ne gt ge"),
    (
        "numpy",
        ANY,
        New,
        "array copy zeros ones empty full zeros_like ones_like empty_like full_like arange \
        linspace eye identity tile repeat pad roll where nonzero sort argsort unique searchsorted \
        interp convolve correlate polyval polyfit cross kron tensordot inner vdot append delete \
        insert hstack vstack column_stack tril triu allclose isclose array_equal count_nonzero \
        bincount shape ndim size dtype finfo iinfo result_type isscalar issubdtype \
        save savez savetxt",
    ),
    (
        "numpy",
        ANY,
        Part,
        "asarray asanyarray ascontiguousarray asfortranarray reshape ravel \
        squeeze transpose swapaxes moveaxis expand_dims broadcast_to atleast_1d atleast_2d flip fliplr flipud \
        histogram diag diagonal diff real imag split meshgrid",
    ),
    (
        "numpy",
        2,
        New,
        "min max amin amax argmin argmax any all ptp median outer concatenate stack \
        round around",
    ),
    ("numpy", 3, New, "sum prod mean std var cumsum cumprod take"),
    ("numba", ANY, Part, "jit njit vectorize register_jitable literal_unroll literally"),
    ("numba", ANY, Scalar, "prange"),
    ("numba", ANY, New, "typeof from_dtype"),
    ("cuda", ANY, Part, "jit selp"),
    ("cuda", ANY, Scalar, "grid gridsize"),
    ("cuda", 3, New, "to_device"),
    ("cuda", ANY, New, "device_array device_array_like pinned_array_like ldca ldcg ldcs ldlu ldcv"),
    ("cuda.const", ANY, New, "array_like"),
    ("cuda.shared", ANY, New, "array"),
    ("cuda.local", ANY, New, "array"),
    ("triton", ANY, Part, "jit"),
    ("triton", ANY, Scalar, "cdiv next_power_of_2"),
    ("torch", ANY, New, "tensor allclose"),
    ("logging", ANY, Scalar, "debug info warning error"),
    (
        "numpy.testing",
        ANY,
        Scalar,
        "assert_allclose assert_equal assert_almost_equal assert_array_equal assert_array_almost_equal",
    ),
    ("json", ANY, Scalar, "dump dumps"),
    (
        "",
        ANY,
        Scalar,
        "index count item format join startswith endswith tobytes debug info warning error write",
    ),
    ("", ANY, New, "flatten tolist nonzero argsort repeat copy_to_device plot imshow"),
    ("", 1, New, "copy_to_host"),
    ("", ANY, Copy, "copy"),
    ("", ANY, Items, "keys values items"),
    ("", ANY, Part, "get reshape ravel view transpose swapaxes squeeze diagonal"),
    ("", 2, New, "astype min max argmin argmax any all round dot"),
    ("", 3, New, "sum prod mean std var cumsum cumprod clip take"),
];

/// The packages whose functions are all readers.
const READING_PACKAGES: &[(&str, usize, Gives)] = &[
    ("math.", ANY, Scalar),
    ("cmath.", ANY, Scalar),
    ("os.path.", ANY, Scalar),
    ("warnings.", ANY, New),
    ("matplotlib.", ANY, New),
    ("numpy.linalg.", ANY, Part),
    ("numpy.fft.", 4, New),
    ("cuda.libdevice.", ANY, Scalar),
    ("triton.language.", ANY, Part),
    ("cupy.", 3, New),
    ("scipy.signal.", ANY, Part),
    ("scipy.ndimage.", 2, Part),
];

/// The methods of lists and dicts that change them, but not what they hold.
pub(super) const MUTATORS: &str =
    "append extend insert pop popitem remove clear sort reverse update setdefault add";

fn listed(owner: &str, name: &str) -> Option<Reader> {
    let row = READERS.iter().find(|(of, _, _, names)| *of == owner && among(names, name))?;
    Some(Reader { inputs: row.1, gives: row.2 })
}

pub(super) fn method(name: &str) -> Option<Reader> {
    listed("", name)
}

fn function(path: &str) -> Option<Reader> {
    let (owner, name) = path.rsplit_once('.')?;
    let package = READING_PACKAGES.iter().find(|(prefix, ..)| path.starts_with(prefix));
    let elementwise = || numpy::inputs(name).filter(|_| owner == "numpy");
    (listed(owner, name).or(package.map(|&(_, inputs, gives)| Reader { inputs, gives })))
        .or_else(|| Some(Reader { inputs: elementwise()?, gives: New }))
}

/// Whether a method is one that an operator or a comparison calls with its other operand.
pub(super) fn is_operator(method: &str) -> bool {
    const NAMES: &str = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor eq ne \
        lt le gt ge contains array_ufunc array_function instancecheck";
    let Some(name) = method.strip_prefix("__").and_then(|it| it.strip_suffix("__")) else {
        return false;
    };
    among(NAMES, name) || name.strip_prefix(['r', 'i']).is_some_and(|name| among(NAMES, name))
}

impl Analysis<'_> {
    pub(super) fn call_library(&mut self, path: &str, arguments: &[Argument]) -> Aliases {
        self.may_import |= !external::is_provided(path) && !path.starts_with("cuda.");
        if let Some(result) = self.call_reflection(path, arguments) {
            return result;
        }
        if path.starts_with("cupy.") || path == "cuda.to_device" {
            let parts =
                Vec::from_iter(values(arguments).objects().flat_map(|it| it.reachable(|_| true)));
            let is_shared = |it: &&Object| {
                it.born().is_some_and(|it| self.evaluator.device_memory.contains(&it))
            };
            self.escape(&Aliases::of(parts.iter().filter(is_shared)));
        }
        if let Some(reader) = function(path) {
            if !path.starts_with("builtins.") && !jit::is_decorator(path) {
                // It may be a callback.
                let given = values(arguments);
                classes(&given).iter().for_each(|class| self.expose(class));
                self.keep(&Aliases::of(given.direct.iter().filter(|it| it.is_function())));
            }
            // The dtype of a class is that of any object, and doesn't keep the class as an array would.
            if let ("numpy.dtype", [Argument { value, .. }]) = (path, arguments)
                && classes(value).len() == value.objects().count()
            {
                return Aliases::foreign();
            }
            let result = self.call_reader(reader, arguments);
            let is_dict = among("builtins.dict collections.OrderedDict collections.Counter", path);
            return if is_dict { self.note_dict(result) } else { result };
        }
        if is_overload(path) {
            // Kernels will call the registered function in the place of this one.
            let is_function =
                |it: &&Object| matches!(it, Object::Function(_) | Object::External(_));
            for target in
                arguments.iter().take(1).flat_map(|it| &it.value.direct).filter(is_function)
            {
                self.record(Effect::Patched(target.clone()));
            }
            if arguments.first().is_some_and(|it| it.value.foreign) {
                self.patch_escaped("__code__");
            }
        }
        if let Some((owner, name)) = path.rsplit_once('.')
            && (owner != "builtins" || among(MUTATORS, name))
        {
            self.change(&Aliases::of([&Object::External(owner.into())]));
        }
        if path == "site.addsitedir" {
            self.record(Effect::SearchPath);
        }
        self.escape_arguments(arguments)
    }

    pub(super) fn call_reader(&mut self, reader: Reader, arguments: &[Argument]) -> Aliases {
        let mut outputs = Aliases::default();
        for (at, Argument { keyword, value, .. }) in arguments.iter().enumerate() {
            match keyword.as_deref() {
                // A function among the arguments is called with the others.
                Some("key" | "default" | "mode" | "file") if !value.is_scalar() => {
                    _ = self.call_unknown(arguments)
                }
                Some("out" | "output" | "to") => _ = outputs.add(value),
                Some(UNPACKED) if reader.inputs != ANY => _ = outputs.add(value),
                Some("copy" | UNPACKED) if reader.gives == New => {
                    _ = outputs.add(&arguments[0].value)
                }
                Some(name) if name.starts_with("overwrite") => _ = outputs.add(&values(arguments)),
                // A flag may allow it to change its input, or to give that back.
                None if at >= reader.inputs && value.is_scalar() && at > 2 => {
                    _ = outputs.add(&values(arguments))
                }
                None if at >= reader.inputs => _ = outputs.add(value),
                _ => {}
            }
        }
        self.escape(&outputs);
        let given = values(arguments);
        let items = self.inside(&given, if reader.gives == Copy { ANY } else { 1 });
        if items.foreign
            && self.may_run_method(is_operator)
            && reader.gives != Copy
            && arguments.len() > 1
        {
            self.escape(&given);
        }
        if reader.gives == New && self.is_certain_code() {
            // An array of objects keeps what is no number.
            let is_numeric = |it: &Object| {
                matches!(
                    it,
                    Object::Table(_) | Object::List(_) | Object::Tuple(_) | Object::NamedTuple(..)
                ) || it.opaque().is_some()
            };
            let parts: Vec<_> = given.objects().flat_map(|it| it.reachable(|_| true)).collect();
            self.step(parts.len() / 4);
            if parts
                .iter()
                .any(|it| matches!(it, Object::External(path) if &**path == "builtins.object"))
            {
                // It will keep what is stored in it too, as an instance of a class may.
                self.add_method("__setitem__");
                self.escape(&given);
            }
            let in_dicts = &self.evaluator.escaped.in_dicts;
            let is_in_dict = |it: &&Object| it.identity().is_some_and(|it| in_dicts.contains(&it));
            let kept = parts.iter().filter(|it| match it {
                Object::External(_) => false,
                Object::Namespace(scope) => scope.enumeration().is_none(),
                _ => !is_numeric(it),
            });
            let kept = Aliases::of(kept.chain(given.held.iter().filter(is_in_dict)));
            self.escape(&kept);
        }
        let named = arguments.iter().filter(|it| it.keyword.is_some());
        let items = named.fold(items, |items, it| items.with(&it.value));
        match reader.gives {
            Scalar => Aliases::default(),
            New => Aliases::foreign(),
            Copy => {
                // A copy of a function or a class is that itself.
                let same = given
                    .direct
                    .iter()
                    .filter(|it| matches!(it, Object::Function(_) | Object::Namespace(_)));
                items.contained().with(&Aliases::of(same))
            }
            Items => items.contained(),
            Part => items.clone().contained().with(&items).with(&given),
        }
    }
}

/// Whether this registers what kernels call in the place of a function.
pub(super) fn is_overload(path: &str) -> bool {
    let is_numbas = path.starts_with("numba.") || path.starts_with("cuda.");
    is_numbas && ["overload", "lower", "type_callable"].iter().any(|it| path.contains(it))
}
