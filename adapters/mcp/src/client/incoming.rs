//! What a server's message means to the client, whichever transport brought it.

use std::prelude::rust_2024::*;

use bespeak_syntax::OrBug;
use bespeak_syntax::json::{read_code_unit, read_escape};

use super::link::{Answer, Progress, Refusal};
use super::settings::Settings;
use crate::json::Json;
use crate::protocol::{METHOD_NOT_FOUND, Message, Request};

const MAX_DEPTH: usize = 128;

pub(super) enum Incoming {
    /// With no id if the server could not tell which request it was.
    Answer(Option<u64>, Answer),
    Progress(u64, Progress),
    /// The server asked something, and this is what to send back.
    Reply(String),
}

/// The messages in `text`, which may be a batch, or `None` if it is not JSON-RPC.
pub(super) fn read(text: &str, settings: &Settings) -> Option<Vec<Incoming>> {
    let mended;
    let json = match Json::parse(text, MAX_DEPTH) {
        Some(json) => json,
        None => {
            mended = without_half_characters(text);
            Json::parse(&mended, MAX_DEPTH)?
        }
    };
    let single = (!json.is_array()).then_some(json);
    let mut found = Vec::new();
    for message in single.into_iter().chain(json.items()) {
        found.extend(match Message::of(message) {
            Message::Invalid { .. } => return None,
            Message::Request(request) => Some(Incoming::Reply(reply_to(request))),
            Message::Notification { method, params } => notification(method, params, settings),
            Message::Response { id, outcome } => {
                let answer = match outcome {
                    Ok(result) => Answer::Result(result.to_owned()),
                    Err(error) => Answer::Refusal(Refusal::of(error)),
                };
                let number = own_id(id);
                (number.is_some() || id.is_null()).then_some(Incoming::Answer(number, answer))
            }
        });
    }
    Some(found)
}

/// Ids are sent as numbers, and some servers give them back as strings.
fn own_id(id: Json<'_>) -> Option<u64> {
    id.scalar().or_else(|| id.string()?.parse().ok())
}

fn reply_to(request: Request<'_>) -> String {
    let id = request.id.raw();
    if request.method.is("ping") {
        return format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#);
    }
    let error = format!(r#"{{"code":{METHOD_NOT_FOUND},"message":"Method not found"}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

fn notification(method: Json<'_>, params: Json<'_>, settings: &Settings) -> Option<Incoming> {
    if method.is("notifications/message") {
        let data = params.get("data");
        settings.log(data.string().as_deref().unwrap_or(data.raw()));
    }
    if !method.is("notifications/progress") {
        return None;
    }
    let progress = Progress {
        done: params.get("progress").scalar()?,
        total: params.get("total").scalar(),
        message: params.get("message").string(),
    };
    Some(Incoming::Progress(
        own_id(params.get("progressToken"))?,
        progress,
    ))
}

/// JavaScript writes half of a surrogate pair when a server cuts a text in the middle of an emoji.
/// That should cost the character, and not the result.
fn without_half_characters(text: &str) -> String {
    let (mut mended, mut rest) = (String::new(), text);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        mended.push_str(before);
        let (len, replacement) = match read_escape(escape.as_bytes()) {
            Ok((_, len)) => (len, None),
            Err(_) => match read_code_unit(escape.as_bytes()) {
                Ok((_, len)) => (len, Some("\u{FFFD}")),
                Err(_) => (1, None),
            },
        };
        let (escape, after) = escape.split_at_checked(len).or_bug();
        mended.push_str(replacement.unwrap_or(escape));
        rest = after;
    }
    mended + rest
}
