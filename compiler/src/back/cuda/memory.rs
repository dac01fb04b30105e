//! Declares arrays, and prints loads, stores and atomic operations.

use super::Printer;
use super::syntax::{Expr, Node, type_name};
use crate::ir::*;

const TABLE_COLUMNS: usize = 8;

/// The type of an array's elements in the C++.
pub(super) fn declared_type(array: &Array) -> Type {
    let element = stored_type(array.element);
    let Space::Table(bytes) = &array.space else { return element };
    // Infinities and NaN have no literals.
    let is_literal = |constant: Const| !element.is_float() || constant.float().is_finite();
    let whole = bytes.len() % element.bytes() as usize == 0;
    if whole && constants(bytes, element).all(is_literal) { element } else { Type::U8 }
}

/// A byte other than 0 or 1 is no C++ `bool`.
fn stored_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}

fn constants(bytes: &[u8], ty: Type) -> impl Iterator<Item = Const> {
    let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(ty.bytes() as usize).map(move |bytes| Const::from_bits(ty, bits(bytes)))
}

/// The declaration of an array that isn't an argument.
pub(super) fn declaration(array: &Array, name: &str) -> Option<String> {
    let element = declared_type(array);
    let start = format!("__align__(16) {} {name}", type_name(element));
    let length = |bytes: u32| bytes.div_ceil(element.bytes()).max(1);
    Some(match &array.space {
        Space::Global { .. } => return None,
        Space::Shared { bytes } => format!("__shared__ {start}[{}];", length(*bytes)),
        // An `extern` name is the whole file's, so the Python one is only a pointer to it.
        Space::DynamicShared => format!("{0}* {name} = ({0}*)dynamic_shared;", type_name(element)),
        Space::Local { bytes } => format!("{start}[{}];", length(*bytes)),
        Space::Table(bytes) => {
            let show = |constant: Const| match constant.ty.bytes() {
                1 | 2 => format!("{constant},"),
                _ => format!("{},", Expr::literal(constant)),
            };
            let items: Vec<_> = constants(bytes, element).map(show).collect();
            let rows =
                items.chunks(TABLE_COLUMNS).map(|row| format!("        {}\n", row.join(" ")));
            let (length, rows) = (length(bytes.len() as u32), rows.collect::<String>());
            format!("static const {start}[{length}] = {{\n{rows}    }};")
        }
    })
}

impl Printer<'_> {
    pub fn load(&mut self, access: Access, inst: &Inst, args: &[Expr], out: &mut Vec<Node>) {
        for (neighbour, &var) in (0..).zip(&inst.results) {
            let (array, at) = self.place(access, inst, args, neighbour);
            let mut value = match self.other_type(access, var.ty) {
                Some(ty) => Expr::call(&format!("load_as<{ty}>"), &[array, at]),
                None => Expr::primary(format!("{array}[{at}]")),
            };
            if var.ty == Type::Bool {
                value = value.binary("!=", &Expr::primary("0"));
            }
            let guard = (inst.args[1] != Value::TRUE).then(|| args[1].clone());
            self.define(var, guarded(guard, value, var.ty), out);
        }
    }

    pub fn store(&self, access: Access, inst: &Inst, args: &[Expr], out: &mut Vec<Node>) {
        let store = |(neighbour, value): (i64, &Expr)| {
            let (array, at) = self.place(access, inst, args, neighbour);
            Node::Line(match self.other_type(access, inst.args[2].ty()) {
                Some(ty) => format!("store_as<{ty}>({array}, {at}, {value});"),
                None => format!("{array}[{at}] = {value};"),
            })
        };
        let stores = (0..).zip(&args[2..]).map(store).collect();
        match self.write_guard(access, inst, args) {
            Some(guard) => out.push(Node::If(guard, stores, Vec::new())),
            None => out.extend(stores),
        }
    }

    /// Calls one of CUDA's atomic functions.
    pub fn atomic(&mut self, function: &str, inst: &Inst, args: &[Expr], out: &mut Vec<Node>) {
        let (access, result) =
            (inst.op.access().expect("an atomic has an access"), inst.results[0]);
        let takes_signed = result.ty != Type::I64 || matches!(function, "atomicMin" | "atomicMax");
        let ty = if takes_signed { result.ty } else { Type::U64 };
        let convert = |value: Expr, to| if takes_signed { value } else { value.cast(to) };

        let (array, at) = self.place(access, inst, args, 0);
        let address = Expr::primary(match self.other_type(access, ty) {
            Some(ty) => format!("&(({ty}*){array})[{at}]"),
            None => format!("&{array}[{at}]"),
        });
        let operands = args[2..].iter().map(|operand| convert(operand.clone(), ty));
        let call = Expr::call(function, &[address].into_iter().chain(operands).collect::<Vec<_>>());
        let guard = self.write_guard(access, inst, args);
        if self.plan.is_used(result) {
            return self.define(result, guarded(guard, convert(call, result.ty), result.ty), out);
        }
        let call = Node::Line(format!("{call};"));
        out.push(if let Some(guard) = guard { Node::If(guard, vec![call], vec![]) } else { call });
    }

    /// The array and the index of an access.
    fn place(&self, access: Access, inst: &Inst, args: &[Expr], neighbour: i64) -> (Expr, Expr) {
        let displacement = i64::from(access.displacement) + neighbour;
        let distance = Expr::primary(displacement.abs().to_string());
        let at = match inst.args[0].as_int() {
            Some(offset) => Expr::primary((offset + i128::from(displacement)).to_string()),
            None if displacement == 0 => args[0].clone(),
            None => args[0].binary(if displacement < 0 { "-" } else { "+" }, &distance),
        };
        (Expr::primary(&self.arrays[&access.array].0), at)
    }

    /// The name of `ty`, if the array is declared with another.
    fn other_type(&self, access: Access, ty: Type) -> Option<&'static str> {
        (stored_type(ty) != self.arrays[&access.array].1).then(|| type_name(stored_type(ty)))
    }

    fn write_guard(&self, access: Access, inst: &Inst, args: &[Expr]) -> Option<Expr> {
        let is_argument = matches!(self.interface.array(access.array).space, Space::Global { .. });
        let passed = (is_argument && self.has_checks).then(|| Expr::primary("checks.passed"));
        let own = (inst.args[1] != Value::TRUE).then(|| args[1].clone());
        own.into_iter().chain(passed).reduce(|own, passed| own.binary("&&", &passed))
    }
}

fn guarded(guard: Option<Expr>, value: Expr, ty: Type) -> Expr {
    let Some(guard) = guard else { return value };
    guard.choose(&value, &Expr::literal(Const::from_bits(ty, 0)))
}
