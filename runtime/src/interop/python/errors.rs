//! Our errors as Python's exceptions.

use pyo3::exceptions::{PyException, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::{Error, Fault};

/// A fault becomes the exception that the kernel raised, such as an `IndexError`.
impl From<Error> for PyErr {
    fn from(error: Error) -> PyErr {
        let message = error.to_string();
        match error {
            Error::Fault(fault) => Python::attach(|py| built_in(py, &fault))
                .unwrap_or_else(|| PyRuntimeError::new_err(message)),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Invalid { .. }
            | Error::LaunchShape { .. }
            | Error::Overlap { .. }
            | Error::SizeOverflow { .. }
            | Error::WrongDevice { .. } => PyValueError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        }
    }
}

fn built_in(py: Python<'_>, fault: &Fault) -> Option<PyErr> {
    let class = py.import("builtins").ok()?.getattr(fault.exception()).ok()?;
    let class = class.cast_into::<PyType>().ok()?;
    // Python prints the name itself.
    let text = fault.to_string();
    let message = text.strip_prefix(fault.exception()).unwrap_or(&text).trim_start_matches(": ");
    class.is_subclass_of::<PyException>().ok()?.then(|| PyErr::from_type(class, message.to_owned()))
}
