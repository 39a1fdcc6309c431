//! Taking out of a text what is not text.

const BASE64_MARK: &str = ";base64,";

/// Shorter data is more likely an example in a manual than a picture.
const LEAST_DATA: usize = 128;

/// Makes every line end in `\n`, and drops byte order marks (files joined by `cat` have several),
/// the end-of-file mark of DOS, and inline pictures.
pub(super) fn tidy(text: &str) -> String {
    let text = text.trim_end_matches('\u{1A}').replace('\u{FEFF}', "");
    without_inline_data(&text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The words of `text`, with one space between them.
pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Cuts each `data:` address down to its media type.
fn without_inline_data(text: &str) -> String {
    let mut pieces = text.split(BASE64_MARK);
    let mut kept: String = pieces.next().into_iter().collect();
    for piece in pieces {
        kept.push_str(BASE64_MARK);
        match piece.split_at(data_length(piece)) {
            (data, rest) if data.len() >= LEAST_DATA => kept.extend(["…", rest]),
            _ => kept.push_str(piece),
        }
    }
    kept
}

/// How many bytes of base64 `text` starts with.
fn data_length(text: &str) -> usize {
    let is_data = |c: char| c.is_ascii_alphanumeric() || "+/=%".contains(c);
    let in_one_line = text.find(|c| !is_data(c)).unwrap_or(text.len());
    // Data that is wrapped in lines can be told from the words after it only by its closing mark.
    let wrapped = text.find(|c| !is_data(c) && c != '\n');
    let is_closed = |end: &usize| {
        let (data, rest) = text.split_at(*end);
        rest.starts_with([')', '"', '\'', '>']) && !data.contains("\n\n")
    };
    wrapped.filter(is_closed).unwrap_or(in_one_line)
}
