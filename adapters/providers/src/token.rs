use core::fmt;

use bespeak_syntax::OrBug;

/// A short string on the stack, for keys, names and ids. It keeps what fits and notes the rest.
///
/// Methods take `Token<[u8]>`, so that one copy of them serves every capacity.
#[derive(Clone)]
pub(crate) struct Token<B: ?Sized = [u8]> {
    len: u16,
    is_cut: bool,
    bytes: B,
}

/// A [`Token`] with room for `N` bytes.
pub(crate) type Inline<const N: usize> = Token<[u8; N]>;

impl<const N: usize> Default for Inline<N> {
    fn default() -> Self {
        const { assert!(N <= u16::MAX as usize) };
        Token {
            len: 0,
            is_cut: false,
            bytes: [0; N],
        }
    }
}

impl<const N: usize> core::ops::Deref for Inline<N> {
    type Target = Token;

    fn deref(&self) -> &Token {
        self
    }
}

impl<const N: usize> core::ops::DerefMut for Inline<N> {
    fn deref_mut(&mut self) -> &mut Token {
        self
    }
}

impl Token {
    pub(crate) fn clear(&mut self) {
        self.len = 0;
        self.is_cut = false;
    }

    pub(crate) fn push(&mut self, piece: &[u8]) {
        let room = self.bytes.get_mut(self.len.into()..).or_bug();
        let fits = piece.len().min(room.len());
        room[..fits].copy_from_slice(&piece[..fits]);
        self.len += fits as u16;
        self.is_cut |= fits < piece.len();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.is_cut
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len.into()).or_bug()
    }

    pub(crate) fn as_bytes_mut(&mut self) -> &mut [u8] {
        self.bytes.get_mut(..self.len.into()).or_bug()
    }

    /// The text, up to the first byte that is not part of a whole character.
    pub(crate) fn as_str(&self) -> &str {
        valid_prefix(self.as_bytes())
    }
}

impl fmt::Write for Token {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.push(piece.as_bytes());
        Ok(())
    }
}

#[cfg_attr(feature = "std", inline)]
pub(crate) fn valid_prefix(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_else(|error| {
        let valid = bytes.get(..error.valid_up_to()).or_bug();
        str::from_utf8(valid).or_bug()
    })
}

/// Whether `text` holds one of the `|`-separated `phrases`, in any case.
pub(crate) fn mentions(text: &[u8], phrases: &str) -> bool {
    phrases.as_bytes().split(|&b| b == b'|').any(|phrase| {
        let mut rest = text;
        while let Some(start) = rest.get(..phrase.len()) {
            if start.eq_ignore_ascii_case(phrase) {
                return true;
            }
            rest = rest.get(1..).or_bug();
        }
        false
    })
}
