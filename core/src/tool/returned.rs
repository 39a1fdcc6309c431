//! Between a tool function's signature and its [`Invocation`].

#![allow(missing_docs, reason = "only generated code names these")]

use core::fmt::Display;

use serde::Serialize;

use super::Invocation;
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// The error of a tool that may have to end the turn. `?` turns an `E` into one that goes to the
/// model, as any other error type does.
///
/// ```
/// use bespeak::{tool, tool::ToolError};
///
/// /// Read a note.
/// #[tool]
/// fn read_note(number: u8) -> Result<String, ToolError<&'static str>> {
///     if number == 0 {
///         return Err("notes count from 1".into());
///     }
///     std::fs::read_to_string(format!("notes/{number}")).map_err(ToolError::abort)
/// }
/// ```
#[derive(Debug)]
pub struct ToolError<E>(Result<E>);

impl<E> ToolError<E> {
    /// Ends the turn. The caller gets an error of kind [`Tool`](ErrorKind::Tool) with `cause` as its
    /// source, and the model never sees it.
    pub fn abort(cause: impl core::error::Error + Send + Sync + 'static) -> Self {
        let error = Error::new(
            ErrorKind::Tool,
            format_args!("a tool ended the turn: {cause}"),
        );
        Self(Err(error.with_source(cause)))
    }

    /// Like [`abort`](Self::abort), for a reason that is not an error value.
    pub fn abort_because(reason: impl Display) -> Self {
        Self(Err(error!(Tool, "a tool ended the turn: {reason}")))
    }
}

impl<E> From<E> for ToolError<E> {
    fn from(error: E) -> Self {
        Self(Ok(error))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's error",
    note = "the model reads the error, so it must implement `Display`"
)]
pub trait Failure {
    fn report(self, invocation: &mut Invocation<'_>) -> Result<()>;
}

#[diagnostic::do_not_recommend]
impl<E: Display> Failure for E {
    fn report(self, invocation: &mut Invocation<'_>) -> Result<()> {
        invocation.fail(self)
    }
}

impl<E: Display> Failure for ToolError<E> {
    fn report(self, invocation: &mut Invocation<'_>) -> Result<()> {
        invocation.fail(self.0?)
    }
}

/// What a tool returned. `Result` is `Serialize` too, so two blanket impls would conflict; but the
/// inherent method takes priority over that of [`AlwaysSucceeds`].
#[derive(Debug)]
#[expect(clippy::exhaustive_structs)]
pub struct Returned<T>(pub T);

impl<T, E> Returned<Result<T, E>> {
    pub fn finish(self, invocation: &mut Invocation<'_>) -> Result<()>
    where
        T: Serialize,
        E: Failure,
    {
        match self.0 {
            Ok(value) => invocation.succeed(&value),
            Err(error) => error.report(invocation),
        }
    }
}

pub trait AlwaysSucceeds<T> {
    fn finish(self, invocation: &mut Invocation<'_>) -> Result<()>
    where
        T: Serialize;
}

impl<T> AlwaysSucceeds<T> for Returned<T> {
    fn finish(self, invocation: &mut Invocation<'_>) -> Result<()>
    where
        T: Serialize,
    {
        invocation.succeed(&self.0)
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot take the memory id as `{Self}`",
    note = "use `&str`, `String` or an integer, or an `Option` of one"
)]
pub trait FromMemoryId<'a>: Sized {
    fn parse(id: &'a str) -> Option<Self>;

    fn extract(id: Option<&'a str>) -> Result<Self> {
        let parsed = id.and_then(Self::parse);
        parsed.ok_or_else(|| {
            error!(
                Config,
                "the memory id is not of the type that the tool takes"
            )
        })
    }
}

impl<'a> FromMemoryId<'a> for &'a str {
    fn parse(id: &'a str) -> Option<Self> {
        Some(id)
    }
}

macro_rules! parsed {
    ($($type:ty),*) => {$(
        impl FromMemoryId<'_> for $type {
            fn parse(id: &str) -> Option<Self> {
                id.parse().ok()
            }
        }
    )*};
}

parsed!(
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize
);
#[cfg(feature = "alloc")]
parsed!(alloc::string::String);
#[cfg(feature = "uuid")]
parsed!(uuid::Uuid);

impl<'a, T: FromMemoryId<'a>> FromMemoryId<'a> for Option<T> {
    fn parse(id: &'a str) -> Option<Self> {
        T::parse(id).map(Some)
    }

    fn extract(id: Option<&'a str>) -> Result<Self> {
        id.map(|_| T::extract(id)).transpose()
    }
}
