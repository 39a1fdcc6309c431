//! OpenRouter's `reasoning_details`, which it wants back as whole blocks.
//!
//! Each block becomes one state that holds its JSON. A stream sends a block a few words at a
//! time, and its signature last, which gets the next state.

use core::task::{Poll, ready};

use bespeak::message::{MessageRef, Role};
use bespeak_syntax::OrBug;

use super::{DETAIL, SIGNATURE, request};
use crate::Capability;
use crate::assembly::{Assembly, Target};
use crate::draft::{Draft, Prefix, is_silent};
use crate::format::Decoders;
use crate::json::{Reader, Writer};
use crate::token::Inline;

const LABELS: [&str; 4] = ["type", "id", "format", "index"];

/// The short members of a block, as JSON text.
type Labels = [Inline<128>; LABELS.len()];

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    let (mut prefix, mut conversation) = (prefix(draft), draft.conversation());
    request::write(out, draft, &mut |out, answer| {
        let is_admitted = match is_silent(answer) {
            true => draft.plan.has(Capability::ThinkingAfterEdits),
            // Catch up with the writer, which is at the assistant's next message.
            false => conversation
                .by_ref()
                .map(|message| (message.role(), prefix.admits(message)))
                .find(|&(role, _)| role == Role::Assistant)
                .is_some_and(|(_, is_admitted)| is_admitted),
        };
        if is_admitted {
            write_blocks(out, draft, answer);
        }
    });
}

/// The blocks may be Claude's, which are bound to what came before them.
pub(super) fn prefix<'d, 'a>(draft: &'d Draft<'a>) -> Prefix<'d, 'a> {
    Prefix::new(draft, request::schema_in_words(draft))
}

fn write_blocks<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>) {
    if draft.state(message, DETAIL).is_none() {
        return;
    }
    out.key("reasoning_details").array();
    let mut states = draft
        .states(message)
        .filter(|data| data.starts_with(DETAIL) || data.starts_with(SIGNATURE))
        .peekable();
    while let Some(state) = states.next() {
        let Some(block) = state
            .strip_prefix(DETAIL)
            .filter(|block| bespeak::json::is_object(block))
        else {
            continue;
        };
        out.raw(block.trim_ascii_end().strip_suffix('}').or_bug());
        if let Some(signature) = states.peek().and_then(|next| next.strip_prefix(SIGNATURE)) {
            out.field("signature", signature);
        }
        out.put("}");
    }
    out.end_array();
}

pub(super) fn read(
    json: &mut Reader<'_>,
    reply: &mut Assembly<'_, '_>,
    decoders: &mut Decoders,
) -> Poll<()> {
    let blocks = decoders.details.get_or_insert_default();
    ready!(super::response::read_with(
        json,
        reply,
        &mut decoders.chat,
        &mut |json, reply| {
            let mut items = json.array();
            while items.next(json) {
                if json.in_event() {
                    blocks.fragment(json, reply);
                } else {
                    let state = reply.start_state(DETAIL);
                    json.copy(&mut |piece| reply.push(state, piece));
                }
            }
        }
    ));
    blocks.close(reply);
    Poll::Ready(())
}

#[derive(Default)]
pub(in crate::format) struct Blocks {
    /// The block whose text is still growing, and the key of that text.
    open: Option<(Target, &'static str)>,
    labels: Labels,
}

impl Blocks {
    fn fragment(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
        let mut labels = Labels::default();
        let mut is_sealed = false;
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            let position = LABELS.iter().position(|label| *label == key);
            match (key, position.and_then(|at| labels.get_mut(at))) {
                (_, Some(label)) => json.copy(&mut |piece| label.push(piece.as_bytes())),
                ("text", _) => _ = self.text(json, reply, "text"),
                ("summary", _) => _ = self.text(json, reply, "summary"),
                ("data", _) => {
                    is_sealed |= self.text(json, reply, "data");
                }
                ("signature", _) => is_sealed |= self.signature(json, reply),
                _ => json.skip(),
            }
        }

        for (kept, new) in self.labels.iter_mut().zip(labels) {
            if !new.is_cut() && !matches!(new.as_str(), "" | "null") {
                *kept = new;
            }
        }
        if is_sealed {
            self.close(reply);
        }
    }

    /// Adds to the block whose text is under `key`. Returns whether there was any.
    fn text(
        &mut self,
        json: &mut Reader<'_>,
        reply: &mut Assembly<'_, '_>,
        key: &'static str,
    ) -> bool {
        let mut has_text = false;
        while let Some(piece) = json.escaped_piece() {
            let state = self.continued(reply, key);
            reply.push(state, piece);
            has_text = true;
        }
        has_text
    }

    /// Returns whether there was one.
    fn signature(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) -> bool {
        let mut state = None;
        while let Some(piece) = json.piece() {
            self.continued(reply, "text");
            let state = *state.get_or_insert_with(|| reply.start_state(SIGNATURE));
            reply.push(state, piece);
        }
        state.is_some()
    }

    fn continued(&mut self, reply: &mut Assembly<'_, '_>, key: &'static str) -> Target {
        match self.open {
            Some((state, open_key)) if open_key == key => state,
            _ => self.start(reply, key),
        }
    }

    fn start(&mut self, reply: &mut Assembly<'_, '_>, key: &'static str) -> Target {
        self.close(reply);
        let state = reply.start_state(DETAIL);
        for piece in ["{\"", key, "\":\""] {
            reply.push(state, piece);
        }
        self.open = Some((state, key));
        state
    }

    fn close(&mut self, reply: &mut Assembly<'_, '_>) {
        let labels = core::mem::take(&mut self.labels);
        let Some((state, _)) = self.open.take() else {
            return;
        };
        reply.push(state, "\"");
        for (name, value) in LABELS.iter().zip(&labels).filter(|pair| !pair.1.is_empty()) {
            for piece in [",\"", name, "\":", value.as_str()] {
                reply.push(state, piece);
            }
        }
        reply.push(state, "}");
    }
}
