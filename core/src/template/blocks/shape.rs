//! Finds the shape and the parts of anything that serialises.

use core::fmt::{self, Display};
use core::ops::ControlFlow;

use serde::ser::{self, Serialize, Serializer};

use super::Rendered;
use super::parts::{Key, Shape, Visit};
use crate::json::{self, Style, WriteError};

pub(in crate::template) fn shape_of<T: Serialize + ?Sized>(
    value: &T,
    visit: Visit<'_>,
) -> Rendered<Shape> {
    let mut walk = Walk {
        visit,
        shape: None,
        index: 0,
        key: heapless::String::new(),
        stopped: None,
    };
    let walked = value.serialize(&mut walk);
    walk.stopped.unwrap_or(walked.map_err(Into::into))?;
    Ok(walk.shape.unwrap_or(Shape::Null))
}

struct Walk<'v> {
    visit: Visit<'v>,
    shape: Option<Shape>,
    index: usize,
    /// A map's key, if it was given apart from its value. Only hand-written code does that.
    key: heapless::String<64>,
    /// Why `visit` wanted no more. serde can only be stopped by an error of its own type.
    stopped: Option<Rendered>,
}

type Walked<T = ()> = Result<T, WriteError>;

impl Walk<'_> {
    fn is_scalar(&mut self, is_true: bool) -> Walked {
        self.shape = Some(Shape::Scalar { is_true });
        Ok(())
    }

    fn part(&mut self, key: Key<'_>, value: &dyn crate::template::Value) -> Walked {
        self.index += 1;
        match (self.visit)(key, value) {
            Ok(ControlFlow::Continue(())) => Ok(()),
            result => {
                self.stopped = Some(result.map(drop));
                Err(WriteError::Sink)
            }
        }
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Walked {
            self.is_scalar(value != <$type>::default())
        }
    )*};
}

macro_rules! with_parts {
    ($shape:ident: $($method:ident($($type:ty),*))*) => {$(
        fn $method(self $(, _: $type)*) -> Walked<Self> {
            self.shape = Some(Shape::$shape);
            Ok(self)
        }
    )*};
}

impl Serializer for &mut Walk<'_> {
    type Ok = ();
    type Error = WriteError;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_f32(f32) serialize_f64(f64)
    }
    with_parts! { Collection:
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_map(Option<usize>)
    }
    with_parts! { Struct:
        serialize_tuple_struct(&'static str, usize) serialize_struct(&'static str, usize)
        serialize_tuple_variant(&'static str, u32, &'static str, usize)
        serialize_struct_variant(&'static str, u32, &'static str, usize)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Walked {
        self.is_scalar(!bytes.is_empty())
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Walked {
        self.shape = Some(Shape::of_text(&value));
        Ok(())
    }

    fn serialize_none(self) -> Walked {
        Ok(())
    }

    fn serialize_unit(self) -> Walked {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Walked {
        self.is_scalar(true)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, _: &'static str) -> Walked {
        self.is_scalar(true)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Walked {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Walked {
        value.serialize(self)
    }

    /// A path sees through a variant, but the variant is there even if what it holds is zero.
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        value: &T,
    ) -> Walked {
        value.serialize(&mut *self)?;
        match self.shape {
            Some(Shape::Scalar { .. }) => self.is_scalar(true),
            _ => Ok(()),
        }
    }
}

macro_rules! compound {
    ($trait:ident: $($methods:tt)*) => {
        impl ser::$trait for &mut Walk<'_> {
            type Ok = ();
            type Error = WriteError;

            $($methods)*

            fn end(self) -> Walked {
                Ok(())
            }
        }
    };
}

macro_rules! by_index {
    ($($trait:ident $method:ident)*) => {$(compound! { $trait:
        fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Walked {
            self.part(Key::Index(self.index), &value)
        }
    })*};
}

macro_rules! by_field {
    ($($trait:ident)*) => {$(compound! { $trait:
        fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Walked {
            self.part(Key::Field(key), &value)
        }

        fn skip_field(&mut self, key: &'static str) -> Walked {
            self.part(Key::Field(key), &())
        }
    })*};
}

by_index!(SerializeSeq serialize_element SerializeTuple serialize_element);
by_index!(SerializeTupleStruct serialize_field SerializeTupleVariant serialize_field);
by_field!(SerializeStruct SerializeStructVariant);

compound! { SerializeMap:
    fn serialize_entry<K: Serialize + ?Sized, V: Serialize + ?Sized>(&mut self, key: &K, value: &V) -> Walked {
        let key = fmt::from_fn(|f| json::write(f, Style::Prose, key).map_err(|_| fmt::Error));
        self.part(Key::Entry(&key), &value)
    }

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Walked {
        let written = json::write(&mut self.key, Style::Prose, key);
        written.map_err(|_| ser::Error::custom("a key of over 64 bytes needs `serialize_entry`"))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Walked {
        let key = core::mem::take(&mut self.key);
        self.part(Key::Entry(&key), &value)
    }
}
