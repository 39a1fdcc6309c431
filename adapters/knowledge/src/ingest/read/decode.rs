//! From a file's bytes to text. A legacy encoding must be named, since a wrong guess garbles silently.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Fault;

/// What is said of a file's encoding. A byte order mark overrules it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Named {
    /// The program named it for this very file.
    Certain(&'static Encoding),
    /// It was named for a whole folder, or by the file itself, which may have been converted since.
    Likely(&'static Encoding),
}

pub(super) fn decode(bytes: &[u8], named: Option<Named>) -> Result<Cow<'_, str>, Fault> {
    match bytes {
        [b'%', b'P', b'D', b'F', b'-', ..] => return Err(Fault::NotText("a PDF document")),
        [b'{', b'\\', b'r', b't', b'f', ..] => return Err(Fault::NotText("an RTF document")),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return Err(Fault::NotText("in UTF-32")),
        _ => {}
    }
    let (encoding, mark) = match (Encoding::for_bom(bytes), named) {
        (Some(marked), _) => marked,
        (None, Some(Named::Likely(encoding))) if could_be_utf8_too(bytes, encoding) => {
            return Err(Fault::AmbiguousEncoding(encoding.name()));
        }
        (None, Some(Named::Certain(encoding) | Named::Likely(encoding))) => (encoding, 0),
        (None, None) => (unmarked_utf16(bytes).unwrap_or(UTF_8), 0),
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    let text = text.ok_or_else(|| malformed(bytes, encoding))?;
    if text.contains('\0') {
        return Err(Fault::NotText(
            "binary, or in an unknown encoding (it holds a NUL)",
        ));
    }
    Ok(text)
}

fn could_be_utf8_too(bytes: &[u8], encoding: &'static Encoding) -> bool {
    encoding.output_encoding() != UTF_8 && !bytes.is_ascii() && str::from_utf8(bytes).is_ok()
}

fn malformed(bytes: &[u8], encoding: &'static Encoding) -> Fault {
    if encoding == UTF_8 {
        let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
        let line = valid.split(|&byte| byte == b'\n').count();
        Fault::NotUtf8 { line }
    } else if [UTF_16LE, UTF_16BE].contains(&encoding) {
        Fault::NotUtf16
    } else {
        Fault::NotAsNamed(encoding.name())
    }
}

/// UTF-16 without a mark shows itself only where most of it is printable ASCII.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let (pairs, _) = bytes.as_chunks();
    let is_mostly_ascii = |unit: fn([u8; 2]) -> u16| {
        let units = pairs.iter().copied().map(unit);
        let ascii = units.filter(|unit| matches!(unit, 0x09..=0x0D | 0x20..=0x7E));
        ascii.count() * 2 > pairs.len()
    };
    if is_mostly_ascii(u16::from_le_bytes) {
        return Some(UTF_16LE);
    }
    is_mostly_ascii(u16::from_be_bytes).then_some(UTF_16BE)
}
