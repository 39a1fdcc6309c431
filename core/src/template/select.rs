//! Follows a path such as `items.0.name` into anything that serialises.

use core::fmt::{self, Display, Write};

use serde::ser::{self, Serialize, Serializer};

use crate::json::{self, Style, WriteError};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Found {
    Nothing,
    /// A `None` stands at the end of the path, or on the way.
    Null,
    /// It was written.
    Value,
}

type Outcome = Result<Found, WriteError>;

/// Writes the part of `value` at `path`.
pub(super) fn select<T: Serialize + ?Sized>(value: &T, path: &str, out: &mut dyn Write) -> Outcome {
    // At the end of the path, the selector only tells a null from a value, which is then written.
    match value.serialize(Selector { path, out }) {
        Ok(Found::Null) => Ok(Found::Null),
        _ if path.is_empty() => json::write(out, Style::Prose, value).map(|()| Found::Value),
        other => other,
    }
}

struct Selector<'a> {
    path: &'a str,
    out: &'a mut dyn Write,
}

/// Goes through the fields, entries or items of a value for the one that the path names.
struct Search<'a> {
    name: &'a str,
    rest: &'a str,
    out: &'a mut dyn Write,
    index: usize,
    key_matches: bool,
    found: Found,
}

impl<'a> Selector<'a> {
    fn search(self) -> Result<Search<'a>, WriteError> {
        if self.path.is_empty() {
            // A value with parts is no null. An error is the way to stop serde from visiting them.
            return Err(WriteError::Sink);
        }
        let (name, rest) = bespeak_syntax::split_path(self.path);
        Ok(Search {
            name,
            rest,
            out: self.out,
            index: 0,
            key_matches: false,
            found: Found::Nothing,
        })
    }
}

macro_rules! without_parts {
    ($found:ident: $($method:ident($($type:ty),*))*) => {$(
        fn $method(self $(, _: $type)*) -> Outcome {
            Ok(Found::$found)
        }
    )*};
}

macro_rules! with_parts {
    ($($method:ident($($type:ty),*))*) => {$(
        fn $method(self $(, _: $type)*) -> Result<Search<'a>, WriteError> {
            self.search()
        }
    )*};
}

impl<'a> Serializer for Selector<'a> {
    type Ok = Found;
    type Error = WriteError;
    type SerializeSeq = Search<'a>;
    type SerializeTuple = Search<'a>;
    type SerializeTupleStruct = Search<'a>;
    type SerializeTupleVariant = Search<'a>;
    type SerializeMap = Search<'a>;
    type SerializeStruct = Search<'a>;
    type SerializeStructVariant = Search<'a>;

    without_parts!(Null: serialize_none() serialize_unit());
    without_parts! { Nothing:
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_f32(f32) serialize_f64(f64)
        serialize_unit_struct(&'static str) serialize_unit_variant(&'static str, u32, &'static str)
    }
    with_parts! {
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_map(Option<usize>)
        serialize_tuple_struct(&'static str, usize) serialize_struct(&'static str, usize)
        serialize_tuple_variant(&'static str, u32, &'static str, usize)
        serialize_struct_variant(&'static str, u32, &'static str, usize)
    }

    fn collect_str<T: Display + ?Sized>(self, _: &T) -> Outcome {
        Ok(Found::Nothing)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Outcome {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        value: &T,
    ) -> Outcome {
        match self.path {
            "" => Ok(Found::Nothing),
            _ => value.serialize(self),
        }
    }
}

impl Search<'_> {
    fn visit<T: Serialize + ?Sized>(&mut self, matches: bool, value: &T) -> Result<(), WriteError> {
        if matches && self.found == Found::Nothing {
            self.found = select(value, self.rest, self.out)?;
        }
        Ok(())
    }

    fn is_named<T: Serialize + ?Sized>(&self, key: &T) -> bool {
        let mut unmatched = Unmatched(self.name);
        json::write(&mut unmatched, Style::Prose, key).is_ok() && unmatched.0.is_empty()
    }
}

/// Compares what is written to it with a text, and keeps the rest of that. A difference is an error.
pub(super) struct Unmatched<'a>(pub(super) &'a str);

impl Write for Unmatched<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = self.0.strip_prefix(text).ok_or(fmt::Error)?;
        Ok(())
    }
}

macro_rules! search {
    ($trait:ident: $($methods:tt)*) => {
        impl ser::$trait for Search<'_> {
            type Ok = Found;
            type Error = WriteError;

            $($methods)*

            fn end(self) -> Outcome {
                Ok(self.found)
            }
        }
    };
}

macro_rules! by_index {
    ($($trait:ident $method:ident)*) => {$(search! { $trait:
        fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), WriteError> {
            let matches = self.is_named(&self.index);
            self.index += 1;
            self.visit(matches, value)
        }
    })*};
}

macro_rules! by_field {
    ($($trait:ident)*) => {$(search! { $trait:
        fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), WriteError> {
            self.visit(key == self.name, value)
        }

        fn skip_field(&mut self, key: &'static str) -> Result<(), WriteError> {
            self.visit(key == self.name, &())
        }
    })*};
}

by_index!(SerializeSeq serialize_element SerializeTuple serialize_element);
by_index!(SerializeTupleStruct serialize_field SerializeTupleVariant serialize_field);
by_field!(SerializeStruct SerializeStructVariant);

search! { SerializeMap:
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), WriteError> {
        self.key_matches = self.is_named(key);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), WriteError> {
        self.visit(self.key_matches, value)
    }
}
