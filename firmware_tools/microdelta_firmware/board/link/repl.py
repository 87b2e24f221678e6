"""The raw REPL, which has neither checksums nor flow control, used as if it had both.

Code goes in checked pieces that fit the board's input ring, and runs only when it is all there.
"""

import ast
import re
import textwrap
import time
from typing import Any

from microdelta_firmware.board.link.port import Line, Lost, Restarted
from microdelta_firmware.errors import MicrodeltaError

SMALLEST_RING = 128
INTERRUPT = b"\r\x03"
PROMPT = b"raw REPL; CTRL-B to exit\r\n>"
INTERRUPT_SECONDS = 6
LISTEN_SECONDS = 1.5
REPLY_SECONDS = 0.5
RUN_SECONDS = 6  # under the 8 s to which a watchdog is stretched
KEPT_BYTES = 1 << 14  # of a board's chatter

_TRIES = 15
_IGNORED = 3  # commands in a row without even the REPL's "OK": more than noise explains
_BURST = 20
_MODULUS = 99991  # a prime; not every port has crc32
# They run among main.py's globals, which may hide built-in names such as `int` or `print`.
_HELPERS = (
    f"_d=print=[];del print\ndef _c(s):return(0).from_bytes(s,'big')%{_MODULUS}\n"
    "def _p(i,c,s):\n if _c(s)+i==c:_d[i:]=[s];print('#%d'%c)"
)
_RUN = "exec(b''.join(_d),{'_c':_c})"
_RESULT = re.compile(rb"#(\d+) (.*?)\r?\n")
_INSTALL = "install MicroPython from https://micropython.org/download."
_NOT_MICROPYTHON = {
    b"waiting for download": "is in its bootloader. Press its reset button; if it is new,",
    b"invalid header": "has no firmware. First",
    b"CircuitPython": "runs CircuitPython. First",
}


class ScriptError(Exception):
    """A script raised this on the board."""


