"""Running an ESP32's viper kernel as Xtensa code, under qemu-xtensa.

The kernel's functions are linked, byte for byte, with xtensa_runtime.s and a list of calls into
a Linux program. The module's own few bytecodes are not run: its globals are laid out here.
"""

import io
import itertools
import os
import re
import struct
import subprocess
import tempfile
from array import array
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from microdelta_firmware.compiler.micropython.mpy import _read_number
from udelta import ops

from .xtensa_machine import ASSEMBLER, LINKER, ONE_AT_A_TIME, QEMU, need_tools

TARGET = "viper-xtensawin"

# By their places in the function table (py/nativeglue.h).
_STUBS = {
    0: "NONE", 1: "FALSE", 2: "TRUE", 3: "unbox", 4: "box", 5: "swap_globals", 7: "load_global",
    15: "store_item", 27: "call_function", 32: "no_exception", 33: "no_exception",
    49: "no_exception",
}  # fmt: skip
_FIRMWARE_NAMES = {107: "len"}  # which a .mpy file gives by number (py/makeqstrdata.py)
_TYPES = ("array", "bytearray", "memoryview", "list", "tuple")  # as in the module's `objects`
_FENCE = b"\xa5" * 16  # between buffers, to show a stray write
_DEADLINE_S = 120


@dataclass(frozen=True)
class Played:
    results: list[int]
    state: bytes
    allocated: int  # integers too large to pass between functions without the heap


@dataclass
class Cost:
    instructions: Counter = field(default_factory=Counter)  # by function, without the stubs'
    helper_calls: int = 0


def read_module(module):
    """The names, constants and {name: machine code} of a viper module (py/persistentcode.c)."""
    file = io.BytesIO(module[4:])
    counts = _read_number(file), _read_number(file)
    names = []
    for _ in range(counts[0]):
        size, firmware = divmod(_read_number(file), 2)
        names.append(_FIRMWARE_NAMES.get(size) if firmware else file.read(size + 1)[:-1].decode())
    constants = [_read_constant(file) for _ in range(counts[1])]
    bytecode = file.read(_read_number(file) >> 3)
    codes = []
    for _ in range(_read_number(file)):
        codes.append(file.read(_read_number(file) >> 3))
        _read_number(file)  # its flags
    # The bytecode ends with MAKE_FUNCTION number, STORE_NAME number for each, and returns None.
    pairs = re.findall(rb"\x32[\x80-\xff]*[\0-\x7f]\x16([\x80-\xff]*[\0-\x7f])", bytecode)
    titles = [names[_read_number(io.BytesIO(number))] for number in pairs[-len(codes) :]]
    return names, constants, dict(zip(titles, codes, strict=True))


def _read_constant(file):
    """None for the function table; else a string or a large integer."""
    kind = file.read(1)[0]
    if kind == 5:
        return file.read(_read_number(file) + 1)[:-1].decode()
    return int(file.read(_read_number(file))) if kind else None


