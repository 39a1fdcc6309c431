//! Reads a response. A stream is a series of them, with no marker at its end.

use core::task::{Poll, ready};

use bespeak::ErrorKind;
use bespeak::model::FinishReason;

use super::{CALLS, SIGNATURE, WITH_IDS};
use crate::assembly::{Assembly, CallName, Field, OpenCall, Target};
use crate::format::Decoders;
use crate::json::Reader;
use crate::token::{Inline, mentions};

pub(super) fn read(
    json: &mut Reader<'_>,
    reply: &mut Assembly<'_, '_>,
    _: &mut Decoders,
) -> Poll<()> {
    ready!(reply.read_objects(json, &mut |json, _, reply| envelope(json, reply)));

    // Gemini counts thoughts apart from the rest of the output.
    let counts = &mut reply.so_far.counts;
    if let Some(thoughts) = counts.reasoning {
        counts.output = Some(counts.output.unwrap_or(0).saturating_add(thoughts));
    }
    Poll::Ready(())
}

fn envelope(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            "candidates" => json.first(&mut |json| candidate(json, reply)),
            "promptFeedback" => json.only("blockReason", |json| {
                let mut reason = Inline::<32>::default();
                json.token(&mut reason);
                if !reason.is_empty() {
                    let reason = reason.as_str();
                    reply.failure.report(ErrorKind::ContentFilter, reason);
                }
            }),
            "usageMetadata" => usage(json, reply),
            "responseId" => reply.metadata(json, Field::Id),
            "modelVersion" => reply.metadata(json, Field::Model),
            "createTime" => reply.created_on(json),
            _ => reply.failure.member(json, key),
        }
    }
}

fn candidate(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    reply.saw_payload();
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            "content" => json.only("parts", |json| {
                reply.so_far.is_over |= !json.in_event();
                let mut parts = json.array();
                while parts.next(json) {
                    part(json, reply);
                }
            }),
            "finishReason" => finish_reason(json, reply),
            _ => json.skip(),
        }
    }
}

fn part(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    let (mut text, mut call, mut signature) = (Target::Text, None, None);
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            // Only a later key tells an answer from a thought.
            "text" => reply.pipe(json, Target::Held),
            "thought" => {
                if json.flag() {
                    text = Target::Reasoning;
                }
            }
            "functionCall" if json.peek() == Some(b'{') => {
                reply.release(text);
                call = function_call(json, reply);
            }
            "thoughtSignature" if json.peek() == Some(b'"') => {
                let state = reply.start_state(SIGNATURE);
                reply.pipe(json, state);
                signature = Some(state);
            }
            _ => json.skip(),
        }
    }
    reply.release(text);
    if let Some((state, call)) = signature.zip(call) {
        reply.tie_to_call(state, call);
    }
}

fn function_call(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) -> Option<OpenCall> {
    let mut called = CallName::default();
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            "id" => json.token(&mut called.id),
            "name" => json.token(&mut called.name),
            "args" => json.text_or_json(&mut |piece| reply.push(Target::Held, piece)),
            _ => json.skip(),
        }
    }
    let call = reply.start_call(None)?;
    reply.fill_call(call, &called);
    if call.ordinal == 0 {
        reply.state(CALLS, if called.id.is_empty() { "" } else { WITH_IDS });
    }
    Some(call)
}

fn finish_reason(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    const FILTERS: &str = "SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|ARMOR";
    let mut word = Inline::<40>::default();
    json.token(&mut word);
    let word = word.as_str();
    reply.so_far.finish = Some(match word {
        "" | "FINISH_REASON_UNSPECIFIED" => return,
        "STOP" => FinishReason::Stop,
        "MAX_TOKENS" | "CONTINUATION" => FinishReason::Length,
        "MISSING_THOUGHT_SIGNATURE" => return reply.failure.report(ErrorKind::BadRequest, word),
        _ if mentions(word.as_bytes(), FILTERS) => FinishReason::ContentFilter,
        _ if mentions(word.as_bytes(), "MALFORMED|TOOL_CALL") => {
            return reply.failure.report(ErrorKind::Server, word);
        }
        // Every other reason is one for which the model was stopped early.
        _ => return reply.failure.report(ErrorKind::Truncated, word),
    });
}

fn usage(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    // What its own tools, such as search, fed to the model is counted apart from the prompt.
    let (mut prompt, mut from_tools) = (None, None);
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        let counts = &mut reply.so_far.counts;
        match key {
            "promptTokenCount" => json.update(&mut prompt),
            "toolUsePromptTokenCount" => json.update(&mut from_tools),
            "candidatesTokenCount" => json.update(&mut counts.output),
            "cachedContentTokenCount" => json.update(&mut counts.cached),
            "thoughtsTokenCount" => json.update(&mut counts.reasoning),
            "serviceTier" => reply.metadata(json, Field::ServiceTier),
            _ => json.skip(),
        }
    }
    if let Some(prompt) = prompt {
        reply.so_far.counts.input = Some(prompt.saturating_add(from_tools.unwrap_or(0)));
    }
}
