// QEMU's generic RISC-V machine, with an RV32 core.
#include "soc.h"

#define UART_INTERRUPT_ENABLE (*(volatile uint8_t *)0x10000001)
#define UART_RECEIVED 1
#define UART_INTERRUPT 10
#define PLIC_PRIORITY(interrupt) REGISTER(0x0c000000 + 4 * (interrupt))
#define PLIC_ENABLE REGISTER(0x0c002000)
#define PLIC_CLAIM REGISTER(0x0c200004)
#define EXTERNAL_INTERRUPTS (1 << 11)
#define MACHINE_TIME (*(volatile uint64_t *)0x0200bff8) // 10 MHz
#define FINISHER REGISTER(0x100000)
#define FINISHER_RESET 0x7777

const uintptr_t soc_flash = 0x81000000;

void soc_init(void) {
    UART_INTERRUPT_ENABLE = UART_RECEIVED;
    PLIC_PRIORITY(UART_INTERRUPT) = 1;
    PLIC_ENABLE = 1 << UART_INTERRUPT;
}

void soc_sleep(void) {
    __asm volatile ("csrs mie, %0; wfi; csrc mie, %0" : : "r" (EXTERNAL_INTERRUPTS));
    uint32_t claimed = PLIC_CLAIM;
    PLIC_CLAIM = claimed; // marks it as handled
}

uint32_t soc_microseconds(void) {
    return MACHINE_TIME / 10;
}

void soc_reset(void) {
    FINISHER = FINISHER_RESET;
}
