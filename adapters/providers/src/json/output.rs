//! Joins the writer's small pieces on their way to the transport.

use bespeak::Result;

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
}

impl<'a> Output<'a> {
    pub(super) fn new(sink: Sink<'a>, fault: &'a Fault) -> Self {
        Output {
            sink,
            fault,
            staged: [0; STAGE],
            len: 0,
        }
    }

    #[inline]
    pub(super) fn put(&mut self, bytes: &[u8]) {
        let room = self.staged.get_mut(self.len..).unwrap_or_default();
        match room.get_mut(..bytes.len()) {
            Some(place) if STAGE != 0 => {
                place.copy_from_slice(bytes);
                self.len += bytes.len();
            }
            _ => self.flush_with(bytes),
        }
    }

    /// Sends what is staged, and then `bytes`.
    #[inline(never)]
    pub(super) fn flush_with(&mut self, bytes: &[u8]) {
        let staged = self.staged.get(..core::mem::take(&mut self.len));
        for piece in [staged.unwrap_or_default(), bytes] {
            if !piece.is_empty() && !self.fault.is_set() {
                self.fault.check((self.sink)(piece));
            }
        }
    }
}
