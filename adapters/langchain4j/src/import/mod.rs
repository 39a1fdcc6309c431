//! Bytes become JSON objects (`json`), those become records (`record`, `content`), calls find their
//! results (`pairing`), and the gaps are filled (`history`).

mod content;
mod history;
mod json;
mod pairing;
mod record;

use bespeak::message::Message;
use bespeak::{Error, ErrorKind, Result};
use record::Body;

use crate::Repair;
use crate::repair::Log;

/// Reads one conversation, as any version of LangChain4j wrote it, and repairs it.
///
/// `json` is an array of messages, `null`, or messages one after another, in UTF-8 or in UTF-16
/// with a byte order mark. What is not a chat message is an error that says where it stands.
pub fn import(json: impl AsRef<[u8]>) -> Result<Import> {
    let invalid = |fault| {
        let message = format_args!("cannot import LangChain4j's JSON: {fault}");
        Error::new(ErrorKind::InvalidInput, message)
    };
    let text = json::decode(json.as_ref()).map_err(invalid)?;
    let sources = json::messages(&text).map_err(invalid)?;

    let mut import = Import::default();
    let mut records = Vec::new();
    for (index, source) in sources.into_iter().enumerate() {
        let repairs = &mut import.repairs;
        let record = record::read(source, &mut Log { repairs, index });
        let record = record.map_err(|fault| invalid(format!("message {}: {fault}", index + 1)))?;
        match record.body {
            Body::System(text) => import.system_messages.push(text),
            Body::Custom => import.custom_messages.push(json::compact(source)),
            _ => records.push(record),
        }
    }
    import.messages = history::build(&records, &mut import.repairs);
    import.repairs.sort_by_key(Repair::index);
    Ok(import)
}

/// A conversation that was read, and all that was set aside or changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Import {
    messages: Vec<Message>,
    system_messages: Vec<String>,
    custom_messages: Vec<String>,
    repairs: Vec<Repair>,
}

impl Import {
    /// The history, in whole turns. [`Memory::seed`](bespeak::memory::Memory::seed) accepts it.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The text of each `SYSTEM` message. History holds none, since a service renders its own.
    pub fn system_messages(&self) -> &[String] {
        &self.system_messages
    }

    /// The JSON of each `CUSTOM` message. History holds none.
    pub fn custom_messages(&self) -> &[String] {
        &self.custom_messages
    }

    /// What was changed, in the order of the input.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }
}
