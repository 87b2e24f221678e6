"""The network in floating point: forward and backward, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta.training.activations import ACTIVATIONS, Array, activate
from microdelta.training.columns import Columns
from microdelta_firmware.model.layer import SMOOTH
from microdelta_firmware.model.network import Network


@dataclass(frozen=True, eq=False)
class FloatLayer:
    """output = activation(weights @ x + bias). Training changes the arrays in place."""

    weights: Array  # (units, inputs)
    bias: Array  # (units,)
    activation: str
    direct: bool = False  # whether the network's inputs follow the layer's own, in x


@dataclass(frozen=True, eq=False)
class FloatNetwork:
    """The layers, between the maps from and to the user's units."""

    inputs: Columns
    layers: tuple[FloatLayer, ...]
    targets: Columns | None = None  # None for classes

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.inputs.center), *(len(layer.bias) for layer in self.layers))

    def is_twin_of(self, network: Network) -> bool:
        """Whether `network` has these layers, spare outputs aside."""
        sizes, outputs = self.shape, None if self.targets is None else len(self.targets.center)
        return (
            sizes == network.shape
            and outputs == (network.head.values or None)
            and all(
                layer.weights.shape == (*layer.bias.shape, inputs + twin.direct_inputs)
                and layer.direct == bool(twin.direct_inputs)
                and layer.activation == twin.activation
                for layer, twin, inputs in zip(self.layers, network.layers, sizes, strict=False)
            )
        )

    def predict(self, readings: Array) -> NDArray[Any]:
        """Class numbers (rows,), or quantities (rows, outputs), for readings (rows, inputs)."""
        _, net = forward(
            self.layers, self.inputs.standardize(readings, self.layers[0].weights.dtype)
        )
        if self.targets is None:
            return np.asarray(net.argmax(axis=1))
        return self.targets.restore(activate(self.layers[-1].activation, net))

    def rebased(self, inputs: Columns, targets: Columns | None) -> Self:
        """The same function between other centres and scales. A regression must end linear."""
        layers = list(self.layers)
        first, old = layers[0], self.inputs
        layers[0] = _single(
            first.weights * (inputs.scale / old.scale),
            first.bias + first.weights @ ((inputs.center - old.center) / old.scale),
            first.activation,
        )
        if self.targets is not None and targets is not None:
            last, old = layers[-1], self.targets
            layers[-1] = _single(
                last.weights * (old.scale / targets.scale)[:, None],
                (last.bias * old.scale + (old.center - targets.center)) / targets.scale,
                last.activation,
            )
        return replace(self, inputs=inputs, layers=tuple(layers), targets=targets)


def _single(weights: Array, bias: Array, activation: str) -> FloatLayer:
    return FloatLayer(weights.astype(np.float32), bias.astype(np.float32), activation)


def random_layers(
    shape: Sequence[int], activations: Sequence[str], rng: np.random.Generator
) -> tuple[FloatLayer, ...]:
    """Layers to start training from, for a shape of inputs and then each layer's units."""
    layers: list[FloatLayer] = []
    for inputs, units, activation in zip(shape, shape[1:], activations, strict=False):
        # The smooth activations are flatter than ReLU, and need larger sums to bend at all.
        gain = (2 if activation in SMOOTH else 1) / np.sqrt(inputs)
        weights = rng.normal(0, gain, (units, inputs))
        bias = rng.normal(0, gain, units)
        if len(layers) == len(activations) - 1:  # outputs start undecided, and a ReLU starts on
            weights, bias = 0.1 * weights, np.full(units, 0.5 * (activation == "relu"))
        layers.append(_single(weights, bias, activation))
    return tuple(layers)


def forward(layers: Sequence[FloatLayer], x: Array) -> tuple[list[Array], Array]:
    """Each layer's input, and the last layer's net, for patterns x (rows, inputs)."""
    seen = [x]
    for layer in layers:
        if layer.direct:
            seen[-1] = np.hstack([seen[-1], x])
        net = np.dot(seen[-1], layer.weights.T)
        net += layer.bias
        if layer is not layers[-1]:
            seen.append(ACTIVATIONS[layer.activation].output(net))
    return seen, net


def output_error(activation: str, net: Array, wanted: Array) -> Array:
    """(d - o) f': the way down half the squared error (32.21), or softmax's cross-entropy."""
    output = activate(activation, net)
    if activation in ("softmax", "linear"):
        return wanted - output
    return (wanted - output) * ACTIVATIONS[activation].slope(output)


def backward(
    layers: Sequence[FloatLayer], seen: Sequence[Array], error: Array, into: Sequence[FloatLayer]
) -> None:
    """Write the sum over patterns of x f' E (32.26), for every weight and bias, to `into`."""
    ones = np.ones(len(error), error.dtype)  # a bias is a weight on an input of 1
    for index in reversed(range(len(layers))):
        np.dot(error.T, seen[index], out=into[index].weights)
        np.dot(ones, error, out=into[index].bias)
        if index:
            error = np.dot(error, layers[index].weights)
            error *= ACTIVATIONS[layers[index - 1].activation].slope(seen[index])


def loss(activation: str, net: Array, wanted: Array) -> float:
    """Per pattern: the squared error (32.20), or softmax's cross-entropy."""
    output = activate(activation, net)
    if activation == "softmax":
        return float(-(wanted * np.log(np.maximum(output, 1e-30))).sum() / len(net))
    return float(np.square(output - wanted).sum() / len(net))


def flatten(layers: Sequence[FloatLayer]) -> tuple[Array, tuple[FloatLayer, ...]]:
    """A copy of every parameter in one array, and layers that are views of it."""
    parts = [part for layer in layers for part in (layer.weights, layer.bias)]
    flat = np.concatenate([part.ravel() for part in parts])
    views = iter(np.split(flat, np.cumsum([part.size for part in parts])))
    return flat, tuple(
        FloatLayer(next(views).reshape(layer.weights.shape), next(views), layer.activation)
        for layer in layers
    )
