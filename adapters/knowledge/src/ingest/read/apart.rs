//! Running a reader so that its panic, its depth or its slowness fails one file and no more.

use std::any::Any;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use bespeak::{Error, ErrorKind};

use super::{Contents, Fault, Read};
use crate::Document;

/// Parsers limit their depth, but not to what is left of a caller's small stack. Only the part that
/// is used takes memory.
const STACK_BYTES: usize = 64 << 20;

/// Reads on a thread of its own. After the timeout that thread is left to end by itself, which the
/// built-in readers do at their next step.
pub(super) fn read_apart(read: Read, contents: Contents) -> Result<Document, Fault> {
    let timeout = contents.limits.timeout;
    let (sender, receiver) = mpsc::channel();
    let thread = thread::Builder::new()
        .name("bespeak-reader".into())
        .stack_size(STACK_BYTES)
        .spawn(move || drop(sender.send(read(&contents))))
        .map_err(|cause| Error::new(ErrorKind::Retrieval, cause))?;
    match receiver.recv_timeout(timeout) {
        Ok(document) => document,
        Err(RecvTimeoutError::Timeout) => Err(Fault::TooSlow(timeout)),
        Err(RecvTimeoutError::Disconnected) => {
            let panic = thread.join().err();
            let message = panic.as_deref().and_then(message_of);
            Err(Fault::Panicked(message.unwrap_or("no message").into()))
        }
    }
}

fn message_of(panic: &(dyn Any + Send)) -> Option<&str> {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref().copied())
}
