//! A passage under the line that names its source, such as `[handbook/fees.md]`.
//!
//! Whoever wrote the passage must not be able to write such a line too, or their words would be cited
//! as another file's.

use core::fmt::{self, Write};

use super::PassageRef;

/// Writes a backslash before each line of the passage that could pass for a source's, among passages
/// whose sources have the shapes `cited`. Any other passage is written as it is.
pub(super) fn write(
    passage: PassageRef<'_>,
    cited: Shapes,
    out: &mut fmt::Formatter<'_>,
) -> fmt::Result {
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
        if name.is_some_and(|name| cited.could_name_a_source(name, is_after_blank)) {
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

/// What a prompt's sources look like besides paths, which could always be sources.
///
/// `[dependencies]` after a blank line is the very text that opens a passage of that source. So it can
/// stay as it is only where no source looks like that.
#[derive(Clone, Copy, Default)]
pub(super) struct Shapes {
    words: bool,
    numbers: bool,
}

impl Shapes {
    pub(super) fn of<'a>(passages: impl Iterator<Item = PassageRef<'a>>) -> Self {
        let mut shapes = Self::default();
        for source in passages.filter_map(PassageRef::source) {
            match Shape::of(source) {
                Shape::Path => {}
                Shape::Word => shapes.words = true,
                Shape::Number => shapes.numbers = true,
            }
        }
        shapes
    }

    fn could_name_a_source(self, name: &str, is_after_blank: bool) -> bool {
        match Shape::of(name) {
            // A model would take a file's name for a source wherever it stood. A list is none.
            Shape::Path => is_after_blank || !name.bytes().any(|byte| byte == b','),
            Shape::Word => is_after_blank && self.words,
            Shape::Number => is_after_blank && self.numbers,
        }
    }
}

enum Shape {
    /// It has a slash or a file's ending, unlike `0.5`, `...` and `Mr. Smith`.
    Path,
    Word,
    Number,
}

impl Shape {
    fn of(name: &str) -> Self {
        let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
        let mut shape = Self::Number;
        let mut rest = name.as_bytes();
        while let [byte, after @ ..] = rest {
            match byte {
                b'/' => return Self::Path,
                b'.' if after.first().is_some_and(is_letter) => return Self::Path,
                _ if is_letter(byte) => shape = Self::Word,
                _ => {}
            }
            rest = after;
        }
        shape
    }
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
