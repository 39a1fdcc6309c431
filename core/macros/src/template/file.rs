//! A template that is kept in a file.

use std::path::PathBuf;

use syn::{LitStr, Result};

use crate::syntax::fail;

/// The file's full path, and its text without the line ends that editors add after it.
pub(super) fn read(name: &LitStr) -> Result<(PathBuf, String)> {
    let file = name.value();
    // Outside cargo there is no manifest, and the path starts in the current folder.
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let path = PathBuf::from(root).join(&file);
    let bytes = std::fs::read(&path).or_else(|error| {
        let fix = "give its path from the folder of Cargo.toml";
        fail(
            name,
            format!("cannot read `{file}` ({}): {fix}", error.kind()),
        )
    })?;
    let Some(text) = decode(bytes) else {
        return fail(
            name,
            format!("`{file}` is not Unicode text: save it as UTF-8"),
        );
    };
    // Old editors end lines with CR alone. In a string literal, a CR is meant and stays.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok((path, text.trim_end_matches('\n').into()))
}

/// UTF-16 that has a byte order mark, or UTF-8. The standard library decodes both; encoding_rs would
/// add six crates to the build of every program.
fn decode(bytes: Vec<u8>) -> Option<String> {
    let to_unit = match bytes.as_slice() {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        // UTF-16 without the mark can be valid UTF-8, with a NUL beside each letter.
        _ => {
            return String::from_utf8(bytes)
                .ok()
                .filter(|text| !text.contains('\0'));
        }
    };
    let ([_mark, pairs @ ..], []) = bytes.as_chunks() else {
        return None;
    };
    let units: Vec<_> = pairs.iter().copied().map(to_unit).collect();
    String::from_utf16(&units).ok()
}
