"""The class with the largest sum, and how sure that is."""

from microdelta_firmware.compiler.ir import I32, Expr, Value
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.heads.probabilities import write_probabilities
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.request import Operations, Request
from udelta import ops


class ClassesKernel(HeadKernel):
    def __init__(self, layers: Layers) -> None:
        super().__init__(layers)
        self._outputs = self.k.scratch(I32, 1)  # in use at the time; 0 before any prediction
        self._top = self.k.scratch(I32, 1)

    def operations(self) -> Operations:
        return {ops.CONFIDENCE: self._confidence, ops.PROBABILITIES: self._probabilities}

    def accept(self, label: Expr) -> None:
        """A new class takes the next spare output."""
        k, classes = self.k, self.layers.state("classes")
        with k.when((label < 0) | (label > classes[0]) | (label >= self.last.rows)):
            k.give(1)
        with k.when(label.eq(classes[0])):
            classes[0] = label + 1

    def aim(self, row: Expr, label: Expr, off: int, on: int) -> Expr:
        return self.k.select(row.eq(label), on, off)

    def _infer(self) -> Value:
        k, layers = self.k, self.layers
        layers.forward()
        best, top = k.let(0), k.let(layers.sums[0])
        with k.each(layers.outputs) as row:
            self.sums[row] = total = k.let(layers.sums[row])
            with k.when(total > top):
                best.set(row)
                top.set(total)
        self._outputs[0], self._top[0] = layers.outputs, top
        return best

    def _probabilities(self, request: Request) -> None:
        write_probabilities(self, request, self._outputs[0], self._top[0])

    def _confidence(self, _: Request) -> Expr:
        k = self.k
        with k.when(self._outputs[0].eq(0)):
            k.give(0)
        top = k.let(self._top[0])
        return self.layers.activations.confidence(self.last, self.sums, self._outputs[0], top)