class Repl:
    def __init__(self, line: Line) -> None:
        self.line = line
        self.ring = SMALLEST_RING
        self._ready = False  # whether the helpers have been seen to work since the last reset

    def interrupt(self) -> bytes:
        """Stop whatever runs, and enter the raw REPL. Returns what the board said meanwhile."""
        heard, start, tries = b"", time.monotonic(), 0
        while time.monotonic() < start + INTERRUPT_SECONDS:
            # One Ctrl-C at first, and time for the program to clean up. Later come bursts, which
            # get past a bare `except:` by landing inside it.
            for keys in (INTERRUPT, *[b"\x03"] * (_BURST if tries > 1 else 0), b"\r\x01"):
                self.line.write(keys)
            said = self.read_until(PROMPT, 0.4 if tries else 1)
            heard = (heard + said)[-KEPT_BYTES:]
            if PROMPT in said:
                return heard
            tries += 1
            if tries == 3 and not heard:
                self.line.release_reset()
        raise self._why_no_prompt(heard)

    def soft_reset(self) -> None:
        """Stop timers, threads and PWM, and free the heap. This runs boot.py but not main.py."""
        self._ready = False
        heard = b""
        for _ in range(3):
            self.line.write(b"\x04")
            heard += self.read_until(PROMPT, 3)
            if PROMPT not in heard.rpartition(b"soft reboot")[2]:  # boot.py takes its time
                heard += self.interrupt()
            if b"soft reboot" in heard:
                return
        raise Lost("it does not reset")

    def leave(self) -> bool:
        """Go from the raw REPL to the usual one, and say whether its prompt came."""
        self.line.write(INTERRUPT + b"\r\x02")
        return b">>> " in self.read_until(b">>> ", REPLY_SECONDS)

    def restart(self) -> None:
        """Leave the raw REPL, and start main.py by a soft reset."""
        for _ in range(3):
            if self.leave():
                self.line.write(b"\x04")
                if b"soft reboot" in self.read_until(b"soft reboot", REPLY_SECONDS):
                    return

    def forget(self) -> None:
        """The board may have been reset."""
        self._ready = False

    def send(self, command: str, seconds: float | None = None) -> bytes:
        """Run a command that fits the ring, with no check. Returns all that came back."""
        self.line.write(command.encode() + b"\x04")
        return self.read_until(b"\x04>", seconds or REPLY_SECONDS)

    def run(self, script: str) -> Any:
        """The value that `script` leaves in `r`. It must be harmless to run twice."""
        code = (
            f"try:\n{textwrap.indent(script.strip(), ' ')}\n r=1,r\n"
            "except Exception as e:r=0,repr(e)\n"
            "r=repr(r);print('#%d'%_c(r.encode()),r)"
        )
        for command, receipt in self._commands(code.encode()):
            self._send_piece(command, receipt)
        for _ in range(_TRIES):
            said = self.send(_RUN, RUN_SECONDS)
            for found in _RESULT.finditer(said):
                if int(found[1]) == check(found[2]):
                    worked, value = ast.literal_eval(found[2].decode())
                    if not worked:
                        raise ScriptError(value)
                    return value
            self._mend(said)
        raise Lost("its answers are garbled")

    def _commands(self, code: bytes) -> list[tuple[str, bytes]]:
        """Each piece's command, and what the board says when it has it."""
        room = self.ring - len("_p(999,100999,)\x04") - 1
        commands: list[tuple[str, bytes]] = []
        while code:
            piece = code[:room]
            while (excess := len(repr(piece)) - room) > 0:
                piece = piece[: -max(excess // 4, 1)]
            receipt = check(piece) + len(commands)
            commands.append((f"_p({len(commands)},{receipt},{piece!r})", b"#%d" % receipt))
            code = code[len(piece) :]
        return commands

    def _send_piece(self, command: str, receipt: bytes) -> None:
        ignored = 0
        for _ in range(_TRIES):
            if not self._ready:
                self.send(_HELPERS)
            said = self.send(command)
            if receipt in said:
                self._ready = True
                return
            self._mend(said)
            ignored = 0 if b"OK" in said else ignored + 1
            if ignored == _IGNORED:
                raise MicrodeltaError(
                    f"{self.line.name} gives MicroPython's prompt, but runs no command. "
                    "Check that no other program is reading the port, and reset the board."
                )
        raise Lost("it does not take commands")

    def _mend(self, said: bytes) -> None:
        """Get back to an empty prompt after a command has gone wrong."""
        if b"MemoryError" in said:
            raise ScriptError("MemoryError()")
        said += self.interrupt()
        if b"MicroPython " in said or b"soft reboot" in said or b">>> " in said:
            raise Restarted("it restarted")

    def read_until(self, ending: bytes, seconds: float) -> bytes:
        said, deadline = b"", time.monotonic() + seconds
        while ending not in said and time.monotonic() < deadline:
            said = said[-KEPT_BYTES:] + self.line.read()
        return said

    def _why_no_prompt(self, heard: bytes) -> MicrodeltaError:
        name = self.line.name
        check_for_other_firmware(name, heard)
        if not heard:
            return MicrodeltaError(
                f"{name} is silent: nothing answers Ctrl-C. Check that it is the board's port, "
                "and that main.py lets Ctrl-C through; then press the board's reset button."
            )
        self.read_until(PROMPT, 0.3)  # the last answer to what we sent
        if self.read_until(PROMPT, LISTEN_SECONDS):
            return MicrodeltaError(
                f"{name} keeps sending ({heard[-40:]!r}) and ignores Ctrl-C. If that is your "
                "main.py, let it pass KeyboardInterrupt on; if not, check the port."
            )
        return MicrodeltaError(
            f"{name} answers ({heard[-40:]!r}), but not as MicroPython does. Check the port, "
            f"or {_INSTALL}"
        )


def check_for_other_firmware(port: str, heard: bytes) -> None:
    for sign, state in _NOT_MICROPYTHON.items():
        if sign in heard:
            raise MicrodeltaError(f"The board on {port} {state} {_INSTALL}")


def check(data: bytes) -> int:
    """As `_c` on the board, which scripts may call."""
    return int.from_bytes(data, "big") % _MODULUS
