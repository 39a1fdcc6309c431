//! The clock and the UART.

use core::convert::Infallible;

use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};

/// The address of a device's register.
#[derive(Clone, Copy)]
pub(crate) struct Register(pub(crate) usize);

const UART_DATA: Register = Register(0x4000_4000);
const UART_STATE: Register = Register(0x4000_4004);
const UART_CONTROL: Register = Register(0x4000_4008);
const UART_DIVIDER: Register = Register(0x4000_4010);
const CENTISECONDS: Register = Register(0x4002_8014);

const TRANSMIT: u32 = 1;
const RECEIVE: u32 = 2;

impl Register {
    pub(crate) fn get(self) -> u32 {
        // SAFETY: every `Register` is one of the board's, and lies outside Rust's memory.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    pub(crate) fn set(self, value: u32) {
        // SAFETY: as in `get`.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

/// Milliseconds since reset.
pub fn millis() -> u32 {
    CENTISECONDS.get().wrapping_mul(10)
}

/// UART0, which holds one byte in each direction.
pub struct Uart(());

impl Uart {
    pub fn enable() -> Self {
        UART_DIVIDER.set(16);
        UART_CONTROL.set(TRANSMIT | RECEIVE);
        Self(())
    }
}

impl ErrorType for Uart {
    type Error = Infallible;
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(UART_STATE.get() & RECEIVE != 0)
    }
}

impl WriteReady for Uart {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(UART_STATE.get() & TRANSMIT == 0)
    }
}

impl Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        let Some(byte) = buffer.first_mut() else {
            return Ok(0);
        };
        while !self.read_ready()? {}
        *byte = UART_DATA.get() as u8;
        Ok(1)
    }
}

impl Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        let Some(&byte) = bytes.first() else {
            return Ok(0);
        };
        while !self.write_ready()? {}
        UART_DATA.set(byte.into());
        Ok(1)
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        while !self.write_ready()? {}
        Ok(())
    }
}
