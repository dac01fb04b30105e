//! Writes a random kernel on `f64`s that has no race, and is smooth but for its branches.

use fastrand::Rng;

use crate::numbers::pick;
use crate::{Program, Tally};

/// `x`, `w` and `y` have an element for each thread, `z` two, `r` and `o` three, and `t` [`SUMS`].
const SIGNATURE: &str = "a: f64, n: i64, x: &[f64], w: &[f64], k: &[i64], r: &[f64], \
    y: &mut [f64], z: &mut [f64], t: &mut [f64], o: &mut [f64]";
pub(super) const SUMS: usize = 3;

const HELPERS: &str = "\
def soft(p, q):
    if p > q + 0.3:
        return p * q
    for _ in range(2):
        q = math.sin(q + p)
        if q < -0.4:
            return q * q
    return p - q
def deep(p, levels):
    if levels <= 0:
        return p
    return math.cos(p) * deep(p * 0.7 + 0.1, levels - 1) + p
";

/// Each takes any two floats, written `P` and `Q`.
const FUNCTIONS: &str = "P + Q; P - Q; P * Q; P * Q + a; P / (2 + Q * Q); -P; abs(P); max(P, Q); min(P, Q); \
    (P if Q > 0.1 else Q * Q); P ** 3; (1 + P * P) ** math.sin(Q); (2 + math.sin(P)) ** (n % 5 - 2); math.sqrt(1 + P * P); \
    math.sin(P); math.cos(P); math.exp(-P * P); math.expm1(math.sin(P)); math.log(1 + P * P); math.log1p(P * P); \
    math.log2(2 + P * P); math.log10(2 + P * P); math.exp2(math.cos(P)); math.tan(math.tanh(P)); math.atan(P); \
    math.atan2(P, 2 + Q * Q); math.asin(0.9 * math.sin(P)); math.acos(0.9 * math.cos(P)); math.sinh(math.sin(P)); \
    math.cosh(math.sin(P)); math.asinh(P); math.acosh(2 + P * P); math.atanh(0.8 * math.sin(P)); math.erf(P); \
    math.erfc(P); math.gamma(2 + math.sin(P)); math.lgamma(-1.5 + 0.3 * math.sin(P)); math.hypot(P, 1 + Q * Q); \
    math.cbrt(1 + P * P); math.copysign(P, Q); math.fmod(P, 0.7 + Q * Q); P % (0.7 + Q * Q); \
    math.remainder(P, 1 + Q * Q); math.floor(P + 0.123) * Q; math.modf(P + 0.123)[0]; math.ldexp(P, n % 3 - 1); \
    math.frexp(1.1 + P * P)[0]; math.radians(math.degrees(P)); cuda.libdevice.erfinv(0.9 * math.sin(P)); \
    cuda.libdevice.erfcinv(1 + 0.9 * math.sin(P)); cuda.libdevice.erfcx(math.sin(P)); cuda.libdevice.normcdf(P); \
    cuda.libdevice.normcdfinv(0.5 + 0.4 * math.sin(P)); cuda.libdevice.rsqrt(1 + P * P); cuda.libdevice.sinpi(P / 3); \
    cuda.libdevice.cospi(P / 3); cuda.libdevice.exp10(math.sin(P) / 2); cuda.libdevice.fdim(P, Q); \
    soft(P, Q); deep(P, (i + n) % 4); (P, Q, a)[(i + n) % 3]; abs(complex(P, 1 + Q * Q)); \
    (complex(P, Q) * complex(Q, a)).imag; (complex(P, a) / complex(2 + Q * Q, P)).real; \
    (complex(1 + P * P, Q) ** complex(0.5, math.sin(Q))).real; cmath.phase(complex(1 + P * P, Q)); \
    cmath.polar(complex(1 + Q * Q, P))[0]; cmath.rect(P, Q).imag; \
    np.dot(np.array([P, Q, a]), np.cross(np.array([Q, 1.0, P]), np.array([a, P, 2.0]))); \
    np.linalg.norm(np.array([P, Q, 1.0])); np.linalg.det(np.array([[P, a], [1.0, Q]])); \
    (np.linalg.inv(np.array([[3 + P * P, math.sin(Q)], [1.0, 2.0]])) @ np.array([Q, a]))[(i + n) % 2]";
const COMPLEX: &str =
    "exp log log10 sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh";

/// A kernel, and the launch that it is written for.
pub struct Case {
    /// The kernel.
    pub program: Program,
    pub(super) block: usize,
    pub(super) blocks: usize,
    pub(super) n: u64,
    pub(super) features: Tally,
}

