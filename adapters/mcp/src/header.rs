//! How a header repeats a value of the body: as it is, or as `=?base64?…?=` where that is unsafe.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bespeak_syntax::json::Chars;

const OPEN: &str = "=?base64?";
const CLOSE: &str = "?=";

#[cfg(feature = "http")]
pub(crate) fn encode(value: &str) -> std::string::String {
    let is_printable = value.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_printable && value.trim() == value && encoded_part(value.as_bytes()).is_none() {
        return value.into();
    }
    format!("{OPEN}{}{CLOSE}", STANDARD.encode(value))
}

/// Whether `header` stands for `value`.
pub(crate) fn matches(header: &[u8], value: Chars<'_>) -> bool {
    let mut expected = value.flat_map(|character| {
        let mut bytes = [0; 4];
        let len = character.encode_utf8(&mut bytes).len();
        bytes.into_iter().take(len)
    });
    let Some(encoded) = encoded_part(header) else {
        return header.is_ascii() && expected.eq(header.iter().copied());
    };
    let is_prefix = encoded.chunks(4).all(|group| {
        let mut bytes = [0; 3];
        let decoded = STANDARD.decode_slice(group, &mut bytes);
        decoded.is_ok_and(|len| bytes.into_iter().take(len).eq(expected.by_ref().take(len)))
    });
    is_prefix && expected.next().is_none()
}

fn encoded_part(header: &[u8]) -> Option<&[u8]> {
    header
        .strip_prefix(OPEN.as_bytes())?
        .strip_suffix(CLOSE.as_bytes())
}
