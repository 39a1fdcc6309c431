//! Connections that never block.

mod blocking;
#[cfg(feature = "embassy-net")]
mod embassy;
#[cfg(feature = "smoltcp")]
mod smoltcp;
#[cfg(any(feature = "embassy-net", feature = "smoltcp"))]
mod tcp;
#[cfg(feature = "tls")]
mod tls;

use bespeak_providers::transport::Url;
use embedded_io_async::{Read, Write};

#[cfg(feature = "smoltcp")]
pub use self::smoltcp::SmoltcpLink;
pub use blocking::Blocking;
#[cfg(feature = "embassy-net")]
pub use embassy::EmbassyLink;
#[cfg(any(feature = "embassy-net", feature = "smoltcp"))]
pub use tcp::{TcpError, TcpLimits};
#[cfg(feature = "tls")]
pub use tls::{Tls, TlsBuffers, TlsError};

/// Gives a turn that must not block its connections: a TCP socket, a TLS session, a modem.
///
/// It is [`Link`](crate::Link) over `embedded-io-async`, except that [`open`](Self::open) always
/// makes a fresh connection. Only `open` is required. A link that can keep a connection between
/// requests also implements [`resume`](Self::resume) and [`close`](Self::close).
///
/// Any future of the link or of its stream may be dropped before it is done. `close` is then
/// called before the link is used again.
#[expect(async_fn_in_trait, reason = "a board's sockets are not `Send`")]
pub trait AsyncLink {
    /// A connection. It may borrow from the link, as a TLS session borrows its buffers.
    type Stream<'a>: Read + Write
    where
        Self: 'a;

    /// Why a connection could not be made.
    type Error: embedded_io::Error;

    /// Connects to the server of `url`. Any earlier connection has been closed.
    async fn open(&mut self, url: Url<'_>) -> Result<Self::Stream<'_>, Self::Error>;

    /// The connection that was last opened, if the link kept it. It is only asked for when the
    /// server is the same. If that server has hung up meanwhile, another is opened.
    fn resume(&mut self) -> Option<Self::Stream<'_>> {
        None
    }

    /// Ends the connection that was last opened, if there is one. It cannot wait, because it also
    /// cleans up after a future that was dropped.
    fn close(&mut self) {}

    /// Whether the link encrypts. `https` URLs are refused unless it does, so that a key never
    /// travels in the clear by mistake.
    fn is_encrypted(&self) -> bool {
        false
    }
}
