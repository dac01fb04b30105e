//! Random statements other than loops.

use chalco_compiler::Dtype;

use super::expressions::COMPARISONS;
use super::{Extent, Generator, Vector, weighted};
use crate::numbers::{FLOATS, INTEGERS, spelling};

/// Suites nest no deeper than this.
const DEEPEST: u32 = 4;

impl Generator {
    /// From one to `most` statements.
    pub(super) fn statements(&mut self, most: u32) {
        (0..self.rng.u32(1..=most)).for_each(|_| self.statement());
    }

    fn statement(&mut self) {
        let nests = u32::from(self.scope.depth < DEEPEST);
        let owns = u32::from(self.scope.own.is_some());
        let owns_row = owns * u32::from(!self.threads.planar);
        weighted!(self;
            10 => self.observe(),
            5 => self.assign(),
            4 * owns => self.store(),
            4 * nests => self.branch(),
            3 * nests => self.guarded_load(),
            2 * nests => self.compare_twice(),
            7 * nests * u32::from(self.scope.loops < 2) => self.some_loop(),
            2 * nests * owns * u32::from(self.scope.loops < 2) => self.accumulate(),
            2 * nests => self.leave(),
            2 * nests * u32::from(!self.scope.is_recursive) => self.local_array(),
            2 => self.view(),
            3 * owns_row => self.neighbours(),
            2 * owns_row => self.vectors(),
            1 => self.atomic(),
            4 => self.call(),
            1 => self.look_up(),
            1 => self.divisions(),
            1 => self.best_of(),
            2 * owns => self.complex_numbers(),
            2 * owns => self.records(),
            2 * nests => self.binary_search(),
            owns => self.own_atomic(),
            self.risky(1) => {
                let condition = format!("{} or {}", self.condition(1), self.condition(1));
                self.line(format!("assert {condition} or u % 8 != 0"));
            },
        );
    }

    /// Makes some value count towards the results.
    pub(super) fn observe(&mut self) {
        let depth = self.rng.u32(..4);
        let value = weighted!(self;
            3 => self.integer(depth),
            2 => self.small(depth),
            1 => self.condition(depth.min(2)),
            3 => {
                let float = self.float(depth);
                // An infinity or NaN in the sum would hide all else.
                return self.line(format!("f = min(max(f * 0.5, -1e9), 1e9) + {float}"));
            },
        );
        self.line(format!("u = u * 31 + int64({value})"));
    }

    fn assign(&mut self) {
        let (name, depth) = (self.fresh("v"), self.rng.u32(1..3));
        let (value, names): (_, fn(&mut super::Scope) -> &mut Vec<String>) = weighted!(self;
            3 => (self.small(depth), |scope| &mut scope.smalls),
            2 => (self.integer(depth), |scope| &mut scope.integers),
            2 => (self.float(depth), |scope| &mut scope.floats),
            4 => return self.count(),
        );
        let value =
            if value.contains(char::is_alphabetic) { value } else { format!("{value} + u % 2") };
        self.line(format!("{name} = {value}"));
        names(&mut self.scope).push(name);
    }

    /// Starts a variable that loops and branches carry, or changes one.
    pub(super) fn count(&mut self) {
        if self.scope.counters.is_empty() {
            let (name, start) = (self.fresh("c"), self.small_variable());
            self.line(format!("{name} = {start}"));
            self.scope.smalls.push(name.clone());
            return self.scope.counters.push(name);
        }
        let name = self.pick(&self.scope.counters.clone());
        let change = weighted!(self;
            4 => self.pick(&["+= 1", "+= 1", "-= 1", "+= 3", "*= 2", "//= 2", "+= 1 << 30", "<<= 9"]).into(),
            2 => format!("{} {}", self.pick(&["+=", "-="]), self.small(1)),
            1 => format!("= {}({name}, {})", self.pick(&["min", "max"]), self.small(1)),
            1 => format!("= {}", self.small_variable()),
        );
        self.line(format!("{name} {change}"));
    }

    /// A place that this thread alone writes.
    fn own_place(&mut self) -> String {
        let own = self.scope.own.clone().unwrap_or("0".into());
        let mut vectors = self.scope.vectors.clone();
        vectors.retain(|vector| vector.is_own);
        weighted!(self;
            3 => format!("dst[{own}]"),
            2 * u32::from(!self.threads.planar) => format!("b[{own}, {}]", self.index(&Extent::Columns, "b.shape[1]", 1)),
            6 * u32::from(!vectors.is_empty()) => {
                let vector = self.pick(&vectors);
                self.element(&vector, 1)
            },
        )
    }

