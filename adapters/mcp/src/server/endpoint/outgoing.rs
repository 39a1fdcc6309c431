//! Writing an HTTP/1.1 response: whole, or in chunks if it is a stream of events.

use std::io::{self, Write};
use std::net::TcpStream;
use std::prelude::rust_2024::*;

use bespeak::Result;

use crate::server::Sink;
use crate::server::output::EVENTS;
use crate::server::stdio::broken;

pub(super) struct Outgoing<'a> {
    stream: &'a TcpStream,
    keeps_alive: bool,
    has_body: bool,
    is_stream: bool,
    /// What has not been sent of the head.
    head: String,
    body: Vec<u8>,
}

impl<'a> Outgoing<'a> {
    pub(super) fn new(stream: &'a TcpStream, keeps_alive: bool, has_body: bool) -> Self {
        Self {
            stream,
            keeps_alive,
            has_body,
            is_stream: false,
            head: String::new(),
            body: Vec::new(),
        }
    }

    pub(super) fn finish(mut self) -> Result<()> {
        if self.is_stream {
            return self.send("", if self.keeps_alive { "0\r\n\r\n" } else { "" });
        }
        let length = format!("content-length: {}\r\n\r\n", self.body.len());
        self.body.retain(|_| self.has_body);
        self.send(&length, "")
    }

    fn send(&mut self, before_body: &str, after_body: &str) -> Result<()> {
        let (head, body) = (
            std::mem::take(&mut self.head),
            std::mem::take(&mut self.body),
        );
        let bytes = [
            head.as_bytes(),
            before_body.as_bytes(),
            &body,
            after_body.as_bytes(),
        ];
        self.stream.write_all(&bytes.concat()).map_err(broken)
    }
}

impl Sink for Outgoing<'_> {
    fn start(&mut self, status: u16, content_type: Option<&'static str>) -> Result<()> {
        self.head = head(status, self.keeps_alive);
        if let Some(content_type) = content_type {
            self.head.extend(["content-type: ", content_type, "\r\n"]);
        }
        self.is_stream = content_type == Some(EVENTS);
        if self.is_stream {
            // A stream on a connection that closes needs no chunks, which HTTP/1.0 does not know.
            let framing = if self.keeps_alive {
                "transfer-encoding: chunked\r\n"
            } else {
                ""
            };
            self.head.extend([
                framing,
                "cache-control: no-store\r\nx-accel-buffering: no\r\n\r\n",
            ]);
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.body.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        match (self.is_stream, self.keeps_alive) {
            (false, _) => Ok(()),
            (true, false) => self.send("", ""),
            (true, true) => self.send(&format!("{:x}\r\n", self.body.len()), "\r\n"),
        }
    }
}

/// The last response of a connection, with no body.
pub(super) fn refuse(mut stream: &TcpStream, status: u16) -> io::Result<()> {
    stream.write_all((head(status, false) + "content-length: 0\r\n\r\n").as_bytes())
}

fn head(status: u16, keeps_alive: bool) -> String {
    let (reason, advice) = match status {
        200 => ("OK", ""),
        202 => ("Accepted", ""),
        401 => ("Unauthorized", "www-authenticate: Bearer\r\n"),
        403 => ("Forbidden", ""),
        404 => ("Not Found", ""),
        405 => ("Method Not Allowed", "allow: POST\r\n"),
        413 => ("Content Too Large", ""),
        431 => ("Request Header Fields Too Large", ""),
        503 => ("Service Unavailable", ""),
        _ => ("Bad Request", ""),
    };
    let closing = if keeps_alive {
        ""
    } else {
        "connection: close\r\n"
    };
    format!("HTTP/1.1 {status} {reason}\r\n{advice}{closing}")
}
