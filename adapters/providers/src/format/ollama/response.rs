//! Reads a response. A stream is one a line, and the last says `done`.

use core::task::Poll;

use bespeak::model::FinishReason;

use super::THINKING;
use crate::assembly::{Assembly, CallName, Field, Target};
use crate::format::Decoders;
use crate::json::Reader;
use crate::token::Inline;

pub(super) fn read(
    json: &mut Reader<'_>,
    reply: &mut Assembly<'_, '_>,
    decoders: &mut Decoders,
) -> Poll<()> {
    let has_thought = &mut decoders.ollama_has_thought;
    reply.read_objects(json, &mut |json, _, reply| {
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "message" if json.peek() == Some(b'{') => message(json, reply, has_thought),
                "done" => reply.so_far.is_over = json.flag(),
                "done_reason" => done_reason(json, reply),
                "prompt_eval_count" => json.update(&mut reply.so_far.counts.input),
                "eval_count" => json.update(&mut reply.so_far.counts.output),
                "model" => reply.metadata(json, Field::Model),
                "created_at" => reply.created_on(json),
                _ => reply.failure.member(json, key),
            }
        }
    })
}

fn message(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, has_thought: &mut bool) {
    reply.saw_payload();
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            "content" => reply.pipe(json, Target::Text),
            "thinking" => {
                while let Some(piece) = json.piece() {
                    if !core::mem::replace(has_thought, true) {
                        reply.state(THINKING, "");
                    }
                    reply.push(Target::Reasoning, piece);
                }
            }
            "tool_calls" => {
                let mut calls = json.array();
                while calls.next(json) {
                    tool_call(json, reply);
                }
            }
            _ => json.skip(),
        }
    }
}

/// Ollama sends each call whole.
fn tool_call(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    let mut called = CallName::default();
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            "id" => json.token(&mut called.id),
            "function" => {
                let mut function = json.object();
                while let Some(key) = function.next(json) {
                    match key {
                        "name" => json.token(&mut called.name),
                        "arguments" => {
                            json.text_or_json(&mut |text| reply.push(Target::Held, text))
                        }
                        _ => json.skip(),
                    }
                }
            }
            _ => json.skip(),
        }
    }
    if let Some(call) = reply.start_call(None) {
        reply.fill_call(call, &called);
    }
}

fn done_reason(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    let mut word = Inline::<16>::default();
    json.token(&mut word);
    reply.so_far.finish = match word.as_str() {
        "" => None,
        "stop" => Some(FinishReason::Stop),
        "length" => Some(FinishReason::Length),
        _ => Some(FinishReason::Other),
    };
}
