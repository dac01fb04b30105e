//! Shared, local and constant arrays.

use std::cell::RefCell;
use std::rc::Rc;

use super::promotion::NumberType;
use super::value::{Dim, Num, Val, View};
use super::{Lowerer, Result};
use crate::front::consteval::{Object, Scope, Table};
use crate::ir::{Array, ArrayId, Op, Space, Type, Value};
use crate::limits;
use crate::request::{Dtype, Element};
use crate::source::Span;

/// What makes two allocations the same memory, however often their code is translated.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    /// As in Numba, a helper's calls with the same types get the same shared array. Each function
    /// that a factory makes has its own, so the number of its scope comes first.
    Shared(usize, Vec<String>, Span, Element, u64),
    DynamicShared,
    /// The calls that led to it, then the allocation.
    Local(Vec<Span>, Element, u64),
    Table(Rc<[u8]>),
}

impl Lowerer {
    pub(super) fn add_array(&mut self, name: &str, space: Space, element: &Element) -> ArrayId {
        let part = element.smallest_part();
        let unit = (element.size() / u64::from(part.bytes())) as u32;
        let (name, shape) = (name.to_owned(), Vec::new());
        self.interface.add_array(Array { name, space, element: part, unit, shape })
    }

    fn allocate(
        &mut self,
        identity: Identity,
        name: &str,
        space: Space,
        element: &Element,
    ) -> ArrayId {
        if let Some(&known) = self.allocations.get(&identity) {
            return known;
        }
        let array = self.add_array(name, space, element);
        self.allocations.insert(identity, array);
        self.unnamed.push(array);
        array
    }

    fn shaped(&mut self, array: ArrayId, shape: &[u64], element: Element) -> View {
        self.interface.arrays[array.0 as usize].shape = shape.to_vec();
        let axes = Dim::contiguous(shape, &element);
        View::whole(array, element, axes)
    }

    /// Gives a new array the name of the first variable that holds it.
    pub(super) fn name_memory(&mut self, val: &Val, name: &str) {
        if let Val::Array(view) = val
            && self.unnamed.pop_if(|array| *array == view.roots[0]).is_some()
        {
            self.interface.arrays[view.roots[0].0 as usize].name = name.to_owned();
        }
    }

    /// Fails if the arrays that `size` measures take more than `limit` bytes with `extra` more.
    fn reserve(&self, what: &str, limit: u64, extra: u64, size: fn(&Space) -> u64) -> Result<()> {
        let used: u64 =
            self.interface.arrays.iter().map(|array| size(&array.space).next_multiple_of(16)).sum();
        match used.saturating_add(extra) {
            total if total > limit => self
                .fail(format!("the kernel's {what} take {total} bytes, past the limit of {limit}")),
            _ => Ok(()),
        }
    }

    pub(super) fn shared_array(&mut self, shape: &[u64], element: Element) -> Result<View> {
        if shape == [0] {
            let array =
                self.allocate(Identity::DynamicShared, "dynamic", Space::DynamicShared, &element);
            let bytes = self.build.emit(Op::SharedBytes, &[], Type::I32);
            let bytes = self.build.cast(bytes, Type::I64);
            let extent = self.build.with(Op::Div, bytes, element.size().into());
            let stride = Value::i64(element.units() as i64);
            return Ok(View::whole(array, element, vec![Dim { extent, stride }]));
        }
        let bytes = byte_size(shape, &element);
        let (scope, types) = (
            self.scope_number(&self.frame().scope.clone()),
            self.frame().arguments.iter().map(Val::to_string),
        );
        let identity =
            Identity::Shared(scope, types.collect(), self.build.span, element.clone(), bytes);
        if !self.allocations.contains_key(&identity) {
            let size = |space: &Space| {
                if let Space::Shared { bytes } = space { (*bytes).into() } else { 0 }
            };
            self.reserve("shared arrays", limits::SHARED_BYTES, bytes, size).map_err(|stop| {
                stop.help("for more, use `cuda.shared.array(0, dtype)` and launch with `.shared_bytes(n)`")
            })?;
        }
        let array = self.allocate(
            identity,
            "shared",
            Space::Shared { bytes: bytes.max(1) as u32 },
            &element,
        );
        Ok(self.shaped(array, shape, element))
    }

    pub(super) fn scope_number(&mut self, scope: &Scope) -> usize {
        self.numbered_scopes.iter().position(|known| known.same(scope)).unwrap_or_else(|| {
            self.numbered_scopes.push(scope.clone());
            self.numbered_scopes.len() - 1
        })
    }

