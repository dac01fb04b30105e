//! Prints the Rust that chooses a kernel's version, and that runs it on the CPU.
//!
//! The text is the items of a module in which `rt` is the runtime's `__private`.

/// Appends a formatted line to a [`Text`].
macro_rules! emit {
    ($text:expr, $($format:tt)*) => { $text.line(&format!($($format)*)) };
}

mod body;
mod conditions;
mod derivatives;
mod functions;
mod launcher;
mod operation;
mod segments;
mod split;
mod version;

pub(crate) use self::derivatives::print_derivatives;
pub(crate) use self::version::{table_name, used_arrays};
use crate::ir::{Cause, Const, Interface, Kernel, Site, Type, Value};

const PARAMETERS: &str = "words: &[u64], geometry: &rt::Geometry";
const OUTCOME: &str = "::core::option::Option<rt::RawFault>";

/// The items `select`, `select_for_cpu`, `derive`, `cpu`, `CONFIGURATION` and `SITES`.
pub(crate) fn print(kernel: &Kernel) -> String {
    let interface = &kernel.interface;
    let mut text = Text::default();
    // The user's module may have no prelude.
    text.line("use ::core::option::Option::*;\n");

    for (name, versions) in [("select", &kernel.versions), ("select_for_cpu", &kernel.cpu_versions)]
    {
        emit!(text, "pub fn {name}({PARAMETERS}) -> rt::Choice {{");
        conditions::choose(&mut text, interface, versions);
        text.line("}\n");
    }
    text.line("pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {");
    conditions::derive(&mut text, interface);
    text.line("}\n");

    emit!(text, "pub unsafe fn cpu({PARAMETERS}) -> {OUTCOME} {{");
    let versions: Vec<_> =
        (0..kernel.cpu_versions.len()).map(|it| format!("version{it}")).collect();
    emit!(
        text,
        "let version = [{}][select_for_cpu(words, geometry).version];",
        versions.join(", ")
    );
    text.line("unsafe { version(words, geometry) }");
    text.line("}\n");

    for (number, cpu_version) in kernel.cpu_versions.iter().enumerate() {
        if cpu_version.is_for_release {
            text.line("#[cfg(debug_assertions)]");
            emit!(text, "use self::version{} as version{number};", kernel.cpu_versions.len() - 1);
            text.line("#[cfg(not(debug_assertions))]");
        }
        emit!(text, "unsafe fn version{number}({PARAMETERS}) -> {OUTCOME} {{");
        version::print(&mut text, interface, cpu_version);
        text.line("}\n");
    }
    launcher::print(&mut text, interface);
    functions::print(&mut text, kernel);
    version::tables(&mut text, interface, &kernel.unoptimised);
    sites(&mut text, interface);
    text.out
}

fn sites(text: &mut Text, interface: &Interface) {
    text.line("pub const SITES: &[rt::Site] = &[");
    for Site { file, line, calls, cause, tile } in &interface.sites {
        let cause = match cause {
            Cause::Index { array, arguments, axis, unsigned } => {
                let names = format!("array: {array:?}, arguments: &{arguments:?}");
                format!("Index {{ {names}, axis: {axis}, unsigned: {unsigned} }}")
            }
            Cause::Offset { array } => format!("Offset {{ array: {array:?} }}"),
            Cause::Raise { exception, message } => {
                format!("Raise {{ exception: {exception:?}, message: {message:?} }}")
            }
        };
        let place = format!("file: {file:?}, line: {line}, calls: &{calls:?}");
        let tile = tile.as_ref().map_or("None".into(), |shape| format!("Some(&{shape:?})"));
        emit!(text, "rt::Site {{ {place}, cause: rt::Cause::{cause}, tile: {tile} }},");
    }
    text.line("];");
}

/// Lines that are indented by the brackets at their ends.
#[derive(Default)]
struct Text {
    out: String,
    depth: usize,
}

impl Text {
    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with(['}', ']']));
        self.out.extend(std::iter::repeat_n("    ", self.depth).chain([line, "\n"]));
        self.depth += usize::from(line.ends_with(['{', '[']));
    }
}

fn operand(value: Value) -> String {
    match value {
        Value::Var(var) => format!("v{}", var.id),
        Value::Const(constant) => literal(constant),
    }
}

fn literal(constant: Const) -> String {
    let ty = constant.ty.name();
    if constant.ty == Type::Bool {
        constant.to_string()
    } else if constant.ty.is_float() && !constant.float().is_finite() {
        format!("{ty}::from_bits({:#x})", constant.bits)
    } else {
        format!("{constant}{ty}")
    }
}
