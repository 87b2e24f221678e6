"""A whole kernel: the operations of udelta.ops, and the entry that picks among them."""

from microdelta_firmware.compiler.ir import Expr, Program
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.learning import learning_operations
from microdelta_firmware.compiler.kernel.predict import Predictor
from microdelta_firmware.compiler.kernel.request import Operation, Request
from microdelta_firmware.compiler.kernel.window import window_operations
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.state import state_layout
from udelta import ops


def describe(network: Network, core: Core, wraps: bool) -> Program:
    """Without `wraps`, this is the bytecode that works on the memory of the core's kernel."""
    k = Program(wraps, state_layout(network).itemsize)
    layers = Layers(k, network, core)
    predictor = Predictor(layers)
    operations: dict[int, Operation] = {**predictor.operations(), ops.PREPARE: lambda _: None}
    if network.window is not None:
        operations = {**window_operations(k, network.window, predictor.scaler), **operations}
    if network.learning is not None:
        operations |= learning_operations(layers)

    def entry(op: Expr, kind: Expr, size: Expr) -> int:
        code = k.let(op & ops.ARGUMENT - 1)
        request = Request(op >> ops.ARGUMENT.bit_length() - 1, kind, size)
        for wanted, operation in operations.items():
            with k.when(code.eq(wanted)):
                result = operation(request)
                k.give(0 if result is None else result)
        return ops.WRONG_TYPE

    k.define(entry, 3)
    return k