    pub(super) fn store(&mut self) {
        let (place, value) = (self.own_place(), self.number(2));
        let operator = self.pick(&["=", "=", "+=", "*="]);
        self.line(format!("{place} {operator} {value}"));
        if self.rng.u8(..3) == 0 {
            let place = self.own_place();
            self.line(format!("u = u * 31 + int64({place})"));
        }
    }

    /// A loop that adds into one element.
    fn accumulate(&mut self) {
        let (place, index, stop) =
            (self.own_place(), self.fresh("k"), self.length(&Extent::Columns));
        self.suite(format!("for {index} in range({stop})"), |this| {
            this.declare_index(&index, Extent::Columns);
            let value = this.number(1);
            this.line(format!("{place} += {value} * w[{index}]"));
            weighted!(this;
                3 => {},
                1 => this.store(),
                1 => this.observe(),
                u32::from(!this.threads.planar) => this.neighbours(),
            );
        });
    }

    fn branch(&mut self) {
        let condition = self.condition(2);
        self.suite(format!("if {condition}"), |this| this.statements(2));
        if self.rng.u8(..5) == 0 {
            let condition = self.condition(1);
            self.suite(format!("elif {condition}"), |this| this.statements(1));
        }
        if self.rng.bool() {
            self.suite("else", |this| this.statements(2));
        }
    }

    /// A comparison that the one around it decides, or nearly.
    fn compare_twice(&mut self) {
        let (a, b) = (self.small_variable(), self.small(1));
        let [outer, inner] = [(); 2].map(|()| self.pick(&COMPARISONS));
        let nudge = self.pick(&["", "", " + 1", " - 1"]);
        let observation = format!("u = u * 3 + int64({a} {inner} {b}{nudge})");
        self.suite(format!("if {a} {outer} {b}"), |this| this.line(&observation));
        self.suite("else", |this| this.line(format!("{observation} + 1")));
    }

    /// A load behind a test of its index that may be off by one.
    fn guarded_load(&mut self) {
        let Vector { name, extent, .. } = self.pick(&self.scope.vectors.clone());
        let (index, value) =
            (self.fresh("p"), format!("{} + {}", self.small_variable(), self.small(2)));
        let length = weighted!(self; 2 => format!("len({name})"), 1 => self.length(&extent));
        self.line(format!("{index} = {value}"));
        let test = weighted!(self;
            3 => format!("0 <= {index} < {length}"),
            1 => format!("{index} > -1 and {index} + 1 <= {length}"),
            1 => format!("not ({index} < 0 or {index} >= {length})"),
            1 => format!("-{length} <= {index} < {length}"),
            1 => format!("uint64({index}) < uint64({length})"),
            self.risky(1) => format!("0 <= {index} <= {length}"),
            self.risky(1) => format!("{index} < {length}"),
            self.risky(1) => format!("0 <= int32({index}) < {length}"),
        );
        self.suite(format!("if {test}"), |this| {
            this.line(format!("u = u * 31 + int64({name}[{index}])"));
            this.declare_index(&index, extent);
            weighted!(this; 2 => {}, 1 => this.statements(1));
        });
    }

    fn leave(&mut self) {
        let (in_loop, condition) = (u32::from(self.scope.loops > 0), self.condition(1));
        let way = weighted!(self; 4 * in_loop => "break", 4 * in_loop => "continue", 1 => "return");
        if way == "return" && self.collective {
            return self.observe();
        }
        self.suite(format!("if {condition}"), |this| {
            weighted!(this; 2 => {}, 1 => this.observe());
            if way == "return" && this.rng.bool() {
                this.store_results();
            }
            this.line(if way == "return" && this.scope.in_helper { "return u, f" } else { way });
        });
    }

