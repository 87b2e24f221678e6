"""What learning changes, as one run of bytes that is the same on the host and on every board."""

import functools

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.sliding import sliding_state
from microdelta_firmware.model.state_field import StateField, counter, within

STEPS_LIMIT = (1 << 30) - 1  # the count of learning calls stops here


@functools.lru_cache(16)
def state_fields(network: Network) -> tuple[StateField, ...]:
    """Every kind's fields. The counters go first, where a kernel's short offsets reach them."""
    if not network.learns:
        return ()
    fields = [counter("steps", STEPS_LIMIT), *network.head.state(network.layers)]
    for index, layer in enumerate(network.layers):
        fields += layer.state(index)
    fields += network.rule.state(network)
    fields += network.familiarity.state() if network.familiarity else []
    fields += sliding_state(network.inputs) if network.slides else []
    return tuple(sorted(fields, key=lambda field: field.shape != ()))


def state_layout(network: Network) -> np.dtype[np.void]:
    """A counter is an array of one."""
    return np.dtype([(each.name, each.dtype, each.shape or (1,)) for each in state_fields(network)])


def initial_state(network: Network) -> bytes:
    """The state before anything is learned; empty for a network that cannot learn."""
    state = np.zeros((), state_layout(network))
    for field in state_fields(network):
        state[field.name] = field.start
    return state.tobytes()


def read_state(network: Network, state: bytes) -> np.void:
    """A copy of a learning network's state, by field. One that a kernel cannot trust is refused."""
    layout = state_layout(network)
    if len(state) == layout.itemsize:
        record: np.void = np.frombuffer(bytearray(state), layout)[0]
        in_range = all(
            within(record[field.name].astype(np.int64), field.low, field.high)
            for field in state_fields(network)
        )
        if in_range and network.rule.trusts(network, record):
            return record
    raise MicrodeltaError(
        "What the model has learned is damaged, or belongs to another model. "
        "Use another copy, or train it again."
    )
