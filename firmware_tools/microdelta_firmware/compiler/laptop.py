"""A kernel as machine code in this process, for long runs of learning on the laptop."""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import ArrayLike, NDArray

from microdelta_firmware.compiler.cores import x64
from microdelta_firmware.compiler.emit.llvm import llvm_text
from microdelta_firmware.compiler.emit.machine_code import Processor
from microdelta_firmware.compiler.emit.native import optimise
from microdelta_firmware.compiler.ir import Program
from microdelta_firmware.compiler.kernel.operations import describe
from microdelta_firmware.model.network import Network
from udelta import ops

_CALL = np.dtype([("data", "u8"), ("op", "i4"), ("kind", "i4"), ("size", "i4"), ("result", "i4")])
_PLAY = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)

# play(work, first, end) makes each of those calls in turn. A call from Python costs more than
# most operations do.
_PLAY_TEXT = """
%Call = type {{i64, i32, i32, i32, i32}}
define void @play(ptr %work, ptr %first, ptr %end) nounwind {{
start:
  br label %turn
turn:
  %at = phi ptr [%first, %start], [%next, %turn]
  %call = load %Call, ptr %at
  %address = extractvalue %Call %call, 0
  %data = inttoptr i64 %address to ptr
  %op = extractvalue %Call %call, 1
  %kind = extractvalue %Call %call, 2
  %size = extractvalue %Call %call, 3
  %result = call i32 @{entry}(ptr %work, ptr %data, i32 %op, i32 %kind, i32 %size)
  %result.at = getelementptr %Call, ptr %at, i32 0, i32 4
  store i32 %result, ptr %result.at
  %next = getelementptr %Call, ptr %at, i32 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %turn, label %done
done:
  ret void
}}
"""


class Call(NamedTuple):
    """One place in a turn. An operation of ops.NOTHING leaves it empty in that turn."""

    op: ArrayLike  # one for each turn, or one for all
    data: NDArray[Any] | None = None  # (turns, values), C-ordered, of a type that a kernel takes


class _Code(NamedTuple):
    program: Program
    memory_bytes: int
    play: Any
    engine: llvm.ExecutionEngine  # which owns the code


class LaptopKernel:
    def __init__(self, network: Network, state: bytes) -> None:
        self._code = _compile(network)
        program = self._code.program
        self._memory = np.zeros(self._code.memory_bytes, np.uint8)
        self._memory[: len(program.image)] = np.frombuffer(program.image, np.uint8)
        self._state = self._memory[program.state.start :][: len(state)]
        self._state[:] = np.frombuffer(state, np.uint8)
        self.repeat(1, [Call(ops.PREPARE)])

    @property
    def state(self) -> bytes:
        return self._state.tobytes()

    def repeat(self, turns: int, calls: Sequence[Call]) -> NDArray[np.int32]:
        """Make these calls in each of 1 or more turns. Gives their results, (turns, calls)."""
        table = np.zeros((turns, len(calls)), _CALL)
        for column, (op, data) in zip(table.T, calls, strict=True):
            column["op"] = op
            if data is not None:
                assert data.flags.c_contiguous and len(data) == turns
                column["kind"], column["size"] = ord(data.dtype.char), data[0].nbytes
                column["data"] = data.ctypes.data + np.arange(turns, dtype="u8") * data[0].nbytes
        work = self._memory.ctypes.data + self._code.program.work.start
        self._code.play(work, table.ctypes.data, table.ctypes.data + table.nbytes)
        return table["result"]


@functools.lru_cache(8)
def _compile(network: Network) -> _Code:
    program = describe(network, x64.CORE, wraps=True)  # whose loops suit any 64-bit processor
    memory_bytes = program.lay_out()
    text = _PLAY_TEXT.format(entry=program.functions[-1].name) + llvm_text(program)
    machine, module = optimise(text, Processor(llvm.get_process_triple(), "generic"))
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return _Code(program, memory_bytes, _PLAY(engine.get_function_address("play")), engine)
