//! A Python extension whose kernels take the tensors of PyTorch, NumPy or CuPy. `tests.py` calls it.

#![forbid(unsafe_code)]

use chalco::prelude::*;

#[gpu_kernel(differentiable)]
fn gather_rows(table: &Array<f32, 2>, ids: &Array<i64, 1>, out: &mut Array<f32, 2>) {
    py! {
        column, row = cuda.grid(2)
        out[row, column] = table[ids[row], column]
    }
}

#[gpu_kernel(differentiable)]
fn gate_rows(gate: &Array<f32, 2>, up: &Array<f32, 2>, out: &mut Array<f32, 2>) {
    py! {
        i, row = cuda.grid(2)
        out[row, i] = gate[row, i] / (1 + math.exp(-gate[row, i])) * up[row, i]
    }
}

#[gpu_kernel]
fn move_particles(dt: f32, velocity: &Array<[f32; 3], 1>, position: &mut Array<[f32; 3], 1>) {
    py! {
        i = cuda.grid(1)
        position[i] += dt * velocity[i]
    }
}

#[pyo3::pymodule]
mod extension {
    use chalco::interop::python;
    #[pymodule_export]
    use chalco::interop::python::synchronize;
    use chalco::prelude::*;
    use pyo3::prelude::*;

    type Tensor<'py> = Bound<'py, PyAny>;

    /// The rows of `table` that `ids` names. In PyTorch it has a backward.
    #[pyfunction]
    fn embedding<'py>(table: &Tensor<'py>, ids: &Tensor<'py>) -> PyResult<Tensor<'py>> {
        python::run_differentiable([table], |op| {
            let (table, ids) = (op.read(table)?, op.read(ids)?);
            let [_, width] = table.shape();
            let mut out = op.unfilled([ids.len(), width])?;
            super::gather_rows(op.threads([width, ids.len()]), &table, &ids, &mut out)?;
            op.finish(out)
        })
    }

    /// `silu(gate) * up`, for matrices. In PyTorch it has a backward.
    #[pyfunction]
    fn swiglu<'py>(gate: &Tensor<'py>, up: &Tensor<'py>) -> PyResult<Tensor<'py>> {
        python::run_differentiable([gate, up], |op| {
            let (gate, up) = (op.read(gate)?, op.read(up)?);
            let [rows, width] = gate.shape();
            let mut out = op.unfilled([rows, width])?;
            super::gate_rows(op.threads([width, rows]), &gate, &up, &mut out)?;
            op.finish(out)
        })
    }

    /// Adds `dt * velocity` to `position`, in place. Both have the shape `(n, 3)`.
    #[pyfunction]
    fn advance<'py>(position: &Tensor<'py>, velocity: &Tensor<'py>, dt: f32) -> PyResult<()> {
        python::run(position, |op| {
            let (mut position, velocity) = (op.write(position)?, op.read(velocity)?);
            Ok(super::move_particles(op.threads(position.len()), dt, &velocity, &mut position)?)
        })
    }
}
