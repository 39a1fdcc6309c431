//! Asking a model about the question that is being searched for.

use bespeak::message::{Message, Role};
use bespeak::model::{Chat, FinishReason};
use bespeak::retrieval::Search;
use bespeak::{Model, Result};

/// A follow-up refers to what was just said, and an answer names its subject early.
const MOST_MESSAGES: usize = 6;
const MOST_MESSAGE_BYTES: usize = 1000;

/// The latest of what the user and the assistant said, a line for each message. It is empty at the
/// start of a conversation.
pub(super) fn recent(search: &Search<'_>) -> String {
    let lines = search.history().filter_map(|message| {
        let speaker = match message.role() {
            Role::User => "User",
            Role::Assistant => "Assistant",
            _ => return None,
        };
        let text = message.text().trim();
        let kept = &text[..text.floor_char_boundary(MOST_MESSAGE_BYTES)];
        let cut = if kept.len() < text.len() { "…" } else { "" };
        (!text.is_empty()).then(|| format!("{speaker}: {}{cut}\n", kept.replace('\n', " ")))
    });
    let lines: Vec<_> = lines.collect();
    lines[lines.len().saturating_sub(MOST_MESSAGES)..].concat()
}

/// The model's reply, unless it is blank, refused or cut off.
pub(super) fn ask(
    model: &dyn Model,
    messages: &[Message],
    search: &mut Search<'_>,
) -> Result<Option<String>> {
    let response = Chat::new(messages).send(model)?;
    search.add_usage(response.usage());
    let text = response.message().text().trim();
    let is_whole = response.finish_reason() == FinishReason::Stop && !text.is_empty();
    Ok(is_whole.then(|| text.into()))
}
