//! Random helpers and their calls. The helpers are closures, which see the kernel's variables.

use super::{Generator, Scope, weighted};

impl Generator {
    pub(super) fn call(&mut self) {
        let defines = u32::from(self.scope.depth < 3 && !self.scope.in_helper);
        weighted!(self;
            2 => self.call_fixed_helper(),
            2 * defines => self.helper(),
            4 * defines => self.arithmetic_helper(),
            3 * defines => self.recursion(),
        );
    }

    fn call_fixed_helper(&mut self) {
        let (name, start) = (self.fresh("v"), self.small_variable());
        let call = weighted!(self;
            1 => format!("{name} = first_above({}, {start})", self.pick(&self.scope.vectors.clone()).name),
            1 => format!("{name}, _ = steps({start}, {})", self.rng.u8(1..6)),
        );
        self.line(call);
        self.line(format!("u += {name}"));
        self.scope.smalls.push(name);
    }

    /// Defines `name(level, u, f)`, which returns the new `u` and `f`.
    fn define(&mut self, name: &str, body: impl FnOnce(&mut Self)) {
        self.suite(format!("def {name}(level, u, f)"), |this| {
            this.scope =
                Scope { counters: Vec::new(), loops: 0, in_helper: true, ..this.scope.clone() };
            body(this);
            this.line("return u, f");
        });
    }

    /// One with any statements, which is called more than once.
    fn helper(&mut self) {
        let name = self.fresh("g");
        self.define(&name, |this| {
            this.line("u += level");
            this.statements(2);
        });
        for _ in 0..2 {
            let level = self.small(1);
            self.line(format!("u, f = {name}({level}, u, f)"));
        }
    }

    /// One that needs only its arguments, and so may stay a call.
    fn arithmetic_helper(&mut self) {
        let (name, count) = (self.fresh("g"), self.rng.u8(2..5));
        let function = self.pick(&["math.exp", "math.sin", "math.atan", "math.cbrt", "abs"]);
        let (integer, float) =
            (self.type_name(&crate::numbers::INTEGERS), self.pick(&["float32", "float64"]));
        self.suite(format!("def {name}(p, q, odd)"), |this| {
            this.line(format!("q = {function}({float}(q))"));
            this.suite(format!("for j in range({count})"), |this| {
                this.line("p = p * 31 + (j if odd else p >> 3)")
            });
            this.line(format!("return {integer}(p), q * q, q > 0.5"));
        });
        for _ in 0..count {
            let (integer, float, condition) =
                (self.small_variable(), self.float(0), self.condition(0));
            self.line(format!("p, q, odd = {name}(u + {integer}, float64({float}), {condition})"));
            self.line("u, f = int64(p) + odd, min(max(f, -1e9), 1e9) + q");
        }
    }

    /// One that calls itself, or two that call each other.
    fn recursion(&mut self) {
        let first = self.fresh("g");
        let second = weighted!(self; 2 => first.clone(), 1 => self.fresh("g"));
        let is_deep = self.dares();
        self.define(&first, |this| this.recursive_body(&second, is_deep));
        if second != first {
            self.define(&second, |this| this.recursive_body(&first, is_deep));
        }
        let level = format!("{} % {}", self.small_variable(), if is_deep { 200 } else { 4 });
        self.line(format!("u, f = {first}({level}, u, f)"));
    }

    /// A deep one calls only once, or it would take too long.
    fn recursive_body(&mut self, callee: &str, is_deep: bool) {
        self.scope.is_recursive = true;
        self.scope.smalls.push("level".into());
        self.observe();
        let call = |this: &mut Self| {
            let kept = this.fresh("v");
            let value = this.small(1);
            this.line(format!("{kept} = u + {value}"));
            this.line(format!("u, f = {callee}(level - 1, u, f)"));
            this.line(format!("u = u * 31 + {kept}"));
            weighted!(this; 1 => {}, u32::from(!is_deep) => this.statements(1));
        };
        let branches = u32::from(!is_deep);
        weighted!(self;
            2 => self.suite("if level > 0", call),
            2 => {
                self.suite("if level <= 0", |this| this.line("return u, f"));
                (0..=branches).for_each(|_| call(self));
            },
            2 * branches => {
                let range = self.pick(&["min(level, 2)", "level, 0, -2"]);
                self.suite(format!("for _ in range({range})"), |this| {
                    this.scope.loops += 1;
                    call(this);
                });
            },
            branches => self.suite("while level > 0", |this| {
                this.scope.loops += 1;
                this.line("level -= 1");
                call(this);
            }),
        );
    }
}
