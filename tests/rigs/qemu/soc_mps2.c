// QEMU's MPS2 boards: AN385 is a Cortex-M3, AN386 a Cortex-M4 with an FPU.
#include "cortex_m.h"

#define CPACR REGISTER(0xe000ed88)
#define CPACR_FPU_ON (15 << 20)
#define COUNTER REGISTER(0x40028018)
#define COUNTER_PRESCALE REGISTER(0x4002801c)
#define UART_DATA REGISTER(0x40004000)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_CONTROL_RECEIVE_INTERRUPT (1 << 3)
#define UART_INTERRUPT_CLEAR REGISTER(0x4000400c)
#define UART_RECEIVED (1 << 1)
#define UART_INTERRUPT 0

const uintptr_t soc_flash = 0x20000000;

void soc_init(void) {
    CPACR |= CPACR_FPU_ON;
    COUNTER_PRESCALE = 24; // 25 MHz / (24 + 1)
    UART_CONTROL |= UART_CONTROL_RECEIVE_INTERRUPT;
    (void)UART_DATA; // QEMU offers no input before a first read
    wake_on(UART_INTERRUPT);
}

void soc_sleep(void) {
    __asm volatile ("wfi");
    UART_INTERRUPT_CLEAR = UART_RECEIVED;
    NVIC_CLEAR_PENDING = 1 << UART_INTERRUPT;
}

uint32_t soc_microseconds(void) {
    return COUNTER;
}
