//! OpenRouter's `reasoning_details`, which it wants back as whole blocks.
//!
//! Each block becomes one state that holds its JSON. A stream sends a block a few words at a
//! time, and its signature last.

use bespeak::message::MessageRef;

use crate::assembly::{Assembly, Target};
use crate::draft::Draft;
use crate::json::{self, Reader, Writer};
use crate::token::Inline;

const LABELS: [&str; 4] = ["type", "id", "format", "index"];

/// The short members of a block, as JSON text.
type Labels = [Inline<128>; LABELS.len()];

pub(super) fn write<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>) {
    let states = draft.states(message);
    let blocks = states.filter_map(|data| data.strip_prefix(super::DETAIL));
    let mut blocks = blocks.filter(|block| json::is_valid(block)).peekable();
    if blocks.peek().is_some() {
        out.key("reasoning_details").array();
        for block in blocks {
            out.raw(block);
        }
        out.end_array();
    }
}

pub(super) fn read(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    let mut blocks = Blocks::default();
    super::response::read_with(json, reply, &mut |json, reply| {
        let mut items = json.array();
        while items.next(json) {
            if json.in_event() {
                blocks.fragment(json, reply);
            } else {
                let state = reply.start_state(super::DETAIL);
                json.copy(&mut |piece| reply.push(state, piece));
            }
        }
    });
    blocks.close(reply);
}

#[derive(Default)]
struct Blocks {
    /// The block whose text is still growing, and the key of that text.
    open: Option<(Target, &'static str)>,
    labels: Labels,
}

impl Blocks {
    fn fragment(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
        let mut labels = Labels::default();
        let mut seal = "";
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            let position = LABELS.iter().position(|label| *label == key);
            match (key, position.and_then(|at| labels.get_mut(at))) {
                (_, Some(label)) => json.copy(&mut |piece| label.push(piece.as_bytes())),
                ("text", _) => self.text(json, reply, "text"),
                ("summary", _) => self.text(json, reply, "summary"),
                ("signature" | "data", _) => {
                    while let Some(piece) = json.escaped_piece() {
                        seal = if key == "data" { "data" } else { "signature" };
                        reply.push(Target::Held, piece);
                    }
                }
                _ => json.skip(),
            }
        }

        let state = match seal {
            "data" => Some(self.start(reply, "data")),
            "signature" => {
                let state = self.continued(reply, "text");
                reply.push(state, r#"","signature":""#);
                Some(state)
            }
            _ => None,
        };
        for (kept, new) in self.labels.iter_mut().zip(labels) {
            if !new.is_cut() && !matches!(new.as_str(), "" | "null") {
                *kept = new;
            }
        }
        if let Some(state) = state {
            reply.release(state);
            self.close(reply);
        }
    }

    fn text(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, key: &'static str) {
        while let Some(piece) = json.escaped_piece() {
            let state = self.continued(reply, key);
            reply.push(state, piece);
        }
    }

    fn continued(&mut self, reply: &mut Assembly<'_, '_>, key: &'static str) -> Target {
        match self.open {
            Some((state, open_key)) if open_key == key => state,
            _ => self.start(reply, key),
        }
    }

    fn start(&mut self, reply: &mut Assembly<'_, '_>, key: &'static str) -> Target {
        self.close(reply);
        let state = reply.start_state(super::DETAIL);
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
