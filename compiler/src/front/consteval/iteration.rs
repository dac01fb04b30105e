//! Iteration, which is lazy as in Python: a loop sees what its body changes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::value::{self, Arguments, Opaque};
use super::watch::Watcher;
use super::{Evaluator, Object, Result, number, refuse};
use crate::diagnostic::Diagnostic;

/// An iterator, or a view of a dict.
#[derive(Debug)]
pub(crate) struct Lazy {
    pub sequence: Sequence,
    pub sources: Vec<Object>,
    /// The results of its function so far.
    pub results: RefCell<Vec<Object>>,
    progress: Cell<Progress>,
    born: value::Time,
}

#[derive(Debug)]
pub(crate) enum Sequence {
    /// The items of the source, once.
    Same,
    Zip,
    Enumerate(i128),
    /// With the length when it was made.
    Reversed(usize),
    Map(Object),
    Generator(Object),
    Keys,
    Values,
    Items,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Progress {
    Fresh,
    Started,
    /// Its function won't be called again, or only as one that has escaped.
    Finished,
}

impl Lazy {
    pub(super) fn of(sequence: Sequence, sources: Vec<Object>) -> Object {
        let (results, progress) = (RefCell::default(), Cell::new(Progress::Fresh));
        Opaque::Lazy(Rc::new(Self { sequence, sources, results, progress, born: value::now() }))
            .into()
    }

    /// The dict that this is a view of.
    pub(super) fn viewed(&self) -> Option<&Object> {
        let is_view = matches!(self.sequence, Sequence::Keys | Sequence::Values | Sequence::Items);
        self.sources.first().filter(|_| is_view)
    }

    pub(super) fn function(&self) -> Option<&Object> {
        match &self.sequence {
            Sequence::Map(function) | Sequence::Generator(function) => Some(function),
            _ => None,
        }
    }

    /// Code that isn't run may draw from it. Gives the function that this may yet call.
    pub(super) fn abandon(&self) -> Option<&Object> {
        let progress = self.progress.replace(Progress::Finished);
        self.function().filter(|_| progress != Progress::Finished)
    }
}

pub(super) struct Cursor {
    object: Object,
    at: usize,
    /// The size of a dict, which must not change.
    size: Option<usize>,
    sources: Vec<Cursor>,
    /// For a generator, whose items are worked out ahead, what they were worked out from.
    watcher: Option<Watcher>,
}

impl Evaluator {
    pub(super) fn cursor(&mut self, object: &Object) -> Result<Cursor> {
        let mut cursor = Cursor {
            object: object.clone(),
            at: 0,
            size: None,
            sources: Vec::new(),
            watcher: None,
        };
        let Some(Opaque::Lazy(lazy)) = object.opaque() else {
            if !matches!(
                object,
                Object::List(_) | Object::Table(_) | Object::Dict(_) | Object::Opaque(_)
            ) {
                cursor.object = Object::tuple(self.iterate(object)?);
            }
            return Ok(cursor);
        };
        if lazy.viewed().is_some() {
            return Ok(cursor);
        }
        if lazy.progress.get() != Progress::Fresh {
            return refuse("this iterator may have been used already");
        }
        lazy.progress.set(Progress::Started);
        match &lazy.sequence {
            Sequence::Generator(function) => {
                let span = if let Object::Function(it) = function {
                    it.def.span
                } else {
                    Default::default()
                };
                let why = Diagnostic::at(span, "it depends on how far this generator is run");
                let start = value::now();
                let (items, watcher) = self.watched(|evaluator| {
                    lazy.sources.iter().for_each(|source| evaluator.watch_contents(source));
                    evaluator.perhaps(&why, |evaluator| {
                        evaluator.apply(function, Arguments::of(lazy.sources.clone()), span)
                    })
                });
                lazy.results.borrow_mut().extend(items.parts());
                let sees_target = |it: &Object| match (it, it.opaque()) {
                    (Object::Function(it), _) => it.scope.chain().any(|it| it.born() > start),
                    (_, opaque) => {
                        matches!(opaque, Some(Opaque::Lazy(it)) if it.function().is_some())
                    }
                };
                if items.reachable(|_| true).iter().any(sees_target) {
                    return refuse("a generator of functions can't be run at build time");
                }
                (cursor.object, cursor.watcher) = (items.known()?, Some(watcher));
            }
            Sequence::Reversed(_) => {}
            _ => {
                cursor.sources =
                    lazy.sources.iter().map(|it| self.cursor(it)).collect::<Result<_>>()?
            }
        }
        Ok(cursor)
    }

