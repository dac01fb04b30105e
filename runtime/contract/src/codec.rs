//! Turns the bytecode's types into bytes and back. Both directions come from one declaration.

/// A value that can be written as bytes, and read from bytes that live for `'a`.
pub(crate) trait Codec<'a>: Sized {
    fn encode(&self, out: &mut Vec<u8>);

    /// Takes one value off the front of `input`.
    fn decode(input: &mut &'a [u8]) -> Option<Self>;
}

/// Declares structs or enums, with their [`Codec`]. A variant is its position, then its fields.
macro_rules! encoded {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident $(<$life:lifetime>)? {
            $($(#[$field_meta:meta])* pub $field:ident: $ty:ty,)*
        }
    )+) => {$(
        $(#[$meta])*
        pub struct $name $(<$life>)? {
            $($(#[$field_meta])* pub $field: $ty,)*
        }

        impl<'a> $crate::codec::Codec<'a> for $name $(<$life>)? {
            fn encode(&self, out: &mut Vec<u8>) {
                $($crate::codec::Codec::encode(&self.$field, out);)*
            }

            fn decode(input: &mut &'a [u8]) -> Option<Self> {
                Some(Self { $($field: $crate::codec::Codec::decode(input)?,)* })
            }
        }
    )+};
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident {$(
            $(#[$variant_meta:meta])*
            $variant:ident $(($payload:ty))? $({ $($field:ident: $ty:ty),* $(,)? })?,
        )*}
    )+) => {$(
        $(#[$meta])*
        #[allow(missing_docs, reason = "a variant's comment covers its fields")]
        pub enum $name {
            $($(#[$variant_meta])* $variant $(($payload))? $({ $($field: $ty),* })?,)*
        }

        const _: () = {
            use $crate::codec::Codec;

            #[derive(Clone, Copy)]
            enum Tag { $($variant,)* }

            impl<'a> Codec<'a> for $name {
                fn encode(&self, out: &mut Vec<u8>) {
                    match self {$(
                        Self::$variant $((second!($payload, it)))? $({ $($field),* })? => {
                            out.push(Tag::$variant as u8);
                            $(<$payload>::encode(it, out);)?
                            $($($field.encode(out);)*)?
                        }
                    )*}
                }

                fn decode(input: &mut &'a [u8]) -> Option<Self> {
                    Some(match *[$(Tag::$variant),*].get(*input.split_off_first()? as usize)? {$(
                        Tag::$variant => Self::$variant
                            $((<$payload>::decode(input)?))?
                            $({ $($field: Codec::decode(input)?),* })?,
                    )*})
                }
            }
        };
    )+};
}

/// Lets a repetition depend on something that it doesn't show.
macro_rules! second {
    ($first:ty, $second:ident) => {
        $second
    };
}

/// Seven bits to a byte, the lowest first. The top bit says that more follow.
impl Codec<'_> for u64 {
    fn encode(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        let (mut value, mut shift) = (0, 0);
        while let [byte, rest @ ..] = *input
            && shift < u64::BITS
        {
            *input = rest;
            value |= ((*byte & 0x7f) as u64) << shift;
            if *byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
        None
    }
}

macro_rules! as_u64 {
    ($($ty:ty: $from:expr;)*) => {$(
        impl Codec<'_> for $ty {
            fn encode(&self, out: &mut Vec<u8>) {
                (*self as u64).encode(out);
            }

            fn decode(input: &mut &[u8]) -> Option<Self> {
                u64::decode(input).and_then($from)
            }
        }
    )*};
}

as_u64! {
    bool: |number| (number < 2).then_some(number == 1);
    u32: |number| number.try_into().ok();
    usize: |number| number.try_into().ok();
}

impl<'a> Codec<'a> for &'a str {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        out.extend_from_slice(self.as_bytes());
    }

    fn decode(input: &mut &'a [u8]) -> Option<Self> {
        let length = usize::decode(input)?;
        str::from_utf8(input.split_off(..length)?).ok()
    }
}

impl<'a, T: Codec<'a>> Codec<'a> for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        self.iter().for_each(|value| value.encode(out));
    }

    fn decode(input: &mut &'a [u8]) -> Option<Self> {
        Some(if bool::decode(input)? { Some(T::decode(input)?) } else { None })
    }
}

impl<'a, T: Codec<'a>> Codec<'a> for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(input: &mut &'a [u8]) -> Option<Self> {
        let mut items = Vec::new();
        for _ in 0..usize::decode(input)? {
            items.push(T::decode(input)?);
        }
        Some(items)
    }
}

impl<'a, T: Codec<'a> + Copy + Default, const N: usize> Codec<'a> for [T; N] {
    fn encode(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(input: &mut &'a [u8]) -> Option<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::decode(input)?;
        }
        Some(items)
    }
}
