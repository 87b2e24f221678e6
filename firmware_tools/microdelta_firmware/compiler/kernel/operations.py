"""A whole kernel: the operations of udelta.ops, and the entry that picks among them."""

from microdelta_firmware.compiler.ir import Expr, Program
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.familiarity import FamiliarityKernel
from microdelta_firmware.compiler.kernel.formats import LAYERS
from microdelta_firmware.compiler.kernel.fronts import FRONTS
from microdelta_firmware.compiler.kernel.heads import HEADS
from microdelta_firmware.compiler.kernel.missing import NONE_MISSING, Missing
from microdelta_firmware.compiler.kernel.no_layers import NoLayers
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.compiler.kernel.rules import RULES
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.compiler.kernel.sliding import slide
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.state import state_layout
from udelta import ops


def describe(network: Network, core: Core, wraps: bool, missing: Missing = NONE_MISSING) -> Program:
    """Without `wraps`, this is the bytecode that works on the memory of the core's kernel."""
    k = Program(wraps, state_layout(network).itemsize)
    layers = (LAYERS[type(network.layers[0])] if network.layers else NoLayers)(k, network, core)
    head = HEADS[type(network.head)](layers)
    inputs = Scaler(k, network.inputs, layers.x)
    if network.slides:
        inputs.origins = layers.state("origin")
        head.slide = k.function(lambda: slide(layers, inputs), separate=True)
    known = FamiliarityKernel(head, network.familiarity) if network.familiarity else None
    inputs.watcher = known
    # The entry tries them in this order, so the most frequent come first.
    operations: Operations = {
        **FRONTS[type(network.front)](k, network.front, inputs, head),
        ops.INFER: lambda _: head.infer(),
        **head.operations(),
        **RULES[type(network.rule)](head),
    }
    if known:
        operations = known.around(operations)

    def entry(op: Expr, kind: Expr, size: Expr) -> int:
        missing.refuse(k, op, kind, size)
        code = k.let(op & ops.CODE_MASK)
        request = Request(op >> ops.ARGUMENT_SHIFT, kind, size)
        for wanted, operation in operations.items():
            with k.when(code.eq(wanted)):
                result = operation(request)
                k.give(0 if result is None else result)
        return ops.WRONG_TYPE

    k.define(entry, 3)
    k.operations = tuple(operations)
    return k
