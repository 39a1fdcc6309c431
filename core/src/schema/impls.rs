//! [`Describe`] for the types of the standard library and of well-known crates.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use core::num::NonZero;
use core::str::FromStr;
use core::time::Duration;

use super::kind::Width;
use super::node::{Member, link};
use super::restriction::Restriction;
use super::{Describe, Format, Kind, Rules, Schema};

/// `describe! { [generics] Type => schema; … }`
macro_rules! describe {
    ($([$($generics:tt)*] $type:ty => $schema:expr;)*) => {$(
        impl<$($generics)*> Describe for $type {
            const SCHEMA: &'static Schema = $schema;
        }
    )*};
}

const fn leaf(kind: Kind) -> Schema {
    Schema::new(kind, &[])
}

const fn text(format: Format) -> Schema {
    leaf(Kind::Text(format))
}

const fn list<T: Describe>(is_set: bool) -> Schema {
    Schema::new(
        Kind::List { unique: is_set },
        const { &[Member::of::<T>()] },
    )
}

const fn map<K: Describe, V: Describe>() -> Schema {
    Schema::new(Kind::Map, const { &[Member::of::<K>(), Member::of::<V>()] })
}

const fn pointer_sized(narrow: Width, wide: Width) -> Schema {
    leaf(Kind::Integer(if usize::BITS < 64 { narrow } else { wide }))
}

describe! {
    [] () => &leaf(Kind::Null);
    [] bool => &leaf(Kind::Bool);
    [] f32 => &leaf(Kind::Float { single: true });
    [] f64 => &leaf(Kind::Float { single: false });
    [] isize => &pointer_sized(Width::I32, Width::I64);
    [] usize => &pointer_sized(Width::U32, Width::U64);
    [] str => &text(Format::Plain);
    [] char => &text(Format::Plain).ruled(&Rules::NONE.min_len(1).max_len(1));
    [T: Describe + ?Sized] &T => T::SCHEMA;
    [T: Describe] Option<T> => &Schema::new(Kind::Optional, &[Member::of::<T>()]).around(T::SCHEMA);
    [T: Describe] [T] => &list::<T>(false);
    [T: Describe, const N: usize] [T; N] => &list::<T>(false).ruled(&Rules::NONE.min_len(N).max_len(N));
    [const N: usize, L: heapless::LenType] heapless::String<N, L> =>
        &text(Format::Plain).ruled(&Rules::NONE.capacity(N));
    [T: Describe, const N: usize, L: heapless::LenType] heapless::Vec<T, N, L> =>
        &list::<T>(false).ruled(&Rules::NONE.max_len(N));
    [K: Describe, V: Describe, const N: usize] heapless::LinearMap<K, V, N> =>
        &map::<K, V>().ruled(&Rules::NONE.max_len(N));
}

const NANOS: &Schema = &leaf(Kind::Integer(Width::U32)).ruled(&Rules::NONE.max("999999999"));

const DURATION_FIELDS: &[Member] = &[
    Member::new("secs", link::<u64>),
    Member::new("nanos", || NANOS),
];

describe! {
    [] Duration => &Schema::new(Kind::Object { closed: true }, DURATION_FIELDS).named::<Self>("Duration");
}

/// `formatted! { Type => "format", "words for the model"; … }`, for types that are parsed from text.
macro_rules! formatted {
    ($($type:ty => $format:literal, $words:literal;)*) => {describe! {$(
        [] $type => &text(Format::Plain).ruled(const {
            &Rules::NONE.restricted(const { &Restriction::format($format, $words, parses::<$type>) })
        });
    )*}};
}

/// A URL parser would take a whole sentence, and escape its spaces.
fn parses<T: FromStr>(_: &Restriction, text: &str) -> bool {
    !text.contains(char::is_whitespace) && text.parse::<T>().is_ok()
}

