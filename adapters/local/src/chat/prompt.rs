//! Restates a request as plain system, user and assistant turns.

use bespeak::message::{MessageRef, Role};
use bespeak::model::{Request, ToolChoice};
use bespeak::{Error, ErrorKind, Result};

use super::layout::respace;
use super::template::{Speaker, Turn};
use super::tools;

pub(super) fn turns(request: Request<'_>) -> Result<Vec<Turn>> {
    let mut turns = Vec::new();
    let mut messages = request.messages().peekable();
    while let Some(system) = messages.next_if(|message| message.role() == Role::System) {
        add_message(&mut turns, system, request)?;
    }
    // These go at the front, where the cache covers them from one call to the next.
    if request.tools().next().is_some() && request.tool_choice() != ToolChoice::None {
        add(&mut turns, Speaker::System, tools::instructions(request));
    }
    if let Some(schema) = request.schema() {
        let words = schema.instruction().to_string();
        add(&mut turns, Speaker::System, words.trim().to_owned());
    }
    for message in messages {
        add_message(&mut turns, message, request)?;
    }
    let result = request.messages().last().and_then(MessageRef::tool_result);
    let may_answer = matches!(request.tool_choice(), ToolChoice::Auto | ToolChoice::None);
    if result.is_some_and(|result| !result.is_error())
        && may_answer
        && let Some(last) = turns.last_mut()
    {
        last.content += tools::cue_to_answer(request);
    }
    if turns.is_empty() {
        let reason = "the request has no message to reply to";
        return Err(Error::new(ErrorKind::InvalidInput, reason));
    }
    Ok(turns)
}

fn add_message(turns: &mut Vec<Turn>, message: MessageRef<'_>, request: Request<'_>) -> Result<()> {
    if message.media().next().is_some() {
        let reason = "the local model reads only text, and a message has an image, sound or file";
        return Err(Error::new(ErrorKind::Unsupported, reason));
    }
    let is_typed_answer = message.role() == Role::Assistant && request.schema().is_some();
    let mut content = match (message.tool_result(), message.name()) {
        (Some(result), _) => tools::write_result(result),
        (None, Some(name)) => format!("{name}: {}", message.text()),
        (None, None) if is_typed_answer => respace(message.text()),
        (None, None) => message.text().to_owned(),
    };
    for call in message.tool_calls() {
        if !content.is_empty() && !content.ends_with('\n') {
            content.push('\n');
        }
        content += &tools::write_call(call.name(), &respace(call.arguments()));
    }
    let speaker = match message.role() {
        Role::System => Speaker::System,
        Role::Assistant => Speaker::Assistant,
        _ => Speaker::User,
    };
    add(turns, speaker, content);
    Ok(())
}

/// Joins one speaker's consecutive turns, since many templates insist on alternation.
fn add(turns: &mut Vec<Turn>, role: Speaker, content: String) {
    match turns.last_mut() {
        Some(last) if last.role == role => last.content += &format!("\n\n{content}"),
        _ => turns.push(Turn { role, content }),
    }
}
