// Makes MicroPython's QEMU port behave as a board does: time, Ctrl-C, polling of stdin,
// a littlefs file system, boot.py and main.py, and a real reset. Only the tests use it.
#include "py/compile.h"
#include "py/mphal.h"
#include "py/runtime.h"
#include "py/stream.h"
#include "shared/runtime/pyexec.h"
#include "soc.h"
#include "uart.h"

// Input. The indices wrap by themselves.

static uint8_t ring[256], ring_in, ring_out;
unsigned char board_jumps;

void board_receive(void) {
    while ((uint8_t)(ring_in + 1) != ring_out) {
        int byte = uart_rx_chr();
        if (byte < 0) {
            break;
        } else if (byte == mp_interrupt_char) {
            mp_sched_keyboard_interrupt();
        } else {
            ring[ring_in++] = byte;
        }
    }
}

int __wrap_mp_hal_stdin_rx_chr(void) {
    while (ring_in == ring_out) {
        mp_event_handle_nowait();
        if (ring_in == ring_out) {
            soc_sleep();
        }
    }
    return ring[ring_out++];
}

uintptr_t __wrap_mp_hal_stdio_poll(uintptr_t asked) {
    board_receive();
    return asked & (MP_STREAM_POLL_WR | (ring_in == ring_out ? 0 : MP_STREAM_POLL_RD));
}

// Time.

mp_uint_t mp_hal_ticks_us(void) {
    board_jumps = 0; // so that a timed stretch always holds the same number of UART reads
    return soc_microseconds();
}

mp_uint_t mp_hal_ticks_cpu(void) {
    return mp_hal_ticks_us();
}

mp_uint_t mp_hal_ticks_ms(void) {
    return soc_microseconds() / 1000;
}

uint64_t mp_hal_time_ns(void) {
    return 0;
}

void mp_hal_delay_us(mp_uint_t us) {
    uint32_t start = soc_microseconds();
    while (soc_microseconds() - start < us) {
    }
}

void mp_hal_delay_ms(mp_uint_t ms) {
    uint32_t start = soc_microseconds();
    while (soc_microseconds() - start < ms * 1000) {
        mp_event_handle_nowait();
    }
}

// Starting and stopping.

static const char mount_flash[] =
    "def mount(address):\n"
    "    import sys, uctypes, vfs\n"
    "    flash = memoryview(uctypes.bytearray_at(address, 128 * 4096))\n"
    "    class Flash:\n"
    "        def readblocks(self, block, data, offset=0):\n"
    "            offset += block * 4096\n"
    "            data[:] = flash[offset : offset + len(data)]\n"
    "        def writeblocks(self, block, data, offset=0):\n"
    "            offset += block * 4096\n"
    "            flash[offset : offset + len(data)] = data\n"
    "        def ioctl(self, request, argument):\n"
    "            return 128 if request == 4 else 4096 if request == 5 else 0\n"
    "    try:\n"
    "        volume = vfs.VfsLfs2(Flash(), mtime=False)\n"
    "    except OSError:\n"
    "        vfs.VfsLfs2.mkfs(Flash())\n"
    "        volume = vfs.VfsLfs2(Flash(), mtime=False)\n"
    "    vfs.mount(volume, '/')\n"
    "    sys.path.append('/lib')\n";

static void run_mount_flash(void) {
    mp_lexer_t *lexer = mp_lexer_new_from_str_len(MP_QSTR_, mount_flash, sizeof mount_flash - 1, 0);
    mp_parse_tree_t tree = mp_parse(lexer, MP_PARSE_FILE_INPUT);
    mp_call_function_0(mp_compile(&tree, MP_QSTR_, false));
    mp_call_function_1(mp_load_global(MP_QSTR_mount), mp_obj_new_int_from_uint(soc_flash));
    mp_delete_global(MP_QSTR_mount);
}

// Runs at power-up and after each soft reset. As on a board, the raw REPL skips main.py.
void __real_mp_init(void);
void __wrap_mp_init(void) {
    __real_mp_init();
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        run_mount_flash();
        nlr_pop();
    } else {
        mp_obj_print_exception(&mp_plat_print, handler.ret_val);
    }
    pyexec_file_if_exists("boot.py");
    if (pyexec_mode_kind == PYEXEC_MODE_FRIENDLY_REPL) {
        pyexec_file_if_exists("main.py");
    }
}

void __real_uart_init(void);
void __wrap_uart_init(void) {
    __real_uart_init();
    soc_init();
}

// No debugger is attached to answer semihosting calls.
void __wrap_mp_semihosting_init(void) {
}

// The port's machine.reset() calls exit().
void __wrap_exit(int status) {
    soc_reset();
    for (;;) {
    }
}
