//! From spans to headings, lists and paragraphs.

use super::letters::append_line;
use super::span::Span;
use super::style::Style;
use crate::ingest::formats::block::Block;

const BULLETS: [char; 9] = ['•', '◦', '▪', '■', '●', '‣', '–', '-', '\u{FFFD}'];

/// Anything longer is a paragraph, however large or bold.
const MOST_HEADING_CHARACTERS: usize = 120;

/// A line that ends this many times its size short of the others was ended on purpose.
const SHORT_LINE: f64 = 8.0;

pub(super) fn blocks(spans: &[Span], style: &Style) -> Vec<Block> {
    let lines = spans.chunk_by(|a, b| a.is_level_with(b) && b.left > a.left);
    let lines: Vec<_> = lines.filter_map(line).collect();
    let paragraphs = lines.chunk_by(|above, below| runs_on(above, below, style));
    paragraphs.filter_map(|lines| block(lines, style)).collect()
}

/// Whether it is a bullet, or a number such as `3.` or `(a)`.
pub(super) fn is_list_marker(word: &str) -> bool {
    let label = word.trim_start_matches('(').strip_suffix(['.', ')']);
    let is_number =
        |label: &str| matches!(label.len(), 1..=3) && label.bytes().all(|b| b.is_ascii_digit());
    let is_letter = |label: &str| word.ends_with(')') && label.chars().count() == 1;
    word.strip_prefix(BULLETS) == Some("") || label.is_some_and(|l| is_number(l) || is_letter(l))
}

/// Spans that stand side by side, as one. It has the look of the longest.
fn line(spans: &[Span]) -> Option<Span> {
    let texts: Vec<_> = spans.iter().map(|span| span.text.as_str()).collect();
    let longest = spans.iter().max_by_key(|span| span.text.len())?;
    Some(Span {
        text: texts.join(" "),
        left: spans.first()?.left,
        right: spans.last()?.right,
        is_bold: spans.iter().all(|span| span.is_bold),
        ..*longest
    })
}

fn runs_on(above: &Span, below: &Span, style: &Style) -> bool {
    let looks_alike =
        (above.size - below.size).abs() < 0.1 * above.size && above.is_bold == below.is_bold;
    // Books mark a new paragraph by an indent after a short line, with no space between them.
    let is_indented =
        below.left > above.left + 0.8 * below.size && below.right > above.right + below.size;
    style.is_next_line(above, below) && looks_alike && !is_indented && !opens_item(&below.text)
}

fn opens_item(line: &str) -> bool {
    line.split_once(' ')
        .is_some_and(|(word, _)| is_list_marker(word))
}

fn block(lines: &[Span], style: &Style) -> Option<Block> {
    let first = lines.first()?;
    let margin = lines.iter().map(|line| line.right).fold(f64::MIN, f64::max);
    let mut text = first.text.clone();
    for [above, below] in lines.array_windows() {
        match margin - above.right > SHORT_LINE * above.size {
            true => text.extend(["\n", &below.text]),
            false => append_line(&mut text, &below.text),
        }
    }

    if let Some(item) = text
        .strip_prefix(BULLETS)
        .and_then(|rest| rest.strip_prefix(' '))
    {
        return Some(Block::Item(0, format!("- {item}")));
    }
    let could_be_heading = text.chars().count() <= MOST_HEADING_CHARACTERS
        && text.chars().filter(|c| c.is_alphabetic()).count() > 1
        && (style.is_large(first) || !text.ends_with(['.', ',', '。']));
    Some(
        match style.heading_level(first).filter(|_| could_be_heading) {
            Some(level) => Block::Heading(level, text),
            None if opens_item(&text) => Block::Item(0, text),
            None => Block::Paragraph(text),
        },
    )
}
