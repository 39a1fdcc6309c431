//! From a file's bytes to text. A legacy encoding is refused, since a wrong guess garbles silently.

type ByteOrder = fn([u8; 2]) -> u16;

/// The text, or what is wrong with the file, worded to follow its name.
pub(super) fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = match bytes.as_slice() {
        [b'%', b'P', b'D', b'F', b'-', ..] => return Err("is a PDF document".into()),
        [b'{', b'\\', b'r', b't', b'f', ..] => return Err("is an RTF document".into()),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return Err("is in UTF-32".into()),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => match unmarked_byte_order(&bytes) {
            Some(order) => utf16(&bytes, order)?,
            None => utf8(bytes)?,
        },
    };
    if text.contains('\0') {
        return Err("is binary, or in an unknown encoding (it holds a NUL)".into());
    }
    Ok(text)
}

/// Makes every line end in `\n`, and drops byte order marks (files joined by `cat` have several)
/// and the end-of-file mark of DOS.
pub(super) fn tidy(text: &str) -> String {
    let text = text.trim_end_matches('\u{1A}').replace('\u{FEFF}', "");
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn utf8(bytes: Vec<u8>) -> Result<String, String> {
    String::from_utf8(bytes).map_err(|error| {
        let before = error.as_bytes().iter();
        let before = before.take(error.utf8_error().valid_up_to());
        let line = 1 + before.filter(|&&byte| byte == b'\n').count();
        format!("is in an unknown encoding (line {line} is not UTF-8)")
    })
}

fn utf16(bytes: &[u8], order: ByteOrder) -> Result<String, String> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: Result<_, _> = char::decode_utf16(pairs.iter().copied().map(order)).collect();
    let text = text.ok().filter(|_| odd_byte.is_empty());
    text.ok_or_else(|| "starts as UTF-16, but is damaged or cut off".into())
}

/// UTF-16 without a mark shows itself only where most of it is printable ASCII.
fn unmarked_byte_order(bytes: &[u8]) -> Option<ByteOrder> {
    let (pairs, _) = bytes.as_chunks();
    let orders: [ByteOrder; 2] = [u16::from_le_bytes, u16::from_be_bytes];
    orders.into_iter().find(|order| {
        let units = pairs.iter().copied().map(order);
        let ascii = units.filter(|unit| matches!(unit, 0x09..=0x0D | 0x20..=0x7E));
        ascii.count() * 2 > pairs.len()
    })
}
