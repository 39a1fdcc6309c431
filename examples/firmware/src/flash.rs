//! The board's code memory is RAM, so this driver gives a part of it the rules of NOR flash.

use core::ptr;

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

/// The end of `FLASH` in `memory.x`.
const START: usize = 224 << 10;

/// The flash that the firmware's own code leaves free.
pub struct Flash;

impl Flash {
    pub const BYTES: u32 = 32 << 10;

    /// Replaces the byte at an offset that has been checked, and returns the new one.
    fn update(&mut self, offset: u32, change: impl FnOnce(u8) -> u8) -> u8 {
        let cell = ptr::with_exposed_provenance_mut::<u8>(START + offset as usize);
        // SAFETY: this memory exists on the board, and the linker has put nothing in it.
        unsafe {
            let byte = change(cell.read_volatile());
            cell.write_volatile(byte);
            byte
        }
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        for (offset, byte) in (offset..).zip(bytes) {
            *byte = self.update(offset, |old| old);
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        Self::BYTES as usize
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        for offset in from..to {
            self.update(offset, |_| 0xff);
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        for (offset, byte) in (offset..).zip(bytes) {
            // Writing can only clear bits.
            self.update(offset, |old| old & byte);
        }
        Ok(())
    }
}