/// Where a statement is.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    loops: usize,
    /// Whether all threads of the block that haven't returned come here together.
    is_together: bool,
    /// The same for the innermost loop. Only all threads may then leave its iteration.
    is_in_step: bool,
}

struct Writer {
    rng: Rng,
    text: String,
    block: usize,
    is_collective: bool,
    /// Whether some threads return before the others' last barrier, so that a shuffle may have no source.
    is_ragged: bool,
    has_long_loop: bool,
    /// How threads share out `r` and `o`.
    rows: u8,
    features: Tally,
}

/// The kernel of this seed.
pub fn generate(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let is_collective = rng.u8(..5) < 2;
    let block = if is_collective { pick(&mut rng, &[4, 8, 32, 36]) } else { 3 };
    let (is_ragged, has_long_loop) = (rng.bool(), !is_collective && rng.u8(..6) == 0);
    let n = if has_long_loop { rng.u64(100..700) } else { rng.u64(..7) };
    let (text, features) = (HELPERS.to_owned(), Tally::default());
    let rows = rng.u8(..5);
    let mut writer =
        Writer { rng, text, block, is_collective, is_ragged, has_long_loop, rows, features };
    writer.kernel();
    let blocks = if block > 8 { 1 } else { 2 };
    Case {
        program: Program::new(SIGNATURE, &writer.text),
        block,
        blocks,
        n,
        features: writer.features,
    }
}

impl Writer {
    fn line(&mut self, place: Place, lines: &str) {
        for line in lines.lines() {
            self.text += &format!("{}{line}\n", "    ".repeat(place.depth));
        }
    }

    fn kernel(&mut self) {
        let top = Place { depth: 0, loops: 0, is_together: self.is_collective, is_in_step: false };
        self.line(top, "i, tid = cuda.grid(1), cuda.threadIdx.x\nj0 = j1 = j2 = 0\nl = cuda.local.array(3, float64)");
        self.line(
            top,
            "l[0], l[1], l[2] = 0.5, w[i], a\nv0, v1, v2, v3 = x[i], w[i], y[i], 0.25 * a",
        );
        if self.is_collective {
            let size = if self.rng.bool() { self.block } else { 0 };
            self.line(top, &format!("s = cuda.shared.array({size}, float64)\ns[tid] = x[i] * w[i]\ncuda.syncthreads()"));
        }
        if self.has_long_loop {
            self.features.note("kernels with a long loop");
            let header = pick(
                &mut self.rng,
                &[
                    "for j0 in range(n + i):",
                    "while j0 < n:\n    j0 += 1",
                    "for j0 in range(n, -1, -1):",
                ],
            );
            let force = self.function("v0", "v2");
            if force.contains("deep") {
                // Its stack goes to the log in every iteration.
                self.line(top, "n = min(n, 200)");
            }
            self.line(
                top,
                &format!(
                    "{header}\n    v1 += 0.004 * (math.sin({force}) - v0)\n    v0 += 0.004 * v1"
                ),
            );
            self.line(top, "    if j0 == 600 + i:\n        break\nn = n % 7");
        }
        for _ in 0..self.rng.usize(3..8) {
            self.statement(top);
        }
        self.line(top, "y[i] += v0 + l[1] * v1\nz[2 * i] = v2 * v3 + l[0]");
    }

    fn variable(&mut self) -> String {
        format!("v{}", self.rng.u8(..4))
    }

