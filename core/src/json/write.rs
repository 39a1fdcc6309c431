//! The one serializer: JSON, and the plainer styles that prompts and tool results use.

use core::fmt::{self, Display, Write};

use serde::ser::{self, Serialize};

use super::{float, write_quoted};
use crate::error::Reason;

/// How the outermost value is written. Whatever is inside a map or a struct is always JSON.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Json,
    /// For a template: text bare, `None` as nothing, lists as `[a, b]`.
    Prose,
    /// For an example: like `Prose`, but a list has one item on each line.
    Lines,
    /// For a tool's result: text bare, `()` as `Success`.
    ToolResult,
    /// A map's key: a scalar in quotes.
    Key,
}

#[derive(Debug)]
pub(crate) enum WriteError {
    /// The sink took no more.
    Sink,
    /// The value has no JSON form, for this reason.
    Value(Reason<62>),
}

pub(crate) fn write<T: Serialize + ?Sized>(
    out: &mut dyn Write,
    style: Style,
    value: &T,
) -> Result<(), WriteError> {
    value.serialize(Writer { out, style })
}

type Done = Result<(), WriteError>;

struct Writer<'a> {
    out: &'a mut dyn Write,
    style: Style,
}

impl<'a> Writer<'a> {
    fn scalar(self, text: fmt::Arguments<'_>) -> Done {
        match self.style {
            Style::Key => Ok(write_quoted(self.out, text)?),
            _ => Ok(self.out.write_fmt(text)?),
        }
    }

    fn text(self, text: fmt::Arguments<'_>) -> Done {
        match self.style {
            Style::Json | Style::Key => Ok(write_quoted(self.out, text)?),
            Style::Prose | Style::Lines | Style::ToolResult => Ok(self.out.write_fmt(text)?),
        }
    }

    fn not_finite(self, is_nan: bool, is_negative: bool) -> Done {
        let word = match (self.style, is_nan, is_negative) {
            (Style::Prose, true, _) => "NaN",
            (Style::Prose, false, true) => "-Infinity",
            (Style::Prose, false, false) => "Infinity",
            _ => "null",
        };
        self.scalar(format_args!("{word}"))
    }

    fn open(self, opener: &str, closer: &'static str) -> Result<Compound<'a>, WriteError> {
        if self.style == Style::Key {
            return Err(ser::Error::custom("a map key must be text or a number"));
        }
        let (style, opener, closer) = match (self.style, closer) {
            (Style::Lines, "]") => (Style::Lines, "", ""),
            (Style::Prose, "]") => (Style::Prose, opener, closer),
            _ => (Style::Json, opener, closer),
        };
        self.out.write_str(opener)?;
        Ok(Compound {
            out: self.out,
            style,
            started: false,
            closer,
        })
    }

    fn open_variant(
        self,
        variant: &str,
        opener: &str,
        closer: &'static str,
    ) -> Result<Compound<'a>, WriteError> {
        let compound = self.open("{", closer)?;
        write_quoted(compound.out, format_args!("{variant}"))?;
        compound.out.write_str(opener)?;
        Ok(compound)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Done {
            self.scalar(format_args!("{value}"))
        }
    )*};
}

macro_rules! floats {
    ($($method:ident: $type:ty => $write:path),*) => {$(
        fn $method(self, value: $type) -> Done {
            if !value.is_finite() {
                return self.not_finite(value.is_nan(), value.is_sign_negative());
            }
            self.scalar(format_args!("{}", fmt::from_fn(|f| $write(f, value))))
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = WriteError;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    scalars!(serialize_bool: bool, serialize_i8: i8, serialize_i16: i16, serialize_i32: i32);
    scalars!(serialize_i64: i64, serialize_i128: i128, serialize_u8: u8, serialize_u16: u16);
    scalars!(serialize_u32: u32, serialize_u64: u64, serialize_u128: u128);
    floats!(serialize_f32: f32 => float::write_f32, serialize_f64: f64 => float::write_f64);

    fn serialize_char(self, value: char) -> Done {
        self.collect_str(&value)
    }

    fn serialize_str(self, value: &str) -> Done {
        self.collect_str(value)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Done {
        self.text(format_args!("{value}"))
    }

    fn serialize_bytes(self, value: &[u8]) -> Done {
        self.collect_seq(value)
    }

    fn serialize_none(self) -> Done {
        match self.style {
            Style::Prose => Ok(()),
            _ => self.scalar(format_args!("null")),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Done {
        match self.style {
            Style::ToolResult => self.scalar(format_args!("Success")),
            _ => self.serialize_none(),
        }
    }

    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Done {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Done {
        let mut compound = self.open_variant(variant, ":", "}")?;
        compound.item(value)?;
        compound.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>, WriteError> {
        self.open("[", "]")
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>, WriteError> {
        self.open("[", "]")
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>, WriteError> {
        self.open("[", "]")
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, WriteError> {
        self.open_variant(variant, ":[", "]}")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>, WriteError> {
        self.open("{", "}")
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>, WriteError> {
        self.open("{", "}")
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, WriteError> {
        self.open_variant(variant, ":{", "}}")
    }
}

struct Compound<'a> {
    out: &'a mut dyn Write,
    style: Style,
    started: bool,
    closer: &'static str,
}

impl Compound<'_> {
    fn separate(&mut self) -> Done {
        let comma = match self.style {
            Style::Prose => ", ",
            Style::Lines => "\n",
            _ => ",",
        };
        if core::mem::replace(&mut self.started, true) {
            self.out.write_str(comma)?;
        }
        Ok(())
    }

    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.separate()?;
        write(self.out, self.style, value)
    }

    fn key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.separate()?;
        write(self.out, Style::Key, key)?;
        Ok(self.out.write_str(":")?)
    }

    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        write(self.out, Style::Json, value)
    }

    fn field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Done {
        self.key(key)?;
        self.value(value)
    }

    fn close(self) -> Done {
        Ok(self.out.write_str(self.closer)?)
    }
}

macro_rules! compound {
    ($trait:ident: $($method:ident($($key:ident)?) => $target:ident),+) => {
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = WriteError;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Done {
                self.$target($($key,)? value)
            })+

            fn end(self) -> Done {
                self.close()
            }
        }
    };
}

compound!(SerializeSeq: serialize_element() => item);
compound!(SerializeTuple: serialize_element() => item);
compound!(SerializeTupleStruct: serialize_field() => item);
compound!(SerializeTupleVariant: serialize_field() => item);
compound!(SerializeMap: serialize_key() => key, serialize_value() => value);
compound!(SerializeStruct: serialize_field(key) => field);
compound!(SerializeStructVariant: serialize_field(key) => field);

impl From<fmt::Error> for WriteError {
    fn from(_: fmt::Error) -> Self {
        Self::Sink
    }
}

impl ser::Error for WriteError {
    fn custom<T: Display>(reason: T) -> Self {
        Self::Value(Reason::of(format_args!("{reason}")))
    }
}

impl Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sink => "the text does not fit",
            Self::Value(reason) => reason.as_str(),
        })
    }
}

impl core::error::Error for WriteError {}
