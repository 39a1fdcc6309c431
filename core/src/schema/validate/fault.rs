//! Why a value was refused, in words for the model.

use alloc::format;
use alloc::string::String;
use core::fmt;

use super::Validator;
use crate::schema::document::Json;
use crate::text::Short;

#[derive(Clone)]
pub(in crate::schema) struct Fault {
    /// Such as `.items[2].name`. It is built from the inside out, as the fault travels up.
    path: String,
    words: String,
}

impl Fault {
    pub(in crate::schema) fn new(words: impl Into<String>) -> Self {
        Self {
            path: String::new(),
            words: words.into(),
        }
    }

    pub(in crate::schema) fn under_key(mut self, key: &str) -> Self {
        // The key is the model's, and may be of any length.
        let key = Short::<70>::of(format_args!("{key}"));
        self.path = format!(".{key}{}", self.path);
        self
    }

    pub(super) fn under_index(mut self, index: usize) -> Self {
        self.path = format!("[{index}]{}", self.path);
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            let path = self.path.strip_prefix('.').unwrap_or(&self.path);
            write!(f, "at `{path}`: ")?;
        }
        f.write_str(&self.words)
    }
}

impl Validator<'_> {
    /// Passes if `fits`, and otherwise quotes `keyword` of `schema`. Models read JSON Schema well.
    pub(super) fn require(&self, fits: bool, schema: &Json, keyword: &str) -> Result<(), Fault> {
        if fits {
            return Ok(());
        }
        let rule = (schema.get(keyword)).and_then(|value| self.document.brief(keyword, value));
        Err(Fault::new(match rule {
            Some(rule) => format!(r#"the value does not fit "{keyword}": {rule}"#),
            None => format!(r#"the value does not fit the schema's "{keyword}""#),
        }))
    }
}