class _Program:
    """Assembly text, and the buffers that the program prints when its calls are over."""

    def __init__(self):
        self.lines, self.ram, self.fences = [], bytearray(), []

    def words(self, *values, label=None):
        label = label or f"words{len(self.lines)}"
        self.lines.append(f"{label}: .word {', '.join(map(str, values or [0]))}")
        return label

    def buffer(self, content):
        """Its place in `ram`: a multiple of 16, as on MicroPython's heap."""
        fence = _FENCE + _FENCE[: -len(self.ram) % 16]
        self.fences.append(slice(len(self.ram), len(self.ram) + len(fence)))
        self.ram += fence + content
        return self.fences[-1].stop

    def array(self, data):
        """The object, and its buffer's place."""
        place = self.buffer(bytes(data))
        typecode = ord(data.typecode) if isinstance(data, array) else 1
        return self.words(f"type_{type(data).__name__}", typecode, len(data), f"ram+{place}"), place

    def sequence(self, data):
        floats, _ = self.array(array("f", data))
        return self.words(f"type_{type(data).__name__}", 0, len(data), floats)

    def integer(self, value):
        return 2 * value + 1 if -(1 << 30) <= value < 1 << 30 else self.words(0, 0, 0, value)

    def load(self, module):
        """Lay out what importing the module would, and give the function `run`."""
        names, constants, functions = read_module(module)
        table = self.words(*(_STUBS.get(place, "not_stubbed") for place in range(50)))
        values = (self.integer(c) if isinstance(c, int) else 0 if c else table for c in constants)
        objects = self.words(*values)  # no stub reads a string
        self.lines.append(f"names: .short {str(list(range(len(names))))[1:-1]}; .balign 4")
        context = self.words(0, "globals", "names", objects)
        types = [self.words(0, 0, 0, "array", label="type_array")]
        types += [self.words(label=f"type_{name}") for name in _TYPES[1:]]
        held = self.words("NONE", "NONE", *types)
        known = {name: self.words(0, context, 0, f"kernel_{name}") for name in functions}
        known["objects"] = self.words("type_array", ord("O"), 2 + len(types), held)
        known |= {"array": "type_array", "len": self.words(0, 0, 0, "len")}
        self.words(*(known.get(name, 0) for name in names), label="globals")
        for name, code in functions.items():
            self.lines += [
                f".text; .balign 4; kernel_{name}: .byte {str(list(code))[1:-1]}",
                f".type kernel_{name}, @function; .size kernel_{name}, {len(code)}; .data",
            ]
        return known["run"]

    def run(self, trace):
        """`ram` as the calls leave it."""
        self.buffer(b"")
        runtime = Path(__file__).with_name("xtensa_runtime.s").read_text()
        source = "\n".join([runtime, *self.lines, '.balign 16; ram: .incbin "ram"; ram_end:', ""])
        steps = ONE_AT_A_TIME if trace else {}
        options = ["-d", "exec,nochain", "-D", trace] if trace else []
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "ram").write_bytes(self.ram)
            Path(folder, "play.s").write_text(source)
            for command in (
                [ASSEMBLER, "play.s", "-o", "play.o"],
                [LINKER, "play.o", "-Tdata=0x3c000000", "-o", "play"],  # an ESP32-S3's PSRAM
                [QEMU, "-cpu", "de212", *options, "play"],
            ):
                done = subprocess.run(
                    command,
                    cwd=folder,
                    env=os.environ | steps,
                    capture_output=True,
                    timeout=_DEADLINE_S,
                )
                # SIGILL is a helper or a global that has no stub; SIGBUS an unaligned access.
                assert done.returncode == 0, f"{command[0]}: {done.returncode} {done.stderr[-999:]}"
        assert len(done.stdout) == len(self.ram)
        assert all(done.stdout[at] == self.ram[at] for at in self.fences), "A write out of bounds."
        return done.stdout


def play(kernel, calls, state, trace=None):
    """PREPARE, then the calls. QEMU logs each instruction to the file `trace`, if there is one."""
    need_tools()
    program, calls = _Program(), [(ops.PREPARE, None), *calls]
    rows = [data for _, data in calls if isinstance(data, list | tuple)]
    run = program.load(kernel.module)
    content = bytearray(kernel.memory_bytes)
    for offset, part in ((kernel.image_offset, kernel.image), (kernel.state_offset, state)):
        content[offset : offset + len(part)] = part
    memory, start = program.array(content)
    buffers = {id(data): data for _, data in calls if isinstance(data, array | bytearray)}
    arrays = {key: program.array(data) for key, data in buffers.items()}
    objects = {id(None): "NONE"} | {id(row): program.sequence(row) for row in rows}
    objects |= {key: label for key, (label, _) in arrays.items()}
    words = [w for op, data in calls for w in (run, memory, program.integer(op), objects[id(data)])]
    program.words(*words, 0, label="calls")
    report = program.buffer(bytes(4 + 4 * len(calls)))
    program.lines.append(f".equ allocated, ram+{report}; .equ results, allocated+4")

    ram = program.run(trace)
    for key, (_, place) in arrays.items():
        raw = memoryview(buffers[key]).cast("B")
        raw[:] = ram[place : place + len(raw)]
    allocated, _, *results = struct.unpack_from(f"<{1 + len(calls)}i", ram, report)
    return Played(results, ram[start + kernel.state_offset :][: kernel.state_bytes], allocated)


def profile(kernel, calls, state):
    """The Cost of each call."""
    costs, starts, inside = [], {}, None
    with tempfile.NamedTemporaryFile("r") as trace:
        play(kernel, calls, state, trace.name)
        # An instruction that spills or refills a register window is logged twice.
        for (address, name), _ in itertools.groupby(map(_traced, trace)):
            if name:
                entered = starts.setdefault(name, address) == address
                if entered and name == "run":
                    costs.append(Cost())
                costs[-1].instructions[name] += 1
                costs[-1].helper_calls += not inside and not entered  # back from one
            inside = name
    return costs[1:]


def _traced(line):
    """The address in `Trace 0: host [base/address/flags/flags] symbol`, and its kernel function."""
    return line.split("/")[1], line.partition("] kernel_")[2].strip()
