//! Which lines of a reply are the items of its list.

use crate::output::normalize::Problem;
use crate::output::normalize::layout::{FENCE, Parts, bullet, entry, is_heading, is_remark};
use crate::output::normalize::scan::Scan;
use crate::output::normalize::vocabulary::{NEGATIONS, OPENINGS};
use crate::output::normalize::words::{has_word, is_word, lines, starts_with_any};
use crate::text::{between, find_text};

/// The lines from the first bullet to the last, if they are one flat list.
pub(super) fn bulleted(text: &str) -> Result<&str, Problem> {
    let parts = Parts::around(text, &|line| bullet(line).is_some()).ok_or(Problem::Absent)?;
    // One space may only align `9.` with `10.`.
    let indent = |line: &str| (line.len() - line.trim_ascii_start().len()) / 2;
    let mut after_gap = false;
    for line in lines(parts.body) {
        match bullet(line) {
            _ if line.is_empty() => {}
            Some("") => return Err(Problem::CutOff),
            Some(_) if indent(line) == indent(parts.body) => {}
            // Sub-items, or a second list, cannot be told from more of the first.
            Some(_) => return Err(Problem::Rivals),
            None if after_gap && is_remark(line) => return Err(Problem::Rivals),
            None => return Err(Problem::UnclearLines),
        }
        after_gap = line.is_empty();
    }
    parts.check().map(|()| parts.body)
}

/// The lines that are items, where nothing marks them but that they are all alike.
pub(super) fn unmarked(text: &str) -> Result<&str, Problem> {
    let are_sentences = lines(text).all(is_remark);
    let is_item = |line: &str| match are_sentences {
        true => {
            !is_heading(line) && !starts_with_any(line, OPENINGS) && !line.starts_with_one_of("([")
        }
        false => !is_sentence(line),
    };
    let parts = match Parts::fenced(text) {
        Some(parts) if has_rival_block(&parts) => return Err(Problem::Rivals),
        Some(parts) => parts,
        None => Parts::around(text, &is_item).ok_or(Problem::UnclearLines)?,
    };
    parts.check()?;

    let body = parts.body.trim_ascii();
    if !body.is_empty() && body.trim_start_of("`*_ \t\r\n").is_empty() {
        return Err(Problem::Absent);
    }
    let count = lines(body).count();
    let gaps = lines(body).filter(|line| line.is_empty()).count();
    let last_of_intro = lines(parts.intro).filter(|line| !line.is_empty()).last();
    let is_headed = last_of_intro.is_none_or(is_heading);
    // A sentence is left out only if a blank line parts it from several items that have none.
    let leaves_out = !is_headed || lines(parts.outro).any(|line| line.starts_if(is_word));
    let is_set_off = match leaves_out {
        true if parts.outro.starts_with('`') => true,
        true => gaps == 0 && count > 1 && (is_headed || lines(parts.intro).last() == Some("")),
        false => gaps == 0 || gaps >= count / 2,
    };
    let declines = are_sentences && lines(body).take(1).any(|line| has_word(line, NEGATIONS));
    match is_set_off && !declines && are_alike(body) {
        true => Ok(body),
        false => Err(Problem::UnclearLines),
    }
}

/// Whether another fenced block could be the list, or more of it. After items, one that a colon brings
/// in shows something else, such as code.
fn has_rival_block(first: &Parts<'_>) -> bool {
    let rest = first.outro.trim_start_of("`");
    find_text(rest, FENCE).is_some_and(|next| {
        let remark = between(rest, 0, next).trim_ascii_end().trim_end_of("*");
        first.body.trim_ascii().is_empty() || !remark.ends_with_one_of(":：")
    })
}

/// Whether the first and last lines are like the others, and so no title, greeting or note.
fn are_alike(body: &str) -> bool {
    let (first, last) = (
        lines(body).next().unwrap_or(""),
        lines(body).last().unwrap_or(""),
    );
    let words = |line: &str| line.split_ascii_whitespace().count();
    let is_longest_by_far = |line: &str| {
        let length = words(line);
        let rivals = lines(body).filter(|other| 2 * words(other) + 1 >= length);
        first.len() < body.len() && rivals.count() == 1
    };
    let is_step = |line: &str| line.is_empty() || line.starts_with("Step ");
    // These may be bullets of a kind that is not known, or part of each item.
    let has_odd_marks = starts_with_any(first, "1 -|1:|A. |A: ")
        || first.starts_with("Step 1") && !lines(body).all(is_step)
        || first.starts_if(|mark| mark >= '\u{2100}' && !is_word(mark))
        || first
            .strip_prefix('-')
            .is_some_and(|rest| rest.starts_if(|next| next.is_ascii_alphabetic()));
    !has_odd_marks
        && !lines(body).any(is_heading)
        && !is_longest_by_far(first)
        && !is_longest_by_far(last)
        && entry(first).is_some() == entry(last).is_some()
        && first.starts_with("**") == last.starts_with("**")
}

/// Whether `line` is a remark, and not a name that ends like one, as `Acme Inc.` does.
pub(super) fn is_sentence(line: &str) -> bool {
    let last = line.split_ascii_whitespace().skip(1).last().unwrap_or("");
    let is_abbreviation = matches!(last.as_bytes(), [b'A'..=b'Z', .., b'.']) && last.len() <= 5;
    is_remark(line) && (!is_abbreviation || starts_with_any(line, OPENINGS))
}
