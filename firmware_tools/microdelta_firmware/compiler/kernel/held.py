"""Fields that are state in a model that learns, and constants in one that does not."""

from collections.abc import Iterable

import numpy as np

from microdelta_firmware.compiler.ir import Type, View
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.model.state_field import StateField


def held(layers: Layers, fields: Iterable[StateField]) -> dict[str, View]:
    """By name, flattened."""
    if layers.network.learns:
        return {field.name: layers.state(field.name) for field in fields}
    views = {}
    for field in fields:
        values = np.full(field.shape or 1, field.start, field.dtype)
        kind = Type(values.itemsize, values.dtype.kind == "i")
        views[field.name] = layers.k.constant(kind, values.ravel())
    return views
