//! A passage under the line that names its source, such as `[handbook/fees.md]`.
//!
//! Whoever wrote the passage must not be able to write such a line too, or their words would be cited
//! as another file's.

use core::fmt::{self, Write};

use super::PassageRef;

/// Writes a backslash before each line of the passage that could pass for a source's. Any other
/// passage is written as it is.
pub(super) fn write(passage: PassageRef<'_>, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    if let Some(source) = passage.source() {
        out.write_char('[')?;
        for character in source.chars() {
            out.write_char(if is_line_end(character) {
                ' '
            } else {
                character
            })?;
        }
        out.write_str("]\n")?;
    }
    // Without a source of its own, a passage starts right after the blank line that parts passages.
    let mut is_after_blank = passage.source().is_none();
    let mut rest = passage.text();
    while !rest.is_empty() {
        let line;
        (line, rest) = split_line(rest);
        let seen = line.trim_matches(is_unseen);
        let name = seen
            .strip_prefix('[')
            .and_then(|name| name.strip_suffix(']'));
        if name.is_some_and(|name| is_after_blank || is_like_a_path(name)) {
            out.write_char('\\')?;
        }
        out.write_str(line)?;
        is_after_blank = seen.is_empty();
    }
    Ok(())
}

/// The first line with its end, and the rest.
fn split_line(text: &str) -> (&str, &str) {
    let mut rest = text.chars();
    if rest.find(|character| is_line_end(*character)) == Some('\r')
        && rest.as_str().starts_with('\n')
    {
        rest.next();
    }
    text.split_at(text.len() - rest.as_str().len())
}

/// A model would take a file's name for a source wherever it stood. A list of numbers is none.
fn is_like_a_path(name: &str) -> bool {
    name.bytes().any(|byte| matches!(byte, b'/' | b'.')) && !name.bytes().any(|byte| byte == b',')
}

fn is_line_end(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Spaces of every width, control characters, and the marks that only direct or join text.
fn is_unseen(character: char) -> bool {
    matches!(
        character,
        '\0'..=' '
            | '\u{7F}'..='\u{A0}'
            | '\u{AD}'
            | '\u{1680}'
            | '\u{2000}'..='\u{200F}'
            | '\u{2028}'..='\u{202F}'
            | '\u{205F}'..='\u{206F}'
            | '\u{3000}'
            | '\u{FE00}'..='\u{FE0F}'
            | '\u{FEFF}'
            | '\u{E0000}'..='\u{E0FFF}'
    )
}
