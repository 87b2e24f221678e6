"""A network's layers in a kernel, and the pass forward through them."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import I32, Program, Value, View
from microdelta_firmware.compiler.kernel import products
from microdelta_firmware.compiler.kernel.activation import Activations
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.dense import Dense, state_field
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.signal import Signal
from microdelta_firmware.model.network import Network


class Layers:
    """`forward()` takes the first layer's `x` to the last layer's `sums`, filling each `x`."""

    def __init__(self, k: Program, network: Network, core: Core) -> None:
        self.k, self.network, self.core = k, network, core
        self.activations = Activations(k)
        indexes = range(len(network.layers))
        # The small and busy buffers come first, where short offsets reach them.
        self._fused = [self._fuses(index) for index in indexes]
        unfused = [network.layers[index].rows for index in indexes if not self._fused[index]]
        self.sums = k.scratch(I32, max(unfused) + 1)
        signals = [
            Signal(k, layer.inputs, *network.input_range(index), core.is_narrow(network, index))
            for index, layer in enumerate(network.layers)
        ]
        self.dense = [
            Dense(k, network, index, core.packing(network, index), signals[index])
            for index in indexes
        ]
        self.forward = k.function(self._forward, separate=True)

    @property
    def x(self) -> Signal:
        """The inputs, as the front end leaves them."""
        return self.dense[0].x

    def state(self, name: str) -> View:
        return state_field(self.k, self.network, name)

    @property
    def outputs(self) -> Value:
        """Those in use."""
        last = self.dense[-1]
        if last.layer.learns and last.layer.rows > last.trained:
            return self.state("classes")[0]
        return last.trained

    def _fuses(self, index: int) -> bool:
        """Whether the inner loop applies the activation itself."""
        layer, *later = self.network.layers[index:]
        return (
            self.k.wraps
            and bool(later)
            and (layer.activation, layer.low) == ("relu", 0)
            and layer.shift >= 0
            and (layer.high + 1).bit_count() == 1
        )

    def _forward(self) -> Value:
        k, trained_rows = self.k, self.k.function(self._trained_rows)
        if not isinstance(self.outputs, int):  # tested first, so that the usual call is a jump
            with k.when(self.outputs > self.dense[-1].trained, seldom=True):
                k.give(k.function(lambda: self._all_rows(trained_rows), separate=True)())
        return trained_rows()

    def _trained_rows(self) -> Value:
        k, waiting, result = self.k, [], self.k.let(0)
        for index, dense in enumerate(self.dense):
            fused = self._fused[index]
            job = Job(dense, self.sums, relu=False, swapped=False)
            if fused:
                job = Job(
                    dense, self.dense[index + 1].x.halves, True, self.dense[index + 1].x.narrow
                )
            if not k.wraps:
                products.row_by_row(dense, self.sums, 0, dense.trained)
            elif self._in_blocks(dense):
                products.in_blocks(self.core, job)
            else:
                # Layers in a row share one routine, and so one saving of the registers.
                waiting.append(job)
                if not fused or self._in_blocks(self.dense[index + 1]):
                    result.set(k.routine(waiting))
                    waiting = []
            if not fused and dense is not self.dense[-1]:
                with k.each(dense.trained) as row:
                    value = self.activations.activate(dense.layer, self.sums[row])
                    self.dense[index + 1].x[row] = value
        return result

    def _all_rows(self, trained_rows: Callable[[], Value]) -> None:
        trained_rows()
        last = self.dense[-1]
        products.row_by_row(last, self.sums, last.trained, self.outputs, self._in_blocks(last))

    def _in_blocks(self, dense: Dense) -> bool:
        """Whether the portable loops on whole words do the work, and not a core's own routine."""
        return self.k.wraps and not self.core.has_routine(self.network, dense)
