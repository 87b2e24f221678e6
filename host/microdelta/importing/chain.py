"""A dense network as every importer describes it, before it is rounded to integers."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from microdelta.training.activations import activate
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

# Ours, and what the net is multiplied by: bipolar is tanh(net / 2).
ACTIVATIONS = {
    "relu": ("relu", 1),
    "tanh": ("bipolar", 2),
    "sigmoid": ("unipolar", 1),
    "logistic": ("unipolar", 1),
    "linear": ("linear", 1),
    "identity": ("linear", 1),
}
USUAL_REACH = 4.0  # of a layer that was trained on standardized rows, which the quantizer expects
MOST_BALANCING = 8  # a unit that hardly fired on the rows given may fire hard on others


@dataclass(frozen=True, eq=False)
class Affine:
    """weights @ x + bias, in float64."""

    weights: Floats  # (outputs, inputs)
    bias: Floats  # (outputs,)

    @classmethod
    def identity(cls, size: int) -> Self:
        return cls(np.eye(size), np.zeros(size))

    def __len__(self) -> int:
        return len(self.bias)

    def __call__(self, x: Floats) -> Floats:
        return x @ self.weights.T + self.bias

    def then(self, other: "Affine") -> Self:
        bias = other.weights @ self.bias + other.bias
        return replace(self, weights=other.weights @ self.weights, bias=bias)

    def scaled(self, gain: Any, offset: Any = 0.0) -> Self:
        """Each output times its gain, plus its offset."""
        weights = np.reshape(gain, (-1, 1)) * self.weights
        return replace(self, weights=weights, bias=gain * self.bias + offset)

    def normalized(self, mean: Any, variance: Any, gain: Any = 1.0, offset: Any = 0.0) -> Self:
        """As batch normalisation leaves it. `variance` includes the epsilon."""
        return self.scaled(1.0, -mean).scaled(gain / np.sqrt(variance), offset)

    def rows(self, chosen: Any) -> Self:
        return replace(self, weights=self.weights[chosen], bias=self.bias[chosen])

    def gains(self) -> Floats | None:
        """Each output's gain, if it is only its own input made larger or smaller."""
        gains = np.diagonal(self.weights)
        square = self.weights.shape == (len(self), len(self))
        return (
            gains
            if square and np.count_nonzero(self.weights) == np.sum(gains > 0) == len(self)
            else None
        )


def stacked(parts: list[Affine]) -> Affine:
    return Affine(np.vstack([p.weights for p in parts]), np.hstack([p.bias for p in parts]))


@dataclass(frozen=True, eq=False)
class Layer:
    net: Affine
    activation: str  # one of ours


@dataclass(frozen=True, eq=False)
class Chain:
    """Layers that take readings in the sensors' own units, and a linear map after the last."""

    layers: tuple[Layer, ...]
    end: Affine

    def __call__(self, x: Floats) -> Floats:
        for layer in self.layers:
            x = np.asarray(activate(layer.activation, layer.net(x)), np.float64)
        return self.end(x)

    def ending(self, end: Affine) -> Self:
        return replace(self, end=end)

    def then(self, step: Affine) -> Self:
        return self.ending(self.end.then(step))

    def activated(self, name: str) -> Self:
        """With its outputs passed through one of ACTIVATIONS."""
        ours, factor = ACTIVATIONS[name]
        if ours == "linear":
            return self
        layer = Layer(self.end.scaled(factor), ours)
        return replace(self, layers=(*self.layers, layer), end=Affine.identity(len(self.end)))

    def after_scaler(self, mean: Any, scale: Any) -> Self:
        """For a network that was fed (x - mean) / scale."""
        first = self.layers[0].net if self.layers else self.end
        columns = first.weights.shape[1]
        mean, scale = (numbers(each).ravel() for each in (mean, scale))
        if not {mean.size, scale.size} <= {1, columns} or not scale.all():
            raise MicrodeltaError(
                f"mean and scale need {columns} values each, and no scale may be 0."
            )
        net = Affine(first.weights / scale, first.bias - np.sum(first.weights * (mean / scale), 1))
        if not self.layers:
            return self.ending(net)
        return replace(self, layers=(replace(self.layers[0], net=net), *self.layers[1:]))

    def balanced(self, x: Floats) -> Self:
        """The same function, with each hidden ReLU as large on these rows as its weights onward.

        A layer has one scale for its outputs and one for its weights. Folding a normalisation in
        can leave a unit tiny beside the others, with huge weights onward, and so round it away.
        """
        nets = [*(layer.net for layer in self.layers), self.end]
        for index, layer in enumerate(self.layers):
            x = np.asarray(activate(layer.activation, nets[index](x)), np.float64)
            onward = nets[index + 1]
            if layer.activation == "relu" and (onward is not self.end or onward.gains() is None):
                reach, pull = x.max(axis=0), np.abs(onward.weights).max(axis=0)
                used = (reach > 0) & (pull > 0)
                gains = np.ones(len(used))
                if used.any():
                    gains[used] = np.sqrt(pull[used] / reach[used])
                    gains[used] /= np.median(gains[used])
                gains = np.clip(gains, 1 / MOST_BALANCING, MOST_BALANCING)
                gains *= USUAL_REACH / (np.max(reach * gains) or USUAL_REACH)
                nets[index], x = nets[index].scaled(gains), x * gains
                nets[index + 1] = replace(onward, weights=onward.weights / gains)
        layers = (replace(old, net=net) for old, net in zip(self.layers, nets, strict=False))
        return replace(self, layers=tuple(layers), end=nets[-1])

    def logits(self) -> Self:
        """A score for each class, whose softmax orders the classes as the outputs do."""
        chain = self
        if self.ends_in_sigmoid:
            net = self.layers[-1].net  # scikit-learn gives one logit as two, (-z, z)
            chain = replace(
                self, layers=self.layers[:-1], end=net.scaled(0.5) if len(net) == 2 else net
            )
        if len(chain.end) == 1:  # the logistic function of z is the softmax of (-z/2, z/2)
            return chain.ending(stacked([chain.end.scaled(-0.5), chain.end.scaled(0.5)]))
        return chain

    @property
    def ends_in_sigmoid(self) -> bool:
        """Whether the outputs are a sigmoid's as they are, or one sigmoid's as (1 - p, p)."""
        if not self.layers or self.layers[-1].activation != "unipolar":
            return False
        found = np.column_stack([self.end.weights, self.end.bias])
        plain = np.eye(len(self.layers[-1].net), found.shape[1])
        return np.array_equal(found, plain) or np.array_equal(found, [[-1, 1], [1, 0]])


def numbers(array: Any) -> Floats:
    if hasattr(array, "detach"):  # a PyTorch tensor
        array = array.detach().cpu().double()
    try:
        return np.asarray_chkfinite(array, np.float64)
    except (TypeError, ValueError) as error:
        raise MicrodeltaError(f"Weights must be finite numbers: {error}.") from error
