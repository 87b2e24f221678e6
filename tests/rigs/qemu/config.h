// The port's configuration, plus what real boards have and it lacks.
#include "mpconfigport.h"

#undef MICROPY_PY_SYS_STDIO_BUFFER
#undef MICROPY_PY_SELECT
#undef MICROPY_PY_TIME
#define MICROPY_PY_SYS_STDIO_BUFFER (1)
#define MICROPY_PY_SELECT (1)
#define MICROPY_PY_TIME (1)

#ifdef QEMU_SOC_NRF51
// Load and emit machine code as an RP2040 does.
#define MICROPY_EMIT_THUMB (1)
#define MICROPY_EMIT_INLINE_THUMB (1)
#define MICROPY_EMIT_THUMB_ARMV7M (0)
#define MICROPY_EMIT_INLINE_THUMB_FLOAT (0)
#endif

// There are no interrupt handlers: the UART is read while waiting, and at every 256th jump.
void board_receive(void);
extern unsigned char board_jumps;
#define MICROPY_INTERNAL_EVENT_HOOK board_receive()
#define MICROPY_VM_HOOK_LOOP if (++board_jumps == 0) { board_receive(); }
