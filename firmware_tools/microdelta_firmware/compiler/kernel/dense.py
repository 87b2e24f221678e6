"""One layer's buffers in a kernel."""

import numpy as np

from microdelta_firmware.compiler.ir import I32, U16, Program, Type, Value, View
from microdelta_firmware.compiler.ir.nodes import expr
from microdelta_firmware.compiler.kernel.packing import Packing, RowPlace
from microdelta_firmware.compiler.kernel.signal import Signal
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.state import state_layout


def state_field(k: Program, network: Network, name: str) -> View:
    """A field of the state, flattened."""
    fields = state_layout(network).fields
    assert fields is not None
    kind, offset = fields[name][:2]
    return View(k.add, Type(kind.base.itemsize, kind.base.kind == "i"), k.state, offset)


class Dense:
    """A layer with a packing multiplies by `packed`. If it learns, that follows its `weights`."""

    weights: (
        View  # plus their offset, row by row, `columns` to a row; not for a frozen packed layer
    )
    bias: View
    packed: View

    def __init__(
        self, k: Program, network: Network, index: int, packing: Packing | None, x: Signal
    ) -> None:
        self.k, self.x, self.packing = k, x, packing
        self.layer = layer = network.layers[index]
        self.trained = network.shape[index + 1]  # rows; the rest are spare
        self.columns = 2 * x.pairs
        if layer.learns:
            self.weights = state_field(k, network, f"weights{index}")
            self.bias = state_field(k, network, f"bias{index}")
        elif not packing:
            padded = np.pad(layer.weights, ((0, 0), (0, self.columns - layer.inputs)))
            self.weights = k.constant(U16, padded + layer.weight_offset)
            self.bias = k.constant(I32, layer.bias)
        if packing:
            self._places = k.constant(I32, [] if packing.single_rows else packing.index())
            if layer.learns:
                self.packed = k.bulk(I32, packing.words)
            else:
                weights = layer.weights >> layer.dropped_bits
                self.packed = k.constant(I32, packing.pack(weights, layer.bias, x.base))

    def place(self, row: Value, trained: bool = False) -> RowPlace | None:
        """Where the row is in `packed`; None if the layer has no packing."""
        if not self.packing:
            return None
        if self.packing.single_rows:
            start = row * self.packing.block_words(1)
            return RowPlace(self.k, self.packing, self.packed, start, 1, expr(0))
        entry: Value = self.packing.index()[row] if isinstance(row, int) else self._places[row]
        if trained:
            entry = self.packing.with_known_rows(entry)
        return RowPlace.from_index(self.k, self.packing, self.packed, entry)
