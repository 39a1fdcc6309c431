//! Fences, bullets, and the remarks that a model puts round the lines of its answer.

use super::Problem;
use super::scan::Scan;
use super::token::{self, Token, Within};
use super::vocabulary::{NEGATIONS, OPENINGS, RETRACTIONS, SUPPOSITIONS};
use super::words::{
    has_phrase, has_word, is_letter, is_omission, is_word, lines, split_line, starts_with_any,
};
use crate::text::{after, between, find_text};

pub(super) const FENCE: &str = "```";

/// The lines of an answer, and what the reply says before and after them.
pub(super) struct Parts<'t> {
    pub(super) intro: &'t str,
    pub(super) body: &'t str,
    pub(super) outro: &'t str,
}

impl<'t> Parts<'t> {
    /// The body is the inside of the first code fence.
    pub(super) fn fenced(text: &'t str) -> Option<Self> {
        let open = find_text(text, FENCE)?;
        let inner = after(text, open).trim_start_of("`");
        let close = find_text(inner, FENCE)?;
        let inside = between(inner, 0, close);
        let (label, code) = split_line(inside);
        let is_label = label.len() < inside.len() && label.trim_ascii().chars().all(is_letter);
        let body = if is_label { code } else { inside };
        let end = text.len() - inner.len() + close;
        Some(Self {
            intro: between(text, 0, end - body.len()),
            body,
            outro: after(text, end),
        })
    }

    /// The body runs from the first line that passes `is_body` to the last.
    pub(super) fn around(text: &'t str, is_body: &dyn Fn(&str) -> bool) -> Option<Self> {
        let (mut rest, mut span) = (text, None);
        while !rest.is_empty() {
            let (at, (line, more)) = (text.len() - rest.len(), split_line(rest));
            if !line.trim_ascii().is_empty() && is_body(line.trim_ascii_end()) {
                span = Some((span.map_or(at, |(start, _)| start), at + line.len()));
            }
            rest = more;
        }
        span.map(|(start, end)| Self {
            intro: between(text, 0, start),
            body: between(text, start, end),
            outro: after(text, end),
        })
    }

    /// Fails unless all that is not the body is remarks which leave it the whole answer.
    pub(super) fn check(&self) -> Result<(), Problem> {
        let Self { intro, outro, .. } = *self;
        // A remark that ends in a colon may go on to show something else, such as code.
        let mut closing = lines(outro).scan(false, |is_shown, line| {
            (!core::mem::replace(is_shown, line.ends_with(':'))).then_some(line)
        });
        let next_line = lines(outro).find(|line| !line.is_empty()).unwrap_or("");
        // "I need to know:" brings in questions for the user, and not a list of questions.
        let asks_back = self.body.ends_with_one_of("?？") && has_word(intro, "I me need please");
        let is_set_off = split_line(split_line(outro).1).0.trim_ascii().is_empty()
            || starts_with_any(next_line, "```|---");
        if (intro
            .bytes()
            .chain(outro.bytes())
            .filter(|&byte| byte == b'`')
            .count())
            % 2
            == 1
        {
            Err(Problem::CutOff)
        } else if lines(outro).any(is_omission) {
            Err(Problem::Placeholder)
        } else if asks_back
            || has_word(intro, NEGATIONS)
            || is_supposed(intro)
            || has_phrase(outro, RETRACTIONS)
        {
            Err(Problem::Hedged)
        } else if lines(intro).all(|line| is_remark(line) || line.starts_with("**"))
            && closing.all(is_remark)
            && is_set_off
        {
            Ok(())
        } else {
            Err(Problem::UnclearLines)
        }
    }
}

/// What is inside the code fence, if the text is one and nothing more.
pub(super) fn unfenced(text: &str) -> &str {
    let is_whole =
        |parts: &Parts<'_>| text.starts_with(FENCE) && parts.outro.trim_start_of("`").is_empty();
    let parts = Parts::fenced(text).filter(is_whole);
    parts.map_or(text, |parts| parts.body.trim_ascii())
}

