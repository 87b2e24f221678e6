"""The operations that take one reading."""

from microdelta_firmware.compiler.ir import Program, Value
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.model.fronts import Row
from udelta import ops


def row_operations(k: Program, front: Row, inputs: Scaler, head: HeadKernel) -> Operations:
    def read(request: Request) -> Value:
        return inputs.read(request.kind, request.size)

    def predict(request: Request) -> Value:
        refusal = read(request)
        with k.when(refusal):
            k.give(refusal)
        return head.infer()

    return {ops.PREDICT: predict, ops.READ: read}
