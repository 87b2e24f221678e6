"""What the cores that get machine code have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

from microdelta_firmware.compiler.emit.machine_code import MachineCode, Processor
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.job import Job


@dataclass(frozen=True)
class Timing:
    """A Cortex-M's cycles, with no wait states, no cache and no interrupts.

    A load or store takes 2, LDRD and STRD 3, and one of N registers 1 + N. All else takes 1.
    """

    taken_branch: int  # cycles more; BL and a pop of pc always add 2
    overlap: bool  # a load or store takes 1 straight after another


@dataclass(frozen=True)
class Counting:
    """How a core's code is run and counted with no board."""

    instruction_set: str  # a key of emulator.machine's table
    method: str  # for the user
    model: str | None = None  # Unicorn's name for the processor
    timing: Timing | None = None  # without one, instructions are counted

    @property
    def unit(self) -> str:
        return "cycles" if self.timing else "instructions"


NO_TIMING = "This core has no timing model: costs are instructions, and times allow a cycle each."


@dataclass(frozen=True, kw_only=True)
class NativeCore(Core):
    compiled = True

    processor: Processor
    counting: Counting | None = None

    def assemble(self, jobs: Sequence[Job]) -> bytes:
        """One routine for these layers, for a core that `has_routine`.

        It follows the C calling convention, and is given the scratch region's address.
        """
        raise NotImplementedError

    def machine_code(self, text: str, routines: dict[str, bytes]) -> MachineCode:
        """From LLVM's text form, and the routines that it calls by name."""
        from microdelta_firmware.compiler.emit.native import compile_and_link  # not on every laptop

        return compile_and_link(text, self.processor, routines)
