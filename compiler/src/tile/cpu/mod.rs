//! Lowers a program to one thread, in which a tile is a local array and an operation is a loop.
//!
//! A tile gets no array if its elements can be worked out where they are used: because they are
//! cheap, or are used once.

mod collective;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::emit::Emitter;
use super::ir::*;
use crate::ir::{self, Access, Array, ArrayId, Body, Interface, Space, Type, Value, Values};

pub(super) struct Lowering<'a> {
    interface: &'a mut Interface,
    pub emit: Emitter,
    definitions: Vec<Option<&'a Inst>>,
    /// How many times each element is read, where more than once counts as twice.
    reads: Vec<u8>,
    places: Vec<Place>,
    /// The elements that the present loop has worked out.
    elements: FxHashMap<(Tile, Index), Value>,
    /// The bits of each loop's index.
    widths: FxHashMap<Value, u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Scalar(Value),
    Array(ArrayId),
    Cheap,
    UsedOnce,
}

/// The number of an element. Each of its bits is one of an integer's, or zero, and may be inverted.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Index {
    bits: SmallVec<[Option<(Value, u8)>; 16]>,
    flip: u32,
}

impl Index {
    /// The low bits of `number`.
    pub fn of(number: Value, bits: u8) -> Self {
        Self { bits: (0..bits).map(|bit| Some((number, bit))).collect(), flip: 0 }
    }
}

pub(super) fn int(value: u32) -> Value {
    Value::int(Type::I32, value.into())
}

pub(super) fn lower(program: &Program, interface: &mut Interface) -> Body {
    let (count, emit) = (program.tiles as usize, Emitter::new(false));
    let (definitions, mut reads) = (program.definitions(), vec![0; count]);
    count_reads(&program.body, &mut reads, &mut vec![0; count], &mut 0);
    let (places, elements, widths) =
        (vec![Place::Cheap; count], Default::default(), Default::default());
    let mut lowering = Lowering { interface, emit, definitions, reads, places, elements, widths };
    lowering.region(&program.body);
    lowering.emit.finish()
}

/// `homes` has the number of the region that defines each tile.
fn count_reads(region: &Region, reads: &mut [u8], homes: &mut [u32], regions: &mut u32) {
    *regions += 1;
    let here = *regions;
    let read = |tile: Tile, times: u8, reads: &mut [u8], homes: &[u32]| {
        let times = if homes[tile.index()] == here { times } else { 2 };
        reads[tile.index()] = (reads[tile.index()] + times).min(2);
    };
    for stmt in &region.statements {
        for (at, tile) in stmt.operands().into_iter().enumerate() {
            let is_repeated = matches!(stmt, Stmt::Inst(inst) if inst.op.memory().is_some() && at < 2
                || matches!(inst.op, Op::Reindex(_) | Op::Gather));
            read(tile, 1 + u8::from(is_repeated), reads, homes);
        }
        stmt.regions().into_iter().for_each(|inner| count_reads(inner, reads, homes, regions));
        stmt.results().iter().for_each(|result| homes[result.index()] = here);
    }
    region.yields.iter().for_each(|&tile| read(tile, 1, reads, homes));
}