    pub(super) fn local_array(&mut self, shape: &[u64], element: Element) -> Result<View> {
        let bytes = byte_size(shape, &element);
        let identity = Identity::Local(self.chain_of_calls(), element.clone(), bytes);
        self.hold_local_array();
        if !self.allocations.contains_key(&identity) {
            let size = |space: &Space| {
                if let Space::Local { bytes } = space { (*bytes).into() } else { 0 }
            };
            self.reserve("local arrays", limits::LOCAL_BYTES, bytes, size)?;
        }
        let array =
            self.allocate(identity, "local", Space::Local { bytes: bytes.max(1) as u32 }, &element);
        self.build.perform(Op::Clear(array), &[]);
        Ok(self.shaped(array, shape, element))
    }

    /// Notes that the function being translated gets a local array of its own here.
    pub(super) fn hold_local_array(&mut self) {
        if let Some(open) = self.functions.open.last_mut() {
            open.ties.allocates = true;
            self.functions.local_arrays.entry(open.id).or_insert(self.build.span);
        }
    }

    pub(super) fn is_in_local_memory(&self, val: &Val) -> bool {
        match val {
            Val::Array(view) => {
                view.roots.iter().any(|&root| self.interface.array(root).is_local())
            }
            Val::Compound(_, items) => items.iter().any(|item| self.is_in_local_memory(item)),
            Val::Num(_) | Val::Static(_) => false,
        }
    }

    /// Gives back the room of the local arrays from number `first` on, whose code was discarded.
    pub(super) fn release_local_arrays(&mut self, first: usize) {
        self.allocations.retain(|_, &mut ArrayId(number)| {
            let array = &mut self.interface.arrays[number as usize];
            let is_released = number as usize >= first && array.is_local();
            if is_released {
                array.space = Space::Local { bytes: 0 };
            }
            !is_released
        });
    }

    pub(super) fn import_table(&mut self, table: &Rc<RefCell<Table>>) -> Result<Val> {
        if let Some((_, known)) = self.tables.get(&Rc::as_ptr(table)) {
            return Ok(self.load(known.clone()));
        }
        let contents @ Table { dtype, shape, .. } = &*table.borrow();
        let shape: Vec<_> = shape.iter().map(|&extent| extent as u64).collect();
        let data = self.table_bytes(contents)?;
        let view = self.table_of_bytes(data, Element::Number(*dtype), &shape)?;
        self.tables.insert(Rc::as_ptr(table), (Rc::clone(table), view.clone()));
        Ok(self.load(view))
    }

    /// A table of the items and their common type, if they are all constant numbers.
    pub(super) fn tabulate(&mut self, items: &[Val]) -> Result<Option<(View, NumberType)>> {
        let constant = |val: &Val| match val {
            Val::Num(num) if val.leaves().iter().all(|leaf| leaf.as_const().is_some()) => {
                Some(*num)
            }
            _ => None,
        };
        let Some(numbers) = items.iter().map(constant).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let join = |kind, num: &Num| self.promotion().join(kind, num.kind);
        let Some(kind) = numbers.iter().try_fold(numbers[0].kind, join) else { return Ok(None) };
        let (data, shape) = (self.bytes_of(&numbers, kind.dtype), [numbers.len() as u64]);
        Ok(Some((self.table_of_bytes(data, Element::Number(kind.dtype), &shape)?, kind)))
    }

    pub(super) fn table_bytes(&mut self, table: &Table) -> Result<Vec<u8>> {
        let numbers = table.values()?.iter().map(|item| {
            let val = self.import_object(Object::clone(item))?;
            self.number(&val)
        });
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        Ok(self.bytes_of(&numbers, table.dtype))
    }

    fn bytes_of(&mut self, numbers: &[Num], dtype: Dtype) -> Vec<u8> {
        let mut data = Vec::new();
        for &num in numbers {
            let num = self.convert(num, dtype);
            for part in std::iter::once(num.value).chain(num.imag) {
                let bits = self.encode(part, dtype).as_const().map_or(0, |stored| stored.bits);
                data.extend(&bits.to_le_bytes()[..dtype.storage().bytes() as usize]);
            }
        }
        data
    }

    pub(super) fn table_of_bytes(
        &mut self,
        mut data: Vec<u8>,
        element: Element,
        shape: &[u64],
    ) -> Result<View> {
        data.resize(data.len().max(1), 0);
        let data: Rc<[u8]> = data.into();
        let identity = Identity::Table(Rc::clone(&data));
        if !self.allocations.contains_key(&identity) {
            let size =
                |space: &Space| if let Space::Table(data) = space { data.len() as u64 } else { 0 };
            self.reserve("constant arrays", limits::TABLE_BYTES, data.len() as u64, size)?;
        }
        let array = self.allocate(identity, "table", Space::Table(data), &element);
        Ok(self.shaped(array, shape, element))
    }
}

/// Saturates, and counts an empty axis as one so that no stride can overflow.
fn byte_size(shape: &[u64], element: &Element) -> u64 {
    shape.iter().fold(element.size(), |bytes, &extent| bytes.saturating_mul(extent.max(1)))
}
