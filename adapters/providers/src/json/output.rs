//! Joins the writer's small pieces on their way to the transport.

use core::fmt;

use bespeak::Result;
use bespeak_syntax::OrBug;

use crate::fault::Fault;

/// A call of the sink costs more than the few bytes that it carries. A small device has no stack to
/// spare, and its transport has a buffer anyway.
const STAGE: usize = if cfg!(feature = "std") { 1024 } else { 0 };

pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub(super) struct Output<'a> {
    sink: Sink<'a>,
    pub(super) fault: &'a Fault,
    staged: [u8; STAGE],
    len: usize,
    /// Drops what is written, while a format writes a member that the user replaced.
    pub(super) is_muted: bool,
}

impl<'a> Output<'a> {
    pub(super) fn new(sink: Sink<'a>, fault: &'a Fault) -> Self {
        Output {
            sink,
            fault,
            staged: [0; STAGE],
            len: 0,
            is_muted: false,
        }
    }

    #[inline]
    pub(super) fn put(&mut self, bytes: &[u8]) {
        if self.is_muted {
            return;
        }
        let room = self.staged.get_mut(self.len..).or_bug();
        match room.get_mut(..bytes.len()) {
            Some(room) if STAGE != 0 => {
                room.copy_from_slice(bytes);
                self.len += bytes.len();
            }
            _ => self.flush_with(bytes),
        }
    }

    /// Sends what is staged, and then `bytes`.
    #[inline(never)]
    pub(super) fn flush_with(&mut self, bytes: &[u8]) {
        let staged = self.staged.get(..core::mem::take(&mut self.len));
        for piece in [staged.or_bug(), bytes] {
            if !piece.is_empty() && !self.fault.is_set() {
                self.fault.check((self.sink)(piece));
            }
        }
    }
}

/// Writing never fails here: the sink's error goes to the fault.
impl fmt::Write for Output<'_> {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text.as_bytes());
        Ok(())
    }
}
