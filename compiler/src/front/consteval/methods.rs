//! The methods of lists, dicts, strings and numbers.

use std::cell::RefCell;

use super::iteration::{Lazy, Sequence};
use super::value::{Arguments, Opaque};
use super::words::among;
use super::{Evaluator, Object, Result, access, paths, refuse};

pub(super) fn exists(owner: &Object, name: &str) -> bool {
    let names = match owner {
        Object::List(_) => "append extend insert pop reverse sort copy index",
        Object::Tuple(_) | Object::NamedTuple(..) => "index",
        Object::Dict(_) => "get keys values items update setdefault copy pop",
        Object::Str(_) => "lower upper startswith endswith join split",
        Object::Table(_) => {
            "astype copy reshape ravel flatten fill tolist sum prod min max cumsum cumprod mean argmin \
             argmax argsort transpose setflags"
        }
        Object::Typed(..) => "item astype",
        Object::Int(_) => "bit_length bit_count",
        Object::Complex(..) => "conjugate",
        Object::Opaque(it) if matches!(**it, Opaque::Path(_)) => "resolve absolute",
        Object::Opaque(it) if matches!(**it, Opaque::Variables(_)) => "update",
        _ => return false,
    };
    among(names, name)
}

impl Evaluator {
    pub(super) fn call_method(
        &mut self,
        owner: &Object,
        name: &str,
        arguments: Arguments,
    ) -> Result<Object> {
        match (owner, name) {
            (_, "index") => {
                let ([wanted], items) = (arguments.exactly()?, self.iterate(owner)?);
                self.position(items.iter(), &wanted)?
                    .map_or_else(|| refuse("no item is equal to this"), |at| Ok(Object::size(at)))
            }
            (Object::List(list), _) => self.list_method(owner, list, name, arguments),
            (Object::Dict(dict), _) => self.dict_method(owner, dict, name, arguments),
            (Object::Opaque(it), _) if let Opaque::Path(path) = &**it => {
                arguments.exactly().and_then(|[]| paths::method(path, name))
            }
            (Object::Opaque(_), _) => self.update_dict(owner, arguments),
            (Object::Str(text), _) => self.string_method(text, name, arguments),
            (Object::Typed(_, value), "item") => arguments.exactly().map(|[]| (**value).clone()),
            (Object::Int(value), "bit_length") => arguments
                .exactly()
                .map(|[]| Object::Int((128 - value.unsigned_abs().leading_zeros()).into())),
            (Object::Int(value), _) => {
                arguments.exactly().map(|[]| Object::Int(value.unsigned_abs().count_ones().into()))
            }
            (Object::Complex(real, imag), _) => {
                arguments.exactly().map(|[]| Object::Complex(*real, -imag))
            }
            (Object::Table(_), "setflags") => {
                arguments.bind(["write"], [])?;
                self.read_only.extend(self.memory_of(owner));
                Ok(Object::None)
            }
            _ => self.array_method(owner, name, arguments),
        }
    }

    fn list_method(
        &mut self,
        owner: &Object,
        list: &RefCell<Vec<Object>>,
        name: &str,
        arguments: Arguments,
    ) -> Result<Object> {
        if name == "copy" {
            return self.iterate(owner).map(Object::list);
        }
        self.before_changing(owner)?;
        let length = owner.length()?;
        match name {
            "append" => list.borrow_mut().extend(arguments.exactly::<1>()?),
            "extend" => {
                let [items] = arguments.exactly()?;
                self.for_each(&items, |evaluator, item| {
                    evaluator.before_changing(owner)?;
                    list.borrow_mut().push(item);
                    Ok(())
                })?;
            }
            "insert" => {
                let [at, item] = arguments.exactly()?;
                let (at, length) = (at.integer()?, length as i128);
                list.borrow_mut().insert(
                    (if at < 0 { at + length } else { at }).clamp(0, length) as usize,
                    item,
                );
            }
            "pop" => {
                let ([], [at]) = arguments.bind([], [""])?;
                return Ok(list
                    .borrow_mut()
                    .remove(access::index(&at.unwrap_or(Object::Int(-1)), length)?));
            }
            "reverse" => {
                self.spend(length)?;
                list.borrow_mut().reverse();
            }
            _ => {
                let ([], [reverse]) = arguments.bind([], ["reverse"])?;
                list.replace(self.sorted(owner, reverse)?);
            }
        }
        Ok(Object::None)
    }

    fn dict_method(
        &mut self,
        owner: &Object,
        dict: &RefCell<Vec<(Object, Object)>>,
        name: &str,
        arguments: Arguments,
    ) -> Result<Object> {
        match name {
            "get" | "setdefault" => {
                let ([key], [default]) = arguments.bind([""], [""])?;
                if let Some(at) = self.entry(dict, &key)? {
                    return Ok(dict.borrow()[at].1.clone());
                }
                let default = default.unwrap_or(Object::None);
                if name == "setdefault" {
                    self.set_item(owner, &key, default.clone())?;
                }
                Ok(default)
            }
            "pop" => {
                let (key, default) = match &arguments.all()?[..] {
                    [key, default @ ..] if default.len() < 2 => {
                        (key.clone(), default.first().cloned())
                    }
                    _ => return refuse("`pop` takes a key and perhaps a default"),
                };
                match (self.entry(dict, &key)?.map(|at| dict.borrow()[at].1.clone()), default) {
                    (None, Some(default)) => Ok(default),
                    (value, _) => {
                        self.delete_item(owner, &key).map(|()| value.unwrap_or(Object::None))
                    }
                }
            }
            "update" => self.update_dict(owner, arguments),
            "copy" => self.dict_of(Arguments::of([owner.clone()])),
            _ => {
                let view = match name {
                    "keys" => Sequence::Keys,
                    "values" => Sequence::Values,
                    _ => Sequence::Items,
                };
                Ok(Lazy::of(view, vec![owner.clone()]))
            }
        }
    }

    fn update_dict(&mut self, owner: &Object, arguments: Arguments) -> Result<Object> {
        self.fill_dict(owner, arguments)?;
        Ok(Object::None)
    }

    fn string_method(&mut self, text: &str, name: &str, arguments: Arguments) -> Result<Object> {
        self.spend(text.len())?;
        Ok(match (name, &arguments.all()?[..]) {
            ("lower", []) => Object::Str(text.to_lowercase().into()),
            ("upper", []) => Object::Str(text.to_uppercase().into()),
            ("startswith", [part]) => Object::Bool(text.starts_with(&**part.string()?)),
            ("endswith", [part]) => Object::Bool(text.ends_with(&**part.string()?)),
            ("split", [Object::Str(separator)]) if !separator.is_empty() => {
                Object::list(text.split(&**separator).map(|it| Object::Str(it.into())).collect())
            }
            ("join", [parts]) => {
                let parts = self
                    .iterate(parts)?
                    .iter()
                    .map(|it| it.string().cloned())
                    .collect::<Result<Vec<_>>>()?;
                self.spend(parts.iter().map(|part| part.len() + text.len()).sum())?;
                Object::Str(parts.join(text).into())
            }
            _ => {
                return refuse(format!(
                    "these arguments of `{name}` are not supported at build time"
                ));
            }
        })
    }
}
