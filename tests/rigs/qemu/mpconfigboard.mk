# An out-of-tree board for MicroPython's QEMU port. BOARD is m0, m3, m4f or rv32.

ifeq ($(BOARD),m0)
include boards/MICROBIT/mpconfigboard.mk
SOC = soc_nrf51
else ifeq ($(BOARD),m3)
include boards/MPS2_AN385/mpconfigboard.mk
SOC = soc_mps2
else ifeq ($(BOARD),m4f)
# The port has no board with a Cortex-M4. This one has the memory map of the M3's.
QEMU_ARCH = arm
QEMU_MACHINE = mps2-an386
CFLAGS += -mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard
CFLAGS += -DQEMU_SOC_MPS2 -DMICROPY_HW_MCU_NAME='"Cortex-M4"'
LDSCRIPT = mcu/arm/mps2.ld
SRC_BOARD_O = shared/runtime/gchelper_native.o shared/runtime/gchelper_thumb2.o
SOC = soc_mps2
else ifeq ($(BOARD),rv32)
# GCC 12 has no libraries for the port's rv32imac_zicsr. The older specification includes Zicsr.
RV32_ARCH = rv32imac
AFLAGS += -misa-spec=2.2
include boards/VIRT_RV32/mpconfigboard.mk
SOC = soc_virt
endif

MICROPY_VFS_LFS2 = 1
# 224 KB, about what a Pico has.
MICROPY_HEAP_SIZE = 229376
FROZEN_MANIFEST =

CFLAGS += -I$(BOARD_DIR) -DMP_CONFIGFILE='"config.h"'
vpath board.c $(BOARD_DIR)
vpath $(SOC).c $(BOARD_DIR)
SRC_BOARD_O += board.o $(SOC).o

# The linker sends calls of NAME to our __wrap_NAME, so that no file of the port is edited.
WRAPPED = exit mp_hal_stdin_rx_chr mp_hal_stdio_poll mp_init mp_semihosting_init uart_init
ifeq ($(SOC),soc_nrf51)
WRAPPED += uart_tx_strn
endif
LDFLAGS += $(foreach name,$(WRAPPED),-Wl,--wrap=$(name))
LDFLAGS += -T $(BOARD_DIR)/no_unwind_tables.ld
