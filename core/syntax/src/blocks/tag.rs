//! What stands between a tag's braces.

use core::fmt;

use super::MAX_DEPTH;

/// A tag that opens, divides or closes a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag<'a> {
    /// `{{#if x}}` or `{{#unless x}}`.
    If(Condition<'a>),
    /// `{{#each list}}` or `{{#each list as |name|}}`.
    Each {
        /// The path of what is gone through.
        list: &'a str,
        /// What the body calls the item.
        name: Option<&'a str>,
    },
    /// `{{else}}`, or `{{else if x}}` with its condition.
    Else(Option<Condition<'a>>),
    /// `{{/if}}` and the like.
    End(Block),
    /// Something that can only be meant as a tag, and is none.
    Invalid(Problem),
}

/// What decides whether a branch is rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition<'a> {
    /// The variable that is tested.
    pub path: &'a str,
    /// Whether it was written with `unless`.
    pub is_negated: bool,
}

/// The word that opens and closes a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is its word")]
pub enum Block {
    If,
    Unless,
    Each,
}

/// What is wrong with a tag. It displays as the rest of a sentence that starts with the tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Display` describes each")]
pub enum Problem {
    Unknown,
    NoBraces,
    NotOneVariable,
    NotALoop,
    NotAName,
    NeverClosed(Block),
    ClosesAnother(Block),
    OutsideBlock,
    OutsideLoop,
    AfterElse,
    TooDeep,
}

impl<'a> Tag<'a> {
    /// The tag that has `inside` between its braces.
    pub(super) fn parse(inside: &'a str) -> Self {
        let mut words = inside.split_whitespace();
        let parsed = match words.next() {
            Some("#if") => Condition::parse(words, false).map(Self::If),
            Some("#unless") => Condition::parse(words, true).map(Self::If),
            Some("#each") => Self::parse_loop(inside).ok_or(Problem::NotALoop),
            Some("else") => match words.next() {
                None => Ok(Self::Else(None)),
                Some(word @ ("if" | "unless")) => {
                    Condition::parse(words, word == "unless").map(|test| Self::Else(Some(test)))
                }
                Some(_) => Err(Problem::Unknown),
            },
            _ => match inside {
                "/if" => Ok(Self::End(Block::If)),
                "/unless" => Ok(Self::End(Block::Unless)),
                "/each" => Ok(Self::End(Block::Each)),
                _ => Err(Problem::Unknown),
            },
        };
        parsed.unwrap_or_else(Self::Invalid)
    }

    fn parse_loop(inside: &'a str) -> Option<Self> {
        let mut parts = inside.split(['|']);
        let mut words = parts.next()?.split_whitespace().skip(1);
        let list = words.next().filter(|list| is_path(list))?;
        let name = match (words.next(), parts.next(), parts.next()) {
            (None, None, _) => None,
            (Some("as"), Some(name), Some("")) if is_name(name.trim()) => Some(name.trim()),
            _ => return None,
        };
        let is_all = words.next().is_none() && parts.next().is_none();
        is_all.then_some(Self::Each { list, name })
    }

    /// The block that this opens.
    pub fn opens(self) -> Option<Block> {
        match self {
            Self::If(condition) if condition.is_negated => Some(Block::Unless),
            Self::If(_) => Some(Block::If),
            Self::Each { .. } => Some(Block::Each),
            Self::Else(_) | Self::End(_) | Self::Invalid(_) => None,
        }
    }
}

impl<'a> Condition<'a> {
    fn parse(mut words: impl Iterator<Item = &'a str>, is_negated: bool) -> Result<Self, Problem> {
        match (words.next(), words.next()) {
            (Some(path), None) if is_path(path) => Ok(Self { path, is_negated }),
            _ => Err(Problem::NotOneVariable),
        }
    }
}

/// Operators and quotes are refused, since `a==1` would otherwise be a key that is never there.
fn is_path(word: &str) -> bool {
    let is_operator = |byte| b"=!<>&|()[]\"',".contains(&byte);
    !word.bytes().any(is_operator)
}

fn is_name(word: &str) -> bool {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    !matches!(word, "" | "this" | "else") && word.bytes().all(is_letter)
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::If => "if",
            Self::Unless => "unless",
            Self::Each => "each",
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => {
                r"is not known: use `#if`, `#unless`, `#each` or `else`, or write `\{{` for literal braces"
            }
            Self::NoBraces => "has no `}}` on its line",
            Self::NotOneVariable => "must test one variable: compare in Rust, and pass a `bool`",
            Self::NotALoop => "must be `{{#each list}}` or `{{#each list as |name|}}`",
            Self::NotAName => {
                "is no name: a loop has `this`, `@index`, `@number`, `@key`, `@first` and `@last`"
            }
            Self::NeverClosed(open) => return write!(f, "is never closed: add `{{{{/{open}}}}}`"),
            Self::ClosesAnother(open) => return write!(f, "stands where `{{{{/{open}}}}}` is due"),
            Self::OutsideBlock => "is outside any block",
            Self::OutsideLoop => "needs an `{{#each}}` around it",
            Self::AfterElse => "comes after its block's `{{else}}`",
            Self::TooDeep => return write!(f, "nests blocks more than {MAX_DEPTH} deep"),
        })
    }
}
