"""A Machine under qemu-xtensa, which owes nothing to our own encoder or emulator.

QEMU runs xtensa_monitor.s. Its memory is a file that both sides map, and calls go through pipes.
"""

import functools
import itertools
import mmap
import os
import select
import shutil
import struct
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .boards import unavailable

QEMU, ASSEMBLER, LINKER = "qemu-xtensa", "xtensa-lx106-elf-as", "xtensa-lx106-elf-ld"
WITH_MAC16, WITHOUT_MAC16 = "de212", "sample_controller"  # the second has no LOOP either
# Without this QEMU reads stale MAC16 registers. Version 8 renamed the setting.
ONE_AT_A_TIME = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}

_MONITOR, _SLOT, _CALLBACKS = 0x40_0000, 32, 64
_SHARED, _SHARED_BYTES, _PAGE = 0x1000_0000, 1 << 24, 4096
_STACK_BYTES = 2 * _PAGE
_PACKET = struct.Struct("<5I")
_DEADLINE_S = 60


class FaultError(Exception):
    """QEMU ended: by SIGILL for an instruction that the core lacks, or SIGBUS or SIGSEGV."""


def need_tools():
    if not all(map(shutil.which, (QEMU, ASSEMBLER, LINKER))):
        unavailable("Xtensa code needs Debian's packages qemu-user and binutils-xtensa-lx106.")


@functools.cache
def _monitor():
    """The folder with the program, which lasts as long as this process."""
    folder = tempfile.TemporaryDirectory()
    symbols = {
        "SLOT": _SLOT,
        "CALLBACKS": _CALLBACKS,
        "SHARED": _SHARED,
        "SHARED_BYTES": _SHARED_BYTES,
        "STACK_BYTES": _STACK_BYTES,
        "SHARED_FILE": 2,  # given as its standard error
    }
    options = [f"--defsym={name}={value}" for name, value in symbols.items()]
    source = Path(__file__).with_name("xtensa_monitor.s")
    for command in (
        [ASSEMBLER, "--text-section-literals", *options, source, "-o", "monitor.o"],
        [LINKER, "monitor.o", f"-Ttext={_MONITOR:#x}", "-o", "monitor"],
    ):
        subprocess.run(command, cwd=folder.name, check=True, timeout=_DEADLINE_S)
    return folder


@contextmanager
def qemu_machine(cpu, code, traced=False):
    """Only one that is `traced` can give a cost."""
    need_tools()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shared = stack.enter_context((folder / "memory").open("w+b"))
        shared.truncate(_SHARED_BYTES)
        trace = ["-d", "exec,nochain", "-D", "trace"] if traced else []
        process = subprocess.Popen(
            [QEMU, "-cpu", cpu, *trace, Path(_monitor().name, "monitor")],
            cwd=folder,
            env=os.environ | ONE_AT_A_TIME,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=shared,
            bufsize=0,
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        memory = stack.enter_context(mmap.mmap(shared.fileno(), _SHARED_BYTES))
        yield _Machine(process, memory, code, folder / "trace")


class _Machine:
    def __init__(self, process, memory, code, trace):
        self._process, self._memory, self._trace = process, memory, trace
        self._callbacks, self._free = [], _SHARED + _STACK_BYTES + _PAGE
        self._receive()  # it has started
        start = self.allocate(len(code))
        self._code = range(start, start + len(code))
        self.write(start, code)

    def allocate(self, size):
        start, mapped = self._free, -(-(size + 1) // _PAGE) * _PAGE
        self._free += mapped + _PAGE
        assert self._call(_MONITOR, start, mapped) == 0
        return start + mapped - -(-size // 4) * 4

    def read(self, address, size):
        return self._memory[address - _SHARED : address - _SHARED + size]

    def write(self, address, data):
        self._memory[address - _SHARED : address - _SHARED + len(data)] = data

    def callback(self, function):
        self._callbacks.append(function)
        return _MONITOR + _SLOT * len(self._callbacks)

    def call(self, offset, *arguments):
        assert offset == 0, "only the entry follows the firmware's calling convention"
        return (self._call(self._code.start, *arguments) ^ (1 << 31)) - (1 << 31)

    def cost(self, work):
        before = self._traced()
        work()
        return self._traced() - before

    def _traced(self):
        """From lines of `Trace 0: host [base/address/flags/flags]`."""
        addresses = (int(line.split("/")[1], 16) for line in self._trace.read_text().splitlines())
        # An instruction that spills or refills a register window is logged twice.
        return sum(address in self._code for address, _ in itertools.groupby(addresses))

    def _call(self, *words):
        while True:
            padded = [word % (1 << 32) for word in (*words, 0, 0, 0, 0)]
            self._process.stdin.write(_PACKET.pack(*padded[:5]))
            number, *values = self._receive()
            if not number:
                return values[0]
            words = (0, self._callbacks[number - 1](*values))

    def _receive(self):
        if not select.select([self._process.stdout], [], [], _DEADLINE_S)[0]:
            raise TimeoutError("the kernel did not return")
        packet = self._process.stdout.read(_PACKET.size)
        if not packet:
            raise FaultError(self._process.wait(_DEADLINE_S))
        return _PACKET.unpack(packet)
