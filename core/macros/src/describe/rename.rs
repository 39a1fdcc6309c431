//! The cases of `rename_all`. serde takes fields to be in snake case and variants in Pascal case, and
//! only touches ASCII.

use syn::{LitStr, Result};

use crate::syntax::fail;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    Lower,
    Upper,
    Pascal,
    Camel,
    /// The separator, and whether the letters are capitals.
    Separated(&'static str, bool),
}

impl Rule {
    pub(super) fn parse(name: &LitStr) -> Result<Self> {
        Ok(match &*name.value() {
            "lowercase" => Self::Lower,
            "UPPERCASE" => Self::Upper,
            "PascalCase" => Self::Pascal,
            "camelCase" => Self::Camel,
            "snake_case" => Self::Separated("_", false),
            "SCREAMING_SNAKE_CASE" => Self::Separated("_", true),
            "kebab-case" => Self::Separated("-", false),
            "SCREAMING-KEBAB-CASE" => Self::Separated("-", true),
            _ => return fail(name, "bespeak does not know this case"),
        })
    }

    pub(super) fn field(self, name: &str) -> String {
        let pascal = || {
            name.split('_')
                .map(|word| with_first(word, char::to_ascii_uppercase))
                .collect::<String>()
        };
        match self {
            Self::Lower => name.into(),
            Self::Upper => name.to_ascii_uppercase(),
            Self::Pascal => pascal(),
            Self::Camel => Self::Camel.variant(&pascal()),
            Self::Separated(separator, false) => name.replace('_', separator),
            Self::Separated(separator, true) => name.replace('_', separator).to_ascii_uppercase(),
        }
    }

    pub(super) fn variant(self, name: &str) -> String {
        match self {
            Self::Lower => name.to_ascii_lowercase(),
            Self::Upper => name.to_ascii_uppercase(),
            Self::Pascal => name.into(),
            Self::Camel => with_first(name, char::to_ascii_lowercase),
            Self::Separated(..) => {
                let mut snake = String::new();
                for letter in name.chars() {
                    if letter.is_uppercase() && !snake.is_empty() {
                        snake.push('_');
                    }
                    snake.push(letter.to_ascii_lowercase());
                }
                self.field(&snake)
            }
        }
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters
        .next()
        .as_ref()
        .map(change)
        .into_iter()
        .chain(letters)
        .collect()
}
