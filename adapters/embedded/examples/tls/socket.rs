//! The operating system's TCP, in the place of a board's.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use bespeak_embedded::AsyncLink;
use bespeak_providers::transport::Url;

/// A link whose calls block, which does no harm beneath `Blocking`.
pub(crate) struct Tcp;

pub(crate) struct Socket(TcpStream);

impl AsyncLink for Tcp {
    type Stream<'a> = Socket;
    type Error = io::Error;

    async fn open(&mut self, url: Url<'_>) -> io::Result<Socket> {
        let socket = match url.authority() {
            with_port if with_port.contains(':') => TcpStream::connect(with_port)?,
            host => TcpStream::connect((host, 443))?,
        };
        socket.set_read_timeout(Some(Duration::from_secs(300)))?;
        Ok(Socket(socket))
    }
}

impl embedded_io_async::ErrorType for Socket {
    type Error = io::Error;
}

impl embedded_io_async::Read for Socket {
    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl embedded_io_async::Write for Socket {
    async fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    async fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
