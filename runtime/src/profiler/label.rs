//! What a range or a mark shows.

use std::fmt;
use std::sync::OnceLock;

/// The text of a range or a mark, with an optional category, colour and number.
///
/// Wherever one is wanted, a `&str`, a `&String` or a [`&RegisteredString`](RegisteredString) will
/// do too.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Label<'a> {
    pub(super) text: &'a str,
    pub(super) registered: Option<&'a Name>,
    pub(super) category: Option<&'a Name>,
    pub(super) color: Option<Color>,
    pub(super) payload: Option<Number>,
}

impl<'a> Label<'a> {
    /// A label with only a text.
    #[inline]
    pub fn new(text: impl Into<Label<'a>>) -> Self {
        text.into()
    }

    /// Puts it in a category, by which tools sort and filter.
    #[inline]
    pub fn category(self, category: &'a Category) -> Self {
        Label { category: Some(&category.0), ..self }
    }

    /// Gives it a colour in a timeline.
    #[inline]
    pub fn color(self, color: Color) -> Self {
        Label { color: Some(color), ..self }
    }

    /// Attaches a number, which is cheaper than formatting it into the text.
    #[inline]
    pub fn payload(self, payload: impl Into<Payload>) -> Self {
        Label { payload: Some(payload.into().0), ..self }
    }
}

impl<'a> From<&'a str> for Label<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Label { text, registered: None, category: None, color: None, payload: None }
    }
}

impl<'a> From<&'a String> for Label<'a> {
    #[inline]
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl<'a> From<&'a RegisteredString> for Label<'a> {
    #[inline]
    fn from(RegisteredString(name): &'a RegisteredString) -> Self {
        Label { registered: Some(name), ..name.text.into() }
    }
}

/// A text that a profiler is given once, and not with each range or mark. Keep it in a `static`.
///
/// It can be used in any domain, and is registered in each on first use.
#[derive(Debug)]
pub struct RegisteredString(Name);

impl RegisteredString {
    /// Registers nothing yet.
    pub const fn new(text: &'static str) -> Self {
        RegisteredString(Name::new(text))
    }

    /// The one for a text that is known only at run time. It lasts as long as the process.
    #[cfg(feature = "__driver")]
    pub(crate) fn shared(text: &str) -> &'static RegisteredString {
        use std::collections::BTreeMap;
        use std::sync::Mutex;

        static ALL: Mutex<BTreeMap<&str, &RegisteredString>> = Mutex::new(BTreeMap::new());
        let mut all = crate::lock(&ALL);
        all.get(text).copied().unwrap_or_else(|| {
            let text = &*text.to_owned().leak();
            *all.entry(text).or_insert(Box::leak(Box::new(RegisteredString::new(text))))
        })
    }
}

/// A named group of ranges and marks. Keep it in a `static`.
///
/// It can be used in any domain, and is named in each on first use.
#[derive(Debug)]
pub struct Category(Name);

impl Category {
    /// Names nothing yet.
    pub const fn new(name: &'static str) -> Self {
        Category(Name::new(name))
    }
}

/// A text, and the id that it has been given in each domain.
pub(super) struct Name {
    pub text: &'static str,
    ids: Ids,
}

/// Pairs of a domain's handle and an id. The list only grows, so reading it takes no lock.
struct Ids(OnceLock<Box<(usize, usize, Ids)>>);

impl Name {
    const fn new(text: &'static str) -> Name {
        Name { text, ids: Ids(OnceLock::new()) }
    }

    pub fn id_in(&self, domain: usize, register: impl Fn() -> usize) -> usize {
        let mut list = &self.ids;
        loop {
            let new = || Box::new((domain, register(), Ids(OnceLock::new())));
            let (owner, id, rest) = &**list.0.get_or_init(new);
            if *owner == domain {
                return *id;
            }
            list = rest;
        }
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// The colour of a range or a mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color {
    pub(super) argb: u32,
}

macro_rules! colors {
    ($($name:ident = $rgb:literal,)*) => {$(
        #[doc = concat!("`", stringify!($rgb), "`")]
        pub const $name: Color = Color { argb: 0xff00_0000 | $rgb };
    )*};
}

impl Color {
    colors! {
        RED = 0xd62728,
        ORANGE = 0xff7f0e,
        YELLOW = 0xf2c80f,
        GREEN = 0x2ca02c,
        CYAN = 0x17becf,
        BLUE = 0x1f77b4,
        PURPLE = 0x9467bd,
        GRAY = 0x7f7f7f,
    }

    /// The colour with these parts.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Color {
        Color { argb: u32::from_be_bytes([0xff, red, green, blue]) }
    }
}

/// The number that a [`Label`] carries: an integer of up to 64 bits, an `f32` or an `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Payload(Number);

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

macro_rules! payloads {
    ($($($ty:ty)* => $kind:ident;)*) => {$($(
        impl From<$ty> for Payload {
            #[inline]
            fn from(number: $ty) -> Payload {
                Payload(Number::$kind(number as _))
            }
        }
    )*)*};
}

payloads! {
    i8 i16 i32 i64 isize => Signed;
    u8 u16 u32 u64 usize => Unsigned;
    f32 => Single;
    f64 => Double;
}
