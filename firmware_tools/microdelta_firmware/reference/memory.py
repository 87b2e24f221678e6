"""A network's state, in the forms that NumPy works on quickly."""

import numpy as np

from microdelta_firmware.model.network import Network
from microdelta_firmware.model.precise import PreciseLayer
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state import initial_state, read_state, state_fields
from microdelta_firmware.reference import precise
from microdelta_firmware.reference.forward import activate, sums


class Memory:
    """`count` has the counters, `weights` and `biases` every layer's, and `arrays` the rest."""

    arrays: np.void

    def __init__(self, network: Network, state: bytes | None) -> None:
        self.network = network
        self.weights = [layer.weights for layer in network.layers]
        self.biases = [layer.bias for layer in network.layers]
        self.count: dict[str, int] = {}
        if network.learns:
            self.arrays = read_state(network, state or initial_state(network))
        for field in state_fields(network):
            if field.shape == ():
                self.count[field.name] = int(self.arrays[field.name][0])
        for index in network.learners:
            offset = network.layers[index].weight_offset
            self.weights[index] = self._stored_weights(index).astype(np.int64) - offset
            self.biases[index] = self.arrays[f"bias{index}"].astype(np.int64)

    def to_bytes(self) -> bytes:
        if not self.network.learns:
            return b""
        for name, value in self.count.items():
            self.arrays[name] = value
        for index in self.network.learners:
            offset = self.network.layers[index].weight_offset
            self._stored_weights(index)[:] = self.weights[index] + offset
            self.arrays[f"bias{index}"] = self.biases[index]
        return self.arrays.tobytes()

    def forward(self, x: Ints, outputs: int) -> tuple[list[Ints], Ints]:
        """Each layer's input, and the sums of the last layer's first `outputs` rows."""
        inputs, hidden = [x], self.network.layers[:-1]
        for index, layer in enumerate(hidden):
            inputs.append(activate(layer, self._sums(index, inputs, layer.rows)))
        return inputs, self._sums(len(hidden), inputs, outputs)

    def _sums(self, index: int, inputs: list[Ints], rows: int) -> Ints:
        layer = self.network.layers[index]
        if isinstance(layer, PreciseLayer):
            return precise.sums(layer, inputs[-1], inputs[0])
        weights, bias = self.weights[index][:rows], self.biases[index][:rows]
        return sums(weights, bias, layer.dropped_bits, inputs[-1])

    def _stored_weights(self, index: int) -> Ints:
        stored: Ints = self.arrays[f"weights{index}"][:, : self.network.layers[index].inputs]
        return stored
