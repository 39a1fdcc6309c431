/* The MPS2 board with the AN386 image, a Cortex-M4. The 32K after FLASH hold history: see src/flash.rs. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 224K
  RAM   : ORIGIN = 0x20000000, LENGTH = 64K
}
