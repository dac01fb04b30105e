//! NumPy's structured arrays of one axis, and arrays that a module has copied to the device.

use std::rc::Rc;

use super::value::{Arguments, Opaque};
use super::{Evaluator, Object, Result, Table, access, dtype, refuse, table};
use crate::request::{Element, Record};

/// A structured array, as one table for each field. A field's view is that table itself.
#[derive(Debug)]
pub(crate) struct Records {
    /// Its fields are numbers, and arrays of them.
    pub record: Record,
    pub length: usize,
    pub columns: Vec<Object>,
    /// To the effect analysis, the first record's arrays stand for those of any.
    first: Vec<(String, Object)>,
}

impl Records {
    /// Views of the first record's fields that are arrays, or of the one with this name.
    pub(super) fn array_fields<'a>(
        &'a self,
        name: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Object> {
        let is_wanted = move |(own, _): &&(String, Object)| name.is_none_or(|name| name == own);
        self.first.iter().filter(is_wanted).map(|(_, view)| view)
    }

    fn column(&self, name: &str) -> Result<&Object> {
        let at = self.record.fields.iter().position(|field| field.name == name);
        at.map_or_else(|| refuse(format!("there is no field `{name}`")), |at| Ok(&self.columns[at]))
    }
}

impl Object {
    /// A structured array, and the index if this is one of its records.
    pub fn as_records(&self) -> Option<(&Rc<Records>, Option<usize>)> {
        if let Opaque::Records(records, row) = self.opaque()? {
            Some((records, *row))
        } else {
            None
        }
    }

    /// The contents of an array on the device.
    pub fn on_device(&self) -> Option<&Self> {
        if let Opaque::DeviceArray(table) = self.opaque()? { Some(table) } else { None }
    }
}

impl Evaluator {
    /// `np.array`, `np.zeros` or `np.empty`, or `None` if its `dtype` has no fields.
    pub(super) fn make_records(
        &mut self,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Result<Object>> {
        let ([first], [Some(spec)]) = arguments.clone().bind(["shape"], ["dtype"]).ok()? else {
            return None;
        };
        let record = dtype::record_of_table(&spec)?;
        Some(record.and_then(|record| match name {
            "array" if matches!(first, Object::List(_)) => {
                let rows = self.iterate(&first)?;
                let records = self.zeroed_records(record, rows.len())?;
                let mut rows = rows.into_iter().enumerate();
                rows.try_for_each(|(at, row)| self.set_item(&records, &Object::size(at), row))?;
                Ok(records)
            }
            "zeros" | "empty" if let [length] = table::shape(&first)?[..] => {
                self.zeroed_records(record, length)
            }
            _ => refuse(
                "at build time, a structured array is a list of tuples or has one axis of zeros",
            ),
        }))
    }

    fn zeroed_records(&mut self, record: Record, length: usize) -> Result<Object> {
        let columns = record.fields.iter().map(|field| {
            let Element::Number(dtype) = field.element else {
                return refuse("a table's records can't hold others at build time");
            };
            let shape = std::iter::once(length).chain(field.shape.iter().map(|&it| it as usize));
            let zeros = self.full(shape.collect(), &Object::Int(0), dtype)?;
            Ok(Table { c_order: false, ..zeros }.into())
        });
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        let arrays =
            record.fields.iter().zip(&columns).filter(|(it, _)| !it.shape.is_empty() && length > 0);
        let first = arrays.map(|(field, column)| {
            Ok((field.name.clone(), self.get_item(column, &Object::Int(0))?))
        });
        let first = first.collect::<Result<_>>()?;
        Ok(Opaque::Records(Rc::new(Records { record, length, columns, first }), None).into())
    }

    pub(super) fn record_item(
        &mut self,
        (records, row): (&Rc<Records>, Option<usize>),
        key: &Object,
    ) -> Result<Object> {
        match (key, row) {
            (Object::Str(name), None) => records.column(name).cloned(),
            (Object::Str(name), Some(at)) => {
                self.get_item(records.column(name)?, &Object::size(at))
            }
            (Object::Int(_), None) => {
                Ok(Opaque::Records(records.clone(), Some(access::index(key, records.length)?))
                    .into())
            }
            _ => key.is_not("a field's name"),
        }
    }

    pub(super) fn set_record_item(
        &mut self,
        (records, row): (&Rc<Records>, Option<usize>),
        key: &Object,
        value: Object,
    ) -> Result<()> {
        match (key, &value, row) {
            (Object::Str(name), _, _) => {
                self.set_item(records.column(name)?, &Object::tuple(row.map(Object::size)), value)
            }
            (Object::Int(_), Object::Tuple(items), None)
                if items.len() == records.columns.len() =>
            {
                let mut fields = records.columns.iter().zip(&**items);
                fields.try_for_each(|(column, item)| self.set_item(column, key, item.clone()))
            }
            _ => value.is_not("a tuple with an item for each field"),
        }
    }

    /// `cuda.to_device(array)`
    pub(super) fn copy_to_device(&mut self, arguments: Arguments) -> Result<Object> {
        let ([source], []) = arguments.bind(["obj"], [])?;
        if !matches!(source, Object::Table(_) | Object::List(_)) {
            return source.is_not("an array");
        }
        let table = Object::from(self.array(&source, None)?);
        self.device_memory.extend(table.born());
        self.may_raise(false);
        Ok(Opaque::DeviceArray(table).into())
    }
}
