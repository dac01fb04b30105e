//! The outlines of kernels: how a thread finds its work, and how threads work together.

use chalco_compiler::Dtype;

use super::{Extent, Generator, Vector, weighted};
use crate::numbers::{FLOATS, INTEGERS, spelling};

const ALL_LANES: &str = "0xFFFFFFFF";

impl Generator {
    pub(super) fn kernel(&mut self) {
        self.scope.vectors = ["src", "keys", "w"].map(|name| self.vector(name)).into();
        self.scope.integers.push("s".into());
        self.scope.floats.push("r".into());
        let start = self.pick(&["0.0", "float32(0)"]);
        self.line("u = 0");
        self.line(format!("f = {start}"));
        if self.threads.planar {
            return self.planar();
        }
        weighted!(self; 6 => self.guarded(Self::work), 2 => self.guarded(Self::arithmetic), 2 => self.striding(), 1 => self.chunked(), 3 => self.together(), 2 => self.flat_index(), 3 => self.tree(), 1 => self.tiled(), 1 => self.shared_tiles(), 1 => self.guarded(Self::segment), 1 => self.guarded(Self::inner_product));
    }

    /// Gives the thread the row `i`.
    fn own_row(&mut self) {
        self.declare_index("i", Extent::Rows);
        self.scope.own = Some("i".into());
    }

    pub(super) fn work(&mut self) {
        self.statements(4);
        self.store_results();
    }

    /// Straight code with many operations, for the printer's sake.
    fn arithmetic(&mut self) {
        for _ in 0..4 {
            let (integer, float) = (self.integer(2), self.float(2));
            self.line(format!("u = u * 31 + int64({integer})"));
            self.line(format!("f = float64({float})"));
            self.line("u = u * 31 + (int64(float64(f).view(int64)) if f == f else 1)");
        }
        self.store();
        self.store_results();
    }

