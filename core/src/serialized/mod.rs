//! The serde forms of usage and of owned events, which `docs/streaming.md` specifies, and of calls
//! that wait.
//!
//! They are written by hand so that core does not need serde's derive. A key that is not known is
//! passed over, and so a later release can add one.

#[cfg(feature = "std")]
mod event;
#[cfg(feature = "alloc")]
mod parts;
mod usage;
mod waiting;

#[cfg(feature = "alloc")]
use {
    serde::de::{DeserializeOwned, Error},
    serde::{Deserialize, Deserializer},
    serde_json::Value,
};

/// Serialises the pairs as a struct of this name.
macro_rules! write_struct {
    ($serializer:expr, $name:literal { $($key:literal: $value:expr),* $(,)? }) => {{
        use serde::ser::SerializeStruct;

        let mut fields = $serializer.serialize_struct($name, [$($key),*].len())?;
        $(fields.serialize_field($key, &$value)?;)*
        fields.end()
    }};
}
use write_struct;

/// An object that has been read whole, since its keys may come in any order.
#[cfg(feature = "alloc")]
struct Object(serde_json::Map<alloc::string::String, Value>);

#[cfg(feature = "alloc")]
impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::Map::deserialize(deserializer).map(Self)
    }
}

#[cfg(feature = "alloc")]
impl Object {
    /// The value under `key`. Only an `Option` may be absent.
    fn take<T: DeserializeOwned, E: Error>(&mut self, key: &'static str) -> Result<T, E> {
        match self.0.remove(key) {
            Some(value) => {
                T::deserialize(value).map_err(|error| E::custom(format_args!("`{key}`: {error}")))
            }
            None => T::deserialize(Value::Null).map_err(|_| E::missing_field(key)),
        }
    }
}
