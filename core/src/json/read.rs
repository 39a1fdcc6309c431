//! The one deserializer. It is strict: `output::normalize` turns what models write into its input.

use core::fmt::{self, Display};

use bespeak_syntax::json::{plain_len, unescape_one};
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::{Decimal, float, number_len, value_len};
use crate::error::{Reason, WordTag};
use crate::text::{after, as_text, between, contains_byte};
use crate::transcript::copy;

/// Why a value was not accepted. The model reads this, so it is the same on every tier,
/// unless errors are terse.
#[derive(Debug)]
#[repr(C)]
pub struct ReadError(WordTag, Reason<79>);

type Result<T, E = ReadError> = core::result::Result<T, E>;

/// What should have come next. The reader's own steps fail with this, which fits in a register.
#[derive(Clone, Copy)]
#[repr(u32)] // A whole word takes less code to move and to test.
enum Wanted {
    Shape,
    Number,
    SmallerNumber,
    String,
    LessNesting,
    CheckedValue,
    Null,
    End,
}

pub(crate) struct Reader<'de> {
    rest: &'de str,
    /// Where strings with escapes are unescaped, so that they too can be borrowed.
    scratch: &'de mut [u8],
    depth: usize,
    /// Whether the text is unchecked, so that anything the type would pass over is an error.
    is_unchecked: bool,
    /// Whether a map's key comes next, which has quotes even if it is a number.
    at_key: bool,
    /// The text that the empty string in `rest` stands for.
    raw: Option<&'de str>,
}

impl<'de> Reader<'de> {
    /// Reads JSON that was checked against the type's schema.
    pub(crate) fn new(json: &'de str, scratch: &'de mut [u8], depth: usize) -> Self {
        Self {
            rest: json,
            scratch,
            depth,
            is_unchecked: false,
            at_key: false,
            raw: None,
        }
    }

    /// Marks the JSON as unchecked, so that reading fails wherever the schema could know better than
    /// the type.
    pub(crate) fn wary(self) -> Self {
        Self {
            is_unchecked: true,
            ..self
        }
    }

    /// Reads `text` as one string, which has no quotes or escapes.
    pub(crate) fn raw(text: &'de str) -> Self {
        Self {
            raw: Some(text),
            ..Self::new("\"\"", &mut [], 0)
        }
    }

    /// How much scratch space reading `json` can take.
    pub(crate) fn scratch_len(json: &[u8]) -> usize {
        if contains_byte(json, b'\\') {
            json.len()
        } else {
            0
        }
    }

    pub(crate) fn read<T: de::Deserialize<'de>>(mut self) -> Result<T> {
        let value = T::deserialize(&mut self)?;
        match self.peek() {
            None => Ok(value),
            Some(_) => Err(Wanted::End.into()),
        }
    }

    #[cfg_attr(target_pointer_width = "64", inline)] // Elsewhere one copy saves flash.
    fn peek(&mut self) -> Option<u8> {
        let first = *self.rest.as_bytes().first()?;
        if first > b' ' {
            return Some(first);
        }
        self.rest = self.rest.trim_ascii_start();
        self.rest.as_bytes().first().copied()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.rest = after(self.rest, 1);
        }
        found
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<(), Wanted> {
        if self.eat(byte) {
            return Ok(());
        }
        Err(Wanted::Shape)
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.peek();
        let rest = self.rest.strip_prefix(word);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn null(&mut self) -> Result<(), Wanted> {
        self.eat_word("null").then_some(()).ok_or(Wanted::Null)
    }

    #[cfg_attr(not(target_pointer_width = "64"), inline(never))] // One copy saves flash.
    fn number(&mut self) -> Result<&'de str, Wanted> {
        let quoted = self.at_key && self.eat(b'"');
        self.peek();
        let len = number_len(self.rest.as_bytes()).ok_or(Wanted::Number)?;
        let number = between(self.rest, 0, len);
        self.rest = after(self.rest, len);
        if quoted {
            self.expect(b'"')?;
        }
        Ok(number)
    }

    #[cfg_attr(target_pointer_width = "64", inline)]
    #[cfg_attr(not(target_pointer_width = "64"), inline(never))] // One copy saves flash.
    fn string(&mut self) -> Result<&'de str, Wanted> {
        self.expect(b'"')?;
        let len = plain_len(self.rest.as_bytes());
        match self.rest.split_at_checked(len) {
            Some((text, rest)) if rest.starts_with('"') => {
                self.rest = after(rest, 1);
                Ok(self.raw.unwrap_or(text))
            }
            _ => self.unescape().ok_or(Wanted::String),
        }
    }

    fn unescape(&mut self) -> Option<&'de str> {
        let mut len = 0;
        let mut encoded = [0; 4];
        loop {
            let bytes = self.rest.as_bytes();
            let (piece, used) = match bytes.first()? {
                b'"' => break,
                b'\\' => {
                    let (character, used) = unescape_one(bytes)?;
                    (character.encode_utf8(&mut encoded).as_bytes(), used)
                }
                0..0x20 => return None,
                _ => {
                    let plain = plain_len(bytes);
                    (bytes.get(..plain)?, plain)
                }
            };
            copy(self.scratch.get_mut(len..len + piece.len())?, piece);
            len += piece.len();
            self.rest = after(self.rest, used);
        }
        self.rest = after(self.rest, 1);
        Some(as_text(self.scratch.split_off_mut(..len)?))
    }

    #[inline]
    fn nested<T>(&mut self, open: u8, read: impl FnOnce(Items<'_, 'de>) -> Result<T>) -> Result<T> {
        // In ASCII each closing bracket comes two after its opening one.
        let close = open + 2;
        self.enter(open)?;
        let value = read(Items {
            reader: self,
            close,
            started: false,
        })?;
        self.leave(close)?;
        Ok(value)
    }

    #[inline]
    fn enter(&mut self, open: u8) -> Result<(), Wanted> {
        self.expect(open)?;
        self.depth = (self.depth.checked_sub(1)).ok_or(Wanted::LessNesting)?;
        Ok(())
    }

    #[inline]
    fn leave(&mut self, close: u8) -> Result<(), Wanted> {
        self.depth += 1;
        self.expect(close)
    }

    fn require_checked(&self) -> Result<(), Wanted> {
        match self.is_unchecked {
            true => Err(Wanted::CheckedValue),
            false => Ok(()),
        }
    }
}

