//! The constants of a module that are not plain values: slices, ranges, and arrays of records or on the device.

use crate::front::consteval::{Object, Records};
use crate::front::lower::value::{Aggregate, Val, View};
use crate::front::lower::{Lowerer, Result};
use crate::request::{Dtype, Element};

impl Lowerer {
    pub(in crate::front::lower) fn import_opaque(&mut self, object: &Object) -> Result<Val> {
        if let Some(table) = object.on_device() {
            return self.import_object(table.clone());
        }
        if let Some((records, row)) = object.as_records() {
            let table = self.record_table(records)?.into();
            let Some(at) = row else { return Ok(table) };
            return self.subscript(&table, &Val::int(at), self.build.span);
        }
        let (form, parts) = match (object.as_slice(), object.as_range()) {
            (Some(parts), _) => (Aggregate::Slice, parts),
            (_, Some(bounds)) => (Aggregate::Range(Dtype::I64), bounds.map(|it| Some(it.into()))),
            _ => return self.unsupported(&format!("{} from outside the kernel", object.kind())),
        };
        let parts = parts.map(|part| self.import_object(part.map_or(Object::None, Object::Int)));
        Ok(Val::Compound(form, parts.into_iter().collect::<Result<_>>()?))
    }

    /// `Mode["FAST"]` or `Mode(1)`, given the class and a constant.
    pub(in crate::front::lower) fn find_member(
        &mut self,
        class: &Object,
        key: &Val,
        is_call: bool,
    ) -> Result<Val> {
        let (Some(key), span) = (key.to_object(), self.build.span) else {
            return self.fail("a member of an enum can only be looked up by a constant");
        };
        let member = match is_call {
            true => self.evaluator.call(class, vec![key], Vec::new(), span)?,
            false => self.evaluator.item(class, &key, span)?,
        };
        self.import_object(member)
    }

    fn record_table(&mut self, Records { record, length, columns, .. }: &Records) -> Result<View> {
        let element = Element::Record(record.clone());
        let size = element.size() as usize;
        let mut data = vec![0; size * length];
        for ((field, offset), column) in record.layout().zip(columns) {
            let Object::Table(column) = column else { unreachable!("a column is a table") };
            let bytes = self.table_bytes(&column.borrow())?;
            let width = (field.element.size() * field.shape.iter().product::<u64>()) as usize;
            for (row, own) in bytes.chunks(width.max(1)).enumerate() {
                data[row * size + offset as usize..][..width].copy_from_slice(own);
            }
        }
        self.table_of_bytes(data, element, &[*length as u64])
    }
}
