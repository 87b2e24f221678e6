"""Any core, reached through Python source."""

from microdelta_firmware.compiler.kernel.core import Core

VIPER = Core(rows=8, wide_rows=2)
BYTECODE = Core(spread=(0, 0))  # it loads a byte at a time anyway