    pub(super) fn advance(&mut self, cursor: &mut Cursor) -> Result<Option<Object>> {
        self.spend(1)?;
        if cursor.watcher.is_some_and(|watcher| self.watches.is_outdated(watcher)) {
            return refuse("what this generator reads is changed while it runs");
        }
        let viewed =
            if let Some(Opaque::Lazy(it)) = cursor.object.opaque() { it.viewed() } else { None };
        if let dict @ Object::Dict(_) = viewed.unwrap_or(&cursor.object)
            && *cursor.size.get_or_insert(dict.length()?) != dict.length()?
        {
            return refuse("this dict changes its size during the loop");
        }
        let at = cursor.at;
        cursor.at += 1;
        let Some(Opaque::Lazy(lazy)) = cursor.object.opaque() else {
            return match &cursor.object {
                Object::Dict(dict) => Ok(value::pairs(dict)?.get(at).map(|(key, _)| key.clone())),
                items if at < items.length()? => self.get_item(items, &Object::size(at)).map(Some),
                _ => Ok(None),
            };
        };
        if let Some(Object::Dict(dict)) = lazy.viewed() {
            return Ok(value::pairs(dict)?.get(at).cloned().map(|(key, value)| {
                match lazy.sequence {
                    Sequence::Keys => key,
                    Sequence::Values => value,
                    _ => Object::tuple([key, value]),
                }
            }));
        }
        let mut row = Vec::new();
        for source in &mut cursor.sources {
            let Some(item) = self.advance(source)? else {
                self.finish(lazy);
                return Ok(None);
            };
            row.push(item);
        }
        Ok(match &lazy.sequence {
            Sequence::Reversed(length) if at < *length => {
                Some(self.get_item(&lazy.sources[0], &Object::size(length - 1 - at))?)
            }
            _ if row.is_empty() => None,
            Sequence::Enumerate(start) => Some(Object::tuple([
                number::checked(start.checked_add(at as i128))?,
                row.remove(0),
            ])),
            Sequence::Map(function) => {
                let risks = self.speculation.risks.import;
                let result = self.apply(function, Arguments::of(row), self.state.call);
                lazy.results.borrow_mut().push(result.clone());
                if self.speculation.risks.import != risks {
                    return refuse("unknown code may end this `map` with `StopIteration`");
                }
                Some(result)
            }
            Sequence::Same => row.pop(),
            _ => Some(Object::tuple(row)),
        })
    }

    fn finish(&self, lazy: &Lazy) {
        if self.speculation.check_certain(lazy.born).is_ok() {
            lazy.progress.set(Progress::Finished);
        }
    }

    /// Hands over each item of an iterator as it is made, and those of anything else afterwards.
    pub(super) fn for_each(
        &mut self,
        object: &Object,
        mut take: impl FnMut(&mut Self, Object) -> Result<()>,
    ) -> Result<()> {
        let Some(Opaque::Lazy(lazy)) = object.opaque() else {
            return self.iterate(object)?.into_iter().try_for_each(|item| take(self, item));
        };
        let mut cursor = self.cursor(object)?;
        while let Some(item) = self.advance(&mut cursor)? {
            take(self, item)?;
        }
        self.finish(lazy);
        Ok(())
    }

    /// All the items.
    pub(super) fn iterate(&mut self, object: &Object) -> Result<Vec<Object>> {
        if let Some(Opaque::Lazy(_)) = object.opaque() {
            let mut items = Vec::new();
            let take = |_: &mut Self, item| {
                items.push(item);
                Ok(())
            };
            return self.for_each(object, take).map(|()| items);
        }
        let length = object.length()?;
        self.spend(length)?;
        Ok(match object {
            Object::Str(text) => {
                text.chars().map(|it| Object::Str(it.to_string().into())).collect()
            }
            Object::Tuple(items) | Object::NamedTuple(_, items) => items.to_vec(),
            Object::List(list) => list.borrow().clone(),
            Object::Dict(dict) => dict.borrow().iter().map(|(key, _)| key.clone()).collect(),
            Object::Namespace(class) => class.members()?,
            _ => (0..length)
                .map(|at| self.get_item(object, &Object::size(at)))
                .collect::<Result<_>>()?,
        })
    }
}
