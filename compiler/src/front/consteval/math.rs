//! The modules `math` and `cmath`.

use super::number::{self, checked};
use super::{Object, Result, call, refuse};

/// The functions of one float that `math` and NumPy share, by `math`'s name.
pub(super) fn of_one(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "sqrt" => f64::sqrt,
        "cbrt" => f64::cbrt,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "expm1" => f64::exp_m1,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "sinh" => f64::sinh,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "asinh" => libm::asinh,
        "acosh" => libm::acosh,
        "atanh" => libm::atanh,
        "erf" => libm::erf,
        "erfc" => libm::erfc,
        "gamma" => libm::tgamma,
        "lgamma" => libm::lgamma,
        "fabs" => f64::abs,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "trunc" => f64::trunc,
        "rint" => f64::round_ties_even,
        "degrees" | "rad2deg" => f64::to_degrees,
        "radians" | "deg2rad" => f64::to_radians,
        _ => return None,
    })
}

pub(super) fn of_two(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "atan2" => f64::atan2,
        "hypot" => f64::hypot,
        "copysign" => f64::copysign,
        "pow" => f64::powf,
        "fmod" => libm::fmod,
        "remainder" => libm::remainder,
        "nextafter" => libm::nextafter,
        _ => return None,
    })
}

pub(super) fn predicate(name: &str) -> Option<fn(f64) -> bool> {
    Some(match name {
        "isnan" => f64::is_nan,
        "isinf" => f64::is_infinite,
        "isfinite" => f64::is_finite,
        _ => return None,
    })
}

pub(super) fn call(name: &str, args: &[Object]) -> Result<Object> {
    if let "factorial" | "comb" | "gcd" | "lcm" | "isqrt" = name {
        return of_integers(name, &args.iter().map(Object::integer).collect::<Result<Vec<_>>>()?);
    }
    let reals = args.iter().map(Object::real).collect::<Result<Vec<_>>>()?;
    let result = match (name, &reals[..]) {
        ("floor" | "ceil" | "trunc", [_]) if args[0].integer().is_ok() => {
            return args[0].integer().map(Object::Int);
        }
        (_, &[x]) if let Some(test) = predicate(name) => return Ok(Object::Bool(test(x))),
        (_, &[x]) if let Some(function) = of_one(name) => function(x),
        (_, &[x, y]) if let Some(function) = of_two(name) => function(x, y),
        ("log", &[x, base]) if base > 0.0 => x.ln() / base.ln(),
        ("ldexp", &[x, _]) => libm::ldexp(x, args[1].integer()?.clamp(-9999, 9999) as i32),
        ("frexp", &[x]) => {
            let (fraction, exponent) = libm::frexp(x);
            return Ok(Object::tuple([Object::Float(fraction), Object::Int(exponent.into())]));
        }
        ("modf", &[x]) => {
            return Ok(Object::tuple(<[f64; 2]>::from(libm::modf(x)).map(Object::Float)));
        }
        _ => return Err(call::cannot_call(&format!("math.{name}"))),
    };
    let is_new = |test: fn(f64) -> bool| test(result) && !reals.iter().any(|&x| test(x));
    if is_new(f64::is_nan) || is_new(|x| !x.is_finite()) {
        return refuse(format!("`math.{name}` has no finite value here"));
    }
    match name {
        "floor" | "ceil" | "trunc" => number::truncated(&Object::Float(result)).map(Object::Int),
        _ => Ok(Object::Float(result)),
    }
}

fn of_integers(name: &str, args: &[i128]) -> Result<Object> {
    fn gcd(a: i128, b: i128) -> i128 {
        if b == 0 { a } else { gcd(b, a.wrapping_rem(b)) }
    }
    checked(match (name, args) {
        ("factorial", &[n @ (0..)]) => (1..=n).try_fold(1, i128::checked_mul),
        ("isqrt", &[n @ (0..)]) => Some(n.isqrt()),
        ("comb", &[n @ (0..), k @ (0..)]) if k > n => Some(0),
        ("comb", &[n @ (0..), k @ (0..)]) => {
            (0..k.min(n - k)).try_fold(1i128, |ways, i| Some(ways.checked_mul(n - i)? / (i + 1)))
        }
        ("gcd", _) => args.iter().copied().fold(0, gcd).checked_abs(),
        ("lcm", _) if args.contains(&0) => Some(0),
        ("lcm", _) => {
            args.iter().try_fold(1i128, |a, &b| (a / gcd(a, b)).checked_mul(b)?.checked_abs())
        }
        _ => return refuse(format!("`math.{name}` is not defined for these arguments")),
    })
}

pub(super) fn call_complex(name: &str, args: &[Object]) -> Result<Object> {
    let polar =
        |radius: f64, angle: f64| Object::Complex(radius * angle.cos(), radius * angle.sin());
    let args = args.iter().map(Object::complex).collect::<Result<Vec<_>>>()?;
    let is_moderate = |&(x, y): &(f64, f64)| x.abs() < 700.0 && y.is_finite();
    Ok(match (name, &args[..]) {
        ("exp", [z]) if is_moderate(z) => polar(z.0.exp(), z.1),
        ("rect", &[(radius, 0.0), (angle, 0.0)]) if (radius + angle).is_finite() => {
            polar(radius, angle)
        }
        ("phase", &[(x, y)]) => Object::Float(y.atan2(x)),
        ("sqrt", &[(0.0, y @ 0.0)]) => Object::Complex(0.0, y),
        ("sqrt", &[(x, y)]) if x.hypot(y).is_normal() => {
            let large = 2.0 * (x.abs() / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt();
            let small = y.abs() / (2.0 * large);
            let (real, imag) = if x >= 0.0 { (large, small) } else { (small, large) };
            Object::Complex(real, imag.copysign(y))
        }
        _ => return Err(call::cannot_call(&format!("cmath.{name}"))),
    })
}
