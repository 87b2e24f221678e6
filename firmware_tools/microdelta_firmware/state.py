"""What learning changes, as one run of bytes that is the same on the host and on every board."""

import numpy as np

from microdelta_firmware.network import Network

# Weights are stored plus this, so that one 32-bit addition can move two of them.
WEIGHT_OFFSET = 32768


def state_layout(network: Network) -> np.dtype[np.void]:
    """The state's fields, little-endian, each starting on a multiple of 4 bytes."""
    if network.learning is None:
        return np.dtype([])
    fields: list[tuple[str, str, tuple[int, ...]]] = [
        ("steps", "<i4", (1,)),  # learning calls so far; stops at 2^30 - 1
        ("classes", "<i4", (1,)),  # outputs in use, the spare ones taken included
    ]
    for index, layer in enumerate(network.layers):
        if layer.learns:
            columns = layer.inputs + layer.inputs % 2  # an odd row ends in a zero weight
            fields.append((f"weights{index}", "<u2", (layer.rows, columns)))
            fields.append((f"bias{index}", "<i4", (layer.rows,)))
    return np.dtype(fields)


def initial_state(network: Network) -> bytes:
    """The state before anything is learned; empty for a network that cannot learn."""
    state = np.zeros((), state_layout(network))
    if network.learning is not None:
        state["classes"] = network.classes
    for index, layer in enumerate(network.layers):
        if layer.learns:
            padding = ((0, 0), (0, layer.inputs % 2))
            state[f"weights{index}"] = np.pad(layer.weights, padding) + WEIGHT_OFFSET
            state[f"bias{index}"] = layer.bias
    return state.tobytes()
