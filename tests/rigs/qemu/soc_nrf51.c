// QEMU's micro:bit, a Cortex-M0, started with 1 MB of RAM.
#include <stddef.h>
#include "cortex_m.h"

#define TIMER_START REGISTER(0x40008000)
#define TIMER_CAPTURE REGISTER(0x40008040)
#define TIMER_BITMODE REGISTER(0x40008508)
#define TIMER_PRESCALER REGISTER(0x40008510)
#define TIMER_CAPTURED REGISTER(0x40008540)
#define UART_SENT REGISTER(0x4000211c)
#define UART_INTERRUPT_SET REGISTER(0x40002304)
#define UART_RECEIVED (1 << 2)
#define UART_INTERRUPT 2

const uintptr_t soc_flash = 0x20040000;

void soc_init(void) {
    TIMER_BITMODE = 3; // 32 bits
    TIMER_PRESCALER = 4; // 16 MHz / 2^4
    TIMER_START = 1;
    UART_INTERRUPT_SET = UART_RECEIVED;
    wake_on(UART_INTERRUPT);
}

void soc_sleep(void) {
    __asm volatile ("wfi");
    NVIC_CLEAR_PENDING = 1 << UART_INTERRUPT;
}

uint32_t soc_microseconds(void) {
    TIMER_CAPTURE = 1;
    return TIMER_CAPTURED;
}

// The port's driver does not wait for a byte to leave, and loses output when the host is slow.
void __real_uart_tx_strn(const char *bytes, size_t count);
void __wrap_uart_tx_strn(const char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        UART_SENT = 0;
        __real_uart_tx_strn(bytes + i, 1);
        while (!UART_SENT) {
        }
    }
}
