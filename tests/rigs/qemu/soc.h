// What board.c needs from each emulated chip.
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

// 512 KB of RAM that the linker leaves alone. It serves as flash, and outlasts a reset.
extern const uintptr_t soc_flash;

// Start the clock, and let a received byte end soc_sleep().
void soc_init(void);
void soc_sleep(void);
uint32_t soc_microseconds(void);
void soc_reset(void);