    fn integer(&mut self) -> &'static str {
        pick(&mut self.rng, &["i", "j0", "j1", "i + j0", "k[i]", "n + j1", "i + 1", "2"])
    }

    fn function(&mut self, p: &str, q: &str) -> String {
        let form = if self.rng.u8(..12) == 0 {
            let name = pick(&mut self.rng, &Vec::from_iter(COMPLEX.split(' ')));
            let part = pick(&mut self.rng, &["real", "imag"]);
            format!(
                "cmath.{name}(complex(0.5 + 0.3 * math.sin(P), 0.5 + 0.3 * math.cos(Q))).{part}"
            )
        } else {
            let all = Vec::from_iter(FUNCTIONS.split("; "));
            all[if self.rng.bool() { self.rng.usize(..10) } else { self.rng.usize(..all.len()) }]
                .to_owned()
        };
        form.replace('P', &format!("({p})")).replace('Q', &format!("({q})"))
    }

    fn float(&mut self, depth: usize) -> String {
        let at = self.integer();
        match self.rng.u8(..if depth == 0 { 10 } else { 20 }) {
            0..5 => self.variable(),
            5 => format!("x[({at}) % len(x)]"),
            6 => pick(&mut self.rng, &["w[i]", "w[0]", "a", "0.3"]).to_owned(),
            7 => format!("l[({at}) % 3]"),
            8 => "y[i]".into(),
            9 => format!("z[2 * i + ({at}) % 2]"),
            _ => {
                let (p, q) = (self.float(depth - 1), self.float(0));
                self.function(&p, &q)
            }
        }
    }

    /// One that stays small, however often it is fed back.
    fn bounded(&mut self) -> String {
        format!("math.{}({})", pick(&mut self.rng, &["sin", "tanh", "atan"]), self.float(2))
    }

    fn condition(&mut self, is_uniform: bool) -> String {
        match self.rng.u8(..2) {
            0 if is_uniform => format!("(n + cuda.blockIdx.x) % 3 != {}", self.rng.u8(..3)),
            _ if is_uniform => format!("w[0] + a > {:.3}", self.rng.f64() - 0.5),
            0 => format!("({}) % 3 == {}", self.integer(), self.rng.u8(..3)),
            _ => format!("{} > {:.3}", self.float(1), self.rng.f64() - 0.4995),
        }
    }

    fn body(&mut self, place: Place) {
        for _ in 0..self.rng.usize(1..4) {
            self.statement(Place { depth: place.depth + 1, ..place });
        }
    }

    fn statement(&mut self, place: Place) {
        let (is_uniform, may_nest) = (place.is_together && self.rng.bool(), place.depth < 3);
        let inner = Place { is_together: is_uniform, ..place };
        let (variable, value, at) = (self.variable(), self.bounded(), self.integer());
        let operator = pick(&mut self.rng, &["=", "=", "+=", "-=", "*="]);
        let line = match self.rng.u8(..if place.is_together { 28 } else { 18 }) {
            0..3 if may_nest => {
                for keyword in &["if", "elif"][..self.rng.usize(1..3)] {
                    let condition = self.condition(is_uniform);
                    self.line(place, &format!("{keyword} {condition}:"));
                    self.body(inner);
                }
                if self.rng.bool() {
                    self.line(place, "else:");
                    self.body(inner);
                }
                return;
            }
            3..6 if may_nest && place.loops < 2 => return self.repeat(inner),
            6..8 if place.loops > 0 && (place.is_together || !place.is_in_step) => {
                let jump = pick(&mut self.rng, &["break", "continue"]);
                self.features.note(format!("uses of {jump}"));
                format!("if {}:\n    {jump}", self.condition(place.is_together))
            }
            8 if self.is_ragged || !self.is_collective => {
                self.features.note(if self.is_collective {
                    "returns among barriers"
                } else {
                    "returns"
                });
                format!(
                    "if {} and i % 2 == 1:\n    y[i] *= {value}\n    return",
                    self.condition(false)
                )
            }
            9 => format!("l[({at}) % 3] {operator} {value}"),
            10 => format!("y[i] {operator} {value}"),
            11 => format!("z[2 * i + ({at}) % 2] {operator} {value}"),
            12 => format!(
                "cuda.atomic.{}(t, ({at}) % {SUMS}, {value})",
                pick(&mut self.rng, &["add", "sub"])
            ),
            13 => format!("{variable}, v0 = v0, {variable}"),
            16 | 17 => self.row(&variable),
            18 | 19 if place.loops < 2 => self.tiles(&variable, &value),
            18.. => self.collective(&variable, &value),
            _ => format!("{variable} {operator} {value}"),
        };
        self.line(place, &line);
    }

    /// A loop over a thread's own elements, whose order may or may not matter.
    fn row(&mut self, variable: &str) -> String {
        let width = 3 * self.block;
        let (range, at) = match self.rows {
            0 => ("i, len(r), cuda.gridsize(1)".into(), "c".into()),
            1 => {
                (format!("tid, {width}, cuda.blockDim.x"), format!("cuda.blockIdx.x * {width} + c"))
            }
            2 => ("min(n, 3)".into(), "3 * i + c".into()),
            3 => ("n".to_owned(), "3 * i + c % 3".to_owned()),
            _ => ("1".into(), "3 * i + 1".into()),
        };
        let (other, mut lines) = (self.variable(), format!("u = 0.0\nfor c in range({range}):"));
        for _ in 0..self.rng.usize(1..3) {
            let term = self.function(&format!("r[{at}]"), &other);
            let forms = [
                "u += T",
                "u += T",
                "o[AT] = T",
                "o[AT] = T",
                "o[AT] += T",
                "o[AT] *= T",
                "u += T * o[AT]",
                "o[AT] = u",
                "u = 0.5 * u + T",
                "u = T",
                "u -= T / (1 + c)",
                "u += T if r[AT] > 0.1 else 0",
                "if r[AT] > 0.1:\n        u += T",
                "if u < 0.4:\n        u += T",
                "o[AT] = T * r[AT]",
            ];
            let form = pick(&mut self.rng, &forms).replace("AT", &at);
            lines += &format!("\n    {}", form.replace('T', &format!("math.sin({term})")));
        }
        self.features.note("loops over rows");
        format!("{lines}\n{variable} = math.atan({variable} + u)")
    }

    /// A loop that reads shared memory far more often than it writes it, sometimes from earlier iterations.
    fn tiles(&mut self, variable: &str, value: &str) -> String {
        let (block, other) = (self.block, self.variable());
        let fills = pick(&mut self.rng, &["True", "True", "(tid + c) % 3 != 0"]);
        let range = pick(&mut self.rng, &["4", "cuda.blockDim.x // 4 + 1", "k[i] % 3"]);
        let term = self.function(&format!("s[(tid + e) % {block}]"), &other);
        let step = pick(&mut self.rng, &["u +=", "u +=", "u = 0.5 * u +"]);
        self.features.note("loops over tiles");
        format!(
            "u = 0.0\nfor c in range(n % 4):\n    if {fills}:\n        s[tid] = math.sin(c + {value})\n    \
             cuda.syncthreads()\n    for e in range({range}):\n        {step} 0.2 * math.sin({term})\n    \
             cuda.syncthreads()\n{variable} = math.atan({variable} + u)"
        )
    }

    fn repeat(&mut self, place: Place) {
        let ranges =
            ["3", "n", "n, 0, -1", "1, n + 3, 2", "n + 4, 0, -n - 1", "k[i] % 4", "tid % 3, n, 2"];
        let (index, range) = (
            format!("j{}", place.loops),
            pick(&mut self.rng, &ranges[..if place.is_together { 5 } else { 7 }]),
        );
        let header = match self.rng.u8(..4) {
            0 if place.is_together => {
                format!("{index} = 8\nwhile {index} > n:\n    {index} = {index} // 2")
            }
            0 => format!(
                "{index} = 0\nwhile {index} < 5 and {}:\n    {index} += 1",
                self.condition(false)
            ),
            _ => format!("for {index} in range({range}):"),
        };
        self.features.note(if header.contains("while") { "while loops" } else { "for loops" });
        self.line(place, &header);
        self.body(Place { loops: place.loops + 1, is_in_step: place.is_together, ..place });
    }

    fn collective(&mut self, variable: &str, value: &str) -> String {
        let (group, block, step) =
            (pick(&mut self.rng, &["warp", "block"]), self.block, self.rng.usize(1..3));
        let read = format!(
            "cuda.syncthreads()\n{variable} += s[(tid + {step}) % {block}] * s[0]\ncuda.syncthreads()"
        );
        let shuffle = |kind: &str, lane: &str| {
            format!("{variable} = cuda.shfl{kind}_sync(0xffffffff, {value}, {lane})")
        };
        let (what, lines) = match self.rng.u8(..if self.is_ragged { 9 } else { 13 }) {
            0 | 1 => ("shared stores", format!("s[tid] = {value}\n{read}")),
            2 => ("stores of one value by all", format!("s[1] = math.sin(a * w[0])\n{read}")),
            3 => (
                "shared atomics",
                format!("u = {value}\ncuda.atomic.add(s, k[i] % {block}, 0.1 * u)\n{read}"),
            ),
            4 => ("sums", format!("{variable} = 0.1 * cuda.{group}.sum({value})")),
            5 => ("sums", format!("{variable} = 0.1 * cuda.{group}.sum(w[i] * {value})")),
            6 => (
                "other reductions",
                format!("{variable} = cuda.{group}.max({value} + 0.01 * w[i])"),
            ),
            7 => ("scans", format!("{variable} = 0.1 * cuda.{group}.inclusive_scan({value})")),
            8 => (
                "votes",
                format!(
                    "{variable} *= 0.1 * (1 + cuda.syncthreads_count({}) % 3)",
                    self.condition(false)
                ),
            ),
            9 => ("shuffles", shuffle("_xor", &step.to_string())),
            10 if block == 32 => ("shuffles", shuffle("_down", "n")),
            10 | 11 => ("shuffles", shuffle("_up", if step == 1 { "n" } else { "tid % 3" })),
            _ => ("shuffles", shuffle("", "k[i] % 4")),
        };
        self.features.note(what);
        // Sums of sums would grow past what differences can follow.
        format!("{lines}\n{variable} = math.atan({variable})")
    }
}
