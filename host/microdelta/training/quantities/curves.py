"""A line with one layer of bends beside it, as the second-order trainer sees it."""

from dataclasses import dataclass

import numpy as np

from microdelta.training.activations import ACTIVATIONS
from microdelta_firmware.model.scaling import Floats, Ints

STEEP = 8.0  # a step's net, for one deviation of its input


@dataclass(frozen=True)
class Curve:
    """y = outer @ (f(inner @ x), x), with both matrices in one flat array of parameters.

    x is (inputs, rows), and its last input is always 1.
    """

    inputs: int
    units: int
    outputs: int
    activation: str
    unseen: int = 0  # so many inputs before the 1 reach only the line, and no bend

    @property
    def size(self) -> int:
        return self.units * self.inputs + self.outputs * (self.units + self.inputs)

    @property
    def groups(self) -> Ints:
        """Each input's bends decay on their own. The line never does, so strong decay leaves it."""
        groups = np.zeros(self.size)
        inner, outer = self.matrices(groups)
        inner[:], outer[:, : self.units] = 2 + np.arange(self.inputs), 1
        return groups.astype(np.int64)

    def matrices(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Views of `inner` and `outer`."""
        cut = self.units * self.inputs
        inner, outer = parameters[:cut], parameters[cut:]
        return inner.reshape(self.units, self.inputs), outer.reshape(self.outputs, -1)

    def gentle(self, line: Floats, x: Floats, rng: np.random.Generator) -> Floats:
        """Parameters that equal `line`, with each unit bending slowly at one of the rows."""
        parameters, inner = self._around(line)
        inner[:, :-1] = rng.normal(0, (self.inputs - 1) ** -0.5, inner[:, :-1].shape)
        inner[:, self._seen : -1] = 0
        inner[:, -1] = -np.sum(inner * x.T[rng.integers(x.shape[1], size=self.units)], axis=1)
        return parameters

    def steep(self, line: Floats, x: Floats) -> Floats:
        """The same with steps spread along each input in turn, which find ripples and corners."""
        parameters, inner = self._around(line)
        for axis in range(min(self._seen, self.units)):
            units = inner[axis :: self._seen]
            places = np.quantile(x[axis], (np.arange(len(units)) + 0.5) / len(units))
            units[:, axis], units[:, -1] = STEEP, -STEEP * places
        return parameters

    def forward(self, parameters: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The hidden outputs (units, rows), and y (outputs, rows)."""
        inner, outer = self.matrices(parameters)
        hidden = np.asarray(ACTIVATIONS[self.activation].output(inner @ x), np.float64)
        return hidden, outer[:, : self.units] @ hidden + outer[:, self.units :] @ x

    def through(self, parameters: Floats, hidden: Floats) -> Floats:
        """The slope of each output by each unit's net, (units, outputs, rows)."""
        outer = self.matrices(parameters)[1][:, : self.units]
        slope = np.broadcast_to(ACTIVATIONS[self.activation].slope(hidden), hidden.shape)
        return np.asarray(outer.T[:, :, None] * slope[:, None])

    def slopes(self, parameters: Floats, x: Floats, hidden: Floats) -> Floats:
        """Of y by the parameters, (parameters, outputs, rows)."""
        rows, cut = x.shape[1], self.units * self.inputs
        slopes = np.empty((self.size, self.outputs, rows))
        by_inner = slopes[:cut].reshape(self.units, self.inputs, self.outputs, rows)
        np.multiply(self.through(parameters, hidden)[:, None], x[:, None], out=by_inner)
        by_inner[:, self._seen : -1] = 0
        by_outer = slopes[cut:].reshape(self.outputs, -1, self.outputs, rows)
        by_outer[:] = 0
        for output in range(self.outputs):
            by_outer[output, : self.units, output] = hidden
            by_outer[output, self.units :, output] = x
        return slopes

    @property
    def _seen(self) -> int:
        return self.inputs - 1 - self.unseen

    def _around(self, line: Floats) -> tuple[Floats, Floats]:
        parameters = np.zeros(self.size)
        inner, outer = self.matrices(parameters)
        outer[:, self.units :] = line.reshape(self.outputs, -1)
        return parameters, inner


class Fit:
    """The least-squares problem of a curve through rows: x as above, and y (outputs, rows)."""

    def __init__(self, curve: Curve, x: Floats, y: Floats) -> None:
        self._curve, self._x, self._y = curve, x, y
        self.groups = curve.groups

    def errors(self, parameters: Floats) -> Floats:
        return (self._y - self._curve.forward(parameters, self._x)[1]).ravel()

    def linearized(self, parameters: Floats) -> tuple[Floats, Floats]:
        hidden, found = self._curve.forward(parameters, self._x)
        slopes = self._curve.slopes(parameters, self._x, hidden)
        return (self._y - found).ravel(), slopes.reshape(len(slopes), -1)
