//! Spells inferred types and Python's names in Rust.

use chalco_compiler::{Dtype, Element, Field, Param, ParamType, Record};
use heck::{ToSnakeCase, ToUpperCamelCase};

/// Names that already mean something where a declaration is pasted.
const RESERVED: &str = "main gen Allocate Array ArrayMut Box Clone Complex Complex32 Complex64 Copy \
    Default Device DeviceBuffer Element Error Event Launch Option Result Stream String Vec View ViewMut \
    bool f16 bf16 f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize bytemuck chalco core std";
/// What the compiler calls the state of a random number generator.
const RANDOM_STATE: &str = "xoroshiro128p";

/// Hands out identifiers that differ from each other.
#[derive(Default)]
pub struct Names(Vec<String>);

/// The structs that some types need.
#[derive(Default)]
pub struct Structs {
    names: Names,
    all: Vec<Struct>,
}

struct Struct {
    name: String,
    /// Each field's name and type.
    fields: Vec<(String, String)>,
    /// Whether buffers hold it.
    plain_data: bool,
}

impl Names {
    pub fn fresh(&mut self, wanted: String) -> String {
        let mut name = match wanted.chars().next() {
            None => "unnamed".into(),
            Some(first) if first.is_alphabetic() => wanted,
            Some(_) => format!("x{wanted}"),
        };
        name.retain(|letter| is_identifier(&format!("x{letter}")));
        while !is_identifier(&name)
            || self.0.contains(&name)
            || RESERVED.split_whitespace().any(|it| it == name)
        {
            name.push('_');
        }
        self.0.push(name.clone());
        name
    }

    pub fn variable(&mut self, python: &str) -> String {
        let is_snake_case = !python.contains(char::is_uppercase) && !python.contains("__");
        self.fresh(if is_snake_case {
            python.trim_start_matches('_').into()
        } else {
            python.to_snake_case()
        })
    }

    /// For a kernel, which Python may know by a dotted name or a call.
    pub fn function(&mut self, python: &str) -> String {
        if is_identifier(python) {
            self.variable(python)
        } else {
            self.fresh(python.to_snake_case())
        }
    }
}

pub fn is_identifier(name: &str) -> bool {
    syn::parse_str::<syn::Ident>(name).is_ok_and(|ident| ident == name)
}

pub fn function_name(python: &str) -> String {
    Names::default().function(python)
}

/// The parameters under their Python names, for a message.
pub fn signature(params: &[Param]) -> String {
    Structs::default().signature(params)
}

/// The flags that declare these parameters, and give these options.
pub fn flags(params: &[Param], options: Option<String>) -> String {
    let mut structs = Structs::default();
    let signature = structs.signature(params);
    let records = structs.listing(&signature);
    let records = (!records.is_empty()).then(|| format!("records({})", records.join(", ")));
    match Vec::from_iter(records.into_iter().chain(options)).join(", ") {
        options if options.is_empty() => format!("--signature '{signature}'"),
        options => format!("--signature '{signature}' --options '{options}'"),
    }
}

/// The very name, as a field must keep it.
fn field_name(python: &str) -> String {
    if is_identifier(python) && python != "gen" { python.into() } else { format!("r#{python}") }
}

/// Whether [`field_name`] gives an identifier, as it doesn't for `self` or `x y`.
fn has_spelling(python: &str) -> bool {
    is_identifier(&field_name(python))
}

impl Structs {
    fn signature(&mut self, params: &[Param]) -> String {
        let each = params.iter().map(|Param { name, ty, .. }| {
            let name = if has_spelling(name) { field_name(name) } else { format!("{name}_") };
            format!("{name}: {}", self.param(ty))
        });
        format!("({})", each.collect::<Vec<_>>().join(", "))
    }

    /// A field of these types that no Rust struct can have.
    pub fn impossible_field(&self, text: &str) -> Option<&str> {
        let fields = self.needed(text).into_iter().flat_map(|it| &it.fields);
        fields.map(|(name, _)| name.trim_start_matches("r#")).find(|name| !has_spelling(name))
    }

    pub fn param(&mut self, ty: &ParamType) -> String {
        let reference = |mutable: &bool| if *mutable { "&mut " } else { "&" };
        match ty {
            ParamType::Value(element) => self.element(element, false),
            ParamType::Optional(inner) => format!("Option<{}>", self.param(inner)),
            ParamType::Tuple(items) => {
                let items: Vec<_> = items.iter().map(|item| self.param(item)).collect();
                format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
            }
            ParamType::Slice { element, mutable } => {
                format!("{}[{}]", reference(mutable), self.element(element, true))
            }
            ParamType::Array { element, rank, mutable } => {
                format!("{}Array<{}, {rank}>", reference(mutable), self.element(element, true))
            }
        }
    }

