//! Random expressions. Each takes how many levels it may still nest.

use chalco_compiler::Dtype;

use super::{Extent, Generator, Vector, weighted};
use crate::numbers::{FLOATS, INTEGERS, extreme_integer};

pub(super) const COMPARISONS: [&str; 8] = ["<", "<", "<=", ">", ">=", ">=", "==", "!="];
const FLOAT_LITERALS: [&str; 9] =
    ["0.0", "-0.0", "1.0", "0.5", "-2.0", "0.1", "3.0", "1e30", "4294967296.0"];

impl Generator {
    /// An expression for about the size of `extent`.
    pub(super) fn length(&mut self, extent: &Extent) -> String {
        match extent {
            Extent::Rows => {
                weighted!(self; 2 => self.signed("n"), 3 => self.pick(&["len(src)", "len(ints)", "a.shape[0]"]).into())
            }
            Extent::Columns => {
                weighted!(self; 1 => self.signed("m"), 2 => self.pick(&["len(w)", "a.shape[1]"]).into())
            }
            Extent::Fixed(size) => size.to_string(),
            Extent::Of(name) => format!("len({name})"),
        }
    }

    /// A signed integer that is not known at build time.
    pub(super) fn small_variable(&mut self) -> String {
        weighted!(self;
            12 => self.pick(&self.scope.smalls.clone()),
            2 => self.length(&Extent::Rows),
            2 => self.length(&Extent::Columns),
            1 => self.signed("s"),
            1 => self.pick(&["cuda.threadIdx.x", "cuda.blockIdx.x", "cuda.blockDim.x", "cuda.gridDim.x"]).into(),
        )
    }