formatted! {
    IpAddr => "ip", "an IP address, such as 192.0.2.1 or 2001:db8::1";
    Ipv4Addr => "ipv4", "an IPv4 address, such as 192.0.2.1";
    Ipv6Addr => "ipv6", "an IPv6 address, such as 2001:db8::1";
    SocketAddr => "socket-address", "an IP address and a port, such as 192.0.2.1:80 or [2001:db8::1]:80";
    SocketAddrV4 => "socket-address", "an IPv4 address and a port, such as 192.0.2.1:80";
    SocketAddrV6 => "socket-address", "an IPv6 address and a port, such as [2001:db8::1]:80";
}

#[cfg(feature = "url")]
formatted! {
    url::Url => "uri", "an absolute URL";
}

macro_rules! integers {
    ($($signed:ty: $signed_width:ident, $unsigned:ty: $unsigned_width:ident;)*) => {$(
        describe! {
            [] $signed => &leaf(Kind::Integer(Width::$signed_width));
            [] $unsigned => &leaf(Kind::Integer(Width::$unsigned_width));
            [] NonZero<$unsigned> =>
                &leaf(Kind::Integer(Width::$unsigned_width)).ruled(&Rules::NONE.min("1"));
        }
    )*};
}

integers! {
    i8: I8, u8: U8;
    i16: I16, u16: U16;
    i32: I32, u32: U32;
    i64: I64, u64: U64;
    i128: I128, u128: U128;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        describe! {
            [$first: Describe, $($rest: Describe),*] ($first, $($rest),*) =>
                &Schema::new(Kind::Tuple, &[Member::of::<$first>(), $(Member::of::<$rest>()),*]);
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

#[cfg(feature = "alloc")]
describe! {
    [] alloc::string::String => str::SCHEMA;
    [T: Describe + ?Sized] alloc::boxed::Box<T> => T::SCHEMA;
    [T: Describe + ?Sized] alloc::rc::Rc<T> => T::SCHEMA;
    [T: Describe + alloc::borrow::ToOwned + ?Sized] alloc::borrow::Cow<'_, T> => T::SCHEMA;
    [T: Describe] alloc::vec::Vec<T> => &list::<T>(false);
    [T: Describe] alloc::collections::VecDeque<T> => &list::<T>(false);
    [T: Describe] alloc::collections::BTreeSet<T> => &list::<T>(true);
    [K: Describe, V: Describe] alloc::collections::BTreeMap<K, V> => &map::<K, V>();
    [] serde_json::Value => &leaf(Kind::Any);
    [] serde_json::Map<alloc::string::String, serde_json::Value> =>
        &map::<&str, serde_json::Value>();
}

#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
describe! {
    [T: Describe + ?Sized] alloc::sync::Arc<T> => T::SCHEMA;
}

#[cfg(feature = "std")]
describe! {
    [] std::path::PathBuf => str::SCHEMA;
    [T: Describe, S] std::collections::HashSet<T, S> => &list::<T>(true);
    [K: Describe, V: Describe, S] std::collections::HashMap<K, V, S> => &map::<K, V>();
}

#[cfg(feature = "chrono")]
describe! {
    [] chrono::NaiveDate => &text(Format::Date);
    [] chrono::NaiveTime => &text(Format::Time);
    [] chrono::NaiveDateTime => &text(Format::DateTime);
    [Zone: chrono::TimeZone] chrono::DateTime<Zone> => &text(Format::Timestamp);
}

#[cfg(feature = "jiff")]
describe! {
    [] jiff::civil::Date => &text(Format::Date);
    [] jiff::civil::Time => &text(Format::Time);
    [] jiff::civil::DateTime => &text(Format::DateTime);
    [] jiff::Timestamp => &text(Format::Timestamp);
}

#[cfg(feature = "uuid")]
describe! {
    [] uuid::Uuid => &text(Format::Uuid);
}

#[cfg(feature = "rust_decimal")]
describe! {
    [] rust_decimal::Decimal => &text(Format::Decimal);
}

#[cfg(feature = "dashu")]
describe! {
    [] dashu_int::IBig => &text(Format::BigInteger);
    [] dashu_int::UBig => &text(Format::BigInteger);
}
