"""One layer's buffers in a kernel."""

import numpy as np

from microdelta_firmware.compiler.ir import I32, U16, Program, Type, Value, View
from microdelta_firmware.compiler.kernel.packing import RowPlace, choose_packing
from microdelta_firmware.compiler.kernel.signal import Signal
from microdelta_firmware.compiler.targets import Target
from microdelta_firmware.model.layer import WEIGHT_OFFSET
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.state import state_layout


def state_field(k: Program, network: Network, name: str) -> View:
    """A field of the state, flattened."""
    fields = state_layout(network).fields
    assert fields is not None
    kind, offset = fields[name][:2]
    return View(k.add, Type(kind.base.itemsize, kind.base.kind == "i"), k.state, offset)


class Dense:
    """An 8-bit layer multiplies by `packed`, which one that learns derives from its `weights`."""

    weights: View  # plus 32768, row by row, `columns` to a row; not for a frozen 8-bit layer
    bias: View
    packed: View

    def __init__(self, k: Program, network: Network, index: int, target: Target, x: Signal) -> None:
        self.k, self.x, self.target = k, x, target
        self.layer = layer = network.layers[index]
        self.trained = network.shape[index + 1]  # rows; the rest are spare
        self.columns = 2 * x.pairs
        self.packing = choose_packing(network, index, target)  # if it is an 8-bit layer
        self.even_blocks = len({group.rows for group in self.packing.groups}) == 1
        if layer.learns:
            self.weights = state_field(k, network, f"weights{index}")
            self.bias = state_field(k, network, f"bias{index}")
        elif not x.narrow:
            padded = np.pad(layer.weights, ((0, 0), (0, self.columns - layer.inputs)))
            self.weights = k.constant(U16, padded + WEIGHT_OFFSET)
            self.bias = k.constant(I32, layer.bias)
        if x.narrow:
            self._places = k.constant(I32, self.packing.index())
            if layer.learns:
                self.packed = k.bulk(I32, self.packing.words)
            else:
                weights = layer.weights >> layer.dropped_bits
                self.packed = k.constant(I32, self.packing.pack(weights, layer.bias, x.low))

    def place(self, row: Value, trained: bool = False) -> RowPlace:
        entry = self.packing.index()[row] if isinstance(row, int) else self._places[row]
        if trained and self.even_blocks:  # then the block's size is a constant
            entry = entry & ~(31 << 5) | self.packing.groups[0].rows - 1 << 5
        return RowPlace(self.k, self.packing, self.packed, entry)
