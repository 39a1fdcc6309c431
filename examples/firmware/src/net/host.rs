//! The emulated board has no random number generator and no calendar, so its host stands in.

use cortex_m_semihosting::{nr::open::R_BINARY, syscall};

/// Where `net.py` loads the root certificate, after two bytes of length, as a factory would.
const PROVISIONED: usize = 0x0010_0000;

pub fn root_certificate() -> &'static [u8] {
    // SAFETY: this is megabytes of memory that the linker leaves alone, and nothing writes to.
    unsafe {
        let len = (PROVISIONED as *const u16).read();
        core::slice::from_raw_parts((PROVISIONED + 2) as *const u8, len.into())
    }
}

pub fn fill_random(bytes: &mut [u8]) {
    let path = c"/dev/urandom";
    // SAFETY: the host reads the path, and writes no more than `bytes` holds.
    let unfilled = unsafe {
        let file = syscall!(OPEN, path.as_ptr(), R_BINARY, path.count_bytes());
        let unfilled = syscall!(READ, file, bytes.as_mut_ptr(), bytes.len());
        syscall!(CLOSE, file);
        unfilled
    };
    assert!(unfilled == 0);
}

pub fn unix_seconds() -> Option<u64> {
    // SAFETY: this call touches no memory.
    Some(unsafe { syscall!(TIME) } as u64)
}