/// What follows the bullet, the number or the letter that `line` starts with.
pub(super) fn bullet(line: &str) -> Option<&str> {
    let line = line.trim_start_of(" \t");
    let digits = line.bytes().take(4).take_while(u8::is_ascii_digit).count();
    let rest = match (digits, line.as_bytes()) {
        (0, [b'a'..=b'z', b'.' | b')', ..] | [b'A'..=b'Z', b')', ..]) => after(line, 2),
        (0, _) => line.strip_one_of("-*+•–—·・>")?,
        (1..=3, _) => after(line, digits).strip_one_of(".)、）")?,
        _ => return None,
    };
    // `-5` and `1.5` are numbers, but `1.tea` is an item.
    let is_apart = match rest.bytes().next() {
        None | Some(b' ' | b'\t' | b'\r' | b'\n') => true,
        Some(next) => !next.is_ascii_digit() && (digits > 0 || !line.starts_if(|c| c.is_ascii())),
    };
    is_apart.then_some(rest)
}

/// Whether `line` is a heading, or ends in a colon, or is a fence or a rule.
pub(super) fn is_heading(line: &str) -> bool {
    let line = line.trim_ascii().trim_end_of("*");
    line.ends_with_one_of(":：") || starts_with_any(line, "# |##|```|---|===")
}

/// Whether `line` speaks to the reader, or is blank, and so need not be an item.
pub(super) fn is_remark(line: &str) -> bool {
    let line = line.trim_ascii().trim_start_of("*_").trim_end_of("*_");
    line.is_empty()
        || is_heading(line)
        || line.ends_with_one_of(".!?。！？؟।")
        || line.starts_with_one_of("([")
        || starts_with_any(line, OPENINGS)
}

/// Whether `text` ends by bringing in what an answer would look like, and not the answer.
pub(super) fn is_supposed(text: &str) -> bool {
    let is_words = |line: &&str| !line.is_empty() && !line.trim_ascii().starts_with(FENCE);
    let mut sentence = lines(text).filter(is_words).last().unwrap_or("");
    while let Some(end) = find_text(sentence, ". ") {
        sentence = after(sentence, end + 2);
    }
    has_word(sentence, SUPPOSITIONS) || has_phrase(sentence, "like this|like so")
}

/// The key and the value of a line such as `- **Name:** Ann`.
pub(super) fn entry(line: &str) -> Option<(Token<'_>, &str)> {
    let line = bullet(line).unwrap_or(line).trim_ascii();
    let (key, value) = token::key(line, line.len()).ok()?;
    let is_open_bold = key.body.starts_with("**") && !key.body.ends_with("**");
    let value = value
        .strip_prefix("**")
        .filter(|_| is_open_bold)
        .unwrap_or(value);
    // The colon of `10:30` parts no key from a value.
    let is_spaced = value.is_empty() || value.starts_with(' ') || !line.is_ascii();
    let key = Token {
        body: key.body.trim_start_of("*").trim_end_of("*"),
        ..key
    };
    is_spaced.then_some((key, value.trim_ascii()))
}

/// A line without its check box, and the quotes or the emphasis that enclose all of it.
pub(super) fn unquoted(line: &str) -> Token<'_> {
    let line = line.strip_prefix("[ ] ").unwrap_or(line);
    let inner = line.trim_start_of("*").trim_end_of("*");
    let is_emphasised = line.starts_with('*')
        && line.ends_with('*')
        && inner.starts_if(is_word)
        && find_text(inner, "*").is_none();
    let line = if is_emphasised { inner } else { line };
    let has_inner_quotes =
        |token: Token<'_>| token.body.chars().any(|inner| line.starts_with(inner));
    match token::scalar(line.strip_suffix(',').unwrap_or(line), Within::Alone, true) {
        Ok((token, "")) if token.quoted && !has_inner_quotes(token) => token,
        _ => Token::bare(line),
    }
}
