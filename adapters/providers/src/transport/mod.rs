//! The seam between wire formats and HTTP.
//!
//! A [`Transport`] moves bytes and knows no provider. It gets an [`Exchange`], posts the
//! request that the exchange describes, and hands the response back to it:
//!
//! ```text
//! url, headers, body_len  →  write_body  →  (the server)  →  Head  →  receive
//! ```
//!
//! A transport that must not wait is a [`PollTransport`] instead.
//!
//! # A transport that answers from memory
//!
//! ```
//! use bespeak::Result;
//! use bespeak_providers::transport::{Exchange, Head, Transport};
//!
//! struct Canned(&'static str);
//!
//! impl Transport for Canned {
//!     fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
//!         let mut request = Vec::new();
//!         exchange.write_body(&mut |piece| {
//!             request.extend_from_slice(piece);
//!             Ok(())
//!         })?;
//!         println!("POST {}: {} bytes", exchange.url(), request.len());
//!
//!         let mut head = Head::new(200);
//!         head.header("x-request-id", b"req_1");
//!         exchange.receive(&head, &mut self.0.as_bytes())
//!     }
//! }
//! ```

mod exchange;
mod head;
mod header;
mod polled;
mod url;

use bespeak::Result;

pub use exchange::Exchange;
pub(crate) use exchange::{Job, Kept};
pub use head::Head;
pub use header::Header;
pub use polled::{Arrived, PollExchange, PollTransport, Polled};
pub use url::Url;

/// Carries one HTTP `POST` to a provider and its response back.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a transport that blocks",
    note = "give a chat model `http.transport()` for an `AsyncHttp`, and `Polled::new(…)` for a `PollTransport`"
)]
pub trait Transport {
    /// Sends the exchange's request and passes the response, whatever its status, to
    /// [`Exchange::receive`].
    ///
    /// An exchange can be sent again after an error, unless it
    /// [has delivered](Exchange::has_delivered) something. Redirects must not be followed:
    /// `receive` turns them into errors.
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()>;
}

impl<T: Transport + ?Sized> Transport for &T {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        (**self).send(exchange)
    }
}

#[cfg(feature = "alloc")]
impl<T: Transport + ?Sized> Transport for alloc::boxed::Box<T> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        (**self).send(exchange)
    }
}

#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
impl<T: Transport + ?Sized> Transport for alloc::sync::Arc<T> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        (**self).send(exchange)
    }
}

/// A response body, with any chunked framing and compression removed.
pub trait Body {
    /// Reads what has arrived, waiting for at least one byte. Returns 0 at the end of the body.
    ///
    /// An error reaches the caller of the model unchanged.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize>;
}

impl Body for &[u8] {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let (piece, rest) = self.split_at(buffer.len().min(self.len()));
        buffer[..piece.len()].copy_from_slice(piece);
        *self = rest;
        Ok(piece.len())
    }
}