    fn local_array(&mut self) {
        let (name, size) = (self.fresh("t"), self.pick(&[1, 2, 3, 4, 8]));
        let dtype = weighted!(self; 1 => self.pick(&INTEGERS), 1 => self.pick(&FLOATS));
        self.line(format!("{name} = cuda.local.array({size}, {})", spelling(dtype).python));
        let vector =
            Vector { name: name.clone(), dtype, extent: Extent::Fixed(size), is_own: true };
        self.scope.vectors.push(vector.clone());
        let index = self.fresh("k");
        self.suite(format!("for {index} in range({size})"), |this| {
            this.declare_index(&index, Extent::Fixed(size));
            let (place, value) = (this.element(&vector, 0), this.number(1));
            this.line(format!("{place} += {value}"));
            weighted!(this; 2 => {}, 1 => this.statements(1));
        });
        weighted!(self; 1 => {}, 1 => self.statements(1));
        let element = self.element(&vector, 1);
        self.line(format!("u = u * 31 + int64({element} * 8)"));
    }

    /// Names a slice, a row or a column.
    fn view(&mut self) {
        let name = self.fresh("z");
        let own_row = self.scope.own.clone().filter(|_| !self.threads.planar);
        let (text, dtype, extent, is_own) = weighted!(self;
            2 => (format!("a[{}]", self.index(&Extent::Rows, "len(a)", 1)), self.dtype("a"), Extent::Columns, false),
            1 => (format!("a[:, {}]", self.index(&Extent::Columns, "a.shape[1]", 1)), self.dtype("a"), Extent::Rows, false),
            u32::from(own_row.is_some()) => (format!("b[{}]", own_row.unwrap_or_default()), self.dtype("b"), Extent::Columns, true),
            4 => {
                let whole = self.pick(&self.scope.vectors.clone());
                (format!("{}[{}]", whole.name, self.slice()), whole.dtype, Extent::Of(name.clone()), whole.is_own)
            },
        );
        self.line(format!("{name} = {text}"));
        let vector = Vector { name, dtype, extent, is_own };
        if is_own && self.rng.bool() {
            let (slice, value) = (self.slice(), self.number(0));
            self.line(format!("{}[{slice}] = {value}", vector.name));
        }
        self.scope.vectors.push(vector.clone());
        if self.scope.depth < DEEPEST && self.scope.loops < 2 {
            self.loop_over(&vector);
        }
    }

    fn slice(&mut self) -> String {
        let [start, stop] =
            [(); 2].map(|()| weighted!(self; 1 => String::new(), 2 => self.small(1)));
        weighted!(self;
            2 => format!("{start}:{stop}"),
            2 => format!("{0}:{0} + {1}", self.small_variable(), self.rng.u8(1..10)),
            2 => format!("{start}:{stop}:{}", self.pick(&[-1, -1, 2, 3, -2, 1 << 32, i64::MIN + 1])),
            self.risky(1) => format!("{start}:{stop}:{}", self.small_variable()),
        )
    }

    /// Loads or stores of adjacent elements, in any order, with other work between them.
    fn neighbours(&mut self) {
        let (own, width) =
            (self.scope.own.clone().unwrap_or_default(), self.pick(&[2, 2, 3, 4, 4]));
        let first = self.pick(&[0, 0, 0, 0, 1, 2]);
        let (source, target) = weighted!(self;
            2 => (format!("a[{own}, "), format!("b[{own}, ")),
            2 => (format!("b[{own}, "), format!("b[{own}, ")),
            1 => (format!("src[{own} // 8 * {} + ", self.pick(&[2, 4, 4, 6])), format!("b[{own}, ")),
        );
        let mut offsets: Vec<_> = (first..first + width).collect();
        let names: Vec<_> = offsets.iter().map(|_| self.fresh("e")).collect();
        for (name, offset) in names.iter().zip(&offsets) {
            self.line(format!("{name} = {source}{offset}]"));
            weighted!(self; 10 => {}, 1 => self.store(), 1 => self.line(format!("{target}s & 1] = 5")));
        }
        self.rng.shuffle(&mut offsets);
        for (name, offset) in names.iter().zip(&offsets) {
            self.line(format!("{target}{offset}] = {name} + 1"));
            weighted!(self; 10 => {}, 1 => self.store(), 1 => self.line(format!("f += {target}{first}]")));
        }
    }

