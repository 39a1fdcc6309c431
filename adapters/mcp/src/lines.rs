//! Reading a line whose length the peer chooses.

use std::io::{self, BufRead, Read};
use std::vec::Vec;

pub(crate) enum Line {
    /// Without its LF or CRLF.
    Whole(Vec<u8>),
    /// The start of a line that is over the limit. The rest has not been read.
    #[cfg_attr(
        not(feature = "client"),
        expect(dead_code, reason = "a server drops it")
    )]
    TooLong(Vec<u8>),
    End,
}

pub(crate) fn read_line(reader: &mut dyn BufRead, limit: usize) -> io::Result<Line> {
    let mut line = Vec::new();
    let with_ending = (limit as u64).saturating_add(1);
    if reader.take(with_ending).read_until(b'\n', &mut line)? == 0 {
        return Ok(Line::End);
    }
    if line.pop_if(|last| *last == b'\n').is_none() && line.len() > limit {
        return Ok(Line::TooLong(line));
    }
    line.pop_if(|last| *last == b'\r');
    Ok(Line::Whole(line))
}
