"""From an integer network to the module and the memory that a board needs."""

from dataclasses import dataclass, field

from microdelta_firmware.compiler.emit.bytecode import bytecode_source
from microdelta_firmware.compiler.emit.viper import viper_source
from microdelta_firmware.compiler.kernel.operations import describe
from microdelta_firmware.compiler.micropython.mpy import compile_source, wrap_code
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


def build_kernel(network: Network, target: Target) -> Kernel:
    longest_row = max(len(network.front.reading), network.head.values)
    plain = describe(network, target, wraps=False)
    size = plain.lay_out()
    module = fallback = compile_source(bytecode_source(plain, longest_row), "kernel")
    functions = {}
    if target.march is not None:
        program = describe(network, target, wraps=True)
        assert program.image == plain.image
        if target.core is None:
            size = max(size, program.lay_out())
            module = compile_source(
                viper_source(program, longest_row, size), "kernel", target.march
            )
        else:
            from microdelta_firmware.compiler.emit.native import machine_code  # not on every laptop

            native = machine_code(program, longest_row, target.core)
            size, functions = max(size, program.lay_out()), native.functions
            module = wrap_code(native.code, target.march)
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
