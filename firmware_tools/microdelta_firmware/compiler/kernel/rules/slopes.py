"""An error on its way through a unit's activation."""

from microdelta_firmware.compiler.ir import Expr, Program, Variable
from microdelta_firmware.compiler.kernel.arithmetic import rescale
from microdelta_firmware.model.layer import HARD, SMOOTH, Layer
from microdelta_firmware.model.rules.backprop import (
    ERROR_BITS,
    ERROR_LIMIT,
    WAKING_BITS,
    slope_shift,
)


def through_relu(k: Program, layer: Layer, y: Expr, error: Variable) -> None:
    """For a hidden unit that is active, or is being woken."""
    with k.when((y - 1).outside(layer.high - 2) if layer.high > 1 else 1, seldom=True):
        rise = k.maximum(error, 0)
        error.set(k.select(y > 0, error - rise, rise >> WAKING_BITS))


def times_slope(k: Program, layer: Layer, y: Expr, error: Variable) -> None:
    if layer.activation == "relu":
        with k.when(y <= 0):
            error.set(0)
    elif layer.activation in SMOOTH:
        slope = rescale(k, (y - layer.low) * (layer.high - y), slope_shift(layer), 0, ERROR_LIMIT)
        error.set((error * slope + ERROR_LIMIT // 2) >> ERROR_BITS)
    elif layer.activation in HARD:
        error.set(0)
