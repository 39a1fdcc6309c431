//! PostgreSQL's `text` cannot hold U+0000, so U+0001 is an escape. Escaped texts keep their order.

pub(crate) fn escape(text: &str) -> String {
    text.replace('\x01', "\x01\x02").replace('\0', "\x01\x01")
}

pub(crate) fn unescape(text: &str) -> String {
    let pieces = text.split("\x01\x01");
    let pieces: Vec<_> = pieces.map(|p| p.replace("\x01\x02", "\x01")).collect();
    pieces.join("\0")
}