macro_rules! integers {
    ($($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            let number = self.number()?.parse();
            visitor.$visit(number.map_err(|_| expected("an integer in range"))?)
        }
    )*};
}

macro_rules! same_as {
    ($target:ident: $($method:ident($($unused:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = ReadError;

    integers!(deserialize_i8 => visit_i8, deserialize_u8 => visit_u8);
    integers!(deserialize_i16 => visit_i16, deserialize_u16 => visit_u16);
    integers!(deserialize_i32 => visit_i32, deserialize_u32 => visit_u32);
    integers!(deserialize_i64 => visit_i64, deserialize_u64 => visit_u64);
    integers!(deserialize_i128 => visit_i128, deserialize_u128 => visit_u128);
    same_as!(deserialize_str: deserialize_string(), deserialize_char(), deserialize_identifier());
    same_as!(deserialize_seq: deserialize_bytes(), deserialize_byte_buf(), deserialize_tuple(usize));
    same_as!(deserialize_seq: deserialize_tuple_struct(&'static str, usize));
    same_as!(deserialize_map: deserialize_struct(&'static str, &'static [&'static str]));
    same_as!(deserialize_unit: deserialize_unit_struct(&'static str));

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.require_checked()?;
        match self.peek() {
            Some(b'"') => self.deserialize_str(visitor),
            Some(b'[') => self.deserialize_seq(visitor),
            Some(b'{') => self.deserialize_map(visitor),
            Some(b't' | b'f') => self.deserialize_bool(visitor),
            Some(b'n') => self.deserialize_unit(visitor),
            _ => {
                let number = self.number()?;
                match (number.parse(), number.parse()) {
                    (Ok(unsigned), _) => visitor.visit_u64(unsigned),
                    (_, Ok(negative @ ..0)) => visitor.visit_i64(negative),
                    _ => visitor.visit_f64(finite(float::parse_f64(Decimal::new(number)))?),
                }
            }
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.require_checked()?;
        self.peek();
        let len = value_len(self.rest, self.depth).ok_or_else(|| expected("a value"))?;
        self.rest = after(self.rest, len);
        visitor.visit_unit()
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let words = match self.at_key {
            true => ["\"true\"", "\"false\""],
            false => ["true", "false"],
        };
        let found = words.iter().position(|word| self.eat_word(word));
        visitor.visit_bool(found.ok_or_else(|| expected("true or false"))? == 0)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f32(finite(float::parse_f32(Decimal::new(self.number()?)))?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(finite(float::parse_f64(Decimal::new(self.number()?)))?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.string()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.eat_word("null") {
            true => visitor.visit_none(),
            false => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.null()?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nested(b'[', |items| visitor.visit_seq(items))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nested(b'{', |items| visitor.visit_map(items))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut variant = Variant::open(self)?;
        let value = visitor.visit_enum(&mut variant)?;
        variant.close()?;
        Ok(value)
    }
}

struct Items<'a, 'de> {
    reader: &'a mut Reader<'de>,
    close: u8,
    started: bool,
}

impl Items<'_, '_> {
    #[inline]
    fn has_next(&mut self) -> Result<bool, Wanted> {
        if self.reader.peek() == Some(self.close) {
            return Ok(false);
        }
        if core::mem::replace(&mut self.started, true) {
            self.reader.expect(b',')?;
        }
        Ok(true)
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = ReadError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        seed.deserialize(&mut *self.reader).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = ReadError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        self.reader.at_key = true;
        let key = seed.deserialize(&mut *self.reader)?;
        self.reader.at_key = false;
        Ok(Some(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.reader.expect(b':')?;
        seed.deserialize(&mut *self.reader)
    }
}

/// A variant whose name has been read: `"Name"`, or `{"Name":` with its data still to come.
///
/// One type serves both forms, so that each enum's visitor is compiled once.
struct Variant<'a, 'de> {
    reader: &'a mut Reader<'de>,
    name: &'de str,
    has_data: bool,
    is_unit: bool,
}

impl<'a, 'de> Variant<'a, 'de> {
    fn open(reader: &'a mut Reader<'de>) -> Result<Self, Wanted> {
        let has_data = reader.peek() != Some(b'"');
        if has_data {
            reader.enter(b'{')?;
        }
        let name = reader.string()?;
        if has_data {
            reader.expect(b':')?;
        }
        Ok(Self {
            reader,
            name,
            has_data,
            is_unit: false,
        })
    }

    fn data<T>(
        &mut self,
        kind: &str,
        read: impl FnOnce(&mut Reader<'de>) -> Result<T>,
    ) -> Result<T> {
        match self.has_data {
            true => read(self.reader),
            false => Err(expected(kind)),
        }
    }

    fn close(&mut self) -> Result<(), Wanted> {
        if !self.has_data {
            return Ok(());
        }
        if self.is_unit {
            self.reader.null()?;
        }
        self.reader.leave(b'}')
    }
}

impl<'de> de::EnumAccess<'de> for &mut Variant<'_, 'de> {
    type Error = ReadError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let name = BorrowedStrDeserializer::<ReadError>::new(self.name);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Variant<'_, 'de> {
    type Error = ReadError;

    fn unit_variant(self) -> Result<()> {
        self.is_unit = true;
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.data("newtype variant", |reader| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.data("tuple variant", |reader| reader.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.data("struct variant", |reader| reader.deserialize_map(visitor))
    }
}

fn finite<T>(number: Option<T>) -> Result<T, Wanted> {
    number.ok_or(Wanted::SmallerNumber)
}

#[cold]
#[inline(never)]
fn expected(what: &str) -> ReadError {
    ReadError::new(format_args!("expected {what}"))
}

impl From<Wanted> for ReadError {
    #[cold]
    #[inline(never)]
    fn from(wanted: Wanted) -> Self {
        expected(match wanted {
            Wanted::Shape => "another shape",
            Wanted::Number => "a number",
            Wanted::SmallerNumber => "a smaller number",
            Wanted::String => "a string",
            Wanted::LessNesting => "less nesting",
            Wanted::CheckedValue => "a checked value",
            Wanted::Null => "null",
            Wanted::End => "the end",
        })
    }
}

impl ReadError {
    #[inline(never)]
    fn new(reason: fmt::Arguments<'_>) -> Self {
        Self(WordTag::Error, Reason::of(reason))
    }
}

impl de::Error for ReadError {
    fn custom<T: Display>(reason: T) -> Self {
        Self::new(format_args!("{reason}"))
    }

    // The defaults display the unexpected value, which would link core's float formatting.
    fn invalid_type(_: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        Self::new(format_args!("expected {wanted}"))
    }

    fn invalid_value(unexpected: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        Self::invalid_type(unexpected, wanted)
    }

    // A fixed string displays its capacity as a `u64`, which would link 64-bit division.
    #[inline]
    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        expected("another length")
    }

    fn unknown_variant(_: &str, _: &'static [&'static str]) -> Self {
        expected("a known variant")
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match cfg!(bespeak_terse_errors) {
            true => "the value does not fit its type",
            false => self.1.as_str(),
        })
    }
}

impl core::error::Error for ReadError {}
