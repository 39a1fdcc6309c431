use core::any::Any;
use core::fmt;

use super::http::Head;

/// One message from a client, and who sent it.
#[derive(Clone, Copy)]
#[must_use]
pub struct Request<'a> {
    pub(super) body: &'a [u8],
    pub(super) head: Option<Head<'a>>,
    pub(super) context: Option<&'a dyn Any>,
    pub(super) memory_id: Option<&'a str>,
}

impl<'a> Request<'a> {
    /// A line from stdio, a UART or any other stream. Each message of the response is a line too.
    pub fn line(line: &'a [u8]) -> Self {
        Self {
            body: line,
            head: None,
            context: None,
            memory_id: None,
        }
    }

    /// A request to the server's HTTP endpoint, with the names and values of all its headers.
    ///
    /// One with an `Origin` is refused, unless that is on this machine or [allowed](Self::with_origins).
    pub fn http(method: &'a str, headers: &'a [(&'a str, &'a [u8])], body: &'a [u8]) -> Self {
        Self {
            head: Some(Head::new(method, headers)),
            ..Self::line(body)
        }
    }

    /// Gives the tools their `#[context]`. A tool that needs one of another type is neither listed nor
    /// run.
    pub fn with_context(mut self, context: &'a dyn Any) -> Self {
        self.context = Some(context);
        self
    }

    /// Gives the tools their `#[memory_id]`.
    pub fn with_memory_id(mut self, id: &'a str) -> Self {
        self.memory_id = Some(id);
        self
    }

    /// Also accepts pages from these origins, such as `https://app.example.com`.
    pub fn with_origins(mut self, origins: &'a [&'a str]) -> Self {
        if let Some(head) = &mut self.head {
            head.origins = origins;
        }
        self
    }

    /// The value of the header `name`, unless it is missing, repeated or not UTF-8.
    pub fn header(&self, name: &str) -> Option<&'a str> {
        str::from_utf8(self.head?.only(name)?).ok()
    }

    /// The token of `Authorization: Bearer`.
    pub fn bearer(&self) -> Option<&'a str> {
        let (scheme, token) = self.header("authorization")?.split_once(' ')?;
        scheme
            .eq_ignore_ascii_case("bearer")
            .then(|| token.trim_ascii())
    }
}

/// Neither the headers nor the body is shown, since both may hold secrets.
impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("bytes", &self.body.len())
            .finish_non_exhaustive()
    }
}
