"""Making .mpy files: from source through mpy-cross, or around machine code."""

import functools
import io
import subprocess
import tempfile
from pathlib import Path

import mpy_cross

from microdelta_firmware.compiler.micropython.table import PROBE
from microdelta_firmware.errors import MicrodeltaError

_DEADLINE_S = 60
_FLOAT = 8  # a kind of constant in a .mpy file
_VIPER = 2  # a function's kind in a .mpy file; bytecode is 0


def compile_source(source: str, name: str, march: str | None = None) -> bytes:
    """Compile a module. Without `march` it is bytecode, which any firmware from 1.19 loads."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.py")
        path.write_text(source, encoding="utf-8")
        # -O3 leaves out line numbers, which would take RAM on the board.
        options = ["-O3", "-X", "heapsize=64M", "-s", name, *([f"-march={march}"] if march else [])]
        done = subprocess.run(
            [mpy_cross.mpy_cross, *options, path],
            capture_output=True,
            text=True,
            timeout=_DEADLINE_S,
        )
        if done.returncode:
            raise MicrodeltaError(
                f"mpy-cross could not compile {name}: {done.stderr.strip()}\n"
                "Try --backend bytecode, and report this as a fault in microdelta."
            )
        return path.with_suffix(".mpy").read_bytes()


def wrap_code(code: bytes, march: str) -> bytes:
    """A module whose function `run` is this position-independent machine code."""
    head, _, tail = _split(_shell(march))
    return head + _number(len(code) << 3 | _VIPER) + code + tail


def unwrap_code(module: bytes) -> bytes:
    """The machine code in a module from `wrap_code`."""
    return _split(module)[1]


@functools.cache
def _shell(march: str) -> bytes:
    return compile_source(f"@micropython.viper\ndef run(a):\n return {PROBE}\n", "kernel", march)


def _split(module: bytes) -> tuple[bytes, bytes, bytes]:
    """What precedes the one viper function, its code, and what follows (py/persistentcode.c)."""
    file = io.BytesIO(module)
    file.read(4)  # magic, version, architecture, small integer width
    names, constants = _read_number(file), _read_number(file)
    for _ in range(names):
        length = _read_number(file)
        if not length & 1:  # not one of the firmware's own names
            file.read(length // 2 + 1)
    assert (constants, *file.read(1)) == (2, _FLOAT)
    file.read(_read_number(file))  # the float's digits
    file.read(1)  # the runtime's function table
    file.read(_read_number(file) >> 3)  # the module's bytecode
    children = _read_number(file)
    start, header = file.tell(), _read_number(file)
    assert (children, header & 7) == (1, _VIPER)
    return module[:start], file.read(header >> 3), file.read()


def _read_number(file: io.BytesIO) -> int:
    value = 0
    while (byte := file.read(1)[0]) & 0x80:
        value = (value | (byte & 0x7F)) << 7
    return value | byte


def _number(value: int) -> bytes:
    """Seven bits to a byte, the highest first, with bit 7 set on all but the last."""
    shifts = range((value.bit_length() - 1) // 7 * 7, -1, -7)
    return bytes(((value >> shift) & 0x7F) | (0x80 if shift else 0) for shift in shifts)
