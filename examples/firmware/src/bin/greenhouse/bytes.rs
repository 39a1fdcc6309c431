//! Copying and clearing memory a byte at a time. The compiler's own routines move words, and take
//! 1.2 KB of flash more; beside a UART, the difference in speed does not show.

// In assembly, because the compiler would turn such a loop into a call of the very same routine.
// They follow the ARM run-time ABI: r0 is the destination, and the last argument the length.
core::arch::global_asm!(
    ".section .text.bytes, \"ax\"",
    ".macro routine name",
    "    .global \\name",
    "    .thumb_func",
    "    \\name:",
    ".endm",
    "",
    "routine __aeabi_memcpy",
    "routine __aeabi_memcpy4",
    "routine __aeabi_memcpy8",
    "    cbz r2, 2f",
    "1:  ldrb r3, [r1], #1",
    "    strb r3, [r0], #1",
    "    subs r2, #1",
    "    bne 1b",
    "2:  bx lr",
    "",
    "routine __aeabi_memclr",
    "routine __aeabi_memclr4",
    "routine __aeabi_memclr8",
    "    movs r2, #0",
    "    cbz r1, 2f",
    "1:  strb r2, [r0], #1",
    "    subs r1, #1",
    "    bne 1b",
    "2:  bx lr",
);
