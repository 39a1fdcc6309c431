//! The MPS2 board that QEMU emulates. On a real one, a HAL crate gives most of this.

#![no_std]

mod devices;
mod flash;
#[cfg(feature = "net")]
pub mod net;
pub mod usage;

use cortex_m as _; // For its critical sections, which semihosting needs.
use cortex_m_semihosting::{debug, hprintln};

pub use devices::{Uart, millis};
pub use flash::Flash;

/// Prints any error and the memory that was used, and ends the emulator.
pub fn finish(result: Result<(), impl core::fmt::Display>) -> ! {
    if let Err(error) = &result {
        hprintln!("error: {}", error);
    }
    let ram = usage::statics() + usage::stack();
    hprintln!("flash_bytes={} ram_bytes={}", usage::flash(), ram);
    exit(result.map_err(drop))
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    hprintln!("panic");
    exit(Err(()))
}

/// Ends the emulator.
pub fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
