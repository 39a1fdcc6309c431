use bespeak_providers::transport::Url;
use embedded_io::{Read, Write};

/// Gives [`Http`](crate::Http) its connections: a TCP socket, a TLS session, a modem.
///
/// Only [`open`](Self::open) is required. A link that can keep a connection between requests also
/// implements [`resume`](Self::resume) and [`close`](Self::close).
///
/// # A socket that stays open
///
/// ```
/// use std::{io, net::TcpStream, time::Duration};
///
/// use bespeak_embedded::Link;
/// use bespeak_providers::transport::Url;
/// use embedded_io_adapters::std::FromStd;
///
/// struct Tcp(Option<FromStd<TcpStream>>);
///
/// impl Link for Tcp {
///     type Stream<'a> = &'a mut FromStd<TcpStream>;
///     type Error = io::Error;
///
///     fn open(&mut self, url: Url<'_>) -> io::Result<Self::Stream<'_>> {
///         let socket = TcpStream::connect(url.authority())?;
///         socket.set_read_timeout(Some(Duration::from_secs(300)))?;
///         Ok(self.0.insert(FromStd::new(socket)))
///     }
///
///     fn resume(&mut self) -> Option<Self::Stream<'_>> {
///         self.0.as_mut()
///     }
///
///     fn close(&mut self) {
///         self.0 = None;
///     }
/// }
/// ```
pub trait Link {
    /// A connection. It may borrow from the link, as a TLS session borrows its buffers.
    type Stream<'a>: Read + Write
    where
        Self: 'a;

    /// Why a connection could not be made.
    type Error: embedded_io::Error;

    /// Whether [`open`](Self::open) makes a fresh connection. If not, `Http` recovers from an
    /// error by reading to the end of the interrupted response, as [`Wire`](crate::Wire) describes.
    const RECONNECTS: bool = true;

    /// Connects to the server of `url`. Any earlier connection has been closed.
    fn open(&mut self, url: Url<'_>) -> Result<Self::Stream<'_>, Self::Error>;

    /// The connection that was last opened, if the link kept it. It is only asked for when the
    /// server is the same. If that server has hung up meanwhile, `Http` opens another.
    fn resume(&mut self) -> Option<Self::Stream<'_>> {
        None
    }

    /// Ends the connection that was last opened.
    fn close(&mut self) {}

    /// Drops input that has arrived unasked. On a link that does not [reconnect](Self::RECONNECTS),
    /// it is called before each request.
    fn discard_input(&mut self) {}

    /// Whether the link encrypts. `https` URLs are refused unless it does, so that a key never
    /// travels in the clear by mistake.
    fn is_encrypted(&self) -> bool {
        false
    }
}
