//! From the bytes of a Python file to its syntax tree.

pub(crate) mod ast;
mod decode;
mod live;
mod ruff;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use decode::decode;
pub(crate) use live::Liveness;
pub(crate) use ruff::{parse_body, parse_expression, parse_module};
pub(crate) use walk::{
    Node, bound_names, free_names, local_names, target_names, walk, walk_deeply,
};
