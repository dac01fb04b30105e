//! The Rust type of a solved parameter, and what about it is a guess.

use super::evidence::{Class, Hint};
use super::solve::{Leaf, Solution, Tree};
use crate::inspect::Defaults;
use crate::request::{Dtype, Element, Field, ParamType, Record};

pub(super) struct Typer<'a> {
    pub solution: &'a Solution,
    pub defaults: Defaults,
    /// The record types that the module defines.
    pub records: &'a [Record],
}

impl Typer<'_> {
    pub fn param(&self, name: &str, tree: &Tree) -> ParamType {
        match tree {
            Tree::Tuple(items) => {
                ParamType::Tuple(items.iter().map(|it| self.param(name, it)).collect())
            }
            Tree::Array { extents, element, written } => {
                array(self.element(name, element), extents.len(), self.solution.written[*written])
            }
            Tree::Leaf(_) | Tree::Record(_) => ParamType::Value(self.element(name, tree)),
        }
    }

    fn element(&self, name: &str, tree: &Tree) -> Element {
        match tree {
            Tree::Leaf(leaf) => self.leaf(&self.solution.leaves[*leaf]),
            Tree::Array { element, .. } => self.element(name, element),
            Tree::Record(fields) => {
                Element::Record(self.defined(tree).cloned().unwrap_or_else(|| {
                    let fields = fields.iter().map(|(name, tree)| Field {
                        name: name.to_string(),
                        element: self.element(name, tree),
                        shape: if let Tree::Array { extents, .. } = tree {
                            extents.clone()
                        } else {
                            Vec::new()
                        },
                    });
                    Record { name: name.into(), fields: fields.collect() }
                }))
            }
            Tree::Tuple(_) => unreachable!("only parameters and tuples hold tuples"),
        }
    }

    /// The module's record type that has all of these fields.
    fn defined(&self, tree: &Tree) -> Option<&Record> {
        let Tree::Record(used) = tree else { return None };
        let has =
            |record: &Record, name: &str| record.fields.iter().any(|field| field.name == name);
        self.records.iter().find(|record| used.iter().all(|(name, _)| has(record, name)))
    }

    fn leaf(&self, leaf: &Leaf) -> Element {
        let float = self.defaults.float.unwrap_or(Dtype::F64);
        let int = self.defaults.int.unwrap_or(Dtype::I64);
        leaf.known.clone().unwrap_or(Element::Number(match leaf.class() {
            Class::Open | Class::Float => float,
            Class::Bool => Dtype::Bool,
            Class::Integer => int,
            Class::Complex if float == Dtype::F64 => Dtype::C128,
            Class::Complex => Dtype::C64,
        }))
    }

    /// What was guessed, to follow "guessed:". `None` if its use leaves no choice.
    pub fn guess(&self, tree: &Tree) -> Option<&'static str> {
        Some(match tree {
            Tree::Array { element, .. } => return self.guess(element),
            Tree::Tuple(_) => "that it is a tuple, and its items' types",
            Tree::Record(_) if self.defined(tree).is_some() => {
                "that it is the module's dtype with these fields"
            }
            Tree::Record(_) => "a record of only the fields that are used, in that order",
            Tree::Leaf(leaf) => match &self.solution.leaves[*leaf] {
                Leaf { known: Some(Element::Record(_)), .. } => return None,
                Leaf { known: Some(_), .. } => "the number type, from what it is passed to",
                Leaf { hint, .. } => match hint {
                    Hint::None | Hint::Numeric | Hint::Copied => {
                        "the number type, which no use shows"
                    }
                    Hint::Flag => "a bool, as it is only used as one",
                    Hint::Counted => "an integer, as only integers are copied to or from it",
                    Hint::Compared => "an integer, as it is measured against integers",
                    Hint::Scaled | Hint::Fractional => "a float, as it meets floats",
                    Hint::Integer => "the integer's width",
                    Hint::Complex => "a complex number, as it is used as one",
                },
            },
        })
    }
}

pub(super) fn array(element: Element, rank: usize, mutable: bool) -> ParamType {
    match rank {
        0 => ParamType::Value(element),
        1 => ParamType::Slice { element, mutable },
        _ => ParamType::Array { element, rank, mutable },
    }
}
