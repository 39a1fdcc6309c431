//! A server that follows a script, behind a link or on a wire.

use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

use bespeak_embedded::Link;
use bespeak_providers::transport::Url;
use embedded_io::{ErrorKind, ErrorType, Read, Write};

/// What the client's next read meets.
#[derive(Clone, Debug)]
pub(crate) enum Act {
    Say(Vec<u8>),
    /// The same bytes for ever.
    Repeat(&'static str),
    HangUp,
    Fail(ErrorKind),
    /// Silence, until the client has sent another request.
    Listen,
}

pub(crate) fn say(bytes: impl Into<Vec<u8>>) -> Act {
    Act::Say(bytes.into())
}

/// Clones share their state, so a test keeps one while the transport owns another.
#[derive(Clone)]
pub(crate) struct Script(Rc<RefCell<State>>);

#[derive(Default)]
pub(crate) struct State {
    acts: VecDeque<Act>,
    /// The most bytes in one read or write.
    pub(crate) step: usize,
    /// How many more bytes can be written before the pipe breaks, once.
    pub(crate) breaks_after: Option<usize>,
    pub(crate) heard: Vec<u8>,
    pub(crate) refuses: bool,
    log: Vec<String>,
}

impl Script {
    pub(crate) fn new(acts: impl IntoIterator<Item = Act>) -> Self {
        Self(Rc::new(RefCell::new(State {
            acts: acts.into_iter().collect(),
            step: usize::MAX,
            ..State::default()
        })))
    }

    /// Gives one response to each request.
    pub(crate) fn answering<B: Into<Vec<u8>>>(responses: impl IntoIterator<Item = B>) -> Self {
        Self::new(
            responses
                .into_iter()
                .flat_map(|bytes| [Act::Listen, say(bytes)]),
        )
    }

    #[cfg(feature = "async")]
    pub(crate) fn replace(&self, acts: impl IntoIterator<Item = Act>) {
        self.state().acts = acts.into_iter().collect();
    }

    pub(crate) fn state(&self) -> RefMut<'_, State> {
        self.0.borrow_mut()
    }

    /// What the client has done with its connections.
    pub(crate) fn log(&self) -> String {
        self.state().log.join(", ")
    }
}

impl Link for Script {
    type Stream<'a> = Self;
    type Error = ErrorKind;

    fn open(&mut self, url: Url<'_>) -> Result<Self, ErrorKind> {
        let mut state = self.state();
        if state.refuses {
            return Err(ErrorKind::ConnectionRefused);
        }
        state.log.push(format!("open {}", url.authority()));
        Ok(self.clone())
    }

    fn resume(&mut self) -> Option<Self> {
        Some(self.clone())
    }

    fn close(&mut self) {
        let mut state = self.state();
        state.log.push("close".into());
        while !matches!(state.acts.front(), None | Some(Act::Listen)) {
            state.acts.pop_front();
        }
    }
}

impl ErrorType for Script {
    type Error = ErrorKind;
}

impl Read for Script {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let state = &mut *self.state();
        let room = buffer.len().min(state.step);
        match state.acts.front_mut() {
            Some(Act::Say(bytes)) => {
                let count = room.min(bytes.len());
                buffer[..count].copy_from_slice(bytes.drain(..count).as_slice());
                if bytes.is_empty() {
                    state.acts.pop_front();
                }
                Ok(count)
            }
            Some(Act::Repeat(text)) => {
                buffer[..text.len()].copy_from_slice(text.as_bytes());
                Ok(text.len())
            }
            Some(&mut Act::Fail(kind)) => {
                state.acts.pop_front();
                Err(kind)
            }
            Some(Act::Listen) => Err(ErrorKind::TimedOut),
            Some(Act::HangUp) | None => Ok(0),
        }
    }
}

impl Write for Script {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let mut state = self.state();
        if state.breaks_after.take_if(|left| *left == 0).is_some() {
            return Err(ErrorKind::BrokenPipe);
        }
        let count = bytes.len().min(state.step);
        let count = count.min(state.breaks_after.unwrap_or(count));
        state.breaks_after = state.breaks_after.map(|left| left - count);
        state.heard.extend(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        let mut state = self.state();
        state.log.push("post".into());
        // A response that is still being read comes before the next one, as on a serial line.
        if let Some(next) = state
            .acts
            .iter()
            .position(|act| !matches!(act, Act::Say(_)))
            && matches!(state.acts[next], Act::Listen)
        {
            state.acts.remove(next);
        }
        Ok(())
    }
}
