/* The MPS2 board with the AN386 image, a Cortex-M4. The 32K after the first 224K hold history: see
   src/flash.rs. A firmware that keeps none may ask for more: see build.rs. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = DEFINED(FLASH_LENGTH) ? FLASH_LENGTH : 224K
  RAM   : ORIGIN = 0x20000000, LENGTH = 64K
}
