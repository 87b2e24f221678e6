// What all Cortex-M cores have in common.
#include "soc.h"

#define NVIC_ENABLE REGISTER(0xe000e100)
#define NVIC_CLEAR_PENDING REGISTER(0xe000e280)
#define AIRCR REGISTER(0xe000ed0c)
#define AIRCR_SYSTEM_RESET 0x05fa0004

// With interrupts masked, an enabled one still ends `wfi`, and needs no handler.
static inline void wake_on(int interrupt) {
    __asm volatile ("cpsid i");
    NVIC_ENABLE = 1 << interrupt;
}

void soc_reset(void) {
    AIRCR = AIRCR_SYSTEM_RESET;
}
