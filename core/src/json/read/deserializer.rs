//! The reader as serde sees it.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::Reader;
use super::error::{ReadError, Result, Wanted, expected};
use crate::json::{Decimal, float, value_len};
use crate::text::after;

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

impl<'de> Reader<'de> {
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
