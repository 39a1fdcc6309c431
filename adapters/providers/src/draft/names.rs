//! Ids and names that the provider accepts, whoever made them up.

use bespeak_syntax::fnv;

use crate::json::Writer;

/// Which call ids a provider takes.
#[derive(Clone, Copy)]
pub(crate) enum Ids {
    Any,
    /// Up to 40 letters, digits, dashes and underscores.
    Short,
    /// Exactly nine letters and digits.
    Nine,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

impl Writer<'_> {
    /// Writes `id`, or a stand-in that is the same wherever the id appears.
    pub(crate) fn call_id(&mut self, id: &str, rule: Ids) -> &mut Self {
        let is_taken = match rule {
            Ids::Any => true,
            Ids::Short => id.len() <= 40 && id.bytes().all(is_name_byte),
            Ids::Nine => id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        };
        if is_taken && !id.is_empty() {
            return self.string(id);
        }
        self.raw("\"");
        let mut hash = 1;
        for _ in 0..9 {
            hash = fnv(fnv(hash, id.as_bytes()), b"id");
            self.put_bytes(&[b'a' + ((hash >> 8) % 26) as u8]);
        }
        self.put("\"");
        self
    }

    /// Writes a user's or a tool's name with only the characters that all providers allow. A tool
    /// that the model made up can have any name, and one bad name spoils a whole conversation.
    pub(crate) fn name(&mut self, name: &str) -> &mut Self {
        if (1..=64).contains(&name.len()) && name.bytes().all(is_name_byte) {
            return self.word(name);
        }
        self.raw("\"");
        let name = if name.is_empty() { "_" } else { name };
        for byte in name.bytes().take(64) {
            self.put_bytes(&[if is_name_byte(byte) { byte } else { b'_' }]);
        }
        self.put("\"");
        self
    }

    /// Writes a text after the name of who said it, where there is no field for the name.
    pub(crate) fn text_with_speaker(&mut self, name: Option<&str>, text: &str) -> &mut Self {
        self.raw("\"");
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            self.escaped(name);
            self.put(": ");
        }
        self.escaped(text);
        self.put("\"");
        self
    }
}
