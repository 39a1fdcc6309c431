//! Follows the brackets and quotes of a growing text, looking at each character once.
//!
//! It only finds where values begin and end; the reader says what they mean. So it need not know all
//! that the reader tolerates: at anything unusual it stops, and the answer is read when it is whole.

use alloc::vec::Vec;
use core::ops::Range;

use bespeak_syntax::OrBug;
use bespeak_syntax::json::{BadEscape, read_escape};

use crate::Limits;
use crate::text::{after, between};

#[derive(Default)]
pub(super) struct Scanner {
    /// Where the next character is.
    at: usize,
    state: State,
    /// What ends the comment that is being passed over.
    comment_end: Option<&'static str>,
    /// From the outermost in.
    open: Vec<Container>,
    /// Where the latest whole value ends.
    whole_end: usize,
    /// In prose, the last character that is not a space.
    previous: Option<char>,
    /// Whether the outermost bracket stands in a sentence, where `[1]` is more likely a footnote.
    is_in_sentence: bool,
}

/// An object or a list that is not closed yet.
pub(super) struct Container {
    /// Where its bracket is.
    pub(super) start: usize,
    pub(super) is_object: bool,
    /// How many of its items or entries are whole.
    pub(super) len: usize,
    /// Where the last of those ends.
    pub(super) whole_end: usize,
    /// The keys so far, without quotes, each with its value. The latest may not have its value yet.
    pub(super) entries: Vec<(Range<usize>, Range<usize>)>,
}

/// A string value that may go on.
#[derive(Clone, Copy)]
pub(super) struct OpenString {
    /// Where its last whole character ends.
    pub(super) end: usize,
    pub(super) closing_quote: char,
}

#[derive(Clone, Copy, Default)]
enum State {
    /// Outside any brackets.
    #[default]
    Prose,
    /// Where a key, an item or a closing bracket is due.
    BeforeMember,
    BeforeColon,
    BeforeValue,
    Quoted(Token, char),
    Bare(Token),
    /// After a closing quote, which only the next character tells from a quote inside the string.
    AfterString(Token, OpenString),
    Stopped,
}

#[derive(Clone, Copy)]
struct Token {
    start: usize,
    is_key: bool,
}

enum Step {
    Continue,
    /// What the next character means depends on text that has not come.
    Wait,
    Whole(Range<usize>),
}

const COMMENTS: [(&str, &str); 2] = [("//", "\n"), ("/*", "*/")];

impl Scanner {
    /// Reads on in `text`, which may only have grown, up to the end of the next whole value.
    /// [`open`](Self::open) is then what is around that value.
    pub(super) fn next_value(&mut self, text: &str) -> Option<Range<usize>> {
        loop {
            let rest = after(text, self.at);
            let next = rest.chars().next()?;
            let step = match (self.comment_end, self.state) {
                (Some(end), _) => self.comment(end, next, rest),
                (_, State::Stopped) => Step::Wait,
                (_, State::Prose) => self.prose(next, text),
                (_, State::Quoted(token, quote)) => self.quoted(token, quote, next, rest),
                (_, State::Bare(token)) => self.bare(token, next, text),
                (_, State::AfterString(token, string)) => self.after_string(token, string, next),
                (_, State::BeforeMember | State::BeforeColon | State::BeforeValue) => {
                    self.between_tokens(next, rest)
                }
            };
            match step {
                Step::Continue => {}
                Step::Wait => return None,
                Step::Whole(value) => return Some(value),
            }
        }
    }

    pub(super) fn open(&self) -> &[Container] {
        &self.open
    }

    /// The string value that is being written, if it has any characters yet.
    pub(super) fn open_string(&self) -> Option<OpenString> {
        let (token, string) = match self.state {
            State::Quoted(token, closing_quote) => {
                let end = self.at;
                (token, OpenString { end, closing_quote })
            }
            State::AfterString(token, string) => (token, string),
            _ => return None,
        };
        let has_characters = string.end > token.start + string.closing_quote.len_utf8();
        (has_characters && !token.is_key).then_some(string)
    }

    /// How far the text has values. While this stays the same, there is nothing new to show.
    pub(super) fn progress(&self) -> usize {
        self.open_string()
            .map_or(self.whole_end, |string| string.end)
    }

    fn pass(&mut self, character: char) -> Step {
        self.at += character.len_utf8();
        Step::Continue
    }

    fn comment(&mut self, end: &str, next: char, rest: &str) -> Step {
        if rest.starts_with(end) {
            (self.at, self.comment_end) = (self.at + end.len(), None);
            Step::Continue
        } else if end.starts_with(rest) {
            Step::Wait
        } else {
            self.pass(next)
        }
    }

    /// Starts to pass over a comment, if `rest` opens one or yet may.
    fn start_comment(&mut self, rest: &str) -> Option<Step> {
        if let Some(&(start, end)) = COMMENTS.iter().find(|pair| rest.starts_with(pair.0)) {
            (self.at, self.comment_end) = (self.at + start.len(), Some(end));
            return Some(Step::Continue);
        }
        let may_start = COMMENTS.iter().any(|pair| pair.0.starts_with(rest));
        may_start.then_some(Step::Wait)
    }

    fn prose(&mut self, next: char, text: &str) -> Step {
        // The whole answer may be one string, whose brackets are text.
        if next == '"' && self.previous.is_none() {
            return self.stop();
        }
        let before = between(text, 0, self.at);
        let follows_fence = before.ends_with("```json") || before.ends_with("```json ");
        let is_set_apart = follows_fence || matches!(self.previous, None | Some('\n' | ':' | '`'));
        let is_space = next.is_whitespace() || next == '\u{feff}';
        if !is_space || next == '\n' {
            self.previous = Some(next);
        }
        if matches!(next, '{' | '[') {
            self.is_in_sentence = !is_set_apart;
            return self.open_container(next);
        }
        self.pass(next)
    }

