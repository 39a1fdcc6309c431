//! Keeps from embedded-tls the records that it would trust or panic on.
//!
//! After the server's hello, version 0.19 still acts on records that are not encrypted, which
//! anybody on the path can send: an alert passes for the end of a reply, and a handshake message
//! panics. So does an encrypted record with nothing in it.

use embedded_io_async::{Error, ErrorKind, ErrorType, Read, Write};

const CHANGE_CIPHER_SPEC: u8 = 20;
const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const ENCRYPTED: u8 = 23;

/// What encryption adds to a record.
const TAG_LEN: u16 = 16;

/// A stream that fails with `InvalidData` at the header of a record that is out of place.
pub(super) struct Records<S> {
    stream: S,
    /// The start of a header: a kind, a version of two bytes, and half of a length.
    header: heapless::Vec<u8, 4, u8>,
    body_left: u16,
    has_hello: bool,
}

impl<S> Records<S> {
    pub(super) fn new(stream: S) -> Self {
        Self {
            stream,
            header: heapless::Vec::new(),
            body_left: 0,
            has_hello: false,
        }
    }

    fn follow(&mut self, byte: u8) -> Result<(), ErrorKind> {
        if self.body_left > 0 {
            self.body_left -= 1;
        } else if let [kind, _, _, high] = *self.header {
            self.header.clear();
            self.body_left = u16::from_be_bytes([high, byte]);
            self.admit(kind, self.body_left)?;
        } else {
            let _ = self.header.push(byte);
        }
        Ok(())
    }

    fn admit(&mut self, kind: u8, len: u16) -> Result<(), ErrorKind> {
        let is_in_place = match kind {
            HANDSHAKE | ALERT => !self.has_hello && len > 0,
            CHANGE_CIPHER_SPEC => self.has_hello && len == 1,
            ENCRYPTED => self.has_hello && len > TAG_LEN,
            _ => false,
        };
        self.has_hello = true;
        is_in_place.then_some(()).ok_or(ErrorKind::InvalidData)
    }
}

// embedded-tls passes on only the kind of a stream's error.
impl<S> ErrorType for Records<S> {
    type Error = ErrorKind;
}

impl<S: Read> Read for Records<S> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let read = self.stream.read(buffer).await;
        let count = read.map_err(|error| error.kind())?.min(buffer.len());
        (buffer.iter().take(count)).try_for_each(|&byte| self.follow(byte))?;
        Ok(count)
    }
}

impl<S: Write> Write for Records<S> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        match self.stream.write(bytes).await {
            // `write_all` panics on a stream that takes nothing.
            Ok(0) if !bytes.is_empty() => Err(ErrorKind::WriteZero),
            written => written.map_err(|error| error.kind()),
        }
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        self.stream.flush().await.map_err(|error| error.kind())
    }
}