    fn global_index(&mut self) -> &'static str {
        self.pick(&[
            "cuda.grid(1)",
            "cuda.grid(1)",
            "cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x",
            "cuda.threadIdx.x * cuda.gridDim.x + cuda.blockIdx.x",
        ])
    }

    fn guarded(&mut self, work: fn(&mut Self)) {
        let (index, rows) = (self.global_index(), self.length(&Extent::Rows));
        self.line(format!("i = {index}"));
        self.own_row();
        weighted!(self;
            4 => self.suite(format!("if i < {rows}"), work),
            2 => {
                self.suite(format!("if i >= {rows}"), |this| this.line("return"));
                work(self);
            },
            2 => self.suite(format!("if 0 < i < {rows} - 1"), |this| {
                this.scope.indices.extend(["(i - 1)", "(i + 1)"].map(|index| (index.into(), Extent::Rows)));
                work(this);
            }),
            1 => work(self),
        );
    }

    fn planar(&mut self) {
        let (rows, columns) = (self.length(&Extent::Rows), self.length(&Extent::Columns));
        self.line("i, j = cuda.grid(2)");
        self.declare_index("i", Extent::Rows);
        self.declare_index("j", Extent::Columns);
        self.scope.own = Some("i, j".into());
        weighted!(self;
            3 => self.suite(format!("if i < {rows} and j < {columns}"), Self::work),
            2 => self.suite(format!("if i < {rows} and j < {columns}"), Self::stencil),
            2 => self.suite(format!("if i < {rows} and j < {columns}"), Self::inner_product),
            1 => self.planar_tiles(),
            1 => {
                self.suite(format!("if i >= {rows} or j >= {columns}"), |this| this.line("return"));
                self.work();
            },
            2 => self.suite(format!("if 1 <= i < {rows} - 1 and 1 <= j < {columns} - 1"), |this| {
                this.line("f += a[i - 1, j] + a[i + 1, j] - a[i, j - 1] * a[i, j + 1]");
                this.work();
            }),
        );
    }

    /// A grid-stride loop.
    fn striding(&mut self) {
        self.threads.rows_each = self.pick(&[1, 3, 10]);
        let rows = self.length(&Extent::Rows);
        if self.rng.u8(..3) > 0 {
            return self.row_loop(format!("range(cuda.grid(1), {rows}, cuda.gridsize(1))"));
        }
        self.line("i = cuda.grid(1)");
        self.suite(format!("while i < {rows}"), |this| {
            this.own_row();
            this.work();
            this.line("i += cuda.gridsize(1)");
        });
    }

    /// Each thread has a run of rows.
    fn chunked(&mut self) {
        self.threads.rows_each = self.pick(&[2, 4, 9]);
        let (size, rows) = (self.threads.rows_each, self.length(&Extent::Rows));
        self.line(format!("first = cuda.grid(1) * {size}"));
        self.row_loop(format!("range(first, min(first + {size}, {rows}))"));
    }

    fn row_loop(&mut self, range: String) {
        self.suite(format!("for i in {range}"), |this| {
            this.scope.loops += 1;
            this.own_row();
            weighted!(this; 1 => this.store(), 1 => this.statements(2));
            this.store_results();
        });
    }

    /// Gives a block's threads a `tile` with this many rows. Returns its width and its type.
    pub(super) fn start_block(&mut self, rows: u32) -> (u32, Dtype) {
        let size = self.pick(&[4, 8, 32, 32]);
        (self.collective, self.threads.block) = (true, Some(size.into()));
        let dtype = weighted!(self; 1 => self.pick(&INTEGERS), 1 => self.pick(&FLOATS));
        let shape = if rows == 1 { size.to_string() } else { format!("({rows}, {size})") };
        let is_dynamic = rows == 1 && self.rng.u8(..3) == 0;
        self.threads.shared_bytes = if is_dynamic { dtype.size() } else { 0 };
        let shape = if is_dynamic { "0" } else { &shape };
        self.line(format!("tile = cuda.shared.array({shape}, {})", spelling(dtype).python));
        self.line("i, lane = cuda.grid(1), cuda.threadIdx.x");
        self.scope.smalls.push("i".into());
        self.declare_index("lane", Extent::Fixed(size));
        (size, dtype)
    }

    /// Rounds of work that the threads of a block exchange.
    fn together(&mut self) {
        let (size, dtype) = self.start_block(1);
        let tile =
            Vector { name: "tile".into(), dtype, extent: Extent::Fixed(size), is_own: false };
        for _ in 0..self.rng.u8(1..3) {
            weighted!(self;
                2 => self.exchange(&tile),
                1 => {
                    let (base, columns) = (self.fresh("k"), self.length(&Extent::Columns));
                    self.suite(format!("for {base} in range(0, min({columns}, 20), 8)"), |this| {
                        this.declare_index(&base, Extent::Columns);
                        this.exchange(&tile);
                    });
                },
                1 => self.reduce(size),
                3 * u32::from(size == 32) => self.shuffle(),
            );
        }
        self.if_in_range(Self::store_results);
    }

    pub(super) fn if_in_range(&mut self, work: impl FnOnce(&mut Self)) {
        let rows = self.length(&Extent::Rows);
        self.suite(format!("if i < {rows}"), |this| {
            this.own_row();
            work(this);
        });
    }

    fn fill_tile(&mut self) {
        self.line("tile[lane] = u + lane");
        self.if_in_range(|this| {
            let value = this.number(1);
            this.line(format!("tile[lane] = {value}"));
        });
        self.line("cuda.syncthreads()");
    }

    fn exchange(&mut self, tile: &Vector) {
        self.fill_tile();
        self.line("f += tile[0] + tile[1] * 2 + tile[-1 - lane]");
        self.if_in_range(|this| {
            this.scope.vectors.extend([tile.clone(), tile.clone()]);
            this.statements(2);
        });
        let barrier = weighted!(self;
            2 => "cuda.syncthreads()".to_owned(),
            1 => format!("u += cuda.syncthreads_{}(int32(u & 1))", self.pick(&["count", "and", "or"])),
        );
        self.line(barrier);
    }

    fn reduce(&mut self, size: u32) {
        self.fill_tile();
        let (gap, start) =
            (self.fresh("k"), self.pick(&[(size / 2).to_string(), "cuda.blockDim.x // 2".into()]));
        self.line(format!("{gap} = {start}"));
        self.suite(format!("while {gap} > 0"), |this| {
            this.suite(format!("if lane < {gap}"), |this| {
                this.line(format!("tile[lane] += tile[lane + {gap}]"))
            });
            this.line("cuda.syncthreads()");
            this.line(format!("{gap} //= 2"));
        });
        self.line("f += tile[0]");
        self.line("cuda.syncthreads()");
    }

    fn shuffle(&mut self) {
        self.if_in_range(|this| this.statements(2));
        let ty = self.type_name(&[Dtype::I32, Dtype::I64, Dtype::F32, Dtype::F64]);
        let kind = self.pick(&["shfl", "shfl_up", "shfl_down", "shfl_xor"]);
        let distance = self.fresh("k");
        let iterations = self.pick(&["range(1, 4)", "(16, 1)", "range(min(len(w), 5))"]);
        self.suite(format!("for {distance} in {iterations}"), |this| {
            let exchange = weighted!(this;
                4 => format!("cuda.{kind}_sync({ALL_LANES}, {ty}(u + lane), {distance})"),
                1 => format!("cuda.ballot_sync({ALL_LANES}, (u + lane) % 3 == 0)"),
                1 => format!("cuda.match_any_sync({ALL_LANES}, (u + lane) % 3)"),
            );
            this.line(format!("u = u * 3 + int64({exchange})"));
        });
    }
}
