#[cfg(feature = "std")]
use std::vec::Vec;

use bespeak::Result;

/// Where a response goes, piece by piece. A closure that takes `&[u8]` is one.
///
/// An error ends the response, and reaches a running tool when it next reports progress.
pub trait Sink {
    /// Begins the response to an HTTP request. Without a `content_type` there is no body.
    fn start(&mut self, status: u16, content_type: Option<&'static str>) -> Result<()> {
        let _ = (status, content_type);
        Ok(())
    }

    /// Takes the next few bytes.
    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    /// A message is complete, and should leave now. More may follow.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&[u8]) -> Result<()>> Sink for F {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self(bytes)
    }
}

/// A [`Sink`] that keeps a whole response, for a web framework to send. Progress then arrives
/// together with the result.
#[cfg(feature = "std")]
#[derive(Clone, Debug, Default)]
pub struct Response {
    status: u16,
    content_type: Option<&'static str>,
    body: Vec<u8>,
}

#[cfg(feature = "std")]
impl Response {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// The HTTP status, or 0 if the request was a line.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// The `Content-Type`, if there is a body.
    pub fn content_type(&self) -> Option<&'static str> {
        self.content_type
    }

    /// The body.
    pub fn into_body(self) -> Vec<u8> {
        self.body
    }
}

#[cfg(feature = "std")]
impl Sink for Response {
    fn start(&mut self, status: u16, content_type: Option<&'static str>) -> Result<()> {
        (self.status, self.content_type) = (status, content_type);
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.body.extend_from_slice(bytes);
        Ok(())
    }
}
