//! Bytes that arrive a few at a time.

/// A reader whose every read has a chosen length.
#[derive(Clone, Copy)]
pub struct Pieces<'a> {
    rest: &'a [u8],
    longest: usize,
    seed: u8,
}

impl<'a> Pieces<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self::new(bytes, usize::MAX, 0)
    }

    pub fn single_bytes(bytes: &'a [u8]) -> Self {
        Self::new(bytes, 1, 0)
    }

    pub fn uneven(bytes: &'a [u8], seed: u8) -> Self {
        Self::new(bytes, 40, seed)
    }

    fn new(rest: &'a [u8], longest: usize, seed: u8) -> Self {
        Self {
            rest,
            longest,
            seed,
        }
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.seed = self.seed.wrapping_mul(37).wrapping_add(11);
        let wanted = self.longest - usize::from(self.seed) % self.longest;
        let len = wanted.min(buffer.len()).min(self.rest.len());
        let (piece, rest) = self.rest.split_at(len);
        buffer[..len].copy_from_slice(piece);
        self.rest = rest;
        len
    }
}
