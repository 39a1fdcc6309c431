//! Testing services, prompts, tools and stores without a server.
//!
//! A prompt's snapshot test takes three lines:
//!
//! ```
//! # use bespeak::{Result, service, testing::ScriptedModel};
//! # #[service]
//! # trait Critic {
//! #     #[user("Is this kind? {{it}}")]
//! #     fn is_kind(&self, review: &str) -> Result<bool>;
//! # }
//! let model = ScriptedModel::new(["true"]);
//! CriticService::builder(model.clone()).build()?.is_kind("Lovely!")?;
//! insta::assert_snapshot!(model.last_request(), @r"
//! [user]
//! Is this kind? Lovely!
//! You must answer strictly in the following format: one of [true, false]
//! ");
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! Without `std`, script a model with [`model::from_fn`](crate::model::from_fn).

mod contract;
mod journal;
mod reply;
mod scripted;
mod tool;

pub use contract::{check_store, check_store_threads};
pub use reply::ScriptedReply;
pub use scripted::{RecordedRequest, ScriptedModel};
pub use tool::call_tool;
