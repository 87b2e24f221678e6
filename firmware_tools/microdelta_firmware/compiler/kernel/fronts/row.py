"""The operations that take one reading."""

from collections.abc import Callable
from typing import Protocol

from microdelta_firmware.compiler.ir import Expr, Program, Value
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.model.fronts import Front
from udelta import ops


class Reader(Protocol):
    read: Callable[..., Expr]  # as Scaler.read


def row_operations(k: Program, front: Front, inputs: Reader, head: HeadKernel) -> Operations:
    def read(request: Request) -> Value:
        return inputs.read(request.kind, request.size)

    def predict(request: Request) -> Value:
        refusal = read(request)
        with k.when(refusal):
            k.give(refusal)
        return head.infer()

    return {ops.PREDICT: predict, ops.READ: read}
