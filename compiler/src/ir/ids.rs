//! The variables and labels of one body.

use super::{Label, Type, Var};

/// Hands out variables and labels, and remembers the Python names of variables.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ids {
    names: Vec<Option<std::rc::Rc<str>>>,
    labels: u32,
}

impl Ids {
    pub fn var(&mut self, ty: Type) -> Var {
        self.names.push(None);
        Var { id: self.names.len() as u32 - 1, ty }
    }

    /// A new variable with the name of `old`.
    pub fn var_like(&mut self, old: Var, ty: Type) -> Var {
        self.names.push(self.names[old.index()].clone());
        Var { id: self.names.len() as u32 - 1, ty }
    }

    /// A new variable like `old`, which is one of `others`.
    pub fn import(&mut self, old: Var, others: &Self) -> Var {
        self.names.push(others.names[old.index()].clone());
        Var { id: self.names.len() as u32 - 1, ..old }
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// One more than the greatest [`Var::index`].
    pub fn var_count(&self) -> usize {
        self.names.len()
    }

    /// The Python variable that `var` was first assigned to. Several may have the same.
    pub fn name(&self, var: Var) -> Option<&str> {
        self.names[var.index()].as_deref()
    }

    pub fn inherit_name(&mut self, new: Var, old: Var) {
        if self.names[new.index()].is_none() {
            self.names[new.index()] = self.names[old.index()].clone();
        }
    }

    pub fn suggest_name(&mut self, var: Var, name: &std::rc::Rc<str>) {
        self.names[var.index()].get_or_insert_with(|| name.clone());
    }
}
