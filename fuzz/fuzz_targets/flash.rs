//! Any bytes as a flash image. Opening it writes nothing, what it holds is valid history, and a turn
//! that it acknowledges is there after a restart.

#![no_main]

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak_embedded::FlashStore;
use bespeak_fuzz::assert_valid;
use crc::{CRC_32_ISO_HDLC, Crc};
use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

const PAGE: usize = 256;
const SIZE: usize = 4 * PAGE;

struct Chip<'a>(&'a mut [u8]);

impl ErrorType for Chip<'_> {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Chip<'_> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.copy_from_slice(&self.0[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        SIZE
    }
}

impl NorFlash for Chip<'_> {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = PAGE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to).unwrap();
        self.0[from as usize..to as usize].fill(0xff);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len()).unwrap();
        let cells = &mut self.0[offset as usize..][..bytes.len()];
        assert!(cells.iter().all(|&cell| cell == 0xff), "not erased");
        cells.copy_from_slice(bytes);
        Ok(())
    }
}

/// Otherwise the checksum would hide nearly every change to a page's header.
fn mend_checksum(page: &mut [u8]) {
    let checksum = Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&page[..36]);
    page[36..40].copy_from_slice(&checksum.to_le_bytes());
}

fn open(image: &mut [u8]) -> bespeak::Result<Memory<FlashStore<Chip<'_>>>> {
    FlashStore::open(Chip(image), 0..SIZE as u32).map(Memory::inline)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut image = bytes.to_vec();
    image.resize(SIZE, 0xff);
    let pages = image.chunks_mut(PAGE);
    pages
        .filter(|page| page.starts_with(b"BSPK"))
        .for_each(mend_checksum);

    let before = image.clone();
    let opened = open(&mut image).map(|memory| {
        for conversation in ["count", "greenhouse", "cleared"] {
            assert_valid(&memory.messages(conversation).unwrap_or_default());
        }
    });
    assert!(image == before);

    let turn = [Message::user("Still there?"), Message::assistant("Yes.")];
    if opened.is_ok() && open(&mut image).unwrap().seed("new", &turn).is_ok() {
        let stored = open(&mut image).unwrap().messages("new").unwrap();
        assert!(stored.ends_with(&turn));
    }
});
