"""An emulated 32-bit core, of any instruction set."""

from collections.abc import Callable
from typing import Protocol

from microdelta_firmware.compiler.cores.native import Counting
from microdelta_firmware.compiler.emulator.xtensa_machine import XtensaMachine
from microdelta_firmware.compiler.targets import TARGETS


class Machine(Protocol):
    """Holds one piece of code. Touching memory that was not given to it is an error."""

    def allocate(self, size: int) -> int:
        """Zeroed RAM that ends within 3 bytes of a hole, so that an overrun faults."""

    def read(self, address: int, size: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...

    def callback(self, function: Callable[..., int]) -> int:
        """A function pointer that runs `function` on four arguments, at no cost."""

    def call(self, offset: int, *arguments: int) -> int:
        """Run the function at this offset in the code, and give its signed result."""

    def cost(self, work: Callable[[], object]) -> int:
        """Of the calls that `work` makes, in the core's unit."""


def _on_unicorn(counting: Counting, code: bytes) -> Machine:
    from microdelta_firmware.compiler.emulator import unicorn_machine as on  # not on every laptop

    instruction_set = {"thumb": on.THUMB, "riscv": on.RISCV}[counting.instruction_set]
    return on.UnicornMachine(instruction_set, counting, code)


_MACHINES: dict[str, Callable[[Counting, bytes], Machine]] = {
    "thumb": _on_unicorn,
    "riscv": _on_unicorn,
    "xtensa": XtensaMachine,
}
CORES = tuple(name for name, target in TARGETS.items() if target.counting)


def load_machine(target: str, code: bytes) -> Machine:
    """For one of CORES."""
    counting = TARGETS[target].counting
    assert counting is not None
    return _MACHINES[counting.instruction_set](counting, code)