impl Lowering<'_> {
    pub fn array(&mut self, ty: Type, bits: u8) -> ArrayId {
        let (name, space) = ("tile".into(), Space::Local { bytes: ty.bytes() << bits });
        self.interface.add_array(Array {
            name,
            space,
            element: ty,
            unit: 1,
            shape: vec![1 << bits],
        })
    }

    pub fn read(&mut self, array: ArrayId, at: Value) -> Value {
        let ty = self.interface.array(array).element;
        self.emit.effect(ir::Op::Load(Access::plain(array)), &[at, Value::TRUE], ty, 1)[0]
    }

    pub fn write(&mut self, array: ArrayId, at: Value, value: Value) {
        self.emit.perform(ir::Op::Store(Access::plain(array)), &[at, Value::TRUE, value]);
    }

    pub fn number(&mut self, index: &Index) -> Value {
        let mut fields: SmallVec<[(Value, i8, u32); 4]> = SmallVec::new();
        for (to, &(value, from)) in
            (0..).zip(&index.bits).filter_map(|(to, it)| Some((to, it.as_ref()?)))
        {
            match fields.iter_mut().find(|field| (field.0, field.1) == (value, to - from as i8)) {
                Some(field) => field.2 |= 1 << from,
                None => fields.push((value, to - from as i8, 1 << from)),
            }
        }
        let sum = fields.into_iter().rfold(int(0), |sum, (value, shift, mask)| {
            let is_whole = self.widths.get(&value).is_some_and(|&bits| mask == ones(bits));
            let field = if is_whole { value } else { self.emit.with(ir::Op::And, value, mask) };
            let moved = self.emit.with(
                if shift < 0 { ir::Op::Shr } else { ir::Op::Shl },
                field,
                shift.abs(),
            );
            self.emit.binary(ir::Op::Add, sum, moved)
        });
        self.emit.with(ir::Op::Xor, sum, index.flip)
    }

    pub fn element(&mut self, tile: Tile, index: &Index) -> Value {
        let inst = match self.places[tile.index()] {
            Place::Scalar(value) => return value,
            Place::Array(array) => {
                let at = self.number(index);
                return self.read(array, at);
            }
            Place::Cheap | Place::UsedOnce => self.definitions[tile.index()].expect("it is pure"),
        };
        let key = (tile, index.clone());
        let value = self.elements.get(&key).copied().unwrap_or_else(|| self.evaluate(inst, index));
        *self.elements.entry(key).or_insert(value)
    }

    fn evaluate(&mut self, inst: &Inst, index: &Index) -> Value {
        match &inst.op {
            Op::Iota => self.number(index),
            Op::Reindex(map) => {
                let bits = map.from.iter().map(|from| index.bits[usize::from((*from)?)]).collect();
                self.element(inst.args[0], &Index { bits, flip: map.source(index.flip) })
            }
            Op::Gather => {
                let number = self.element(inst.args[1], index);
                self.element(inst.args[0], &Index::of(number, inst.args[0].bits))
            }
            op => {
                let args = self.elements_of(&inst.args, index);
                self.emit.elementwise(op, &args, inst.results[0].ty)
            }
        }
    }

    pub fn elements_of(&mut self, tiles: &[Tile], index: &Index) -> Values {
        tiles.iter().map(|&tile| self.element(tile, index)).collect()
    }

    /// A loop of `count` iterations that carries `init`.
    pub fn fold(
        &mut self,
        count: Value,
        init: &[Value],
        body: impl FnOnce(&mut Self, Value, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let results = if count == int(1) {
            body(self, int(0), init.into())
        } else {
            let open = self.emit.open_loop(Some(count), init);
            if let Some(count) = count.as_int().filter(|count| count.count_ones() == 1) {
                self.widths.insert(open.index(), count.ilog2() as u8);
            }
            let next = body(self, open.index(), open.params());
            self.emit.close_loop(open, &next)
        };
        self.elements.clear();
        results
    }

    pub fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        self.fold(count, &[], |this, index, carried| (body(this, index), carried).1);
    }

    /// A loop over the rows of a tile like this one, around a loop over a row.
    fn fold_elements(
        &mut self,
        like: Tile,
        init: &[Value],
        body: impl FnOnce(&mut Self, &Index, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        self.fold(int(1 << (like.bits - like.row)), init, |this, row, carried| {
            this.fold(int(1 << like.row), &carried, |this, column, carried| {
                let mut index = Index::of(column, like.row);
                index.bits.extend(Index::of(row, like.bits - like.row).bits);
                body(this, &index, carried)
            })
        })
    }

    pub fn each_element(&mut self, like: Tile, body: impl FnOnce(&mut Self, &Index)) {
        self.fold_elements(like, &[], |this, index, carried| (body(this, index), carried).1);
    }

    pub fn fill(
        &mut self,
        array: ArrayId,
        like: Tile,
        value: impl FnOnce(&mut Self, &Index) -> Value,
    ) {
        self.each_element(like, |this, index| {
            let (value, at) = (value(this, index), this.number(index));
            this.write(array, at, value);
        });
    }

    /// A new array with the elements of `tile`, which may be a scalar for all those of `like`.
    pub fn copy(&mut self, tile: Tile, like: Tile) -> ArrayId {
        let array = self.array(tile.ty, like.bits);
        self.fill(array, like, |this, index| this.element(tile, index));
        array
    }

    pub fn define(&mut self, tile: Tile, value: impl FnOnce(&mut Self, &Index) -> Value) {
        self.places[tile.index()] = if tile.bits == 0 {
            let value = value(self, &Index::default());
            self.elements.clear();
            Place::Scalar(value)
        } else {
            let array = self.array(tile.ty, tile.bits);
            self.fill(array, tile, value);
            Place::Array(array)
        };
    }

    pub fn define_as(&mut self, tile: Tile, array: ArrayId) {
        self.places[tile.index()] = if tile.bits == 0 {
            Place::Scalar(self.read(array, int(0)))
        } else {
            Place::Array(array)
        };
    }

    fn region(&mut self, region: &Region) {
        for stmt in &region.statements {
            match stmt {
                Stmt::Inst(inst) => {
                    self.emit.span = inst.span;
                    self.inst(inst);
                }
                Stmt::If { condition, arms, results, span } => {
                    self.give_arrays(results);
                    let arms = arms.each_ref().map(|arm| {
                        self.emit.open();
                        self.region(arm);
                        let scalars = self.hand_over(&arm.yields, results);
                        (self.emit.close(), scalars)
                    });
                    self.emit.span = *span;
                    let types =
                        Vec::from_iter(results.iter().filter(|it| it.bits == 0).map(|it| it.ty));
                    let condition = self.element(*condition, &Index::default());
                    let values = self.emit.branch(condition, arms, &types);
                    self.bind_scalars(results, values);
                }
                Stmt::Loop(repeat) => self.carry(repeat),
            }
        }
    }

    fn give_arrays(&mut self, tiles: &[Tile]) {
        for tile in tiles.iter().filter(|tile| tile.bits > 0) {
            self.places[tile.index()] = Place::Array(self.array(tile.ty, tile.bits));
        }
    }

    fn bind_scalars(&mut self, tiles: &[Tile], values: Vec<Value>) {
        for (tile, value) in tiles.iter().filter(|tile| tile.bits == 0).zip(values) {
            self.places[tile.index()] = Place::Scalar(value);
        }
    }

    /// Copies each of `given` that isn't a scalar to the array of its target, and returns the rest.
    fn hand_over(&mut self, given: &[Tile], targets: &[Tile]) -> Vec<Value> {
        let mut scalars = Vec::new();
        for (&tile, &target) in given.iter().zip(targets) {
            match self.places[target.index()] {
                Place::Array(array) => {
                    self.fill(array, target, |this, index| this.element(tile, index))
                }
                _ => scalars.push(self.element(tile, &Index::default())),
            }
        }
        scalars
    }

    fn carry(&mut self, repeat: &Loop) {
        self.emit.span = repeat.span;
        self.give_arrays(&repeat.params);
        let init = self.hand_over(&repeat.init, &repeat.params);
        let count = match repeat.control {
            Control::Counted { count, .. } => Some(self.element(count, &Index::default())),
            Control::While(_) => None,
        };
        let open = self.emit.open_loop(count, &init);
        self.bind_scalars(&repeat.params, open.params());
        match &repeat.control {
            Control::Counted { index, .. } => self.bind_scalars(&[*index], vec![open.index()]),
            Control::While(test) => {
                self.region(test);
                let goes_on = self.element(test.yields[0], &Index::default());
                self.emit.leave_unless(&open, goes_on);
            }
        }
        self.region(&repeat.body);
        // No carried array may change while another's next value can still read it.
        let saved = Vec::from_iter(repeat.body.yields.iter().map(|tile| self.places[tile.index()]));
        for (&tile, &place) in
            repeat.body.yields.iter().zip(&saved).filter(|(tile, _)| tile.bits > 0)
        {
            if !matches!(place, Place::Array(_)) || repeat.params.contains(&tile) {
                let copy = self.copy(tile, tile);
                self.places[tile.index()] = Place::Array(copy);
            }
        }
        let sources =
            Vec::from_iter(repeat.body.yields.iter().map(|tile| self.places[tile.index()]));
        for (tile, &place) in repeat.body.yields.iter().zip(&saved) {
            self.places[tile.index()] = place;
        }
        let mut next = Vec::new();
        for (&param, source) in repeat.params.iter().zip(sources) {
            match (self.places[param.index()], source) {
                (Place::Array(to), Place::Array(from)) => self.fill(to, param, |this, index| {
                    let at = this.number(index);
                    this.read(from, at)
                }),
                (_, Place::Scalar(value)) => next.push(value),
                _ => unreachable!("a loop yields tiles like those that it carries"),
            }
        }
        for (param, result) in repeat.params.iter().zip(&repeat.results) {
            self.places[result.index()] = self.places[param.index()];
        }
        let results = self.emit.close_loop(open, &next);
        self.bind_scalars(&repeat.results, results);
    }

    fn inst(&mut self, inst: &Inst) {
        let args = &inst.args[..];
        match &inst.op {
            op if op.is_pure() => {
                let result = inst.results[0];
                let is_simple = |arg: &Tile| {
                    matches!(self.places[arg.index()], Place::Scalar(_) | Place::Cheap)
                };
                let is_quick =
                    matches!(op, Op::Scalar(op) if !op.is_slow() && !result.ty.is_float());
                self.places[result.index()] = match op {
                    _ if result.bits == 0 => {
                        return self.define(result, |this, index| this.evaluate(inst, index));
                    }
                    Op::Iota | Op::Reindex(_) => Place::Cheap,
                    _ if is_quick && args.iter().all(is_simple) => Place::Cheap,
                    _ if self.reads[result.index()] < 2 => Place::UsedOnce,
                    _ => return self.define(result, |this, index| this.evaluate(inst, index)),
                };
            }
            Op::Gather => self.define(inst.results[0], |this, index| this.evaluate(inst, index)),
            Op::Load(memory) => {
                self.check(*memory, args);
                self.define(inst.results[0], |this, index| {
                    let place = this.elements_of(args, index);
                    this.emit.effect(
                        ir::Op::Load(Access::plain(memory.array)),
                        &place,
                        inst.results[0].ty,
                        1,
                    )[0]
                });
            }
            Op::Store(memory) => {
                self.check(*memory, args);
                self.each_element(args[0], |this, index| {
                    let operands = this.elements_of(args, index);
                    this.emit.perform(ir::Op::Store(Access::plain(memory.array)), &operands);
                });
            }
            Op::Atomic(memory, update, Ordering { releases, acquires, scope }) => {
                self.check(*memory, args);
                releases.then(|| self.emit.perform(ir::Op::Fence(*scope), &[]));
                let apply = |this: &mut Self, index: &Index| {
                    let operands = this.elements_of(args, index);
                    this.emit.atomic(memory.array, *update, &operands)
                };
                match inst.results.first() {
                    Some(&result) => self.define(result, apply),
                    None => self.each_element(args[0], |this, index| _ = apply(this, index)),
                }
                acquires.then(|| self.emit.perform(ir::Op::Fence(*scope), &[]));
            }
            Op::Assert(site) => {
                self.require(*site, args[0], None, |this, index| this.element(args[0], index))
            }
            Op::Print(format) => self.each_element(args[args.len() - 1], |this, index| {
                let operands = this.elements_of(args, index);
                this.emit.perform(ir::Op::Print(*format), &operands);
            }),
            Op::Exit => self.emit.exit(),
            Op::Reduce(axis, combine) => self.reduce(inst, *axis, combine),
            Op::Scan(axis, is_reversed, combine) => self.scan(inst, *axis, *is_reversed, combine),
            Op::Dot(dot) => self.dot(inst, *dot),
            Op::Histogram => self.histogram(inst),
            op => unreachable!("the CPU's loops are not pipelined, so none has {op:?}"),
        }
    }

    fn check(&mut self, Memory { array, site }: Memory, args: &[Tile]) {
        let bounds = Bounds::of(self.interface, array);
        self.require(site, args[0], Some(bounds), |this, index| {
            let (offset, mask) = (this.element(args[0], index), this.element(args[1], index));
            let (reaches, skipped) = (this.emit.reaches(bounds, offset, 1), this.emit.not(mask));
            this.emit.binary(ir::Op::Or, reaches, skipped)
        });
    }

    /// Ends the program with a fault at the first element of `tile` that isn't `ok`. With `bounds`,
    /// it is one of offsets. The loop has no exit, so that it can be vectorised.
    fn require(
        &mut self,
        site: u32,
        tile: Tile,
        bounds: Option<Bounds>,
        ok: impl FnOnce(&mut Self, &Index) -> Value,
    ) {
        let none = int(1 << tile.bits);
        let first = self.fold_elements(tile, &[none], |this, index, first| {
            let (ok, number) = (ok(this, index), this.number(index));
            let own = this.emit.select(ok, none, number);
            vec![this.emit.binary(ir::Op::Min, first[0], own)]
        })[0];
        let failed = self.emit.test(ir::Op::Lt, first, none);
        self.emit.open();
        let access =
            bounds.map(|bounds| (bounds, self.element(tile, &Index::of(first, tile.bits))));
        self.elements.clear();
        self.emit.report(site, Value::FALSE, first, access);
        self.emit.exit();
        self.emit.close_rare(failed);
    }
}
