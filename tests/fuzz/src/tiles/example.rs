//! A tile kernel that is written out, with the values that it must give.

use chalco_compiler::Dtype;

use super::launches::Case;
use super::tree::{Array, Kernel, Scalar};
use crate::{Tally, Target};

/// A kernel whose slices are `x0`, `x1` and so on, and whose scalars are `n0` and so on.
#[derive(Default)]
pub struct Example {
    kernel: Kernel,
    before: Vec<Vec<i32>>,
    after: Vec<Vec<i32>>,
    scalars: Vec<i32>,
    programs: usize,
    helpers: &'static str,
    is_guarded: bool,
}

impl Example {
    /// One program, with this `num_warps` and `num_stages`.
    pub fn new(warps: u32, stages: u32) -> Self {
        let kernel = Kernel { warps, stages, ..Kernel::default() };
        Self { kernel, programs: 1, ..Self::default() }
    }

    /// Launches so many programs along x.
    pub fn programs(self, programs: usize) -> Self {
        Self { programs, ..self }
    }

    /// Puts this text before the kernel.
    pub fn helpers(self, helpers: &'static str) -> Self {
        Self { helpers, ..self }
    }

    /// Makes it `unchecked`, with a scalar `assert` that must fail.
    pub fn guarded(self) -> Self {
        Self { is_guarded: true, ..self }
    }

    /// Adds a slice that it only reads.
    pub fn input(self, dtype: Dtype, values: &[i32]) -> Self {
        self.slice(Array::slice(dtype, false), values.into(), values)
    }

    /// Adds a slice of zeros that must end with these values.
    pub fn output(self, dtype: Dtype, values: &[i32]) -> Self {
        self.slice(Array::slice(dtype, true), vec![0; values.len()], values)
    }

    fn slice(mut self, array: Array, before: Vec<i32>, after: &[i32]) -> Self {
        self.kernel.arrays.push(array);
        self.before.push(before);
        self.after.push(after.into());
        self
    }

    /// Adds an `i32`.
    pub fn scalar(mut self, value: i32) -> Self {
        self.kernel.scalars.push(Scalar::Size(value.into()));
        self.scalars.push(value);
        self
    }

    /// Runs each version of the kernel with this body that admits the launch.
    ///
    /// # Errors
    /// The first disagreement or broken rule, or why the kernel doesn't compile.
    pub fn check(&self, body: &str, target: Target) -> Result<Tally, String> {
        let lines = String::from_iter(body.lines().map(|line| format!("    {line}\n")));
        let text = [self.helpers, &self.kernel.heading("kernel"), &lines].concat();
        let build = self.kernel.build_from(&text, self.is_guarded)?;
        let mut case = Case::given(&self.kernel, &self.scalars, &self.before, &self.after);
        case.grid[0] = self.programs;
        let case = if self.is_guarded { case.failing() } else { case };
        super::check_cases(&self.kernel, &build, [case], target)
    }
}
