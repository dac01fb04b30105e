//! The shapes that range analysis and coarsening are meant for. Each may be slightly wrong.

use super::{Extent, Generator, weighted};

impl Generator {
    /// Usually nothing.
    fn slip(&mut self) -> &'static str {
        if self.dares() { self.pick(&[" + 1", " - 1"]) } else { "" }
    }

    /// One index for each element of a table, split into a row and a column.
    pub(super) fn flat_index(&mut self) {
        let (rows, columns) = (self.length(&Extent::Rows), self.length(&Extent::Columns));
        let (slip, count) =
            (self.slip(), self.pick(&[format!("{rows} * {columns}"), "a.size".into()]));
        self.line("flat = cuda.grid(1)");
        self.suite(format!("if flat < {count}{slip}"), |this| {
            let split = weighted!(this;
                2 => format!("i, j = flat // {columns}, flat % {columns}"),
                1 => format!("i, j = divmod(flat, {columns})"),
                1 => format!("i = flat // {columns}; j = flat - i * {columns}"),
                1 => format!("j, i = flat // {rows} % {columns}, (flat - 7) % {rows}"),
                1 => format!("i, j = flat // (({columns} + 1) // 2) // 2, flat * s % {columns}"),
            );
            this.line(split);
            this.declare_index("i", Extent::Rows);
            this.declare_index("j", Extent::Columns);
            this.line("f += a[i, j]");
            weighted!(this; 1 => {}, 1 => this.statements(2));
            this.line("b[i, j] = f + u % 64");
        });
    }

    pub(super) fn binary_search(&mut self) {
        let [low, high, middle] = ["k"; 3].map(|stem| self.fresh(stem));
        let (length, wanted, slip) = (self.length(&Extent::Columns), self.number(0), self.slip());
        let (end, test, above, below) = weighted!(self;
            3 => ("", format!("{low} < {high}"), " + 1", ""),
            2 => (" - 1", format!("{low} <= {high}"), " + 1", " - 1"),
            1 => ("", format!("{high} - {low} > 1"), "", ""),
        );
        self.line(format!("{low}, {high} = 0, {length}{end}{slip}"));
        self.suite(format!("while {test}"), |this| {
            let halves =
                [format!("({low} + {high}) // 2"), format!("{low} + ({high} - {low} >> 1)")];
            let half = this.pick(&halves);
            this.line(format!("{middle} = {half}"));
            if this.rng.u8(..4) == 0 {
                this.suite(format!("if w[{middle}] == {wanted}"), |this| this.line("break"));
            }
            this.suite(format!("if w[{middle}] < {wanted}"), |this| {
                this.line(format!("{low} = {middle}{above}"));
                weighted!(this; 2 => {}, 1 => this.line(format!("u += int64(w[{low} - 1])")));
            });
            let slip = this.slip();
            this.suite("else", |this| this.line(format!("{high} = {middle}{below}{slip}")));
        });
        let (found, slip) = (self.pick(&[&low, &high]), self.slip());
        self.suite(format!("if {found} > 0"), |this| {
            this.line(format!("u += int64(w[{found} - 1{slip}])"))
        });
        self.scope.smalls.extend([low, high]);
    }

    /// A light kernel whose block sums or scans in shared memory.
    pub(super) fn tree(&mut self) {
        let (has_sides, rows) = (self.rng.u8(..3) == 0, self.length(&Extent::Rows));
        let (size, _) = self.start_block(if has_sides { 2 } else { 1 });
        let (width, slip) = (self.pick(&[size.to_string(), "cuda.blockDim.x".into()]), self.slip());
        let cell = if has_sides { "tile[side, lane]" } else { "tile[lane]" };
        self.line("side = 0");
        self.line(format!("{cell} = keys[i] if i < {rows} else 0"));
        self.line("cuda.syncthreads()");
        let halves = !has_sides && self.rng.bool();
        self.line(if halves { format!("gap = {width} // 2") } else { "gap = 1".into() });
        let test = if halves { "gap > 0".into() } else { format!("gap < {width}") };
        self.suite(format!("while {test}"), |this| {
            if has_sides {
                let other = this.pick(&["1 - side", "side ^ 1", "(side + 1) % 2"]);
                let earlier = format!("tile[side, lane - gap] if lane >= gap{slip} else 0");
                this.line(format!("tile[{other}, lane] = {cell} + ({earlier})"));
                this.line(format!("side = {other}"));
            } else {
                let test = if halves {
                    format!("lane < gap{slip}")
                } else {
                    "lane % (2 * gap) == 0".into()
                };
                this.suite(format!("if {test}"), |this| {
                    this.line("tile[lane] += tile[lane + gap]")
                });
            }
            this.line("cuda.syncthreads()");
            this.line(if halves { "gap >>= 1" } else { "gap *= 2" });
        });
        self.line(format!("f += {cell}"));
        weighted!(self;
            2 => {},
            1 => self.line("u += cuda.syncthreads_count(int32(f > 3))"),
            u32::from(size == 32) => self.line("f += cuda.shfl_xor_sync(0xFFFFFFFF, float32(f), 1)"),
            1 => self.suite("if lane == 1", |this| this.line("return")),
        );
        self.if_in_range(Self::store_results);
    }

    /// Each block fills a tile, most often as all the others do, and its threads read all of it.
    pub(super) fn tiled(&mut self) {
        let ((size, _), columns) = (self.start_block(1), self.length(&Extent::Columns));
        let own = self.pick(&["", "", "", " + i", " + cuda.blockIdx.x % 2"]);
        self.line(format!("tile[lane] = (w[lane] if lane < {columns} else 1){own}"));
        weighted!(self;
            4 => {},
            1 => self.suite("if i % 3 == 0", |this| this.line("tile[lane] += 1")),
            1 => self.suite("if lane % 3 == 0", |this| this.line("tile[lane] += 1")),
        );
        self.line("cuda.syncthreads()");
        self.if_in_range(|this| {
            let (index, count) = (
                this.fresh("k"),
                this.pick(&[size.to_string(), format!("min({size}, {columns})")]),
            );
            this.suite(format!("for {index} in range({count})"), |this| {
                this.line(format!("u = u * 3 + int64(tile[{index}]) * keys[i] + i"));
            });
            this.store_results();
        });
    }

    /// A loop over tiles of shared memory, as in a matrix product.
    pub(super) fn shared_tiles(&mut self) {
        let ((size, _), columns) = (self.start_block(1), self.length(&Extent::Columns));
        let (base, own) = (self.fresh("k"), self.pick(&["", "", " + i"]));
        self.suite(format!("for {base} in range(0, min({columns}, 70), {size})"), |this| {
            this.line(format!(
                "tile[lane] = (w[{base} + lane] if {base} + lane < {columns} else 1){own}"
            ));
            this.line("cuda.syncthreads()");
            let index = this.fresh("k");
            this.suite(format!("for {index} in range(min({size}, {columns}))"), |this| {
                this.line(format!("u = u * 3 + int64(tile[{index}]) + i"));
            });
            this.line("cuda.syncthreads()");
        });
        self.if_in_range(Self::store_results);
    }

    /// The same with blocks along two axes, of which those in a row or a column load the same tiles.
    pub(super) fn planar_tiles(&mut self) {
        let (rows, columns) = (self.length(&Extent::Rows), self.length(&Extent::Columns));
        let loaded = weighted!(self;
            2 => format!("src[i] if i < {rows} else 0"),
            1 => format!("w[j] if j < {columns} else 0"),
        );
        self.line("tile = cuda.shared.array((32, 32), int16)");
        self.line("tx, ty = cuda.threadIdx.x, cuda.threadIdx.y");
        self.suite(format!("for base in range(min({columns}, 3))"), |this| {
            this.line(format!("tile[tx, ty] = int16({loaded}) + base * ty"));
            this.line("cuda.syncthreads()");
            this.suite("for at in range(cuda.blockDim.y)", |this| {
                this.line("u = u * 3 + tile[tx, at] * j + i")
            });
            this.line("cuda.syncthreads()");
        });
        self.suite(format!("if i < {rows} and j < {columns}"), Self::store_results);
    }

    /// A loop whose bounds are loaded, as over a row of a sparse matrix.
    pub(super) fn segment(&mut self) {
        let (index, step) = (self.fresh("k"), self.pick(&[1, 1, 2, 3]));
        let first =
            self.pick(&["int32(keys[i]) & 3", "int32(keys[i]) % 5 - 1", "int32(keys[i]) >> 1"]);
        self.line(format!("first = {first}"));
        self.suite(format!("for {index} in range(first, first + (int32(s) & 7), {step})"), |this| {
            let forms = ["@", "@", "@ + 1", "2 * @", "5 - @", "@ * first"];
            let [a, b] = [(); 2].map(|()| this.pick(&forms).replace('@', &index));
            this.line(format!("f = f * 2 + src[{a}] + w[{b}]"));
            weighted!(this; 3 => {}, 1 => this.store(), 1 => this.suite("if f > 9", |this| this.line("break")));
        });
        self.store_results();
    }

    /// Neighbouring threads load some of the same elements.
    pub(super) fn stencil(&mut self) {
        let columns = self.length(&Extent::Columns);
        let beside = |offset: i32| format!("a[i, (j + {offset}) % {columns}]");
        let sum = weighted!(self;
            2 => [-1, 0, 1].map(beside).join(" + "),
            1 => format!("a[i, max(j - 1, 0)] + a[i, j] * 2 + a[i, min(j + 1, {columns} - 1)]"),
            1 => format!("(a[i, j - 1] if j > 0 else 3) + a[i, j] + (a[i, j + 1] if 0 <= j + 1 < {columns} else 5)"),
            1 => "a[i, j] * src[i] + keys[i]".into(),
            self.risky(1) => "a[i, j - 1] + a[i, j] + a[i, j + 1] + w[keys[i]]".into(),
        );
        self.line(format!("f += {sum}"));
        self.store_results();
        weighted!(self; 2 => {}, 1 => self.statements(1));
    }

    /// A loop that all threads take alike.
    pub(super) fn inner_product(&mut self) {
        let (index, columns) = (self.fresh("k"), self.length(&Extent::Columns));
        self.suite(format!("for {index} in range({columns})"), |this| {
            this.scope.loops += 1;
            this.declare_index(&index, Extent::Columns);
            let own = if this.threads.planar { "j" } else { "i" };
            this.line(format!("f += w[{index}] * a[i, {index}] + {own}"));
            weighted!(this;
                3 => {},
                1 => this.observe(),
                1 => this.store(),
                1 => this.suite(format!("if w[{index}] == 3"), |this| this.line("break")),
                1 => this.suite("if f > 9", |this| this.line(format!("u += int64(w[keys[i] - {index}])"))),
            );
        });
        self.store_results();
    }
}