    fn element(&mut self, element: &Element, plain_data: bool) -> String {
        match element {
            Element::Number(dtype) => number(*dtype).into(),
            Element::Vector(vector) => {
                let inner = number(vector.dtype).to_owned();
                vector.shape.iter().rfold(inner, |inner, extent| format!("[{inner}; {extent}]"))
            }
            Element::Record(record) if record.name == RANDOM_STATE => {
                "chalco::random::Xoroshiro128p".into()
            }
            Element::Record(record) => self.record(record, element.size(), plain_data),
        }
    }

    /// Plain data has no bools and no gaps, so bytes stand in for them.
    fn record(&mut self, record: &Record, size: u64, plain_data: bool) -> String {
        let (mut fields, mut end) = (Vec::new(), 0);
        let gap = |from: u64, to: u64| {
            (plain_data && from < to)
                .then(|| (format!("padding_{from}"), format!("[u8; {}]", to - from)))
        };
        for (Field { name, element, shape }, offset) in record.layout() {
            let inner = match element {
                Element::Number(Dtype::Bool) if plain_data => "u8".into(),
                _ => self.element(element, plain_data),
            };
            fields.extend(gap(end, offset));
            fields.push((
                field_name(name),
                shape.iter().rfold(inner, |ty, extent| format!("[{ty}; {extent}]")),
            ));
            end = offset + element.size() * shape.iter().product::<u64>();
        }
        fields.extend(gap(end, size));
        if let Some(same) =
            self.all.iter().find(|it| (&it.fields, it.plain_data) == (&fields, plain_data))
        {
            return same.name.clone();
        }
        let stem = record.name.trim_end_matches("_dtype").trim_end_matches("_type");
        let name = self.names.fresh(stem.to_upper_camel_case());
        self.all.push(Struct { name: name.clone(), fields, plain_data });
        name
    }

    /// The structs that `text` names, and those inside them.
    fn needed(&self, text: &str) -> Vec<&Struct> {
        let mut needed: Vec<&Struct> = Vec::new();
        // A struct is made after those that it holds.
        for one in self.all.iter().rev() {
            let mentions = |text: &str| {
                text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == one.name)
            };
            let mut inner = needed.iter().flat_map(|it| &it.fields);
            if mentions(text) || inner.any(|(_, ty)| mentions(ty)) {
                needed.push(one);
            }
        }
        needed
    }

    /// The entries of `records(…)` for the types in `text`.
    pub fn listing(&self, text: &str) -> Vec<String> {
        let entry = |Struct { name, fields, .. }: &Struct| {
            let fields: Vec<_> = fields.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
            format!("{name} {{ {} }}", fields.join(", "))
        };
        self.needed(text).into_iter().map(entry).collect()
    }

    /// Each struct's text, and whether the types in `text` need it.
    pub fn definitions(&self, text: &str) -> impl Iterator<Item = (String, bool)> {
        let needed = self.needed(text);
        self.all.iter().map(move |Struct { name, fields, plain_data }| {
            let mut text = String::from(if *plain_data {
                "// Needs `cargo add bytemuck --features derive`.\n\
                 #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]\n"
            } else {
                "#[derive(Clone, Copy)]\n"
            });
            if fields.iter().any(|(name, _)| name.contains(char::is_uppercase)) {
                text += "#[allow(non_snake_case)]\n";
            }
            let fields: String =
                fields.iter().map(|(name, ty)| format!("    pub {name}: {ty},\n")).collect();
            text += &format!("#[repr(C)]\npub struct {name} {{\n{fields}}}");
            (text, needed.iter().any(|it| it.name == *name))
        })
    }
}

pub fn number(dtype: Dtype) -> &'static str {
    match dtype {
        Dtype::Bool => "bool",
        Dtype::I8 => "i8",
        Dtype::I16 => "i16",
        Dtype::I32 => "i32",
        Dtype::I64 => "i64",
        Dtype::U8 => "u8",
        Dtype::U16 => "u16",
        Dtype::U32 => "u32",
        Dtype::U64 => "u64",
        Dtype::F8E4M3 => "F8E4M3",
        Dtype::F8E5M2 => "F8E5M2",
        Dtype::F16 => "f16",
        Dtype::BF16 => "bf16",
        Dtype::F32 => "f32",
        Dtype::F64 => "f64",
        Dtype::C64 => "Complex<f32>",
        Dtype::C128 => "Complex<f64>",
    }
}
