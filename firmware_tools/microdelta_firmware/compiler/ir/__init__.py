"""The small language in which each operation of a kernel is described once."""

from microdelta_firmware.compiler.ir.nodes import I8, I16, I32, U8, U16, Expr, Type, Value
from microdelta_firmware.compiler.ir.program import Program
from microdelta_firmware.compiler.ir.views import Cursor, Variable, View

__all__ = [
    "I8",
    "I16",
    "I32",
    "U8",
    "U16",
    "Cursor",
    "Expr",
    "Program",
    "Type",
    "Value",
    "Variable",
    "View",
]
