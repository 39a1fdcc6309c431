//! Writing a request, without ever holding all of it.

use core::fmt;

use bespeak::Result;
use bespeak_providers::transport::Exchange;
use bespeak_syntax::OrBug;
use embedded_io::{Read, Write};

use super::client::Post;
use super::port::Port;

const USER_AGENT: &str = concat!("bespeak/", env!("CARGO_PKG_VERSION"));

/// Sends the request, collecting its small pieces in `buffer`.
pub(super) fn write<S: Read + Write>(
    port: &mut Port<'_, S>,
    buffer: &mut [u8],
    post: &Post<'_, '_>,
) -> Result<()> {
    let mut out = BufferedPort {
        port,
        buffer,
        len: 0,
        result: Ok(()),
    };
    if write_head(&mut out, post.exchange, post.len).is_err() {
        return out.result;
    }
    post.exchange.write_body(&mut |piece| out.push(piece))?;
    out.send()?;
    port.flush()
}

pub(super) fn write_head(
    out: &mut dyn fmt::Write,
    exchange: &Exchange<'_>,
    len: usize,
) -> fmt::Result {
    let url = exchange.url();
    let (target, host) = (url.target(), url.authority());
    write!(out, "POST {target} HTTP/1.1\r\nhost: {host}\r\n")?;
    let mut has_user_agent = false;
    for header in exchange.headers() {
        has_user_agent |= header.name().eq_ignore_ascii_case("user-agent");
        write!(out, "{}: {}\r\n", header.name(), header.value())?;
    }
    if !has_user_agent {
        write!(out, "user-agent: {USER_AGENT}\r\n")?;
    }
    write!(out, "content-length: {len}\r\n\r\n")
}

struct BufferedPort<'a, 'p, S> {
    port: &'a mut Port<'p, S>,
    buffer: &'a mut [u8],
    len: usize,
    /// The cause that `fmt::Error` has no room for.
    result: Result<()>,
}

impl<S: Read + Write> BufferedPort<'_, '_, S> {
    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        for &byte in bytes {
            if self.len == self.buffer.len() {
                self.send()?;
            }
            *self.buffer.get_mut(self.len).or_bug_use(&mut 0) = byte;
            self.len += 1;
        }
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        let gathered = self.buffer.get(..core::mem::take(&mut self.len));
        self.port.write_all(gathered.or_bug())
    }
}

impl<S: Read + Write> fmt::Write for BufferedPort<'_, '_, S> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.result = self.push(text.as_bytes());
        self.result.as_ref().copied().map_err(|_| fmt::Error)
    }
}
