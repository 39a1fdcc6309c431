use std::time::Duration;

/// What is wrong with a file, worded to follow its name.
#[derive(Debug, thiserror::Error)]
#[cfg_attr(not(all(feature = "docx", feature = "pdf")), allow(dead_code))]
pub(crate) enum Fault {
    #[error("is {0}; save it as UTF-8 text")]
    NotText(&'static str),
    #[error(
        "is in an unknown encoding (line {line} is not UTF-8); save it as UTF-8 text, \
         or name its encoding, as in `Readers::with_encoding(path, \"windows-1252\")`"
    )]
    NotUtf8 { line: usize },
    #[error("starts as UTF-16, but is damaged or cut off; save it as UTF-8 text")]
    NotUtf16,
    #[error("is not in {0}; name its encoding with `Readers::with_encoding`")]
    NotAsNamed(&'static str),
    #[error(
        "is said to be in {0}, but is valid UTF-8 too; \
         name the right one for this file with `Readers::with_encoding`"
    )]
    AmbiguousEncoding(&'static str),
    #[error("cannot be read without the feature `{0}` of bespeak-knowledge")]
    NeedsFeature(&'static str),

    #[error("is too large: {0} crosses the limit of `Readers::with_max_bytes`")]
    TooLarge(&'static str),
    #[error("was not read within the {0:?} of `Readers::with_timeout`")]
    TooSlow(Duration),
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("is encrypted; save a copy without a password")]
    Encrypted,
    #[error("is encrypted, or in the old .doc format; save it as .docx without a password")]
    EncryptedOrOld,
    #[error("is scanned: {0} pictures without text; run it through OCR first")]
    Scanned(String),
    #[error(
        "would be garbled: {0} in fonts that do not say which letters they draw; run it through OCR first"
    )]
    Garbled(String),
    #[error("holds no text")]
    Blank,

    #[error("made its reader panic: {0}")]
    Panicked(String),
    #[error("cannot be read: {0}")]
    Other(#[from] bespeak::Error),
}

#[cfg(any(feature = "docx", feature = "html", feature = "pdf"))]
impl Fault {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
