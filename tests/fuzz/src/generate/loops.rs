//! Random loops. Most end soon, even with extreme bounds.

use super::{Extent, Generator, Vector, weighted};
use crate::numbers::{INTEGERS, extreme_integer};

impl Generator {
    pub(super) fn some_loop(&mut self) {
        weighted!(self; 2 => {}, 1 => self.count());
        weighted!(self;
            4 => self.index_loop(),
            2 => self.tile_loop(),
            4 => self.range_loop(),
            3 => self.while_loop(),
            2 => {
                let vector = self.pick(&self.scope.vectors.clone());
                self.loop_over(&vector);
            },
        );
        if self.rng.u8(..8) == 0 {
            self.suite("else", |this| this.statements(1));
        }
        if let Some(counter) = self.scope.counters.last() {
            self.line(format!("u += {counter}"));
        }
    }

    /// Writes a loop, whose body starts with what `first` writes.
    fn repeat(&mut self, head: String, first: impl FnOnce(&mut Self)) {
        self.suite(head, |this| {
            this.scope.loops += 1;
            first(this);
            weighted!(this; 1 => this.observe(), 2 => this.statements(2));
            if !this.scope.counters.is_empty() && this.rng.bool() {
                this.count();
            }
        });
    }

    fn index_loop(&mut self) {
        let extent =
            weighted!(self; 3 => Extent::Columns, 1 => Extent::Fixed(self.pick(&[2, 3, 4, 8, 35])));
        let (index, length) = (self.fresh("k"), self.length(&extent));
        let range = weighted!(self;
            5 => format!("range({length})"),
            2 => format!("range({}, {length}, {})", self.rng.u8(..3), self.rng.u8(1..4)),
            1 => format!("range({length} - 1, -1, -{})", self.rng.u8(1..3)),
            1 => format!("reversed(range({length}))"),
            1 => format!("range(max({}, 0), {length})", self.small_variable()),
            self.risky(1) => format!("range({length} + 1)"),
        );
        self.repeat(format!("for {index} in {range}"), |this| this.declare_index(&index, extent));
    }

    /// Steps through the columns a few at a time.
    fn tile_loop(&mut self) {
        let (base, size, length) =
            (self.fresh("k"), self.pick(&[2, 4]), self.length(&Extent::Columns));
        let (head, start) = weighted!(self;
            2 => (format!("range(0, {length}, {size})"), base.clone()),
            1 => (format!("range(0, {length} - {}, {size})", size - 1), base.clone()),
            1 => (format!("range({length} // {size})"), format!("{base} * {size}")),
            1 => (format!("range(({length} + {}) // {size})", size - 1), format!("{size} * {base}")),
        );
        let source = self.scope.own.as_ref().map_or("w[".into(), |_| "a[i, ".to_owned());
        let source = self.pick(&[source, "w[".into()]);
        self.repeat(format!("for {base} in {head}"), |this| {
            this.scope.smalls.push(base.clone());
            let loads: Vec<_> =
                (0..size).map(|at| format!("{source}{start} + {at}] * {}", at + 1)).collect();
            this.line(format!("f += {}", loads.join(" + ")));
        });
    }

    /// A few iterations between bounds of any size and type, or any bounds with a `break`.
    fn range_loop(&mut self) {
        let (index, iterations, ty) =
            (self.fresh("k"), self.rng.u8(..20), self.type_name(&INTEGERS));
        let ends = [i32::MAX.into(), i32::MIN.into(), i64::MAX, i64::MIN + 1];
        let edge = weighted!(self; 1 => extreme_integer(&mut self.rng), 2 => self.pick(&ends));
        let start = self.small(1);
        let long_step = 1i64 << self.pick(&[28, 29, 30, 31, 60, 61]);
        let (bounds, is_short) = weighted!(self;
            2 => (format!("{start}, {start} + {iterations}, {}", self.rng.u8(1..4)), true),
            1 => (format!("{start}, {start} - {iterations}, -{}", self.rng.u8(1..4)), true),
            2 => (format!("int64({edge}) - ({start} + s & 15), {edge}, {}", self.rng.u8(1..9)), true),
            1 => (format!("int64({edge}) + ({start} + s & 15), {edge}, -{}", self.rng.u8(1..9)), true),
            2 => (format!("{start}, int64({}) + {}, {long_step}", long_step.saturating_mul(iterations.into()) - 9, self.small(0)), true),
            1 => (format!("{ty}({start} + s), {ty}({start} + s + {iterations})"), false),
            2 => (format!("{start}, {}", self.small(2)), false),
            1 => (format!("{start}, {}, {} | 1", self.small(2), self.small_variable()), false),
            self.risky(1) => (format!("{start}, {}, {}", self.small(1), self.small_variable()), false),
        );
        let count = (!is_short).then(|| self.fresh("c"));
        count.iter().for_each(|count| self.line(format!("{count} = 0")));
        self.repeat(format!("for {index} in range({bounds})"), |this| {
            count.iter().for_each(|count| this.break_after(count, iterations));
            this.line(format!("u = u * 3 + int64({index})"));
            this.scope.smalls.push(format!("int64({index})"));
        });
    }

    fn break_after(&mut self, count: &str, iterations: u8) {
        self.line(format!("{count} += 1"));
        self.suite(format!("if {count} > {iterations}"), |this| this.line("break"));
    }

    fn while_loop(&mut self) {
        let (name, length) = (self.fresh("k"), self.length(&Extent::Columns));
        let (start, test, step) = weighted!(self;
            3 => ("-1".into(), format!("{name} + 1 < {length}"), "+= 1"),
            2 => (length, format!("{name} > 0"), self.pick(&["-= 1", "//= 2"])),
            1 => (self.small_variable(), format!("0 < {name} < {length}"), self.pick(&["*= 2", "+= 2"])),
            2 => {
                self.line(format!("{name} = 0"));
                let (test, iterations) = (weighted!(self; 1 => "True".into(), 2 => self.condition(1)), self.rng.u8(..9));
                return self.repeat(format!("while {test}"), |this| {
                    this.break_after(&name, iterations);
                    this.scope.smalls.push(name.clone());
                });
            },
        );
        self.line(format!("{name} = {start}"));
        self.repeat(format!("while {test}"), |this| {
            this.line(format!("{name} {step}"));
            this.declare_index(&name, Extent::Columns);
        });
    }

    pub(super) fn loop_over(&mut self, vector: &Vector) {
        let (Vector { name, extent, .. }, index, item) = (vector, self.fresh("k"), self.fresh("e"));
        let (head, value) = weighted!(self;
            2 => (format!("for {index}, {item} in enumerate({name})"), item),
            1 => (format!("for {index}, {item} in zip(range(len(w)), {name})"), item),
            2 => (format!("for {index} in range(len({name}))"), format!("{name}[{index}]")),
        );
        self.repeat(head, |this| {
            this.declare_index(&index, extent.clone());
            this.line(format!("u = u * 3 + int64({value})"));
            if vector.is_own {
                let (place, other) = (this.element(vector, 0), this.number(1));
                this.line(format!("{place} = {value} + {other}"));
            }
        });
    }
}
