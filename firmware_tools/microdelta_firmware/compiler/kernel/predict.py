"""The operations that predict."""

import numpy as np

from microdelta_firmware.compiler.ir import I32, U16, Expr, Value
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.request import Operation, Request
from microdelta_firmware.compiler.kernel.scaling import Scaler, write_float
from udelta import ops


class Predictor:
    """Keeps the last prediction's sums apart, so that learning does not disturb them."""

    def __init__(self, layers: Layers) -> None:
        self._layers, self._k, self._last = layers, layers.k, layers.network.layers[-1]
        self._sums = self._k.scratch(I32, self._last.rows)
        self._outputs = self._k.scratch(I32, 1)  # in use at the time; 0 before any prediction
        self._top = self._k.scratch(I32, 1)
        self.scaler = Scaler(self._k, layers.network.inputs, layers.dense[0].x)
        self._infer = self._k.function(self._describe_infer)

    def operations(self) -> dict[int, Operation]:
        network = self._layers.network
        operations: dict[int, Operation] = {ops.INFER: lambda _: self._infer()}
        if network.window is None:
            operations = {
                ops.PREDICT: self._predict,
                ops.READ: lambda request: self.scaler.read(request.kind, request.size),
                **operations,
            }
        if network.classes:
            return {**operations, ops.CONFIDENCE: self._confidence}
        return {**operations, ops.RESULT: self._result}

    def _predict(self, request: Request) -> Value:
        refusal = self.scaler.read(request.kind, request.size)
        with self._k.when(refusal):
            self._k.give(refusal)
        return self._infer()

    def _describe_infer(self) -> Value:
        k, layers = self._k, self._layers
        layers.forward()
        best, top = k.let(0), k.let(layers.sums[0])
        with k.each(layers.outputs) as row:
            total = k.let(layers.sums[row])
            self._sums[row] = total
            if layers.network.classes:
                with k.when(total > top):
                    best.set(row)
                    top.set(total)
        self._outputs[0], self._top[0] = layers.outputs, top
        return best

    def _confidence(self, _: Request) -> Expr:
        k = self._k
        with k.when(self._outputs[0].eq(0)):
            k.give(0)
        top = k.let(self._top[0])
        return self._layers.activations.confidence(self._last, self._sums, self._outputs[0], top)

    def _result(self, request: Request) -> None:
        k, targets = self._k, self._layers.network.targets
        assert targets is not None
        with k.when(request.kind.ne(ord("f"))):
            k.give(ops.WRONG_TYPE)
        with k.when(request.size.ne(4 * len(targets))):
            k.give(ops.WRONG_LENGTH)
        inverse = k.cursor(k.constant(I32, np.transpose(targets.inverse).ravel()))
        out = k.cursor(k.data(U16))
        with k.along(self._sums, len(targets)) as total:
            y = self._layers.activations.activate(self._last, total[0])
            write_float(k, out, k.let(y * inverse[0] + inverse[1]), inverse[2])
            inverse.advance(3)
            out.advance(2)
