use core::any::{Any, type_name};
use core::fmt;

use crate::Result;
use crate::error::error;

/// Which call this is, and what it carries that the model never sees.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub(crate) service: &'a str,
    pub(crate) method: &'a str,
    pub(crate) memory_id: Option<&'a str>,
    pub(crate) context: Option<&'a dyn Any>,
    #[cfg(feature = "std")]
    pub(crate) turn_id: Option<&'a str>,
}

impl<'a> Scope<'a> {
    pub(crate) const NONE: Self = Self {
        service: "",
        method: "",
        memory_id: None,
        context: None,
        #[cfg(feature = "std")]
        turn_id: None,
    };

    /// The name of the service's trait.
    pub fn service(self) -> &'a str {
        self.service
    }

    /// The name of the method.
    pub fn method(self) -> &'a str {
        self.method
    }

    /// The conversation, if the method uses memory.
    pub fn memory_id(self) -> Option<&'a str> {
        self.memory_id
    }

    /// The [id](crate::pause::Paused::id) under which a store keeps this turn, if it can pause or is
    /// durable. With a call's id it is a key that no other call has, and that a crash does not change.
    #[cfg(feature = "std")]
    pub fn turn_id(self) -> Option<&'a str> {
        self.turn_id
    }

    /// The method's `#[context]` parameter. It is an error if there is none of this type.
    pub fn context<T: Any>(self) -> Result<&'a T> {
        let context = self.context.and_then(<dyn Any>::downcast_ref);
        context.ok_or_else(|| self.missing_context(type_name::<T>()))
    }

    fn missing_context(self, wanted: &str) -> crate::Error {
        let method = crate::text::non_empty(self.method).unwrap_or("the call");
        error!(
            Config,
            "{method} must be given a context of type `{wanted}`"
        )
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope")
            .field("service", &self.service)
            .field("method", &self.method)
            .field("memory_id", &self.memory_id)
            .finish_non_exhaustive()
    }
}

/// Finds out for generated code whether a context is `Sync`. The inherent method takes priority over
/// that of [`UnsharedContext`], where it applies.
#[derive(Debug)]
#[expect(clippy::exhaustive_structs)]
#[allow(missing_docs, reason = "only generated code names it")]
pub struct ContextProbe<'a, T>(pub Option<&'a T>);

#[allow(missing_docs, reason = "only generated code names it")]
impl<'a, T: Any + Sync> ContextProbe<'a, T> {
    pub fn shared_context(self) -> Option<&'a (dyn Any + Sync)> {
        self.0.map(|context| context as _)
    }
}

#[allow(missing_docs, reason = "only generated code names it")]
pub trait UnsharedContext<'a>: Sized {
    fn shared_context(self) -> Option<&'a (dyn Any + Sync)> {
        None
    }
}

impl<'a, T> UnsharedContext<'a> for ContextProbe<'a, T> {}
