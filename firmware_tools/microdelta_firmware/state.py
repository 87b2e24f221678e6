"""What learning changes, as one run of bytes that is the same on the host and on every board."""

import numpy as np

from microdelta_firmware.network import Network

# Weights are stored plus this, so that one 32-bit addition can move two of them.
WEIGHT_OFFSET = 32768

COUNTERS = (
    "steps",  # learning calls so far; stops at 2^30 - 1
    "classes",  # outputs in use, the spare ones taken included
    "random",  # the generator's last number
    "kept",  # rows in use among those kept for good
    "recent",  # rows in use in the ring
    "newest",  # the ring's newest row
    "run",  # equal labels in a row
    "doubt",
)


def state_layout(network: Network) -> np.dtype[np.void]:
    """The state's fields, little-endian, each starting on a multiple of 4 bytes."""
    learning = network.learning
    if learning is None:
        return np.dtype([])
    fields: list[tuple[str, str, tuple[int, ...]]] = [(name, "<i4", (1,)) for name in COUNTERS]
    for index, layer in enumerate(network.layers):
        if layer.learns:
            columns = layer.inputs + layer.inputs % 2  # an odd row ends in a zero weight
            fields.append((f"weights{index}", "<u2", (layer.rows, columns)))
            fields.append((f"bias{index}", "<i4", (layer.rows,)))
    rows = learning.recent + len(learning.kept_rows)
    number = "i1" if network.bits == 8 else "<i2"
    fields.append(("rows", number, (rows, -(-len(network.inputs) // 4) * 4)))
    fields.append(("labels", "<i2", (rows + rows % 2,)))
    return np.dtype(fields)


def initial_state(network: Network) -> bytes:
    """The state before anything is learned; empty for a network that cannot learn."""
    state = np.zeros((), state_layout(network))
    if learning := network.learning:
        state["classes"] = network.classes
        state["kept"] = len(learning.kept_rows)
        kept = slice(learning.recent, learning.recent + len(learning.kept_rows))
        state["rows"][kept, : len(network.inputs)] = learning.kept_rows
        state["labels"][kept] = learning.kept_classes
    for index, layer in enumerate(network.layers):
        if layer.learns:
            padding = ((0, 0), (0, layer.inputs % 2))
            state[f"weights{index}"] = np.pad(layer.weights, padding) + WEIGHT_OFFSET
            state[f"bias{index}"] = layer.bias
    return state.tobytes()
