"""A model of format version 1, as today's fields.

It predicts exactly as it did, keeps all that it has learned, and then learns by today's rule.
"""

import numpy as np

from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules.backprop import ERROR_LIMIT
from microdelta_firmware.model.state import initial_state, state_layout
from microdelta_firmware.model.stored import Stored, read_part, require

_WEIGHT_OFFSET = 32768
_COUNTERS = (
    *("steps", "classes", "random", "fast", "slow"),
    *("label", "run", "newest", "recent", "kept"),
)


def migrate(model: Stored) -> Stored:
    old = model["network"]
    network = {
        "front": _front(old),
        "layers": [{"kind": "dense", "bits": old["bits"], **layer} for layer in old["layers"]],
        "head": _head(old),
        "rule": _rule(old),
    }
    state = model["state"].tobytes()
    if state:
        state = _state(old, state, read_part(network, Network.read))
    return {**model, "network": network, "state": np.frombuffer(state, np.int8)}


def _front(old: Stored) -> Stored:
    front = {"kind": "row", "scaling": old["inputs"], "unit": old["input_unit"]}
    if old["window"] is None:
        return front
    window = dict(old["window"])
    shape, bands = {name: window.pop(name) for name in ("parts", "paired")}, window.pop("bands")
    measures = ["level", "spread", "minimum", "maximum", "roughness"]
    features = [{"kind": "statistics", "measures": measures, **shape}]
    if len(bands):
        features.append({"kind": "tones", "tones": bands})
    return {**front, "kind": "window", "window": {**window, "features": features, "piece": 1}}


def _head(old: Stored) -> Stored:
    if old["targets"] is None:
        return {"kind": "classes", "trained": old["classes"]}
    return {"kind": "quantities", "scaling": old["targets"]}


def _rule(old: Stored) -> Stored:
    learning = old["learning"]
    if learning is None:
        return {"kind": "frozen"}
    steps, (default_loss, plain_loss) = learning["steps"], _losses(old)
    normalised = [_some(s, "coarse", "gain", "shift", "bias_gain", "least_energy") for s in steps]
    handbook = [
        {"gain": s["plain_gain"], "shift": s["plain_shift"], **_some(s, "bias_input", "bias_shift")}
        for s in steps
    ]
    gradient = {
        "error_shifts": [step["error_shift"] for step in steps[:-1]],
        "normalised": {"loss": default_loss, "layers": normalised},
        "handbook": {"loss": plain_loss, "rate": learning["rate"], "layers": handbook},
    }
    if old["targets"] is not None:
        return {"kind": "stepping", "gradient": gradient}
    replay = _some(learning, "ring", "examples", "kept_rows", "kept_classes")
    return {"kind": "replaying", "gradient": gradient, **replay}


def _losses(old: Stored) -> tuple[Stored, Stored]:
    """The default rule's, and the handbook's."""
    learning = old["learning"]
    if old["layers"][-1]["activation"] == "softmax":
        loss = {"kind": "cross_entropy", "smoothing": learning["off"]}
        return loss, {**loss, "smoothing": 0}
    aims = {**_some(learning, "off", "on"), "limit": learning["error_limit"]}
    if learning["lms"]:
        loss = {"kind": "net", "shift": learning["net_shift"], **aims}
        return loss, {**loss, "limit": ERROR_LIMIT}
    loss = {"kind": "output", "lift": -learning["steps"][-1]["error_shift"], **aims}
    return loss, {**loss, "kind": "delta", "limit": ERROR_LIMIT}


def _some(stored: Stored, *names: str) -> Stored:
    return {name: stored[name] for name in names}


def _state(old: Stored, state: bytes, network: Network) -> bytes:
    """A field that today's state still has keeps its value. A new one has its starting value."""
    layout = _state_layout(old)
    require(len(state) == layout.itemsize)
    then = np.frombuffer(state, layout)[0]
    now = np.frombuffer(bytearray(initial_state(network)), state_layout(network))
    for name in set(layout.names or ()) & set(now.dtype.names or ()):
        now[0][name] = then[name]
    for index in network.learners:
        now[0][f"weights{index}"] -= _WEIGHT_OFFSET - network.layers[index].weight_offset
    return now.tobytes()


def _state_layout(old: Stored) -> np.dtype[np.void]:
    learning, inputs = old["learning"], old["inputs"]
    fields: list[tuple[str, str, tuple[int, ...]]] = [(name, "<i4", (1,)) for name in _COUNTERS]
    for index, layer in enumerate(old["layers"]):
        if layer["weight_limit"]:
            units, columns = layer["weights"].shape
            fields.append((f"weights{index}", "<u2", (units, columns + columns % 2)))
            fields.append((f"bias{index}", "<i4", (units,)))
    spare = len(old["layers"][-1]["bias"]) - old["classes"] if old["classes"] else 0
    rows = learning["ring"] + len(learning["kept_rows"]) + spare * learning["examples"]
    width, byte = len(inputs["gain"]), np.iinfo(np.int8)
    number = "i1" if byte.min <= inputs["low"] and inputs["high"] <= byte.max else "<i2"
    fields.append(("taught", "<i4", (spare,)))
    fields.append(("rows", number, (rows, width + -width % 4)))
    fields.append(("labels", "<u2", (rows + rows % 2,)))
    return np.dtype(fields)
