"""`run(memory, operation, data)`: from MicroPython's objects to a checked call of the kernel.

What is accepted and what is refused is described here, in the kernel's own language. Each backend
supplies the steps that touch an object, under these names:

operation     The operation, with its argument.
open_memory   Whether `memory` is a writable buffer that is large enough.
open_buffer   Whether the kernel can work on `data` in place. If so, that is now the kernel's data.
no_data       The kernel has no data.
count_items   The length of `data`, if it is a row that can be staged; else -1.
stage_items   Store those items as float32, and make them the kernel's data.
call_kernel   The kernel's result.
"""

from dataclasses import dataclass

from microdelta_firmware.compiler.ir import Expr, Program, nodes
from udelta import ops


@dataclass(frozen=True)
class Entry:
    function: nodes.Function
    kernel: str  # the function that it calls, with (operation, typecode, bytes of data)
    memory_bytes: int
    longest_row: int  # of those that are staged


def describe_entry(program: Program, longest_row: int) -> Entry:
    """For a program whose memory is complete."""
    k = Program(wraps=False, state_bytes=0)

    def run() -> Expr:
        op = k.external("operation")
        with k.when(k.external("open_memory").eq(0)):
            k.give(ops.WRONG_TYPE)
        with k.when(k.external("open_buffer").eq(0)):
            with k.when(op & ops.TAKES_ROW):
                count = k.external("count_items")
                with k.when(count < 0):
                    k.give(ops.WRONG_TYPE)
                with k.when((count - 1).outside(longest_row - 1)):
                    k.give(ops.WRONG_LENGTH)
                k.external("stage_items")
            with k.otherwise():
                k.external("no_data")
        return k.external("call_kernel")

    return Entry(k.define(run, 0), program.functions[-1].name, program.lay_out(), longest_row)
