"""A network's state, in the forms that NumPy works on quickly."""

import numpy as np

from microdelta_firmware.model.layer import WEIGHT_OFFSET
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state import initial_state, read_state, state_fields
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
            self.weights[index] = self._stored_weights(index).astype(np.int64) - WEIGHT_OFFSET
            self.biases[index] = self.arrays[f"bias{index}"].astype(np.int64)

    def to_bytes(self) -> bytes:
        if not self.network.learns:
            return b""
        for name, value in self.count.items():
            self.arrays[name] = value
        for index in self.network.learners:
            self._stored_weights(index)[:] = self.weights[index] + WEIGHT_OFFSET
            self.arrays[f"bias{index}"] = self.biases[index]
        return self.arrays.tobytes()

    def forward(self, x: Ints, outputs: int) -> tuple[list[Ints], Ints]:
        """Each layer's input, and the sums of the last layer's first `outputs` rows."""
        inputs, (*hidden, last) = [x], self.network.layers
        for layer, weights, bias in zip(hidden, self.weights, self.biases, strict=False):
            inputs.append(activate(layer, sums(weights, bias, layer.dropped_bits, inputs[-1])))
        weights, bias = self.weights[-1][:outputs], self.biases[-1][:outputs]
        return inputs, sums(weights, bias, last.dropped_bits, inputs[-1])

    def _stored_weights(self, index: int) -> Ints:
        stored: Ints = self.arrays[f"weights{index}"][:, : self.network.layers[index].inputs]
        return stored
