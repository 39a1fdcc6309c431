//! The kinds of memory that a transcript can live in.

use core::cell::RefCell;

use super::Bytes;
use crate::Result;
use crate::error::error;

/// Where a service keeps a turn while it runs: [`Heap`], [`Stack`], a `RefCell` of bytes,
/// owned or borrowed, or a reference to a [`PollBuffer`](crate::poll::PollBuffer).
///
/// A `RefCell` serves one call at a time; a call from inside another gives
/// [`Busy`](crate::ErrorKind::Busy).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a turn",
    note = "without the `alloc` feature, give the builder a buffer: `.buffer(bespeak::Stack::<4096>)`"
)]
pub trait Buffer: Lend {}

impl<T: Lend> Buffer for T {}

/// Seals [`Buffer`].
pub trait Lend {
    fn lend(&self, work: &mut dyn FnMut(Bytes<'_>) -> Result<()>) -> Result<()>;

    /// `Some` for a buffer that keeps its turn between polls, and is never merely lent.
    #[inline(always)] // So that a plain buffer links no polling.
    fn polls(&self) -> Option<&dyn crate::service::Polls> {
        None
    }
}

/// The default [`Buffer`]: fresh for each call, and growing as needed. It needs `alloc`.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "a marker")]
pub struct Heap;

#[cfg(feature = "alloc")]
impl Lend for Heap {
    fn lend(&self, work: &mut dyn FnMut(Bytes<'_>) -> Result<()>) -> Result<()> {
        // Enough for an ordinary turn with its history, which then allocates once.
        work(Bytes::Growing(&mut alloc::vec![0; 8 << 10]))
    }
}

/// A [`Buffer`] of `N` bytes on the stack of each call.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "a marker")]
pub struct Stack<const N: usize>;

impl<const N: usize> Lend for Stack<N> {
    fn lend(&self, work: &mut dyn FnMut(Bytes<'_>) -> Result<()>) -> Result<()> {
        work(Bytes::Fixed(&mut [0; N]))
    }
}

impl<B: AsMut<[u8]> + ?Sized> Lend for RefCell<B> {
    fn lend(&self, work: &mut dyn FnMut(Bytes<'_>) -> Result<()>) -> Result<()> {
        match self.try_borrow_mut() {
            Ok(mut bytes) => work(Bytes::Fixed((*bytes).as_mut())),
            Err(_) => Err(error!(Busy, "the buffer is in use by another call")),
        }
    }
}

impl<B: AsMut<[u8]> + ?Sized> Lend for &RefCell<B> {
    fn lend(&self, work: &mut dyn FnMut(Bytes<'_>) -> Result<()>) -> Result<()> {
        (**self).lend(work)
    }
}
