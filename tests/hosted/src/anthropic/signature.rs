//! Signatures that bind a thinking block to all that came before it, and to the block before it.
//!
//! One reads `signed.PREFIX.PREVIOUS.ID`.

use bespeak_syntax::fnv;
use serde_json::{Value, json};

use super::{blocks, messages};
use crate::json::{items, text};

/// What a walk through a request has passed.
struct Walk {
    /// The system message, the tools and the messages, apart from thinking and marks for the cache.
    /// A fixture holds signatures, so this hash depends on neither the toolchain nor the order of keys.
    prefix: u32,
    previous: Option<String>,
    has_mismatch: bool,
    has_gap: bool,
}

impl Walk {
    fn through(body: &Value) -> Self {
        let mut walk = Walk {
            prefix: 0,
            previous: None,
            has_mismatch: false,
            has_gap: false,
        };
        for key in ["system", "tools"] {
            items(&body[key])
                .iter()
                .for_each(|it| walk.pass(&json!(key), it));
        }
        for message in messages(body) {
            blocks(message)
                .iter()
                .for_each(|it| walk.pass(&message["role"], it));
        }
        walk
    }

    fn pass(&mut self, role: &Value, block: &Value) {
        if block["type"] != "thinking" {
            let mut block = block.clone();
            block["cache_control"] = Value::Null;
            block.sort_all_objects();
            self.prefix = fnv(self.prefix, format!("{role}{block}").as_bytes());
            return;
        }
        let signature = text(&block["signature"]);
        if let [_, prefix, previous, id] = signature.split('.').collect::<Vec<_>>()[..] {
            self.has_mismatch |= prefix != self.prefix.to_string();
            // Blocks may be dropped from the start, so the first may follow any.
            self.has_gap |= self.previous.as_ref().is_some_and(|it| it != previous);
            self.previous = Some(id.to_owned());
        }
    }
}

/// Signs the block `id`, which follows the request and the `content` of the reply so far.
pub(super) fn sign(body: &Value, content: &[Value], id: &str) -> String {
    let mut walk = Walk::through(body);
    content
        .iter()
        .for_each(|it| walk.pass(&json!("assistant"), it));
    let previous = walk.previous.unwrap_or_default();
    format!("signed.{}.{previous}.{id}", walk.prefix)
}

pub(super) fn has_forgery(body: &Value) -> bool {
    let mut all = messages(body).iter().flat_map(blocks);
    all.any(|it| it["type"] == "thinking" && !text(&it["signature"]).starts_with("signed."))
}

pub(super) fn has_mismatch(body: &Value) -> bool {
    Walk::through(body).has_mismatch
}

pub(super) fn has_gap(body: &Value) -> bool {
    Walk::through(body).has_gap
}
