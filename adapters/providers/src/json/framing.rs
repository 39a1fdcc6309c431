//! Finds the JSON objects in a body: a single one, one a line, or one a server-sent event.
//!
//! The body itself tells which, because servers mislabel it, answer a request for a stream with
//! one object, and stream when nobody asked.

use bespeak::ErrorKind;
use bespeak_syntax::OrBug;

use super::{BUFFER, Reader};
use crate::fault::Fault;
use crate::token::{Inline, Token};

/// What comes next in a body.
#[derive(PartialEq)]
pub(crate) enum Frame {
    /// An object, which the caller must now read.
    Object,
    /// The data of an `error` event or field, which may be anything.
    Error,
    /// Text that belongs to no framing, such as a web page.
    Foreign,
    /// The `[DONE]` marker.
    Done,
    End,
}

/// How much of the start of a body can be read without the rest: its whole lines, up to the end of the
/// last whole object.
pub(crate) fn whole_frames_len(body: &[u8]) -> usize {
    let last_break = body.iter().rposition(|byte| b"\r\n".contains(byte));
    let mut lines = body.get(..last_break.map_or(0, |at| at + 1)).or_bug();
    let (lines_len, mut buffer, fault) = (lines.len(), [0; BUFFER], Fault::default());
    let mut json = Reader::new(&mut lines, &mut buffer, lines_len, &fault);
    // Some servers send spaces for as long as they have nothing to say.
    let is_space = |byte: &&u8| b" \t\r\n".contains(byte);
    let mut whole_len = body.iter().take_while(is_space).count();
    let mut event = Inline::<48>::default();
    loop {
        match json.frame(&mut event) {
            Frame::Object => json.skip(),
            Frame::Done => {}
            // An event's name belongs with its data.
            Frame::End if event.is_empty() && !fault.is_set() => return lines_len.max(whole_len),
            Frame::End if fault.is_set() => {}
            // Only the end of the body tells where an error ends.
            Frame::End | Frame::Error | Frame::Foreign => return whole_len,
        }
        match fault.kind() {
            None => whole_len = lines_len - json.allowance_left(),
            Some(ErrorKind::Truncated) => return whole_len,
            // More bytes would not mend this.
            Some(_) => return lines_len,
        }
    }
}

impl Reader<'_> {
    /// Moves to the next frame. `event` gets the name of its event, if it has one.
    pub(crate) fn frame(&mut self, event: &mut Token) -> Frame {
        event.clear();
        while !self.fault.is_set() {
            self.in_event = false;
            let mut field = Inline::<8>::default();
            match self.peek() {
                None => break,
                Some(b'{') => return Frame::Object,
                Some(b'<') => return Frame::Foreign,
                // A byte order mark.
                Some(0xEF) => {
                    self.literal("\u{FEFF}");
                    continue;
                }
                Some(_) if cfg!(feature = "std") && self.unread().starts_with(b"data: {") => {
                    self.start += "data: ".len();
                    return self.data(event);
                }
                Some(_) => self.line_until(b':', &mut field),
            }
            match field.as_str() {
                "data" if self.has_value() => match self.peek_byte() {
                    // A gateway has wrapped a keep-alive comment as if it were data.
                    Some(b':') => self.line_until(b'\n', &mut field),
                    _ => return self.data(event),
                },
                "error" if self.has_value() => return Frame::Error,
                "event" if self.has_value() => {
                    event.clear();
                    self.line_until(b'\n', event);
                }
                _ => self.line_until(b'\n', &mut field),
            }
        }
        Frame::End
    }

    /// Moves to the JSON in an error's body, if it starts with JSON or with an event.
    pub(crate) fn seek_json(&mut self) -> bool {
        self.peek();
        while self.unread().len() < "event:".len() && self.refill() {}
        if self.unread().starts_with(b"data:") || self.unread().starts_with(b"event:") {
            while self.peek_byte().is_some_and(|byte| byte != b'{') {
                self.start += 1;
            }
        }
        matches!(self.peek(), Some(b'{' | b'['))
    }

    /// Whether the current object is the data of a server-sent event.
    pub(crate) fn in_event(&self) -> bool {
        self.in_event
    }

    /// Fails if anything but white space is left.
    pub(crate) fn expect_end(&mut self) {
        if self.peek().is_some() {
            self.stop(ErrorKind::Malformed, "the response goes on after its end");
        }
    }

    fn data(&mut self, event: &Token) -> Frame {
        self.in_event = true;
        match self.peek() {
            _ if event.as_str() == "error" => Frame::Error,
            Some(b'{') => Frame::Object,
            Some(b'[') => {
                self.literal("[DONE]");
                Frame::Done
            }
            _ => Frame::Foreign,
        }
    }

    /// Passes a field's colon and tells whether its line has more.
    fn has_value(&mut self) -> bool {
        self.start += usize::from(self.peek_byte() == Some(b':'));
        while let Some(b' ' | b'\t') = self.peek_byte() {
            self.start += 1;
        }
        !matches!(self.peek_byte(), None | Some(b'\r' | b'\n'))
    }

    /// Reads up to `stop` or the end of the line, whichever is first.
    fn line_until(&mut self, stop: u8, text: &mut Token) {
        while self.peek_byte().is_some() {
            let unread = self.unread();
            let is_inside = |byte: &&u8| ![stop, b'\r', b'\n'].contains(byte);
            let run = unread.iter().take_while(is_inside).count();
            text.push(&unread[..run]);
            self.start += run;
            if self.start < self.end {
                return;
            }
        }
    }
}
