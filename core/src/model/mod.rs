//! What a language model is to bespeak, and how to call one directly.
//!
//! A [`Model`] reads the [`Request`] of a [`Call`] and writes its [`Reply`]:
//!
//! ```
//! use bespeak::model::{Call, Model};
//!
//! struct Parrot;
//!
//! impl Model for Parrot {
//!     fn chat(&self, call: &mut Call<'_>) -> bespeak::Result<()> {
//!         let heard = call.request().messages().last().map(|message| message.text().to_owned());
//!         call.reply().text(&heard.unwrap_or_default())
//!     }
//! }
//! ```

mod call;
mod call_ids;
#[cfg(feature = "alloc")]
mod chat;
mod delta;
mod fallback;
mod gather;
mod parameters;
mod polling;
mod profile;
mod reply;
mod request;
mod response;
mod think_tags;
mod usage;

pub use call::Call;
#[cfg(feature = "alloc")]
pub(crate) use call_ids::invent_id;
#[cfg(feature = "alloc")]
pub use chat::{Chat, Response};
pub use delta::ToolCallDelta;
pub use fallback::Fallback;
pub use parameters::{Effort, Parameters};
pub(crate) use polling::OpenCall;
pub use profile::{Profile, SchemaSupport};
pub use reply::{Destination, MetadataField, Reply, Slot};
#[cfg(feature = "alloc")]
pub(crate) use request::Shortened;
pub(crate) use request::{Layout, RequestOptions};
pub use request::{OfferedTool, Request, ToolChoice};
#[cfg(feature = "alloc")]
pub(crate) use response::OwnedMetadata;
pub(crate) use response::Summary;
pub use response::{FinishReason, Metadata, ResponseRef};
pub(crate) use think_tags::{SortText, sort_text};
pub(crate) use usage::Spent;
pub use usage::Usage;

use crate::Result;

/// A chat model.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a model",
    note = "a constructor such as `bespeak_ureq::openai(…)` returns a `Result`: add `?`"
)]
pub trait Model {
    /// Answers the call's request by writing to its reply.
    fn chat(&self, call: &mut Call<'_>) -> Result<()>;

    /// What this model is called, and what it can do.
    fn profile(&self) -> Profile<'_> {
        Profile::new("", "")
    }
}

crate::forward_through_pointers!(Model {
    fn chat(&self, call: &mut Call<'_>) -> Result<()>;
    fn profile(&self) -> Profile<'_>;
});

/// A model that is a closure. It needs no allocator, so it suits tests on a device.
pub fn from_fn<F: Fn(&mut Call<'_>) -> Result<()>>(chat: F) -> FromFn<F> {
    FromFn(chat)
}

/// The model of [`from_fn`].
#[derive(Clone, Copy, Debug)]
pub struct FromFn<F>(F);

impl<F: Fn(&mut Call<'_>) -> Result<()>> Model for FromFn<F> {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        (self.0)(call)
    }
}
