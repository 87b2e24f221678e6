"""What learning changes, as one run of bytes that is the same on the host and on every board."""

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model import learning as rule
from microdelta_firmware.model.network import Network

# Weights are stored plus this, so that one 32-bit addition can move two of them.
WEIGHT_OFFSET = 32768

COUNTERS = (
    "steps",  # learning calls so far; stops at 2^30 - 1
    "classes",  # outputs in use, the spare ones taken included
    "random",  # the generator's last number
    "fast",  # the share of wrong predictions among the last few samples, Q14
    "slow",  # and among the last few dozen
    "label",  # the last sample's class
    "run",  # how many samples in a row had it; stops at LONG_RUN
    "newest",  # the ring's row that holds the last sample
    "recent",  # rows in use in the ring
    "kept",  # rows in use after the ring
)


def state_layout(network: Network) -> np.dtype[np.void]:
    """The state's fields, little-endian, each starting on a multiple of 4 bytes."""
    if network.learning is None:
        return np.dtype([])
    fields: list[tuple[str, str, tuple[int, ...]]] = [(name, "<i4", (1,)) for name in COUNTERS]
    for index, layer in enumerate(network.layers):
        if layer.learns:
            columns = layer.inputs + layer.inputs % 2  # an odd row ends in a zero weight
            fields.append((f"weights{index}", "<u2", (layer.rows, columns)))
            fields.append((f"bias{index}", "<i4", (layer.rows,)))
    spare = network.layers[-1].rows - network.classes if network.classes else 0
    rows = network.learning.replay_rows(spare)
    number = "i1" if network.inputs.low >= -128 and network.inputs.high < 128 else "<i2"
    fields.append(("taught", "<i4", (spare,)))  # examples of each new class; stops at LONG_RUN
    fields.append(("rows", number, (rows, -(-len(network.inputs) // 4) * 4)))
    fields.append(("labels", "<u2", (rows + rows % 2,)))
    return np.dtype(fields)


def replay_bytes(network: Network) -> int:
    """The RAM that replay takes. It is part of the state, and never grows."""
    layout = state_layout(network)
    return layout["rows"].itemsize + layout["labels"].itemsize if network.learning else 0


def initial_state(network: Network) -> bytes:
    """The state before anything is learned; empty for a network that cannot learn."""
    state = np.zeros((), state_layout(network))
    if learning := network.learning:
        state["classes"] = network.classes
        state["newest"] = max(learning.ring - 1, 0)
        state["kept"] = len(learning.kept_rows)
        kept = slice(learning.ring, learning.ring + len(learning.kept_rows))
        state["rows"][kept, : len(network.inputs)] = learning.kept_rows
        state["labels"][kept] = learning.kept_classes
    for index, layer in enumerate(network.layers):
        if layer.learns:
            padding = ((0, 0), (0, layer.inputs % 2))
            state[f"weights{index}"] = np.pad(layer.weights, padding) + WEIGHT_OFFSET
            state[f"bias{index}"] = layer.bias
    return state.tobytes()


def read_state(network: Network, state: bytes) -> np.void:
    """A copy of a learning network's state, by field. One that a kernel cannot trust is refused."""
    layout = state_layout(network)
    if len(state) == layout.itemsize:
        record: np.void = np.frombuffer(bytearray(state), layout)[0]
        if _is_sound(network, record):
            return record
    raise MicrodeltaError(
        "What the model has learned is damaged, or belongs to another model. "
        "Use another copy, or train it again."
    )


def _is_sound(network: Network, state: np.void) -> bool:
    learning = network.learning
    assert learning is not None
    classes, examples = int(state["classes"][0]), np.minimum(state["taught"], learning.examples)
    kept = len(learning.kept_rows) + int(examples.sum())
    ranges = {
        "steps": (0, rule.STEPS_LIMIT),
        "classes": (network.classes, network.classes + len(examples)),
        "random": (0, (1 << rule.RANDOM_BITS) - 1),
        "fast": (0, rule.ERROR_LIMIT),
        "slow": (0, rule.ERROR_LIMIT),
        "run": (0, rule.LONG_RUN),
        "newest": (0, max(learning.ring - 1, 0)),
        "recent": (0, learning.ring),
        "kept": (kept, kept),
        "taught": (0, rule.LONG_RUN),
        "rows": (network.inputs.low, network.inputs.high),
        "label": (0, max(classes - 1, 0)),
        "labels": (0, classes - 1),
    }
    for index, layer in enumerate(network.layers):
        if layer.learns:
            reach = layer.weight_limit
            ranges[f"weights{index}"] = (WEIGHT_OFFSET - reach, WEIGHT_OFFSET + reach)
            ranges[f"bias{index}"] = (-layer.bias_limit, layer.bias_limit)
    return all(rule.within(state[name].astype(np.int64), *span) for name, span in ranges.items())
