/// The sort of an [`Error`](crate::Error).
///
/// | Who must act | Kinds |
/// |---|---|
/// | The programmer | `Config`, `Template`, `InvalidInput`, `Unsupported`, `BufferFull`, `Busy`, `Limit`, `ContextTooLong`, `BadRequest` |
/// | The user, by saying it otherwise | `Flagged`, `Guard`, `Refusal`, `ContentFilter` |
/// | The operator | `Auth`, `Quota`, `Store`, `Retrieval`, `Tool` |
/// | Nobody: a later try may succeed | `Connection`, `Timeout`, `RateLimit`, `Overloaded`, `Server`, `Malformed`, `Truncated`, `Unreadable` |
/// | Nobody: another process has the turn | `Conflict` |
/// | The driver of a polled call, by waiting | `Pending` |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ErrorKind {
    /// The service, a model or a store is set up wrongly.
    Config,
    /// A template could not be rendered.
    Template,
    /// Data that the program gave is not valid: a schema, a conversation, a file.
    InvalidInput,
    /// The model cannot take something in the request. Nothing was sent.
    Unsupported,
    /// The turn does not fit in its buffer, even without any history.
    BufferFull,
    /// A buffer, store or toolbox was entered again while it was in use.
    Busy,
    /// A limit was crossed: one of the [`Limits`](crate::Limits), or one on a response's size or shape.
    Limit,
    /// A listener or a `Cancel` handle stopped the call.
    Cancelled,

    /// The moderator flagged the input.
    Flagged,
    /// A guard refused the input or the output.
    Guard,
    /// The reply could not be read as the return type.
    Unreadable,
    /// The model declined to answer.
    Refusal,
    /// The reply was cut short, by the token limit or a broken stream.
    Truncated,

    /// A tool aborted the turn, or panicked.
    Tool,
    /// History could not be loaded or stored.
    Store,
    /// A retriever or its index failed.
    Retrieval,

    /// The server could not be reached, or the connection broke.
    Connection,
    /// The server took too long, or the call's deadline passed.
    Timeout,
    /// The key is missing, wrong or lacks permission.
    Auth,
    /// The account is out of credit. Waiting does not help.
    Quota,
    /// Too many requests. Waiting helps.
    RateLimit,
    /// The provider is overloaded. Waiting helps.
    Overloaded,
    /// The request is longer than the model's context.
    ContextTooLong,
    /// The provider's content filter blocked the request or the reply.
    ContentFilter,
    /// The provider rejected the request.
    BadRequest,
    /// The provider failed.
    Server,
    /// The reply does not follow the provider's protocol.
    Malformed,

    /// None of the above, for use by your own code.
    Other,

    /// A paused turn is being run by another process, or has been resumed or ended since it was read.
    Conflict,
    /// The model has no answer yet. In a [polled](crate::poll) call this is no failure, and a wrapper
    /// passes it on untouched.
    Pending,
}

impl ErrorKind {
    /// Every kind, in the order above.
    pub(super) const ALL: &[Self] = &[
        Self::Config,
        Self::Template,
        Self::InvalidInput,
        Self::Unsupported,
        Self::BufferFull,
        Self::Busy,
        Self::Limit,
        Self::Cancelled,
        Self::Flagged,
        Self::Guard,
        Self::Unreadable,
        Self::Refusal,
        Self::Truncated,
        Self::Tool,
        Self::Store,
        Self::Retrieval,
        Self::Connection,
        Self::Timeout,
        Self::Auth,
        Self::Quota,
        Self::RateLimit,
        Self::Overloaded,
        Self::ContextTooLong,
        Self::ContentFilter,
        Self::BadRequest,
        Self::Server,
        Self::Malformed,
        Self::Other,
        Self::Conflict,
        Self::Pending,
    ];
}

const _: () = {
    let mut index = 0;
    while index <= ErrorKind::Pending as usize {
        assert!(
            ErrorKind::ALL[index] as usize == index,
            "`ErrorKind::ALL` must list every kind, in order"
        );
        index += 1;
    }
};
