"""Training a model with lags on the errors that it makes when it is fed its own outputs.

A model that is best one step ahead leans on the measured past, noise and all, and can be far off
without it. So stretches of the rows are run freely, side by side, and both errors are minimised.
"""

import numpy as np

from microdelta.training.quantities.curves import Curve, Fit
from microdelta_firmware.model.scaling import Floats

FAR = 100.0  # deviations, at which a run that has got away is held


class FreeRun:
    """The least-squares problem of a curve that is fed its own outputs.

    z: standardized rows (steps, inputs, stretches), whose last inputs but the 1 are each target's
        past, the newest first. Only those of the first step are used.
    y: (steps, outputs, stretches). basis: from z to the curve's x.
    """

    def __init__(self, curve: Curve, basis: Floats, z: Floats, y: Floats, lags: int) -> None:
        self._curve, self._basis, self._z, self._y, self._lags = curve, basis, z, y, lags
        self._past = slice(-1 - lags * curve.outputs, -1)
        self.groups = curve.groups

    def errors(self, parameters: Floats) -> Floats:
        return (self._y - self._run(parameters)[1]).transpose(1, 0, 2).ravel()

    def linearized(self, parameters: Floats) -> tuple[Floats, Floats]:
        curve, (steps, outputs, stretches) = self._curve, self._y.shape
        z, found = self._run(parameters)
        x = self._basis @ np.hstack(list(z))
        hidden = curve.forward(parameters, x)[0]
        inner, outer = curve.matrices(parameters)
        fed = self._basis[:, self._past]
        # How each output follows each past one, and so the parameters that made that one.
        follows = np.einsum("uor,up->orp", curve.through(parameters, hidden), inner @ fed)
        follows += (outer[:, curve.units :] @ fed)[:, None]
        follows = follows.reshape(outputs, steps, stretches, outputs, self._lags)[..., ::-1]
        follows = follows.transpose(1, 2, 0, 4, 3).reshape(steps, stretches, outputs, -1)
        direct = curve.slopes(parameters, x, hidden).reshape(-1, outputs, steps, stretches)
        slopes = np.zeros((stretches, self._lags + steps, outputs, curve.size))
        slopes[:, self._lags :] = direct.transpose(3, 2, 1, 0)
        for step in range(1, steps):
            before = slopes[:, step : step + self._lags].reshape(stretches, -1, curve.size)
            slopes[:, step + self._lags] += follows[step] @ before
        flat = slopes[:, self._lags :].transpose(2, 1, 0, 3).reshape(-1, curve.size)
        return (self._y - found).transpose(1, 0, 2).ravel(), flat.T

    def _run(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The rows as the run made them, and its outputs."""
        z, found = self._z.copy(), np.empty_like(self._y)
        past = z[0, self._past].reshape(self._curve.outputs, self._lags, -1).copy()
        for step, row in enumerate(z):
            row[self._past] = past.reshape(-1, past.shape[-1])
            found[step] = self._curve.forward(parameters, self._basis @ row)[1].clip(-FAR, FAR)
            past[:, 1:], past[:, 0] = past[:, :-1], found[step]
        return z, found


class Both:
    """Both problems as one, with the errors of one step ahead weighted by `weight`."""

    def __init__(self, ahead: Fit, free: FreeRun, weight: float) -> None:
        self._ahead, self._free, self._weight = ahead, free, weight
        self.groups = free.groups

    def errors(self, parameters: Floats) -> Floats:
        ahead, free = self._ahead.errors(parameters), self._free.errors(parameters)
        return np.concatenate([self._weight * ahead, free])

    def linearized(self, parameters: Floats) -> tuple[Floats, Floats]:
        ahead, free = self._ahead.linearized(parameters), self._free.linearized(parameters)
        errors, slopes = (
            np.hstack([self._weight * a, f]) for a, f in zip(ahead, free, strict=True)
        )
        return errors, slopes
