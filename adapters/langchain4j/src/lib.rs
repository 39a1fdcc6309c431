//! Moves conversations between bespeak and the JSON of LangChain4j's `ChatMessageSerializer`.
//!
//! ```
//! use bespeak::memory::Memory;
//!
//! let json = r#"[
//!     {"text":"Be brief.","type":"SYSTEM"},
//!     {"id":"7","toolName":"weather","text":"sunny","type":"TOOL_EXECUTION_RESULT"},
//!     {"contents":[{"text":"Thanks!","type":"TEXT"}],"type":"USER"},
//!     {"text":"You're welcome.","type":"AI"}
//! ]"#;
//!
//! let import = bespeak_langchain4j::import(json)?;
//! assert_eq!(import.system_messages(), ["Be brief."]);
//! assert_eq!(
//!     import.repairs()[0].to_string(),
//!     "message 2: removed a tool result that answers no call",
//! );
//!
//! let memory = Memory::in_process();
//! memory.seed("ada", import.messages())?;
//!
//! let export = bespeak_langchain4j::export(&memory.all_messages("ada")?)?;
//! assert!(export.json().contains("Thanks!"));
//! # Ok::<(), bespeak::Error>(())
//! ```

#![forbid(unsafe_code)]

mod export;
mod import;
mod names;
mod repair;

pub use export::{Export, export};
pub use import::{Import, import};
pub use repair::{Repair, RepairKind};

/// The provider of the [`ProviderState`](bespeak::message::ProviderState) that keeps a message's
/// `attributes`, as a JSON object. No model is sent it.
pub const PROVIDER: &str = "langchain4j";
