//! The parts of a document, and how they are written as Markdown.

use crate::ingest::tidy::one_line;

/// Markdown has no heading below this level, and a list that is deeper is not indented further.
const DEEPEST: usize = 6;

#[derive(Debug)]
#[cfg_attr(not(feature = "html"), allow(dead_code))]
pub(super) enum Block {
    /// With its level, from 1.
    Heading(usize, String),
    Paragraph(String),
    /// An item of a list, with its depth from 0. The text starts with its number or dash.
    Item(usize, String),
    Code(String),
    /// Rows of cells. The first row is the header.
    Table(Vec<Vec<String>>),
}

pub(super) fn to_markdown(blocks: &[Block]) -> String {
    let mut text = String::new();
    let mut is_in_list = false;
    for block in blocks {
        let is_item = matches!(block, Block::Item(..));
        if !text.is_empty() {
            text.push_str(if is_in_list && is_item { "\n" } else { "\n\n" });
        }
        is_in_list = is_item;
        text += &match block {
            Block::Heading(level, title) => {
                format!("{} {}", "#".repeat(*level.min(&DEEPEST)), one_line(title))
            }
            Block::Paragraph(words) => escaped(words),
            Block::Item(depth, words) => "  ".repeat(*depth.min(&DEEPEST)) + &escaped(words),
            Block::Code(code) => fenced(code),
            Block::Table(rows) => table(rows),
        };
    }
    // No index takes a NUL, and these formats can all spell one.
    text.replace('\0', "")
}

/// Keeps a line from reading as a heading, or as the start of code that swallows all later headings.
fn escaped(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let lines = lines.map(|line| {
        let is_underline = line.bytes().all(|byte| byte == b'-' || byte == b'=');
        let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        let opens_code = ["```", "~~~", "<"].iter().any(|s| line.starts_with(s));
        match is_underline || is_heading || opens_code {
            true => format!("\\{line}"),
            false => line.into(),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn fenced(code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).fold(2, usize::max);
    let fence = "`".repeat(longest_run + 1);
    format!("{fence}\n{}\n{fence}", code.trim_matches('\n').trim_end())
}

/// Only the header is filled up to the widest row, since Markdown lets the others be short.
fn table(rows: &[Vec<String>]) -> String {
    let width = rows.iter().map(Vec::len).fold(0, usize::max);
    let mut lines = Vec::new();
    for row in rows {
        let cells = row.iter().map(|cell| one_line(cell).replace('|', "\\|"));
        let line = format!("| {} |", cells.collect::<Vec<_>>().join(" | "));
        if lines.is_empty() {
            lines.push(line + &" |".repeat(width - row.len()));
            lines.push("|".to_owned() + &"---|".repeat(width));
        } else {
            lines.push(line);
        }
    }
    lines.join("\n")
}
