//! Values that follow a call wherever it goes: into its tools, parallel ones too, the services that they
//! call, and [`Events`](crate::stream::Events).
//!
//! This is for what a host must give to code that has no parameter for it, as `bespeak-tokio` gives its
//! runtime. For the data of one call, such as its user, prefer a `#[context]` parameter.
//!
//! ```
//! use bespeak::{ambient, stream::Events};
//!
//! #[derive(Clone, Debug, PartialEq)]
//! struct Region(&'static str);
//!
//! let events = ambient::with(Region("north"), || Events::spawn(|_| ambient::get::<Region>()));
//! assert_eq!(events.finish(), Some(Region("north")));
//! assert_eq!(ambient::get::<Region>(), None);
//! ```

use alloc::sync::Arc;
use core::any::Any;

use crate::nesting;

/// Runs `work` on this thread with `value` in force. It hides an outer value of the same type.
pub fn with<T: Clone + Send + Sync + 'static, R>(value: T, work: impl FnOnce() -> R) -> R {
    let outer = nesting::ambient();
    nesting::with_ambient(Arc::new(Values { outer, value }), work)
}

/// The innermost value of this type that is in force.
pub fn get<T: Clone + 'static>() -> Option<T> {
    let innermost = nesting::ambient();
    core::iter::successors(innermost.as_deref(), |values| values.outer.as_deref())
        .find_map(|values| values.value.downcast_ref().cloned())
}

/// A list from the innermost value outwards.
pub(crate) struct Values<T: ?Sized = dyn Any + Send + Sync> {
    outer: Option<Arc<Values>>,
    value: T,
}
