//! Regular expressions, which are matched in linear time, and only under `std`.

/// A `pattern` that can be checked.
pub(super) struct Pattern {
    #[cfg(feature = "std")]
    regex: regex_lite::Regex,
}

#[cfg(feature = "std")]
impl Pattern {
    /// The time of a match grows with the size of the compiled expression.
    const MAX_BYTES: usize = 1 << 18;

    /// `None` for what the engine lacks: lookaround, back-references and Unicode classes.
    pub(super) fn new(source: &str) -> Option<Self> {
        // These are plain characters in JSON Schema, and word boundaries to the engine.
        if source.contains(r"\<") || source.contains(r"\>") {
            return None;
        }
        let mut builder = regex_lite::RegexBuilder::new(source);
        let regex = builder.size_limit(Self::MAX_BYTES).build().ok()?;
        Some(Self { regex })
    }

    /// Whether it matches anywhere in `text`, or `None` if that is in doubt.
    pub(super) fn is_match(&self, text: &str) -> Option<bool> {
        // The engine's `\s` is ASCII, and JSON Schema's is not.
        let is_wide_space = |c: char| (c.is_whitespace() && !c.is_ascii()) || c == '\u{feff}';
        let source = self.regex.as_str();
        let names_space = source.contains(r"\s") || source.contains(r"\S");
        (!(names_space && text.contains(is_wide_space))).then(|| self.regex.is_match(text))
    }
}

#[cfg(not(feature = "std"))]
impl Pattern {
    pub(super) fn new(_: &str) -> Option<Self> {
        None
    }

    pub(super) fn is_match(&self, _: &str) -> Option<bool> {
        None
    }
}