    fn between_tokens(&mut self, next: char, rest: &str) -> Step {
        if let Some(step) = self.start_comment(rest) {
            return step;
        }
        let is_object = self.is_in_object();
        let is_key = is_object && matches!(self.state, State::BeforeMember);
        let token = Token {
            start: self.at,
            is_key,
        };
        self.state = match (self.state, next) {
            _ if next.is_whitespace() => self.state,
            (State::BeforeColon, ':') => State::BeforeValue,
            (State::BeforeColon, _) => return self.stop(),
            (State::BeforeMember, ',') => State::BeforeMember,
            (State::BeforeMember, '}' | ']') if is_object == (next == '}') => {
                self.at += 1;
                let start = self.open.pop().map(|container| container.start).or_bug();
                return self.end_value(start..self.at);
            }
            (_, '{' | '[') if !is_key => return self.open_container(next),
            (_, '{' | '[' | '}' | ']' | ',' | ':') => return self.stop(),
            (_, '"' | '\'') => State::Quoted(token, next),
            (_, '“') => State::Quoted(token, '”'),
            _ if !is_key && !is_object && self.is_in_sentence && self.is_unproven() => {
                return self.stop();
            }
            _ => State::Bare(token),
        };
        self.pass(next)
    }

    fn quoted(&mut self, token: Token, closing_quote: char, next: char, rest: &str) -> Step {
        if next == '\\' {
            self.at += match read_escape(rest.as_bytes()) {
                Ok((_, len)) => len,
                Err(BadEscape::Incomplete) => return Step::Wait,
                Err(BadEscape::Invalid) => 1 + usize::from(rest.starts_with("\\'")),
            };
            return Step::Continue;
        }
        if next == closing_quote && token.is_key {
            // An opening quote is as long as its closing one.
            self.end_key(token.start + closing_quote.len_utf8()..self.at);
        } else if next == closing_quote {
            let end = self.at;
            self.state = State::AfterString(token, OpenString { end, closing_quote });
        }
        self.pass(next)
    }

    fn after_string(&mut self, token: Token, string: OpenString, next: char) -> Step {
        match next {
            ' ' | '\t' => self.pass(next),
            ',' | '}' | ']' | '\r' | '\n' | '/' => {
                self.end_value(token.start..string.end + string.closing_quote.len_utf8())
            }
            _ => self.stop(),
        }
    }

    /// A number, a word, or text without quotes. Only what follows it shows that it is whole.
    fn bare(&mut self, token: Token, next: char, text: &str) -> Step {
        let before = between(text, token.start, self.at);
        let is_end = match (next, after(text, self.at).chars().nth(1)) {
            (':', _) if token.is_key => true,
            (',' | '}' | ']' | '\n', _) if token.is_key => return self.stop(),
            ('"' | '{' | '[', _) => return self.stop(),
            // In an object, `1,200` is one number.
            (',', None) if self.is_in_object() => return Step::Wait,
            (',', Some(digit)) if self.is_in_object() && digit.is_ascii_digit() => false,
            (',' | '}' | ']' | '\n', _) => true,
            ('/', None) => return Step::Wait,
            ('/', Some('/' | '*')) => before.ends_with(' '),
            _ => false,
        };
        if !is_end {
            return self.pass(next);
        }
        let range = token.start..token.start + before.trim_end().len();
        if token.is_key {
            self.end_key(range);
            return Step::Continue;
        }
        self.end_value(range)
    }

    fn open_container(&mut self, bracket: char) -> Step {
        if self.open.len() == Limits::new().json_depth() {
            return self.stop();
        }
        self.open.push(Container {
            start: self.at,
            is_object: bracket == '{',
            len: 0,
            whole_end: self.at + 1,
            entries: Vec::new(),
        });
        self.state = State::BeforeMember;
        self.pass(bracket)
    }

    fn end_key(&mut self, key: Range<usize>) {
        if let Some(object) = self.open.last_mut() {
            object.entries.push((key, 0..0));
        }
        self.state = State::BeforeColon;
    }

    fn end_value(&mut self, value: Range<usize>) -> Step {
        self.whole_end = value.end;
        self.state = match self.open.last_mut() {
            None => State::Prose,
            Some(container) => {
                (container.len, container.whole_end) = (container.len + 1, value.end);
                if let Some(entry) = container.entries.last_mut() {
                    entry.1 = value.clone();
                }
                State::BeforeMember
            }
        };
        Step::Whole(value)
    }

    /// Gives up on the brackets that are open. If they held a value, the search ends too, because
    /// the inner parts of a broken answer must not pass for the answer.
    fn stop(&mut self) -> Step {
        if self.is_unproven() {
            self.open.clear();
            self.state = State::Prose;
        } else {
            self.state = State::Stopped;
        }
        Step::Continue
    }

    /// Whether all that is open is one bracket without a value, which may be part of the prose.
    fn is_unproven(&self) -> bool {
        matches!(self.open.as_slice(), [only] if only.len == 0)
            && !matches!(self.state, State::AfterString(..))
    }

    fn is_in_object(&self) -> bool {
        self.open.last().is_some_and(|last| last.is_object)
    }
}

impl Container {
    /// The latest key, as it was written.
    pub(super) fn last_key<'t>(&self, text: &'t str) -> Option<&'t str> {
        let (key, _) = self.entries.last()?;
        Some(between(text, key.start, key.end))
    }
}