    /// A signed integer of the kind that range analysis follows.
    pub(super) fn small(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return weighted!(self; 4 => self.small_variable(), 1 => self.rng.i32(-2..9).to_string());
        };
        let a = weighted!(self; 1 => self.small_variable(), depth => self.small(depth));
        let constant = self.pick(&[1, 1, 2, 2, 3, 4, 7, 8, 16]);
        weighted!(self;
            4 => a,
            6 => format!("({a} {} {})", self.pick(&["+", "-"]), self.small(depth)),
            6 => format!("({a} {} {constant})", self.pick(&["+", "-", "*", "//", "%", "&", ">>", "<<", "|", "^"])),
            2 => format!("({a} * {})", self.small(depth)),
            3 => format!("{}({a}, {})", self.pick(&["min", "max"]), self.small(depth)),
            1 => format!("{}({a})", self.pick(&["-", "~", "abs", "int32"])),
            1 => format!("int64({}({a}))", self.type_name(&INTEGERS)),
            2 => format!("({a} {} int64({}))", self.pick(&["+", "-", "*"]), extreme_integer(&mut self.rng)),
            1 => format!("({a} {} -{constant})", self.pick(&["*", "//", "%", "&"])),
            1 => format!("({a} if {} else {})", self.condition(depth), self.small(depth)),
            1 => format!("clamp({a}, {}, {})", self.small(0), self.small(0)),
            self.risky(1) => format!("({a} {} {})", self.pick(&["//", "%"]), self.small_variable()),
            self.risky(1) => format!("int64({})", self.element(&self.vector("keys"), depth)),
        )
    }

    /// An integer of any type, not known at build time.
    pub(super) fn integer(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return weighted!(self;
                2 => self.small_variable(),
                3 => self.pick(&self.scope.integers.clone()),
                4 => self.load(&INTEGERS, 0).unwrap_or("s".into()),
            );
        };
        let (a, ty) = (self.integer(depth), self.type_name(&INTEGERS));
        weighted!(self;
            2 => format!("({} + {a})", self.small(depth + 1)),
            5 => format!("({a} {} {})", self.pick(&["+", "-", "*", "&", "|", "^"]), self.operand(depth)),
            4 => format!("{ty}({a})"),
            3 => format!("({a} {} {})", self.pick(&["//", "%"]), self.divisor(depth)),
            3 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.shift(depth)),
            1 => format!("{}({a})", self.pick(&["-", "~", "abs"])),
            2 => format!("{}({ty}({a}), {ty}({}))", self.pick(&["min", "max"]), self.integer(depth)),
            1 => format!("({ty}({a}) if {} else {ty}({}))", self.condition(depth), self.integer(depth)),
            1 => format!("({ty}({a}) {} {ty}({}))", self.pick(&["and", "or"]), self.integer(depth)),
            3 => format!("{}({})", self.pick(&[ty, ty, "int", "round"]), self.float(depth)),
            1 => format!("{ty}({})", self.condition(depth)),
            1 => {
                let ty = self.type_name(&[Dtype::U32, Dtype::U64]);
                format!("cuda.{}({ty}({a}))", self.pick(&["popc", "clz", "brev", "ffs"]))
            },
        )
    }

    fn operand(&mut self, depth: u32) -> String {
        weighted!(self;
            4 => self.integer(depth),
            1 => self.rng.i32(-3..20).to_string(),
            1 => extreme_integer(&mut self.rng).to_string(),
        )
    }

    fn divisor(&mut self, depth: u32) -> String {
        weighted!(self;
            3 => self.pick(&[1, 2, 3, 7, 10, 64, -1, -2, -5]).to_string(),
            1 => extreme_integer(&mut self.rng).to_string(),
            1 => format!("(({} & 255) + 1)", self.integer(depth)),
            self.risky(4) => format!("({} | 1)", self.integer(depth)),
            self.risky(1) => self.integer(depth),
        )
    }

    fn shift(&mut self, depth: u32) -> String {
        weighted!(self;
            3 => self.pick(&[0, 1, 3, 8, 16, 17, 31, 32, 33, 63]).to_string(),
            2 => format!("({} & {})", self.integer(depth), self.pick(&[7, 31, 63, 127])),
            1 => self.integer(depth),
        )
    }

    /// A float of any type, not known at build time.
    pub(super) fn float(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return weighted!(self;
                2 => self.pick(&self.scope.floats.clone()),
                3 => self.load(&FLOATS, 0).unwrap_or("r".into()),
            );
        };
        let (a, ty) = (self.float(depth), self.type_name(&FLOATS));
        weighted!(self;
            6 => format!("({a} {} {})", self.pick(&["+", "-", "*", "/"]), self.number(depth)),
            3 => format!("({a} {} {})", self.pick(&["+", "-", "*", "/"]), self.pick(&FLOAT_LITERALS)),
            1 => format!("({} / {a})", self.pick(&FLOAT_LITERALS)),
            3 => format!("{ty}({a})"),
            3 => format!("{ty}({})", self.integer(depth)),
            1 => format!("{ty}({} + s)", self.small(depth)),
            2 => format!("{}({a})", self.pick(&["-", "abs", "math.sqrt", "math.floor", "math.ceil", "math.trunc"])),
            2 => format!("{}({a}, {})", self.pick(&["min", "max"]), self.float(depth)),
            1 => format!("math.copysign({a}, float32({}))", self.integer(depth)),
            1 => format!("({a} if {} else {})", self.condition(depth), self.float(depth)),
        )
    }

    pub(super) fn number(&mut self, depth: u32) -> String {
        weighted!(self; 1 => self.integer(depth), 1 => self.float(depth))
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let (comparison, less) = (self.pick(&COMPARISONS), depth.saturating_sub(1));
        weighted!(self;
            6 => format!("{} {comparison} {}", self.small_variable(), self.small(depth)),
            2 => format!("{} {comparison} {}", self.small(depth), self.small_variable()),
            1 => format!("({} + u % 2) {comparison} {}", self.small(depth), extreme_integer(&mut self.rng)),
            1 => format!("{} <= {} < {}", self.small(0), self.small_variable(), self.small(depth)),
            2 => format!("{} {comparison} {}", self.integer(less), self.operand(less)),
            2 => format!("{} {comparison} {}", self.float(less), self.number(less)),
            2 * depth => format!("({} {} {})", self.condition(less), self.pick(&["and", "or"]), self.condition(less)),
            depth => format!("(not {})", self.condition(less)),
        )
    }

    pub(super) fn vector(&self, name: &str) -> Vector {
        let extent = if name == "w" { Extent::Columns } else { Extent::Rows };
        Vector { name: name.into(), dtype: self.dtype(name), extent, is_own: false }
    }

    /// An element of some array that has one of `types`, if there is such an array.
    pub(super) fn load(&mut self, types: &[Dtype], depth: u32) -> Option<String> {
        let mut vectors = self.scope.vectors.clone();
        vectors.retain(|vector| types.contains(&vector.dtype));
        let own = self.scope.own.clone().filter(|_| types.contains(&self.dtype("dst")));
        weighted!(self;
            1 => own.map(|own| format!("dst[{own}]")),
            2 * u32::from(types.contains(&self.dtype("a"))) => {
                let row = self.index(&Extent::Rows, "a.shape[0]", depth);
                let column = self.index(&Extent::Columns, "a.shape[1]", depth);
                Some(format!("a[{row}{}{column}]", self.pick(&[", ", ", ", "]["])))
            },
            6 * u32::from(!vectors.is_empty()) => {
                let vector = self.pick(&vectors);
                Some(self.element(&vector, depth))
            },
        )
    }

    pub(super) fn element(&mut self, vector: &Vector, depth: u32) -> String {
        let Vector { name, extent, .. } = vector;
        let length = if let Extent::Fixed(size) = extent {
            size.to_string()
        } else {
            format!("len({name})")
        };
        format!("{name}[{}]", self.index(extent, &length, depth))
    }

    /// An index that is most often below `extent`, whose true size is `length`.
    pub(super) fn index(&mut self, extent: &Extent, length: &str, depth: u32) -> String {
        if self.dares() {
            return weighted!(self; 4 => format!("{} + {}", self.small_variable(), self.small(depth)), 1 => "s".into());
        }
        let known = self.scope.indices.iter().filter(|index| index.1 == *extent);
        let known: Vec<_> = known.map(|index| index.0.clone()).collect();
        let inside = u32::from(!known.is_empty());
        weighted!(self;
            24 * inside => self.pick(&known),
            6 * inside => {
                let index = self.pick(&known);
                self.pick(&[
                    format!("-1 - {index}"),
                    format!("{length} - 1 - {index}"),
                    format!("{index} // 2"),
                    format!("{index} - 1"),
                    format!("uint32({index})"),
                    format!("min({index} + 1, {length} - 1)"),
                ])
            },
            3 => match extent {
                Extent::Fixed(size) => self.rng.i32(-(*size as i32)..*size as i32).to_string(),
                _ => self.pick(&["0", "0", "-1"]).into(),
            },
            1 => format!("max(0, min({} + {}, {length} - 1))", self.small_variable(), self.small(depth)),
            self.risky(2) => format!("({} + {}) % {length}", self.small_variable(), self.small(depth)),
        )
    }
}
