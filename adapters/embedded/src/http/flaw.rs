use bespeak::{Error, ErrorKind};

/// What is wrong with a response, in words that follow "the response has".
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("no HTTP status line")]
    StatusLine,
    #[error("a bad header")]
    Header,
    #[error("a bad content-length")]
    ContentLength,
    #[error("a transfer-encoding other than chunked")]
    TransferEncoding,
    #[error("a bad chunk size")]
    ChunkSize,
    #[error("a chunk longer than its size")]
    ChunkEnd,
    #[error("a content-length or transfer-encoding header of over 128 bytes")]
    LongFramingHeader,
    #[error("over 1 MiB of headers")]
    EndlessHeaders,
}

impl Flaw {
    #[cold]
    pub(super) fn into_error(self) -> Error {
        let kind = match self {
            Flaw::LongFramingHeader | Flaw::EndlessHeaders => ErrorKind::Limit,
            _ => ErrorKind::Malformed,
        };
        Error::new(kind, format_args!("the response has {self}"))
    }
}
