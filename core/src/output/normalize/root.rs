//! Finding the answer in a whole reply.

use super::layout::unfenced;
use super::scan::Scan;
use super::token::{self, Within};
use super::vocabulary::TOOL_CALLS;
use super::words::{has_phrase, starts_with_any};
use super::{Normalizer, Problem, Step, Stop, is_container};
use crate::json::value_len;
use crate::output::{Purpose, Task};
use crate::schema::{Kind, View};
use crate::text::thinking::without_thinking;

/// The answer in a reply that is wanted as plain text, or else why there is none.
pub(crate) fn plain_text(reply: &str) -> Result<&str, &'static str> {
    match without_thinking(reply) {
        None => Err(Problem::CutOff.words()),
        Some(text) if is_tool_call(text.trim_ascii()) => Err(Problem::ToolCall.words()),
        Some(text) => Ok(text),
    }
}

/// Text that only talks about a tool call neither opens with its marker nor ends like one.
fn is_tool_call(text: &str) -> bool {
    let text = text.strip_prefix("<|channel|>commentary ").unwrap_or(text);
    starts_with_any(text, TOOL_CALLS) && text.ends_with_one_of(">}]")
}

impl<'s> Normalizer<'_, 's> {
    pub(super) fn root(&mut self, text: &str, task: &Task<'s>) -> Step {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (schema, view) = (task.schema, task.schema.view());
        if task.strict {
            return self.strict(text.trim_ascii(), task, &view);
        }
        let Some(indented) = without_thinking(text) else {
            return self.refuse(Problem::CutOff);
        };
        let text = indented.trim_ascii();
        // A lone string, which may have JSON inside.
        let core = unfenced(text);
        if let Ok((token, "")) = token::scalar(core, Within::Alone, true)
            && (token.quoted || view.nullable && self.reply_means_null(core, &view))
        {
            let core = if token.quoted { core } else { "null" };
            let found = self.attempt(|this| this.value(core, schema, Within::Alone))?;
            if found.is_some() {
                return Ok(());
            } else if token.body.starts_with_one_of("{[") {
                return Err(Stop);
            }
        }
        // Without a brace, a list that is only part of the text is a field's.
        let is_in_lines = matches!(view.kind, Kind::Object { .. } | Kind::Map)
            && !text.has_byte(b'{')
            && !(text.starts_with('[') && text.ends_with(']'));
        if !is_in_lines && self.structures(text, task)? {
            return Ok(());
        }
        if has_phrase(text, "must answer strictly|must put every item") {
            return self.refuse(Problem::Echo);
        }
        // Any text would do for a string, so only its open fence shows that there was to be more.
        let is_left_open = text.starts_with("```") && !text.trim_start_of("`").has_byte(b'`');
        if is_left_open && matches!(view.kind, Kind::Text(_)) {
            return self.refuse(Problem::CutOff);
        }
        self.bare_answer(indented, schema, task.bare_answer_parser)
    }

    /// Takes only what was asked for: valid JSON, or the bare form that the instruction describes.
    fn strict(&mut self, text: &str, task: &Task<'s>, view: &View<'s>) -> Step {
        let is_json = value_len(text, task.depth) == Some(text.len());
        let is_bare = task.purpose == Purpose::Answer;
        match view.kind {
            _ if is_json && text.starts_with_one_of("{[") => self.whole(text, task).map(drop),
            _ if is_bare && view.is_lines() && !text.starts_with_one_of("{[`") => {
                self.bare_answer(text, task.schema, task.bare_answer_parser)
            }
            _ if is_json || (is_bare && !is_container(view) && !text.starts_with_one_of("{[")) => {
                self.value(text, task.schema, Within::Alone).map(drop)
            }
            _ => self.refuse(Problem::Syntax),
        }
    }
}
