"""Outputs to the user's units, and a lesson's quantities to outputs."""

from collections.abc import Callable

import numpy as np

from microdelta_firmware.compiler.ir import I16, I32, U16, Expr, Value
from microdelta_firmware.compiler.kernel.correction import CorrectionKernel
from microdelta_firmware.compiler.kernel.floats import require_floats, write_float
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.rules import Correcting
from microdelta_firmware.model.scaling import MAX_WIDTH
from udelta import ops


class QuantitiesKernel(HeadKernel):
    before_lesson: Callable[[], None] | None = None  # for a front end that keeps the targets

    def __init__(self, layers: Layers) -> None:
        super().__init__(layers)
        assert isinstance(layers.network.head, Quantities)
        self._scaling = layers.network.head.scaling
        self.wanted = self.k.scratch(
            I32 if self._scaling.high > MAX_WIDTH else I16,
            len(self._scaling) * layers.network.learns,
        )
        rule = layers.network.rule
        self.correction = (
            CorrectionKernel(layers, rule.correction) if isinstance(rule, Correcting) else None
        )

    def operations(self) -> Operations:
        operations: Operations = {ops.RESULT: self._result}
        if self.layers.network.learns:
            scaler = Scaler(self.k, self._scaling, self.wanted)
            operations[ops.TARGET] = lambda request: scaler.read(request.kind, request.size)
        return operations

    def accept(self, label: Expr) -> None:
        if self.before_lesson:
            self.before_lesson()

    def output(self, row: Value) -> Expr:
        """The last prediction's y."""
        return self.sums[row]

    def own_output(self, row: Value) -> Expr:
        """The network's y in the last pass forward, without the correction."""
        return self.layers.activations.activate(self.last, self.layers.sums[row])

    def in_range(self, y: Expr) -> Expr:
        return self.k.clip(y, self._scaling.low, self._scaling.high)

    def aim(self, row: Expr, label: Expr, off: int, on: int) -> Expr:
        return self.wanted[row]

    def _infer(self) -> Value:
        k, outputs = self.k, self.sums
        self.layers.forward()
        with k.each(self.last.rows) as row:
            outputs[row] = self.own_output(row)
        if self.correction:
            with k.when(self.layers.state("scored")[0]):
                self.correction.measure()
                with k.each(self.last.rows) as row:
                    outputs[row] = self.in_range(outputs[row] + self.correction.amount(row))
        return 0

    def _result(self, request: Request) -> None:
        k, count = self.k, len(self._scaling)
        require_floats(k, request, count)
        table = np.transpose(self._scaling.inverse)  # slope, offset and exponent for each output
        lifted = self._scaling.lift.any()
        if lifted:
            table = np.column_stack([table, self._scaling.lift])
        inverse, out = k.cursor(k.constant(I32, table.ravel())), k.cursor(k.data(U16))
        with k.along(self.sums, count) as output:
            y = output[0]
            if lifted:
                y = y >> inverse[3]
            write_float(k, out, k.let(y * inverse[0] + inverse[1]), inverse[2])
            inverse.advance(table.shape[1])
