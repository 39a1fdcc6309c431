//! What generated code names. None of this is public API.

#[cfg(feature = "alloc")]
pub use alloc::vec::Vec;

pub use crate::schema::kind::Kind;
pub use crate::schema::node::{Member, Presence};
pub use crate::schema::restriction::Restriction;
pub use crate::schema::rules::Rules;
pub use crate::scope::{ContextProbe, UnsharedContext};
pub use crate::service::examples::{ExampleFn, ExampleWriter};
pub use crate::service::method::{Declaration, Method, Moderation};
pub use crate::template::source::Template;
pub use crate::template::structured::{
    Argument, OtherField, Plain, SerializedList, Structured, TemplateList, Unwritable, UseFields,
};
pub use crate::template::value::{Displayed, Named, Unrendered, Value};
pub use crate::tool::exclusive::ToolsMut;
pub use crate::tool::returned::{AlwaysSucceeds, FromMemoryId, Returned};
