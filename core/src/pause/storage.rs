//! Where the bytes of a paused turn are kept.

use bespeak_syntax::OrBug;

use crate::error::error;
use crate::transcript::{Bytes, Marks, Transcript};
use crate::{ErrorKind, Heap, Result, Stack};

/// Where a [`Paused`](super::Paused) turn keeps its bytes: on the [`Heap`], or in `N` bytes of its own
/// with [`Stack<N>`](Stack).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a paused turn",
    note = "without the `alloc` feature, give it a size: `Progress<T, bespeak::Stack<1024>>`"
)]
pub trait Storage: Holder<Bytes: Room> {}

#[diagnostic::do_not_recommend]
impl<T: Holder<Bytes: Room>> Storage for T {}

/// Seals [`Storage`]. `Heap` is one in every tier, so that it can be the default.
pub trait Holder: 'static {
    type Bytes: Clone + Send + Sync + AsRef<[u8]>;
}

pub trait Room: AsMut<[u8]> {
    fn empty() -> Self;
    fn lend(&mut self) -> Bytes<'_>;
}

impl Holder for Heap {
    #[cfg(feature = "alloc")]
    type Bytes = alloc::vec::Vec<u8>;
    #[cfg(not(feature = "alloc"))]
    type Bytes = &'static [u8];
}

#[cfg(feature = "alloc")]
impl Room for alloc::vec::Vec<u8> {
    fn empty() -> Self {
        Self::new()
    }

    fn lend(&mut self) -> Bytes<'_> {
        Bytes::Growing(self)
    }
}

impl<const N: usize> Holder for Stack<N> {
    type Bytes = [u8; N];
}

impl<const N: usize> Room for [u8; N] {
    fn empty() -> Self {
        [0; N]
    }

    fn lend(&mut self) -> Bytes<'_> {
        Bytes::Fixed(self)
    }
}

/// Something that writes a saved turn, or changes one.
pub(crate) type Write<'w> = &'w mut dyn FnMut(&mut Transcript<'_>) -> Result<()>;

/// Bytes in the storage `S`, of which the first `len` count.
pub(crate) struct Held<S: Holder> {
    bytes: S::Bytes,
    len: usize,
}

impl<S: Holder> Held<S> {
    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.bytes.as_ref().get(..self.len).or_bug()
    }
}

impl<S: Storage> Held<S> {
    pub(crate) fn new(write: Write<'_>) -> Result<Self> {
        let mut held = Self {
            bytes: Room::empty(),
            len: 0,
        };
        held.edit(write).map(|()| held)
    }

    pub(crate) fn as_bytes_mut(&mut self) -> &mut [u8] {
        self.bytes.as_mut().get_mut(..self.len).or_bug()
    }

    /// If `write` fails, it must leave the bytes that it was given as they were.
    pub(crate) fn edit(&mut self, write: Write<'_>) -> Result<()> {
        self.len = edit(self.bytes.lend(), self.len, write)?;
        Ok(())
    }
}

/// Not generic, so that every size shares one copy.
fn edit(bytes: Bytes<'_>, len: usize, write: Write<'_>) -> Result<usize> {
    let mut marks = Marks::new(&bytes, usize::MAX);
    let mut out = Transcript::new(bytes, &mut marks);
    out.extend(len)?;
    match write(&mut out) {
        Err(error) if error.kind() == ErrorKind::BufferFull => Err(error!(
            BufferFull,
            "the paused turn does not fit: enlarge the `Stack` that holds it"
        )),
        written => written.map(|()| out.len()),
    }
}

impl<S: Holder> Clone for Held<S> {
    fn clone(&self) -> Self {
        Self {
            bytes: self.bytes.clone(),
            len: self.len,
        }
    }
}
