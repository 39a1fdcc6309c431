//! Reading an HTTP/1.1 request, within limits on its size and its time.

use std::io::{self, BufRead, Read, Write};
use std::net::TcpStream;
use std::prelude::rust_2024::*;
use std::time::{Duration, Instant};

use httparse::Status;

use crate::lines::{Line, read_line};

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 128;

pub(super) struct Incoming {
    pub(super) method: String,
    /// Without the query.
    pub(super) path: String,
    pub(super) headers: Vec<(String, Vec<u8>)>,
    pub(super) body: Vec<u8>,
    pub(super) keeps_alive: bool,
}

pub(super) enum Unread {
    Gone(io::Error),
    /// With the status to answer.
    Refused(u16),
}

const MALFORMED: Unread = Unread::Refused(400);

impl From<io::Error> for Unread {
    fn from(error: io::Error) -> Self {
        Self::Gone(error)
    }
}

impl Incoming {
    pub(super) fn read(
        reader: &mut dyn BufRead,
        mut writer: impl Write,
        max_bytes: usize,
    ) -> Result<Self, Unread> {
        let mut request = Self::parse(&read_fields(reader)?)?;
        let framing = (
            request.list("transfer-encoding"),
            request.list("content-length"),
        );
        let len = match (framing.0.as_slice(), framing.1.as_slice()) {
            ([], []) => Some(0),
            ([], [len]) if !len.starts_with('+') => Some(len.parse().map_err(|_| MALFORMED)?),
            ([coding], []) if coding == "chunked" => None,
            _ => return Err(MALFORMED),
        };
        if request.list("expect") == ["100-continue"]
            && len.is_none_or(|len| len <= max_bytes as u64)
        {
            writer.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        match len {
            Some(len) => request.read_piece(reader, len, max_bytes)?,
            None => request.read_chunks(reader, max_bytes)?,
        }
        Ok(request)
    }

    fn parse(head: &[u8]) -> Result<Self, Unread> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        let (Ok(Status::Complete(_)), Some(method), Some(target)) =
            (parsed.parse(head), parsed.method, parsed.path)
        else {
            return Err(MALFORMED);
        };
        let mut request = Self {
            method: method.into(),
            path: target
                .split_once('?')
                .map_or(target, |(path, _)| path)
                .into(),
            headers: (parsed.headers.iter())
                .map(|header| (header.name.into(), header.value.into()))
                .collect(),
            body: Vec::new(),
            keeps_alive: parsed.version == Some(1),
        };
        request.keeps_alive &= !request
            .list("connection")
            .iter()
            .any(|option| option == "close");
        Ok(request)
    }

    /// The items of the headers called `name`, in lower case.
    fn list(&self, name: &str) -> Vec<String> {
        let named = self
            .headers
            .iter()
            .filter(|header| header.0.eq_ignore_ascii_case(name));
        let items = named.flat_map(|header| header.1.split(|&byte| byte == b','));
        items
            .map(|item| String::from_utf8_lossy(item.trim_ascii()).to_ascii_lowercase())
            .collect()
    }

    fn read_piece(
        &mut self,
        reader: &mut dyn BufRead,
        len: u64,
        max_bytes: usize,
    ) -> Result<(), Unread> {
        if len > max_bytes.saturating_sub(self.body.len()) as u64 {
            return Err(Unread::Refused(413));
        }
        match reader.take(len).read_to_end(&mut self.body)? as u64 == len {
            true => Ok(()),
            false => Err(MALFORMED),
        }
    }

    fn read_chunks(&mut self, reader: &mut dyn BufRead, max_bytes: usize) -> Result<(), Unread> {
        loop {
            let Line::Whole(size) = read_line(reader, 1 << 10)? else {
                return Err(MALFORMED);
            };
            match httparse::parse_chunk_size(&[&size[..], b"\r\n"].concat()) {
                Ok(Status::Complete((_, 0))) => return read_fields(reader).map(drop),
                Ok(Status::Complete((_, len))) => self.read_piece(reader, len, max_bytes)?,
                _ => return Err(MALFORMED),
            }
            if !matches!(read_line(reader, 1)?, Line::Whole(rest) if rest.is_empty()) {
                return Err(MALFORMED);
            }
        }
    }
}

/// Lines up to an empty one: a head, or the trailers.
fn read_fields(reader: &mut dyn BufRead) -> Result<Vec<u8>, Unread> {
    let mut fields = Vec::new();
    loop {
        let line = match read_line(reader, MAX_HEAD_BYTES.saturating_sub(fields.len()))? {
            Line::Whole(line) => line,
            Line::TooLong(_) => return Err(Unread::Refused(431)),
            Line::End => return Err(Unread::Gone(io::ErrorKind::UnexpectedEof.into())),
        };
        fields.extend(line.iter().chain(b"\r\n"));
        if line.is_empty() {
            return Ok(fields);
        }
    }
}

/// A socket whose reads end at a deadline, or when the endpoint is stopped.
pub(super) struct Watched<'a> {
    /// Its own timeout is short.
    stream: &'a TcpStream,
    deadline: Instant,
}

impl<'a> Watched<'a> {
    pub(super) fn new(stream: &'a TcpStream) -> Self {
        Self {
            stream,
            deadline: Instant::now(),
        }
    }

    pub(super) fn allow(&mut self, time: Duration) {
        self.deadline = Instant::now() + time;
    }

    pub(super) fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        while !self.is_late() && bespeak::cancel::check().is_ok() {
            match self.stream.read(buffer) {
                Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => {}
                read => return read,
            }
        }
        Err(TimedOut.into())
    }
}
