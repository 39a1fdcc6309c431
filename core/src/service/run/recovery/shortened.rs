//! The copy of a request's messages in which results are cut and media is left out.

use alloc::vec::Vec;

use super::size::Caps;
use super::{Run, is_sent};
use crate::message::{Messages, Shortening};
use crate::model::Shortened;
use crate::transcript::record::{Records, tag};
use crate::transcript::{Bytes, Full, Marks, Transcript};

impl Run<'_> {
    /// `None` if the messages are sent as they are.
    pub(in crate::service::run) fn shorten_request(&self) -> Result<Option<Shortened>, Full> {
        let caps = self.state.recovery.caps;
        let turns = Records(self.transcript.history()).filter(|turn| is_sent(*turn));
        if caps == Caps::default() && turns.clone().all(|turn| turn.tag == tag::TURN) {
            return Ok(None);
        }
        let history = turns.map(|turn| {
            let shortening = Shortening {
                max_result_bytes: caps.history,
                keeps_media: turn.tag == tag::TURN,
            };
            (Messages::of_turn(turn), shortening)
        });
        let shortening = Shortening {
            max_result_bytes: caps.current,
            keeps_media: true,
        };
        Ok(Some(Shortened {
            history: copy(history)?,
            current: copy([(Messages::new(self.current_turn()), shortening)])?,
        }))
    }
}

fn copy<'a>(turns: impl IntoIterator<Item = (Messages<'a>, Shortening)>) -> Result<Vec<u8>, Full> {
    let mut buffer = Vec::new();
    let bytes = Bytes::Growing(&mut buffer);
    let mut marks = Marks::new(&bytes, usize::MAX);
    let mut out = Transcript::new(bytes, &mut marks);
    for (mut messages, shortening) in turns {
        messages.try_for_each(|message| shortening.write(message, &mut out))?;
    }
    let len = out.len();
    buffer.truncate(len);
    Ok(buffer)
}
