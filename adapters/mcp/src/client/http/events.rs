//! The data of server-sent events, and what it takes to resume their stream.

use std::io::{self, BufReader, Read};
use std::mem;
use std::prelude::rust_2024::*;
use std::time::Duration;

use crate::lines::Line;

/// What outlasts one response, when a stream is spread over several.
pub(super) struct Events {
    pub(super) last_id: Option<String>,
    /// How long to wait before resuming.
    pub(super) retry: Duration,
    limit: usize,
    /// A line feed that follows is the rest of that line's end.
    is_after_return: bool,
}

pub(super) enum Event {
    Data(String),
    TooLong,
    End,
}

impl Events {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            last_id: None,
            retry: Duration::from_secs(1),
            limit,
            is_after_return: false,
        }
    }

    /// The next event that has data.
    pub(super) fn next(&mut self, body: &mut BufReader<impl Read>) -> io::Result<Event> {
        let (mut data, mut id, mut is_message) = (String::new(), None, true);
        loop {
            let room = self
                .limit
                .saturating_sub(data.len())
                .saturating_add("data: ".len());
            let line = match self.read_line(body, room)? {
                Line::Whole(line) if data.len() <= self.limit.saturating_add(1) => line,
                Line::Whole(_) | Line::TooLong(_) => return Ok(Event::TooLong),
                Line::End => return Ok(Event::End),
            };
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_start_matches('\u{FEFF}');
            if line.is_empty() {
                // An id counts only once its event is whole, or resuming would skip that event.
                self.last_id = id.take().or(self.last_id.take());
                if is_message && !data.trim().is_empty() {
                    return Ok(Event::Data(data));
                }
                (data, is_message) = (String::new(), true);
            }
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "data" => data.extend([value, "\n"]),
                "event" => is_message = matches!(value, "" | "message"),
                "id" => id = Some(value.to_owned()),
                "retry" => self.retry = value.parse().map_or(self.retry, Duration::from_millis),
                _ => {}
            }
        }
    }

    /// Unlike a line on stdio, this may also end in a lone carriage return, and counts only if it ends.
    fn read_line(&mut self, body: &mut BufReader<impl Read>, limit: usize) -> io::Result<Line> {
        let mut line = Vec::new();
        for byte in body.bytes() {
            let byte = byte?;
            let is_after_return = mem::replace(&mut self.is_after_return, byte == b'\r');
            match byte {
                b'\n' if is_after_return => {}
                b'\n' | b'\r' => return Ok(Line::Whole(line)),
                _ if line.len() == limit => return Ok(Line::TooLong(line)),
                _ => line.push(byte),
            }
        }
        Ok(Line::End)
    }
}