    /// A vector from a row, perhaps cut short by its end, and one back to the thread's own row.
    fn vectors(&mut self) {
        let (own, items) = (self.scope.own.clone().unwrap_or_default(), self.fresh("e"));
        let (width, source) = (self.pick(&[2, 3, 4, 4, 8]), self.pick(&["a", "a", "b"]));
        let [from, to] = [(); 2].map(|()| {
            weighted!(self;
                2 => self.pick(&[0, 0, 1, 4, -4]).to_string(),
                2 => format!("{} * {}", self.small_variable(), self.pick(&[2, 4, 4])),
            )
        });
        let (stop, fill) =
            (weighted!(self; 3 => String::new(), 1 => self.small(1)), self.rng.u8(..2));
        self.line(format!(
            "{items} = cuda.vector.load({source}[{own}, {from}:{stop}], {width}, {fill})"
        ));
        weighted!(self;
            3 => self.line(format!("cuda.vector.store(b[{own}, {to}:], {items}[::-1])")),
            self.risky(1) => self.line(format!("b[{own}, {to}:{to} + {width}] = {items}")),
        );
    }

    /// One kind of atomic for each type of `h`, since different kinds don't commute.
    fn atomic(&mut self) {
        let kinds = match (self.dtype("h"), self.daring) {
            (Dtype::I32 | Dtype::U64, 0) => "add",
            (Dtype::I32 | Dtype::U64, _) => "max",
            (_, 0) => "min",
            (_, 3) => "xor",
            (_, 10) => "or_",
            _ => "sub",
        };
        let (index, value) = (self.index(&Extent::Columns, "len(h)", 1), self.integer(1));
        self.line(format!("cuda.atomic.{kinds}(h, {index}, {value})"));
    }

    fn own_atomic(&mut self) {
        let own = self.scope.own.clone().unwrap_or_default();
        let (kind, value) = (self.pick(&["add", "exch", "max", "xor"]), self.integer(0));
        self.line(format!("u += ints[{own}] + cuda.atomic.{kind}(ints, ({own}), {value}) * 3"));
        self.line(format!("u ^= ints[{own}]"));
    }

    /// Several operations with a rare case, which the numbers often are.
    fn divisions(&mut self) {
        let names = ["d", "e", "e", "e"].map(|stem| self.fresh(stem));
        for name in &names {
            let value = self.number(1);
            self.line(format!("{name} = float32({value})"));
        }
        for (earlier, name) in names.iter().zip(&names[1..]) {
            let value = weighted!(self;
                3 => format!("{name} / {}", names[0]),
                1 => format!("{name} * float32(1e-33) / {earlier}"),
                2 => format!("{name} / math.sqrt({earlier})"),
                1 => format!("math.log({name}) / {earlier}"),
                1 => format!("math.sin({name} / {earlier})"),
            );
            self.line(format!("{name} = float32({value})"));
            weighted!(self; 3 => {}, 1 => self.store());
        }
        for name in &names[1..] {
            self.line(format!("u = u * 31 + ({name}.view(int32) if {name} == {name} else 1)"));
        }
    }

    /// The best of some scores that are each a little changed, as in dynamic programming.
    fn best_of(&mut self) {
        let scores = [(); 2].map(|()| {
            let (key, choice) = (self.element(&self.vector("keys"), 0), self.condition(0));
            format!(
                "int32({key}) + {}",
                self.pick(&["1", "-2", &format!("(2 if {choice} else -1)")])
            )
        });
        let limit = weighted!(self; 1 => self.rng.i8(-3..4).to_string(), 1 => "int32(s)".into());
        let best = self.pick(&["min", "max"]);
        self.line(format!("u = u * 31 + {best}({}, {limit})", scores.join(", ")));
    }

    /// Indexes a constant table, or one of two arrays that is chosen at run time.
    fn look_up(&mut self) {
        let (name, size) = (self.fresh("z"), self.pick(&[3, 8]));
        let (value, extent) = weighted!(self;
            1 => (format!("{:?}", &[3, -1, 4, 1, 5, -9, 2, 6][..size as usize]).replace('[', "(").replace(']', ")"), Extent::Fixed(size)),
            u32::from(self.dtype("w") == self.dtype("a")) => (format!("w if {} else a[0]", self.condition(1)), Extent::Columns),
            1 => (format!("w if {} else w[::-1]", self.condition(1)), Extent::Columns),
        );
        self.line(format!("{name} = {value}"));
        let index = self.index(&extent, &format!("len({name})"), 1);
        self.line(format!("u = u * 31 + int64({name}[{index}])"));
    }

    pub(super) fn store_results(&mut self) {
        if let Some(own) = self.scope.own.clone() {
            self.line(format!("ints[{own}] = u"));
            self.line(format!("reals[{own}] = f"));
        }
    }
}
