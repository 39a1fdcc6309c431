//! How much memory the firmware takes, by the symbols of cortex-m-rt's linker script.

use cortex_m_rt::STACK_PAINT_VALUE;

unsafe extern "C" {
    /// The end of the last section in flash, whose first address is 0.
    static __veneer_limit: u32;
    static _ram_start: u32;
    /// The end of the statics, where the stack would overflow.
    static _stack_end: u32;
    static _stack_start: u32;
}

/// Vectors, code, constants and the first values of statics.
pub fn flash() -> usize {
    (&raw const __veneer_limit).addr()
}

pub fn statics() -> usize {
    (&raw const _stack_end).addr() - (&raw const _ram_start).addr()
}

/// The most stack that has ever been in use: all that has lost the paint it got at reset.
pub fn stack() -> usize {
    let mut word = &raw const _stack_end;
    // SAFETY: this is RAM that nothing owns, and the paint ends below the current frame.
    while unsafe { word.read_volatile() } == STACK_PAINT_VALUE {
        word = word.wrapping_add(1);
    }
    (&raw const _stack_start).addr() - word.addr()
}
