//! Writes the request with `functions`, which came before tools.

use bespeak::message::{MessageRef, Role};
use bespeak::model::ToolChoice;

use super::{message, request};
use crate::draft::{Draft, ToolOutput};
use crate::json::Writer;

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    request::open_messages(out, draft);
    let mut caller = None;
    for each in draft.request.messages() {
        // The models of this format take no media.
        match ToolOutput::of(draft, each, |_, _| false) {
            Some(output) => round(out, caller, output),
            None if each.role() == Role::Assistant && each.tool_calls().next().is_some() => {
                caller = Some(each);
            }
            None => message::write(out, draft, each, &mut |_, _| {}),
        }
    }
    out.end_array();
    if draft.has_tools() {
        functions(out, draft);
    }
    request::settings(out, draft);
    request::stream(out, draft);
}

/// A message has room for one call here, so each call is written just before its result.
fn round(out: &mut Writer<'_>, caller: Option<MessageRef<'_>>, output: ToolOutput<'_>) {
    let result = output.result;
    let calls = caller.into_iter().flat_map(MessageRef::tool_calls);
    if let Some((position, call)) = calls.enumerate().find(|call| call.1.id() == result.id()) {
        out.object().field("role", "assistant").key("content");
        match caller.map_or("", MessageRef::text) {
            text if position == 0 && !text.is_empty() => out.string(text),
            _ => out.raw("null"),
        };
        out.key("function_call").object();
        out.key("name").name(call.name());
        out.key("arguments").arguments_string(call);
        out.end_object().end_object();
    }
    out.object().field("role", "function");
    out.key("name").name(result.name());
    output.write_text(out.key("content"));
    out.end_object();
}

fn functions(out: &mut Writer<'_>, draft: &Draft<'_>) {
    if draft.provider.quirks.strict_tools {
        out.unsupported("strict tools");
    }
    out.key("functions").array();
    for tool in draft.request.tools() {
        out.object().tool_heading(&tool).key("parameters");
        out.schema(draft, tool.parameters(), draft.provider.preset.dialect);
        out.end_object();
    }
    out.end_array();

    match draft.tool_choice() {
        ToolChoice::Auto => {}
        ToolChoice::None => {
            out.field("function_call", "none");
        }
        ToolChoice::Named(name) => {
            out.key("function_call").object();
            out.field("name", name).end_object();
        }
        _ => out.unsupported("a demand for any tool; name one"),
    }
}
