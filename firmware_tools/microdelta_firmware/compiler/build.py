"""From an integer network to the module and the memory that a board needs."""

import functools
from dataclasses import dataclass, field

from microdelta_firmware.compiler.cores.native import NativeCore
from microdelta_firmware.compiler.emit.llvm import llvm_text
from microdelta_firmware.compiler.emit.machine_code import MachineCode
from microdelta_firmware.compiler.ir import Program
from microdelta_firmware.compiler.kernel.missing import NONE_MISSING, Missing
from microdelta_firmware.compiler.kernel.operations import describe
from microdelta_firmware.compiler.micropython.bytecode_entry import bytecode_module
from microdelta_firmware.compiler.micropython.entry import describe_entry
from microdelta_firmware.compiler.micropython.mpy import compile_source, wrap_code
from microdelta_firmware.compiler.micropython.native_entry import entry_text, reserve_stage
from microdelta_firmware.compiler.micropython.viper_entry import viper_module
from microdelta_firmware.compiler.targets import Target
from microdelta_firmware.model.network import Network


@dataclass(frozen=True)
class Kernel:
    """To start one: fill zeroed memory with the image and a state, and ask for ops.PREPARE."""

    target: Target
    module: bytes  # a .mpy file with the function `run`; see udelta.ops
    fallback: bytes | None  # the same as bytecode, for firmware that refuses `module`
    memory_bytes: int
    image: bytes
    image_offset: int
    state_offset: int
    state_bytes: int
    work_offset: int  # of the scratch, whose address machine code's functions are given
    gather_bytes: int  # of the buffer for ops.GATHER
    functions: dict[str, int] = field(default_factory=dict)  # where they start in machine code

    @property
    def backend(self) -> str:
        return self.target.backend


def build_kernel(network: Network, target: Target, missing: Missing = NONE_MISSING) -> Kernel:
    longest_row = max(network.front.longest_row, network.head.values)
    plain = describe(network, target.core, wraps=False, missing=missing)
    size = plain.lay_out()
    # Bytecode stages what it fills, too: a window's features, or a number for each output.
    features = network.window.features if network.window else 0
    filled = max(longest_row, features, *(layer.rows for layer in network.layers[-1:]))
    module = fallback = compile_source(bytecode_module(plain, filled), "kernel")
    functions = {}
    if target.march is not None:
        program = describe(network, target.core, wraps=True, missing=missing)
        assert program.image == plain.image
        if isinstance(target.core, NativeCore):
            native = _machine_code(program, longest_row, target.core)
            module, functions = wrap_code(native.code, target.march), native.functions
        else:
            module = compile_source(viper_module(program, longest_row), "kernel", target.march)
        size = max(size, program.lay_out())
    return Kernel(
        target,
        module,
        fallback if target.march else None,
        size,
        bytes(plain.image),
        plain.constants.start,
        plain.state.start,
        plain.state.size,
        plain.work.start,
        network.rule.gather_bytes(network),
        functions,
    )


def _machine_code(program: Program, longest_row: int, core: NativeCore) -> MachineCode:
    stage = reserve_stage(program, longest_row)
    entry = entry_text(program, describe_entry(program, longest_row), stage, core.processor.bits)
    routines = {name: core.assemble(jobs) for name, jobs in program.routines.items()}
    return _compiled(core, entry + llvm_text(program), tuple(routines.items()))


@functools.lru_cache(32)
def _compiled(core: NativeCore, text: str, routines: tuple[tuple[str, bytes], ...]) -> MachineCode:
    """LLVM takes most of a build's time, and what a model learns does not change its code."""
    return core.machine_code(text, dict(routines))
