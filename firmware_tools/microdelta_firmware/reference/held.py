"""Fields that are state in a model that learns, and constants in one that does not."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.state_field import StateField
from microdelta_firmware.reference.memory import Memory


def held(memory: Memory, fields: Iterable[StateField]) -> dict[str, NDArray[Any]]:
    """By name. A learner's counters are in `memory.count`, and the arrays here lag behind them."""
    if memory.network.learns:
        return {field.name: memory.arrays[field.name] for field in fields}
    return {field.name: np.full(field.shape or 1, field.start, field.dtype) for field in fields}
