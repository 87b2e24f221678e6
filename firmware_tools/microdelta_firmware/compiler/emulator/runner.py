"""Calling a native kernel on an emulated core, as MicroPython would."""

import struct
from array import array
from typing import TypeAlias

from microdelta_firmware.compiler.build import Kernel
from microdelta_firmware.compiler.emulator.machine import Machine, load_machine
from microdelta_firmware.compiler.micropython import table as entry
from microdelta_firmware.compiler.micropython.mpy import unwrap_code
from udelta import ops

Data: TypeAlias = "array[int] | array[float] | bytearray | None"

_SMALL_ZERO = 1  # stands in for the module's float, as no lists come here


class Runner:
    """One model's memory on an emulated core, and the two runtime functions that arrays need.

    Here an array object is its buffer's address, size and typecode; None has address 0.
    """

    def __init__(self, kernel: Kernel, state: bytes, machine: Machine | None = None) -> None:
        """A `machine` must hold the kernel's code; by default it is the target's own."""
        machine = machine or load_machine(kernel.target.name, unwrap_code(kernel.module))
        self.kernel, self.machine = kernel, machine
        self.memory = machine.allocate(kernel.memory_bytes)
        machine.write(self.memory + kernel.image_offset, kernel.image)
        table = [0] * (entry.TYPE_LIST + 1)
        table[entry.GET_TYPE] = machine.callback(lambda *_: 1)  # neither str nor list
        table[entry.GET_BUFFER] = machine.callback(self._get_buffer)
        context = self._record(0, 0, 0, self._record(_SMALL_ZERO, self._record(*table)))
        self._function = self._record(0, context)
        self._data = self._record(0, 0, 0)
        self._arguments = self._record(
            self._record(self.memory, kernel.memory_bytes, entry.BYTEARRAY_TYPECODE), 0, self._data
        )
        self._buffers: dict[int, int] = {}
        self.restart(state)

    def restart(self, state: bytes) -> None:
        self.machine.write(self.memory + self.kernel.state_offset, state)
        self.run(ops.PREPARE)

    @property
    def state(self) -> bytes:
        return self.machine.read(self.memory + self.kernel.state_offset, self.kernel.state_bytes)

    def run(self, op: int, data: Data = None) -> int:
        """`run(memory, op, data)`. What the kernel writes to the data is copied back."""
        machine, address = self.machine, 0
        raw = memoryview(data if data is not None else b"").cast("B")
        if data is not None:
            if len(raw) not in self._buffers:
                self._buffers[len(raw)] = machine.allocate(len(raw))
            address = self._buffers[len(raw)]
            machine.write(address, bytes(raw))
        typecode = ord(data.typecode) if isinstance(data, array) else entry.BYTEARRAY_TYPECODE
        machine.write(self._data, struct.pack("<3I", address, len(raw), typecode))
        machine.write(self._arguments + 4, struct.pack("<i", (op << 1) | 1))
        result = machine.call(0, self._function, 3, 0, self._arguments) >> 1
        if len(raw):
            raw[:] = machine.read(address, len(raw))
        return result

    def call(self, title: str, *arguments: int) -> int:
        """Call one of the kernel's separate functions."""
        starts = self.kernel.functions.items()
        (start,) = (start for name, start in starts if name.partition("_")[2] == title)
        return self.machine.call(start, self.memory + self.kernel.work_offset, 0, *arguments)

    def _record(self, *words: int) -> int:
        address = self.machine.allocate(4 * len(words))
        self.machine.write(address, struct.pack(f"<{len(words)}I", *words))
        return address

    def _get_buffer(self, record: int, info: int, *_: int) -> int:
        fields = self.machine.read(record, 12)
        self.machine.write(info, fields)
        return any(fields[:4])
