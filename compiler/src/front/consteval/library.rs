//! The standard library, written in the kernel language.

macro_rules! files {
    ($($path:literal,)*) => {
        &[$(($path, include_str!(concat!("../../../library/", $path))),)*]
    };
}

/// Each file's path from the library's root, and its text.
pub(crate) const FILES: &[(&str, &str)] = files![
    "arrays.py",
    "atomics.py",
    "cmath/__init__.py",
    "cmath/exponential.py",
    "cmath/inverse.py",
    "cmath/logarithm.py",
    "cmath/parts.py",
    "collectives.py",
    "copies.py",
    "derivatives.py",
    "digits.py",
    "double_word.py",
    "floats.py",
    "maps.py",
    "math/__init__.py",
    "math/angle_reduction.py",
    "math/error_function.py",
    "math/exponential.py",
    "math/fitted/__init__.py",
    "math/fitted/constants.py",
    "math/fitted/error_function.py",
    "math/fitted/exponential.py",
    "math/fitted/gamma_function.py",
    "math/fitted/hyperbolic.py",
    "math/fitted/inverse_error_function.py",
    "math/fitted/inverse_trigonometric.py",
    "math/fitted/logarithm.py",
    "math/fitted/roots.py",
    "math/fitted/trigonometric.py",
    "math/gamma_function.py",
    "math/hyperbolic.py",
    "math/inverse_error_function.py",
    "math/inverse_trigonometric.py",
    "math/logarithm.py",
    "math/power.py",
    "math/remainders.py",
    "math/representation.py",
    "math/roots.py",
    "math/trigonometric.py",
    "operators.py",
    "random.py",
    "tiles/__init__.py",
    "tiles/bessel.py",
    "tiles/blocks.py",
    "tiles/elementwise.py",
    "tiles/formats.py",
    "tiles/libdevice.py",
    "tiles/random.py",
    "tiles/reductions.py",
    "tiles/rounding.py",
    "tiles/shapes.py",
];

/// The words of a file, among which are the names that it defines.
pub(crate) fn library_words(path: &str) -> impl Iterator<Item = &'static str> {
    let text = FILES.iter().find(|(own, _)| *own == path).map_or("", |(_, text)| text);
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}
