//! Turns that wait: for a person's approval, for a result from elsewhere, or after a crash.
//!
//! A method that returns [`Progress`] can pause, and one that is marked `#[resumes]` takes its turn up
//! again, in this process or another. History ends up as if it had never paused.
//!
//! ```
//! use bespeak::pause::{Paused, Progress};
//! use bespeak::testing::{ScriptedModel, ScriptedReply};
//! use bespeak::{Result, memory::Memory, service, tool};
//!
//! #[service]
//! trait Support {
//!     fn chat(&self, #[memory_id] customer: &str, message: &str) -> Result<Progress<String>>;
//!
//!     #[resumes(chat)]
//!     fn resume(&self, #[memory_id] customer: &str, turn: &Paused) -> Result<Progress<String>>;
//! }
//!
//! /// Refund an order.
//! #[tool]
//! fn refund(order: u32) {}
//!
//! # let replies = [ScriptedReply::call("refund", r#"{"order": 7}"#), "Refunded.".into()];
//! # let model = ScriptedModel::new(replies);
//! let support = SupportService::builder(model)
//!     .tools(RefundTool)
//!     .approve(|call| call.defer())
//!     .memory(Memory::in_process())
//!     .build()?;
//!
//! if let Progress::Paused(mut turn) = support.chat("ada", "Refund order 7.")? {
//!     let id = turn.waiting().next().unwrap().id().to_owned();
//!     turn.approve(&id)?;
//!     assert_eq!(support.resume("ada", &turn)?.done().unwrap(), "Refunded.");
//! }
//! # Ok::<(), bespeak::Error>(())
//! ```

mod check;
pub(crate) mod closing;
pub(crate) mod format;
mod paused;
pub(crate) mod storage;
mod waiting;

pub use paused::Paused;
pub use storage::Storage;
pub use waiting::{Waiting, WaitingFor};

use crate::Heap;

/// An answer, or a turn that waits: return `Result<Progress<T>>` in place of `Result<T>`.
///
/// Without an allocator, say where a paused turn is kept: `Progress<T, Stack<1024>>`.
#[derive(Clone, Debug)]
#[must_use = "the turn may be paused"]
#[expect(clippy::exhaustive_enums, reason = "a turn has its answer, or not yet")]
pub enum Progress<T, S: storage::Holder = Heap> {
    /// The turn has ended, and is stored.
    Done(T),
    /// The turn waits for some of its tool calls. History does not hold it yet.
    Paused(Paused<S>),
}

impl<T, S: Storage> Progress<T, S> {
    /// The answer, if there is one.
    pub fn done(self) -> Option<T> {
        match self {
            Self::Done(answer) => Some(answer),
            Self::Paused(_) => None,
        }
    }

    /// The turn, if it is paused.
    pub fn paused(self) -> Option<Paused<S>> {
        match self {
            Self::Done(_) => None,
            Self::Paused(turn) => Some(turn),
        }
    }
}
